// Package checkouts owns a hosted checkout's record: its terms, its link, its attempts and how it ends.
// The package cashier has its use cases, and orders completes it in the step that books its payment.
//
// A checkout is locked after orders, and before anything else.
package checkouts

import (
	"crypto/rand"
	"crypto/sha256"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/payments/provider"
)

// Root is the path under which buyers' pages are served.
const Root = "/checkout/"

// MaxAttempts bounds the payments of one checkout, and so the cards that can be tried with one link.
const MaxAttempts = 10

// Checkout is one order of a shop, which its buyer may try to pay in several ways.
type Checkout struct {
	ID     id.Checkout
	Tenant id.Tenant
	Status wire.CheckoutStatus
	URL    string
	Amount money.Money
	// Terms are what each attempt is asked for with. Only the winner is given Reference and Metadata.
	Terms     wire.NewPayment
	Reference string
	Metadata  wire.Pairs
	ReturnURL string
	Attempts  []Attempt
	Payment   id.Order // the winner
	ExpiresAt time.Time
	Version   int
	CreatedAt time.Time
	UpdatedAt time.Time

	// Its attempts have the name and the rights of the key that made it.
	actor        access.Name
	scopes       []wire.Scope
	businessLine string
	// disowned means that it is open and has sources, and that its key has been revoked. Only a link that spends
	// accounts ends with its key, so that changing keys turns no other buyer away.
	disowned bool
}

// Attempt is a payment that the buyer has begun, and what the buyer knows it as.
type Attempt struct {
	Payment id.Order       `json:"payment"`
	Brand   provider.Brand `json:"brand"`
}

// Balance is the brand of an attempt whose sources are to cover all of it.
const Balance provider.Brand = "balance"

// Buyer is whoever has opened a checkout's page.
type Buyer struct {
	Device  provider.Device // empty for any
	Address string          // of the buyer's network, for a channel that asks
}

// Way is a method at a channel that can take a checkout's payment.
type Way struct {
	Brand           provider.Brand
	Channel, Method string
	Options         wire.Pairs
	// ExpiresAt is the checkout's, or sooner if the method does not last that long.
	ExpiresAt time.Time
}

// Secret is the part of a link that cannot be guessed.
type Secret string

// hash is what a checkout is looked up by, so that the time of a lookup says nothing of any secret.
func (s Secret) hash() []byte {
	sum := sha256.Sum256([]byte(s))
	return sum[:]
}

// New returns an open checkout that is not stored yet, with a link of 130 random bits under that address.
func New(actor access.Actor, baseURL string, now time.Time) *Checkout {
	return &Checkout{
		URL: baseURL + Root + strings.ToLower(rand.Text()),
		ID:  id.New[id.Checkout](), Tenant: actor.Tenant, Status: wire.CheckoutStatusOpen, Attempts: []Attempt{},
		Version: 1, CreatedAt: now, UpdatedAt: now,
		actor: actor.Name, scopes: actor.Scopes, businessLine: actor.BusinessLine,
	}
}

// Actor returns who asks for the checkout's attempts.
func (c *Checkout) Actor() access.Actor {
	return access.Actor{Tenant: c.Tenant, Name: c.actor, Scopes: c.scopes, BusinessLine: c.businessLine}
}

// TakesAttempts reports whether its buyer may still begin to pay. After its time it stays open until the attempts that
// were begun have ended.
func (c *Checkout) TakesAttempts(now time.Time) bool {
	return c.Status == wire.CheckoutStatusOpen && now.Before(c.ExpiresAt) && !c.disowned
}

// NextPage returns the page of its next attempt, to which that attempt's channel sends the buyer back.
func (c *Checkout) NextPage() string { return c.URL + "/" + strconv.Itoa(len(c.Attempts)+1) }

// Payments returns its attempts' payments, oldest first.
func (c *Checkout) Payments() []id.Order {
	return slicex.Map(c.Attempts, func(a Attempt) id.Order { return a.Payment })
}

// NumberOf returns which of its attempts a payment is, from 1, or else 0.
func (c *Checkout) NumberOf(payment id.Order) int { return slices.Index(c.Payments(), payment) + 1 }

// Key returns what lists sort it by.
func (c *Checkout) Key() id.Checkout { return c.ID }

// Wire returns the checkout without its link, as events show it.
func (c *Checkout) Wire() wire.Checkout {
	return wire.Checkout{
		ID: c.ID, Status: c.Status, Amount: c.Amount.Decimal(), Currency: c.Amount.Currency, To: c.Terms.To,
		ReturnURL: c.ReturnURL, Owner: c.Terms.Owner, Payment: wire.Nullable(c.Payment), Attempts: c.Payments(),
		ExpiresAt: c.ExpiresAt, Reference: c.Reference, Description: c.Terms.Description, Metadata: c.Metadata,
		Version: c.Version, CreatedAt: c.CreatedAt, UpdatedAt: c.UpdatedAt,
	}
}

// View is a checkout as somebody may see it.
type View struct {
	*Checkout
	Viewer access.Actor
}

// Wire has the link only for a key that could make the payment itself, since the link can spend the sources.
func (v View) Wire() wire.Checkout {
	shown := v.Checkout.Wire()
	if v.Viewer.Has(wire.ScopeWrite) && !v.Viewer.IsOperator() {
		shown.URL = v.URL
	}
	return shown
}
