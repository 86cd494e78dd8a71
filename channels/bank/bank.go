// Package bank owns the channel that is our own bank account. It makes no call: payouts wait
// for a remittance file, payments for a transfer, and the bank's statement confirms both.
package bank

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/payloom/payloom/channels"
	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/clock"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/files/payfile"
	"github.com/payloom/payloom/internal/files/statement"
	"github.com/payloom/payloom/internal/infra/config"
	"github.com/payloom/payloom/internal/payments/provider"
	sm "github.com/payloom/payloom/statemachine"
)

const (
	method = "bank_transfer"
	day    = 24 * time.Hour
)

type channel struct{ settings }

// New makes the channel.
func New(given config.Settings, _ string) (channels.Channel, error) {
	read, err := readSettings(given)
	return channel{read}, err
}

func (c channel) Lines() *statement.Bank {
	return &statement.Bank{Account: c.StatementAccount, Senders: c.WithdrawalsFrom, Charges: c.Charges}
}

func (c channel) HeldCurrencies() []money.Currency { return c.Currencies }

func (c channel) TransitDays() int { return c.OverdueDays }

func (c channel) Paying() payfile.Bank { return c.paying }

// DefaultMethod implements [channels.MethodDefaulter].
func (channel) DefaultMethod() string { return method }

func (c channel) Check(order channels.Order) error {
	switch {
	case len(order.Options) > 0:
		return problem.Invalid("channel_options", "a bank takes no options")
	case !c.holds(order.Amount.Currency):
		return problem.Invalid("currency", "the bank account holds only %v", c.Currencies)
	case order.Kind == sm.Payout:
		return c.paying.CheckTransfer("destination", order.Destination, order.Amount)
	case order.Kind == sm.Refund:
		return c.checkRefund(order)
	case order.Method != method && (order.Method != "" || order.Channel == ""):
		// A buyer who did not ask for a bank transfer is not routed here.
		return problem.Invalid("method", "a bank takes only %s", method)
	case order.ExpiresAt.Sub(cmp.Or(order.CreatedAt, clock.Now())).Round(time.Minute) < day:
		return problem.Invalid("expires_in", "must be at least a day, 86400, for the transfer to arrive")
	}
	return nil
}

// checkRefund blames the payment, since it is the statement and not the caller that gives the destination.
func (c channel) checkRefund(refund channels.Order) error {
	if len(refund.Destination) == 0 {
		return problem.Invalid("payment", "came by bank transfer, and no account of its payer is known: run a "+
			"statement that names one, or send the money back by a payout")
	}
	err := c.paying.CheckTransfer("payer", refund.Destination, refund.Amount)
	if refused := problem.From(err); refused != nil && strings.HasPrefix(refused.Field, "payer") {
		return problem.Invalid("payment", "came by bank transfer from an account that no file can pay (%v): send the "+
			"money back by a payout", refused)
	}
	return err
}

func (c channel) Send(_ context.Context, order channels.Order) (channels.Outcome, error) {
	if order.Kind != sm.Payment {
		return channels.Outcome{State: provider.Pending}, nil
	}
	params := c.paying.Account.Pairs()
	params["reference"] = string(order.OrderNo)
	return channels.Outcome{
		State: provider.Pending, NextAction: &wire.NextAction{Type: sm.ActionBankTransfer, Params: params},
	}, nil
}

// Query knows nothing of files, so it is the order that notices when it is overdue.
func (channel) Query(_ context.Context, order channels.Order) (channels.Outcome, error) {
	if !order.Acknowledged {
		return channels.Outcome{State: provider.Absent, Reason: "a bank tells of an order only in its statement"}, nil
	}
	return channels.Outcome{State: provider.Pending}, nil
}

// Close cannot stop a transfer. One that still comes is a late payment.
func (c channel) Close(ctx context.Context, order channels.Order) (channels.Outcome, error) {
	if order.Kind != sm.Payment {
		return c.Query(ctx, order) // Closed would free the funds of a payout that may be in a file.
	}
	return channels.Outcome{State: provider.Closed}, nil
}

func (channel) ReadCallback(context.Context, http.Header, []byte) (channels.Callback, error) {
	return channels.Callback{}, errors.New("a bank does not call back")
}

func (channel) Acknowledgement() channels.Reply { return channels.Reply{Status: http.StatusNoContent} }

// Statement brings no file, which leaves an uploaded one in place.
func (channel) Statement(context.Context, calendar.Date, channels.NewFile) error { return nil }

func (channel) Probe(context.Context) error { return nil }
