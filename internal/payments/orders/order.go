// Package orders owns the storage of payments, refunds, transfers and payouts: taking them in, and each step of their
// life.
//
// A step is one database transaction. It locks its orders, has the state machine decide, and stores the effects.
// The state machine does only what is still to do, so any step may run at any time, any number of times.
package orders

import (
	"cmp"
	"slices"
	"time"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/secrets"
	"github.com/payloom/payloom/internal/payments/provider"
	sm "github.com/payloom/payloom/statemachine"
)

// BalanceChannel is the channel of a payment from one of our own accounts, and of its refunds.
const BalanceChannel = "balance"

// Order is a payment, a refund, a transfer or a payout: its state, and what no decision depends on.
type Order struct {
	sm.State

	ID             id.Order
	Tenant         id.Tenant
	From, To       id.Account
	Shares         []sm.Share   // credited by a payment or transfer, debited by a refund or payout
	PlanFees       []sm.PlanFee // what a payment's shares are net of, or what goes back with a refund's
	ShortfallFrom  id.Account
	Escrow         bool
	Destination    *secrets.Sealed
	MaskedPayee    wire.Pairs
	PayeeID        id.Payee // that Destination is a copy of
	PayeeRevision  *int     // of that copy
	PayoutRun      id.PayoutRun
	Method         string
	Owner          string // the buyer, to whom a saved method is bound
	SaveMethod     bool
	PaymentMethod  id.PaymentMethod // that it charges, or has saved
	Checkout       id.Checkout      // of which it is an attempt
	ReturnURL      string           // to which its channel sends the buyer
	ChannelOptions wire.Pairs
	Context        wire.Pairs
	validate.Notes
	Actor        access.Name
	BusinessLine string

	channelPart *channelPart // of a refund, once that has moved without its sources' parts

	InSuspense  int64 // what the order has put into suspense, less what it took out
	Fee         *int64
	FeeCurrency money.Currency

	// ownRun means that a workflow under the order's own ID waits on it. That is woken or started at wakeAt.
	ownRun bool
	wakeAt *time.Time

	storedStatus  sm.Status
	storedVersion int
	// These are set while it is locked for a step.
	driver  driver
	calling bool   // the step has begun a call to its channel
	payment *Order // a refund's
	// prize is the reference that an attempt gets if it wins its checkout.
	prize  string
	unread []message
}

var prefixes = map[sm.Kind]string{sm.Payment: "pay", sm.Refund: "ref", sm.Transfer: "trf", sm.Payout: "out"}

func newOrder(actor access.Actor, kind sm.Kind) Order {
	return Order{
		State: sm.State{Kind: kind},
		ID:    id.NewOrder(prefixes[kind]), Tenant: actor.Tenant, Actor: actor.Name, BusinessLine: actor.BusinessLine,
	}
}

// KindOf tells an order's kind from its ID.
func KindOf(order id.Order) sm.Kind {
	for kind, prefix := range prefixes {
		if order.Prefix() == prefix {
			return kind
		}
	}
	return ""
}

// Channel returns the name of the order's channel. A transfer has none.
func (o *Order) Channel() string {
	switch {
	case o.Route != nil:
		return o.Route.Channel
	case o.Kind == sm.Transfer:
		return ""
	}
	return BalanceChannel
}

// routeTo returns the route of an order that names that channel.
func routeTo(channel string) *sm.Route {
	if channel == BalanceChannel {
		return nil
	}
	return &sm.Route{Channel: channel}
}

// Number returns what the order's channel knows it by. A duplicate has its original's.
func (o *Order) Number() id.OrderNo {
	if o.IsImported() && o.Payment.Imported.OrderNo != "" {
		return o.Payment.Imported.OrderNo
	}
	return id.NumberOf(cmp.Or(wire.OrZero(o.Payment).DuplicateOf, o.ID))
}

// Parties returns every account that the order names, once each.
func (o *Order) Parties() []id.Account {
	accounts := append(o.sourceAccounts(), o.From, o.To, o.ShortfallFrom)
	for _, share := range o.Shares {
		accounts = append(accounts, share.Account, share.FeeTo)
	}
	for _, fee := range o.PlanFees {
		accounts = append(accounts, fee.Payee, fee.To)
	}
	slices.Sort(accounts)
	return slices.DeleteFunc(slices.Compact(accounts), func(account id.Account) bool { return account == "" })
}

// ofPayment returns the payment that a refund gives back, or else the order itself.
func (o *Order) ofPayment() *Order { return cmp.Or(o.payment, o) }

func (o *Order) instruction() provider.Instruction {
	instruction := provider.Instruction{
		Channel: o.Route.Channel, Kind: o.Kind, OrderNo: o.Number(), Amount: o.ChannelAmount(), Method: o.Method,
		ManualCapture: o.CapturedOnRequest(), SaveMethod: o.SaveMethod, ReturnURL: o.ReturnURL,
		Options: o.ChannelOptions, Description: o.Description, ChannelRef: o.Route.Ref, CreatedAt: o.CreatedAt,
		Acknowledged: o.Route.Phase == sm.PhasePending || o.Route.NextAction != nil, Booked: o.BookedAt != nil,
	}
	if o.Payment != nil {
		instruction.Amount.Minor += o.Authorization().LetGo
		instruction.Authorized, instruction.Capture = o.WasAuthorized(), o.ChannelCapture()
		instruction.Acknowledged = instruction.Acknowledged || instruction.Authorized
		instruction.ExpiresAt, instruction.Imported = new(o.Payment.ExpiresAt), o.IsImported()
		if original := o.Payment.DuplicateOf; original != "" {
			instruction.CreatedAt = id.TimeOf(original) // It was the original that was sent.
		}
	}
	if o.ChargedMethod() != "" {
		instruction.Saved = &provider.SavedMethod{} // Its token is read when a call is made.
	}
	if o.payment != nil {
		instruction.Payment = new(o.payment.instruction())
		instruction.Payment.Amount = o.payment.Moved
	}
	return instruction
}
