package config

import "github.com/payloom/payloom/internal/base/id"

// Console is how staff reach the console and sign in to it.
type Console struct {
	// URL is the scheme and host at which browsers reach it, if that is not the public URL.
	URL  string             `yaml:"url"`
	OIDC []IdentityProvider `yaml:"oidc"`
	// RequireSecondFactor is the lowest role that needs one beside its password, or none. By default it is approver.
	RequireSecondFactor string `yaml:"require_second_factor"`
}

// IdentityProvider is an OpenID Connect provider that vouches for the operators of one tenant.
type IdentityProvider struct {
	Name         string    `yaml:"name"`
	Tenant       id.Tenant `yaml:"tenant"`
	Issuer       string    `yaml:"issuer"`
	ClientID     string    `yaml:"client_id"`
	ClientSecret Secret    `yaml:"client_secret"`
	// TrustEmail is for a provider that sends no email_verified, and whose users cannot choose their address.
	TrustEmail bool `yaml:"trust_email"`
}
