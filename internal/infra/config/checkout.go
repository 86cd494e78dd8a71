package config

import "github.com/payloom/payloom/internal/base/id"

// Checkout is the page on which buyers pay.
type Checkout struct {
	// URL is where buyers reach the API, if that is not where channels do.
	URL string `yaml:"url"`
	// Merchants has the name by which buyers know each tenant.
	Merchants map[id.Tenant]string `yaml:"merchants"`
}
