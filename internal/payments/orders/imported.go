package orders

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/ledger"
	"github.com/payloom/payloom/internal/infra/postgres"
	sm "github.com/payloom/payloom/statemachine"
)

// PastPayment is a payment that a channel took and settled before its merchant moved to Payloom.
// Its channel and that channel's reference tell it from every other, for all time.
type PastPayment struct {
	Channel    string
	ChannelRef string
	OrderNo    id.OrderNo // the merchant's number, if the channel was given one
	Amount     money.Money
	Refunded   int64 // what refunds and disputes have taken of it
	PaidAt     time.Time
	To         id.Account
	Splits     []wire.NewSplit
	Method     string
	Owner      string
	validate.Notes
}

// PastVerdict says what an import makes of one payment. With no refusal, the payment is new unless it is present.
type PastVerdict struct {
	Payment id.Order
	Present bool
	Refusal *problem.Problem
}

// CheckPast returns what [Service.ImportPast] would make of the payments, and stores nothing.
func (s *Service) CheckPast(
	ctx context.Context, tx pgx.Tx, actor access.Actor, past []PastPayment,
) ([]PastVerdict, error) {
	verdicts, _, err := s.judgePast(ctx, tx, actor, past)
	return verdicts, err
}

// ImportPast stores those of the payments that are new and sound. It posts nothing, and no risk rule, fee plan or
// settlement plan sees them. It sends no events, on which a shop might ship the goods again.
func (s *Service) ImportPast(
	ctx context.Context, tx pgx.Tx, actor access.Actor, past []PastPayment,
) ([]PastVerdict, error) {
	verdicts, in, err := s.judgePast(ctx, tx, actor, past)
	if err != nil {
		return nil, err
	}
	return verdicts, in.write(ctx)
}

func (s *Service) judgePast(
	ctx context.Context, tx pgx.Tx, actor access.Actor, past []PastPayment,
) ([]PastVerdict, *pastIntake, error) {
	if err := cmp.Or(actor.Need(wire.ScopeWrite), actor.NotAlone()); err != nil {
		return nil, nil, err
	}
	verdicts, now := make([]PastVerdict, len(past)), s.clock()
	var all []application
	var places []int
	for n, each := range past {
		a, err := readPast(actor, each, now)
		if verdicts[n].Refusal = problem.From(err); err == nil {
			all, places = append(all, a), append(places, n)
		}
	}
	in, err := s.beginPastIntake(ctx, tx, all)
	if err != nil {
		return nil, nil, err
	}
	for n := range all {
		verdict := &verdicts[places[n]]
		verdict.Payment, verdict.Present, err = in.admitPast(&all[n])
		if verdict.Refusal = problem.From(err); err != nil && verdict.Refusal == nil {
			return nil, nil, err
		}
	}
	return verdicts, in, nil
}

func readPast(actor access.Actor, past PastPayment, now time.Time) (application, error) {
	var in validate.Checker
	o := newOrder(actor, sm.Payment)
	o.Amount, o.To = in.Amount("amount", wire.Decimal(past.Amount.Decimal()), past.Amount.Currency), past.To
	in.ID("to", o.To)
	o.Route = &sm.Route{
		Channel: in.Required("channel", past.Channel, validate.MaxName),
		Ref:     in.Required("channel_ref", past.ChannelRef, validate.MaxName),
	}
	in.Text("order_no", string(past.OrderNo), validate.MaxName)
	o.Method, o.Owner = in.Text("method", past.Method, validate.MaxName), in.Text("owner", past.Owner, validate.MaxName)
	o.Notes = in.Notes(past.Reference, past.Description, past.Metadata)
	switch {
	case past.OrderNo.Order() != "":
		in.Fail("order_no", "is a number that Payloom gave: move an installation by restoring its database")
	case past.Refunded < 0 || past.Refunded > o.Amount.Minor:
		in.Fail("refunded", "must be from 0 to the payment's %s", o.Amount)
	case past.PaidAt.After(now) || past.PaidAt.Unix() <= 0:
		in.Fail("paid_at", "must be after 1970, and not in the future")
	case o.Amount.Currency.IsUnit():
		in.Fail("currency", "%s is not money, so no channel can have taken it", o.Amount.Currency)
	}
	if in.Err() != nil {
		return application{}, in.Err()
	}
	if o.Shares = readSplits(&in, past.Splits, maxSplits, o.Amount, o.To); in.Err() != nil {
		return application{}, in.Err()
	}
	imported := sm.Imported{OrderNo: past.OrderNo, Refunded: sm.ProRata(o.Amount.Currency.Of(past.Refunded), o.Shares)}
	o.State = sm.Import(o.State, imported, past.PaidAt.UTC().Truncate(time.Microsecond), now)
	parties := []party{{"to", o.To, ledger.Destination}}
	for n, split := range past.Splits {
		parties = append(parties, party{fmt.Sprintf("splits[%d].to", n), split.To, ledger.Destination})
	}
	return application{actor: actor, asked: o, parties: parties}, nil
}

// pastIntake is an intake that also knows which payments have the names of those to import.
type pastIntake struct {
	*intake
	byRef, byNumber map[nameAtChannel]*Order
}

type nameAtChannel struct{ channel, name string }

func (o *Order) refAtChannel() nameAtChannel { return nameAtChannel{o.Channel(), o.Route.Ref} }

func (o *Order) numberAtChannel() nameAtChannel {
	return nameAtChannel{o.Channel(), string(o.Number())}
}

func (in *pastIntake) note(o *Order) {
	if o.Kind == sm.Payment && o.Route != nil {
		in.byRef[o.refAtChannel()], in.byNumber[o.numberAtChannel()] = o, o
	}
}

func (s *Service) beginPastIntake(ctx context.Context, tx pgx.Tx, all []application) (*pastIntake, error) {
	common, err := s.beginIntake(ctx, tx, all)
	if err != nil {
		return nil, err
	}
	in := &pastIntake{common, map[nameAtChannel]*Order{}, map[nameAtChannel]*Order{}}
	namesakes, err := postgres.All(ctx, tx, scanOrder, selectOrders+` WHERE id = ANY(ARRAY(
		SELECT found.id FROM unnest($1::text[], $2::text[]) AS given (channel_ref, order_no), LATERAL (
			SELECT id FROM orders WHERE channel_ref = given.channel_ref AND channel_ref <> ''
			UNION ALL
			SELECT id FROM orders WHERE imported IS NOT NULL AND imported ->> 'order_no' = given.order_no OFFSET 0
		) found))`,
		slicex.Map(all, func(a application) string { return a.asked.Route.Ref }),
		slicex.Map(all, func(a application) string { return string(a.asked.Number()) }))
	for _, o := range namesakes {
		in.note(o)
	}
	return in, err
}

// admitPast looks for the payment before it checks it, so that a repeat succeeds whatever has happened since.
func (in *pastIntake) admitPast(a *application) (payment id.Order, present bool, err error) {
	o := &a.asked
	if stored := in.byRef[o.refAtChannel()]; stored != nil && stored.Tenant == o.Tenant {
		return stored.ID, true, o.checkRepeats(stored)
	}
	if err := cmp.Or(in.checkRefundable(o), in.checkParties(a.actor, o, a.parties)); err != nil {
		return "", false, err
	}
	if other := in.byNumber[o.numberAtChannel()]; other != nil {
		return "", false, problem.Invalid("order_no", "is also the number of the payment whose channel_ref is %q",
			other.Route.Ref)
	}
	if o.Reference != "" && in.inUse[o.reference()] {
		return "", false, ledger.ReferenceInUse(string(o.Kind), o.Reference)
	}
	in.inUse[o.reference()] = true
	in.note(o)
	in.opened = append(in.opened, opening{row: rowOf(o)})
	in.history = append(in.history, historyRow{
		order: o.ID, version: o.Version, to: o.Status, cause: "imported by " + string(a.actor.Name),
	})
	return o.ID, false, nil
}

// checkRefundable asks the channel's adapter about a refund of the whole, which takes no call.
func (in *pastIntake) checkRefundable(payment *Order) error {
	if payment.Channel() == BalanceChannel || in.channels.IsBank(payment.Tenant, payment.Channel()) {
		return problem.Invalid("channel", "%s could not refund a payment that Payloom has not seen: leave it out, "+
			"and give such money back with a transfer or a payout", payment.Channel())
	}
	refund := newRefundOf(payment)
	refund.Amount, refund.CreatedAt, refund.payment = payment.Amount, in.now, payment
	_, err := in.channels.Route(payment.Tenant, refund.instruction())
	return err
}

// checkRepeats refuses a payment that differs from the stored one in anything that bears on money.
func (o *Order) checkRepeats(stored *Order) error {
	if !stored.IsImported() {
		return problem.Invalid("channel_ref", "is that of %s, which was made through Payloom: leave it out", stored.ID)
	}
	refunded := func(of *Order) money.Money { return of.Amount.Currency.Of(sm.Total(of.RefundedBeforeImport())) }
	differs := func(field string, was fmt.Stringer) error {
		return problem.Invalid(field, "differs from that of %s, which was imported with %s", stored.ID, was)
	}
	switch {
	case o.Amount != stored.Amount:
		return differs("amount", stored.Amount)
	case refunded(o) != refunded(stored):
		return differs("refunded", refunded(stored))
	case o.To != stored.To:
		return differs("to", stored.To)
	case !o.BookedAt.Equal(*stored.BookedAt):
		return differs("paid_at", stored.BookedAt)
	case len(o.Shares) != len(stored.Shares) || slices.ContainsFunc(o.Shares, func(share sm.Share) bool {
		return sm.ShareOf(stored.Shares, share.Account) != share.Minor
	}):
		return problem.Invalid("splits", "differ from those with which %s was imported", stored.ID)
	case o.Payment.Imported.OrderNo != stored.Payment.Imported.OrderNo:
		return problem.Invalid("order_no", "differs from that of %s, which was imported with %q", stored.ID,
			stored.Payment.Imported.OrderNo)
	case o.Reference != stored.Reference:
		return problem.Invalid("reference", "differs from that of %s, which has %q", stored.ID, stored.Reference)
	}
	return nil
}
