// Package config owns the configuration file.
package config

import (
	"fmt"
	"io"
	"os"
	"time"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/files/statement"
)

const maxFileSize = 1 << 20

// File is the configuration that flags are too flat for.
type File struct {
	Channels []Channel `yaml:"channels"`
	Units    []Unit    `yaml:"units"`
	Limits   Limits    `yaml:"limits"`
	// DayClose lists the tenants whose days close by themselves.
	DayClose []DayClose `yaml:"day_close"`
	// EncryptionKeys protect stored secrets. The first encrypts, and any decrypts.
	EncryptionKeys []Secret `yaml:"encryption_keys"`
	// AttentionAfter is how long a channel may leave an order unknown before it is flagged.
	AttentionAfter time.Duration `yaml:"attention_after"`
	// PayeeChangeDelay is how long payout runs leave a payee alone after it has changed.
	PayeeChangeDelay *time.Duration `yaml:"payee_change_delay"`
	// KeepEvents is how long events and dead letters are kept.
	KeepEvents time.Duration `yaml:"keep_events"`

	Notifications Notifications `yaml:"notifications"`
	Console       Console       `yaml:"console"`
	Checkout      Checkout      `yaml:"checkout"`
}

// Unit is something other than money that accounts can count.
type Unit struct {
	Code     money.Currency `yaml:"code"`
	Decimals int32          `yaml:"decimals"`
}

// DayClose is when, in its own time zone, a tenant's previous day is closed.
type DayClose struct {
	Tenant id.Tenant `yaml:"tenant"`
	At     string    `yaml:"at"`
}

// Limits are requests a second, over all API processes. Zero is no limit.
type Limits struct {
	PerAccount int            `yaml:"per_account"`
	PerKey     int            `yaml:"per_key"`
	PerRoute   map[string]int `yaml:"per_route"`
}

// Channel is one account with a payment provider.
type Channel struct {
	Name        string    `yaml:"name"`
	Type        string    `yaml:"type"`
	Tenant      id.Tenant `yaml:"tenant"`
	TimeZone    string    `yaml:"time_zone"`
	FeePercent  string    `yaml:"fee_percent"`
	ReconcileAt string    `yaml:"reconcile_at"`
	Settings    Settings  `yaml:"settings"`
	// ReconcileFrom is the first day that is reconciled here, if the channel has an earlier history.
	ReconcileFrom string `yaml:"reconcile_from"`
	// Statement says how the files that people bring from this channel are read.
	Statement *statement.Mapping `yaml:"statement"`

	// Routes says which payments that name no channel may take this one. Nil is all, and empty is none.
	Routes      []Route `yaml:"routes"`
	Concurrency int     `yaml:"concurrency"`
	Rate        int     `yaml:"rate"`
	Breaker     Breaker `yaml:"breaker"`
}

// Layout returns how the channel's statement files are read. Its format is empty if each file is to tell.
func (c Channel) Layout() (statement.Layout, error) {
	badZone := fmt.Errorf("time_zone %q is not a name such as Europe/Berlin", c.TimeZone)
	zone, err := time.LoadLocation(c.TimeZone)
	if err != nil {
		return statement.Layout{}, badZone
	}
	if zone == time.Local {
		return statement.Layout{}, badZone
	}
	if c.Statement == nil {
		return statement.Layout{Zone: zone}, nil
	}
	if err := c.Statement.Validate(); err != nil {
		return statement.Layout{}, fmt.Errorf("statement: %w", err)
	}
	return statement.Layout{Format: c.Statement.Format, Zone: zone, Mapping: c.Statement}, nil
}

// Route is a kind of payment, and how much a channel is preferred for it. An empty field matches everything.
type Route struct {
	Currency  string   `yaml:"currency"`
	Methods   []string `yaml:"methods"`
	MinAmount string   `yaml:"min_amount"`
	MaxAmount string   `yaml:"max_amount"`
	Priority  int      `yaml:"priority"`
}

// Breaker stops calls for a while after that many have failed in a row.
type Breaker struct {
	Failures int           `yaml:"failures"`
	OpenFor  time.Duration `yaml:"open_for"`
}

// Load reads a file. An empty path is an empty configuration.
func Load(path string) (File, error) {
	var file File
	if path == "" {
		return file, nil
	}
	text, err := readSmall(path)
	if err == nil {
		err = decodeStrictly(text, &file)
	}
	if err != nil {
		return File{}, fmt.Errorf("read the configuration %s: %w", path, err)
	}
	return file, nil
}

func readSmall(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	text, err := io.ReadAll(io.LimitReader(file, maxFileSize+1))
	if len(text) > maxFileSize {
		return nil, fmt.Errorf("%s is larger than %d bytes", path, maxFileSize)
	}
	return text, err
}
