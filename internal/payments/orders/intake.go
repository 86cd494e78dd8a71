package orders

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/ledger"
	"github.com/payloom/payloom/internal/infra/idempotency"
	sm "github.com/payloom/payloom/statemachine"
)

const (
	defaultPaymentLife = 30 * time.Minute
	maxPaymentLife     = 30 * 24 * time.Hour
	maxDelay           = 366 * 24 * time.Hour
)

// AcceptPayment stores a payment.
func (s *Service) AcceptPayment(
	ctx context.Context, actor access.Actor, once *idempotency.Request, request wire.NewPayment,
) (Ticket, error) {
	payment, err := s.applyForPayment(actor, once, request)
	if err != nil {
		return Ticket{}, err
	}
	return s.accept(ctx, payment)
}

func (s *Service) applyForPayment(
	actor access.Actor, once *idempotency.Request, request wire.NewPayment,
) (application, error) {
	payment, err := readPayment(actor, request, s.clock())
	if err != nil {
		return application{}, err
	}
	parties := []party{{"to", payment.To, ledger.Destination}}
	for n, split := range request.Splits {
		parties = append(parties, party{fmt.Sprintf("splits[%d].to", n), split.To, ledger.Destination})
	}
	if parties = append(parties, sourceParties(&payment)...); payment.From != "" {
		parties = append(parties, party{"from", payment.From, ledger.Source})
	}
	return application{actor, once, payment, parties, func(_ context.Context, in *intake, o *Order) error {
		if err := in.bindToMethod(o); err != nil {
			return err
		}
		if err := in.checkParties(actor, o, parties); err != nil {
			return err
		}
		if request.ExpiresIn == nil {
			in.allowForTransfer(o)
		}
		if err := in.routePayment(o); err != nil {
			return err
		}
		if err := in.takeFees(o); err != nil {
			return err
		}
		return in.checkSources(o)
	}}, nil
}

func readPayment(actor access.Actor, request wire.NewPayment, now time.Time) (Order, error) {
	var in validate.Checker
	o := newOrder(actor, sm.Payment)
	o.Amount = in.Amount("amount", request.Amount, in.Currency("currency", request.Currency))
	o.From, o.To = request.From, request.To
	in.ID("to", o.To)
	channel := in.Text("channel", request.Channel, validate.MaxName)
	o.Method = in.Text("method", request.Method, validate.MaxName)
	o.ChannelOptions = in.Pairs("channel_options", request.ChannelOptions)
	o.Context = in.Pairs("context", request.Context)
	o.Notes = in.Notes(request.Reference, request.Description, request.Metadata)
	o.Payment = &sm.PaymentDetails{
		ExpiresAt: now.Add(in.Seconds("expires_in", request.ExpiresIn, defaultPaymentLife, maxPaymentLife)),
		ReleaseAt: readFutureTime(&in, "release_at", request.ReleaseAt, now),
	}
	o.Escrow = wire.OrZero(request.Escrow) || request.ReleaseAt != nil
	if o.Escrow && request.Escrow != nil && !*request.Escrow {
		in.Fail("release_at", "goes only with escrow")
	}
	if o.From != "" {
		channel = cmp.Or(channel, BalanceChannel)
	}
	if o.Route = routeTo(channel); o.Route == nil {
		if len(request.Sources) == 0 {
			in.ID("from", o.From)
		}
		if o.Method != "" {
			in.Fail("method", "the channel %q takes no method", BalanceChannel)
		}
	} else if o.From != "" {
		in.Fail("from", "goes only with the channel %q", BalanceChannel)
	}
	readBuyer(&in, &o, request)
	readCaptureMode(&in, &o, request.Capture)
	if in.Err() != nil {
		return o, in.Err()
	}
	o.Shares = readSplits(&in, request.Splits, maxSplits, o.Amount, o.To)
	o.Sources = readSources(&in, request.Sources, &o)
	if o.From == o.To || sm.ShareOf(o.Shares, o.From) > 0 {
		in.Fail("from", "must be another account than those that are paid")
	}
	return o, in.Err()
}

func readFutureTime(in *validate.Checker, field string, at *time.Time, now time.Time) *time.Time {
	if at == nil {
		return nil
	}
	if at.Sub(now) > maxDelay || at.Unix() < 0 {
		in.Fail(field, "must be after 1970 and at most %d days ahead", maxDelay/(24*time.Hour))
	}
	return new(at.UTC().Truncate(time.Microsecond))
}

// AcceptTransfer stores a transfer.
func (s *Service) AcceptTransfer(
	ctx context.Context, actor access.Actor, once *idempotency.Request, request wire.NewTransfer,
) (Ticket, error) {
	var in validate.Checker
	posting := ledger.ReadPosting(&in,
		wire.NewPosting{From: request.From, To: request.To, Amount: request.Amount, Currency: request.Currency})
	transfer := newOrder(actor, sm.Transfer)
	transfer.From, transfer.To, transfer.Amount = posting.From, posting.To, posting.Amount
	transfer.Shares = []sm.Share{{Account: posting.To, Minor: posting.Amount.Minor}}
	transfer.Context = in.Pairs("context", request.Context)
	transfer.Notes = in.Notes(request.Reference, request.Description, request.Metadata)
	transfer.Transfer = &sm.TransferDetails{ExecuteAt: readFutureTime(&in, "execute_at", request.ExecuteAt, s.clock())}
	if err := in.Err(); err != nil {
		return Ticket{}, err
	}
	parties := []party{{"from", transfer.From, ledger.Source}, {"to", transfer.To, ledger.Destination}}
	return s.accept(ctx,
		application{actor, once, transfer, parties, func(_ context.Context, in *intake, o *Order) error {
			return in.checkParties(actor, o, parties)
		}})
}

// party is an account that a request names.
type party struct {
	field   string
	account id.Account
	side    ledger.Side
}

// checkParties refuses what can be seen at once. Funds and freezes are left to the workflow.
func (in *intake) checkParties(actor access.Actor, o *Order, parties []party) error {
	for _, p := range parties {
		account, refused := in.accounts.Usable(actor, p.account, p.side, o.Amount.Currency)
		switch {
		case refused != nil:
			return refused.At(p.field)
		case account.Status == wire.AccountStatusClosed:
			return account.Refuses(p.side).At(p.field)
		case o.Kind == sm.Payment && p.side == ledger.Destination && account.GrowsOnDebit():
			return problem.Invalid(p.field, "a payment cannot go to an %s account, whose balance it would lower",
				account.Type)
		case o.Kind == sm.Payout && account.GrowsOnDebit():
			return problem.Invalid(p.field, "a payout cannot name an %s account, whose balance moves the other way",
				account.Type)
		}
	}
	return in.checkCredit(o, parties)
}
