package orders

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/idempotency"
	"github.com/payloom/payloom/internal/infra/postgres"
	sm "github.com/payloom/payloom/statemachine"
)

// awaitsCapture holds for a payment that is authorized, and that nobody has asked to capture or cancel.
// An index has the same condition.
const awaitsCapture = `(status = 'paying' AND authorized ->> 'capture_before' IS NOT NULL
	AND authorized ->> 'capture' IS NULL AND NOT cancel_asked)`

func readCaptureMode(in *validate.Checker, payment *Order, mode wire.CaptureMode) {
	switch {
	case mode == "" || mode == wire.CaptureModeAutomatic:
	case mode != wire.CaptureModeManual:
		in.Fail("capture", "must be %q or %q", wire.CaptureModeAutomatic, wire.CaptureModeManual)
	case payment.From != "":
		in.Fail("capture", "the channel %q cannot authorize a payment and capture it later: place a hold instead",
			BalanceChannel)
	default:
		payment.Payment.Authorization = &sm.Authorization{Manual: true}
	}
}

// Capture decides a request to take an authorized payment. Its workflow then sends that to the channel.
func (s *Service) Capture(
	ctx context.Context, actor access.Actor, once *idempotency.Request, kind sm.Kind, payment id.Order,
	request wire.PaymentCapture,
) (Ticket, error) {
	_, err := find(ctx, s.db, actor.Tenant, kind, payment, postgres.Unlocked)
	if err := cmp.Or(actor.Need(wire.ScopeWrite), actor.NotAlone(), err); err != nil {
		return Ticket{}, err
	}
	ticket := Ticket{Order: payment, Kind: kind, Repeated: true}
	_, err = idempotency.Do(ctx, s.db, once, payment, func(tx pgx.Tx) error {
		_, err := s.stepIn(ctx, tx, []id.Order{payment}, func(u *unitOfWork, o *Order) error {
			// A callback or a request to cancel that came first decides whether there is anything to capture.
			if err := u.applyInbox(ctx, o); err != nil {
				return err
			}
			capture, err := readCapture(o, request)
			if err != nil {
				return err
			}
			u.request, ticket = actor.Request, o.ticket()
			u.noteRequest(o, actor, "capture", o.Amount.Currency.Of(capture.Minor).String())
			if err := u.decide(ctx, o, capture); err != nil {
				return err
			}
			return cmp.Or(u.checkCaptureOfSources(ctx, o), s.checkPartWithChannel(o))
		})
		return asCaptureProblem(err)
	})
	return ticket, err
}

func asCaptureProblem(err error) error {
	if errors.Is(err, sm.ErrExceedsAuthorization) {
		return problem.New(problem.CaptureExceedsAuthorization, "%s", err).At("amount")
	}
	return asProblem(err)
}

// checkPartWithChannel refuses a part that the channel cannot take, while its caller can still ask for another.
func (s *Service) checkPartWithChannel(payment *Order) error {
	if part := payment.ChannelCapture(); payment.Route == nil || part.Minor == 0 || part == payment.ChannelAmount() {
		return nil
	}
	instruction := payment.instruction()
	instruction.ExpiresAt = nil // It is now the authorization's deadline, and no longer a time that we ask for.
	_, err := s.channels.Route(payment.Tenant, instruction)
	return err
}

// readCapture lets new splits name only the payment's own payees: risk has screened no others.
func readCapture(payment *Order, request wire.PaymentCapture) (sm.CaptureRequested, error) {
	var in validate.Checker
	amount := payment.Amount
	if request.Amount != "" {
		amount = in.Amount("amount", request.Amount, amount.Currency)
	}
	capture := sm.CaptureRequested{Minor: amount.Minor}
	err := cmp.Or(validate.SameCurrency(request.Currency, payment.Amount.Currency), in.Err())
	if err != nil || request.Splits == nil {
		return capture, err
	}
	capture.Splits = readSplits(&in, request.Splits, maxSplits, amount, payment.To)
	payees := payment.division().Gross()
	for n, split := range request.Splits {
		if sm.ShareOf(payees, split.To) == 0 {
			in.Fail(fmt.Sprintf("splits[%d].to", n), "has no share of the payment, and a capture cannot add a payee")
		}
	}
	if sm.ShareOf(capture.Splits, payment.To) > 0 && sm.ShareOf(payees, payment.To) == 0 {
		in.Fail("splits", "must add up to the capture, as the payment left no rest for %s", payment.To)
	}
	return capture, in.Err()
}

// shareCapture divides what was captured among the payees, and works out the plans' fees on that.
func (u *unitOfWork) shareCapture(ctx context.Context, payment *Order) error {
	gross := payment.Authorization().Splits
	if len(gross) == 0 {
		gross = payment.division().Gross()
	}
	u.batch.Queue(`UPDATE orders SET amount = $2 WHERE id = $1`, payment.ID, payment.Amount.Minor)
	return u.reprice(ctx, payment, sm.ProRata(payment.Amount, gross))
}

func (o *Order) showCapture(reply *wire.Order) {
	reply.Amount, reply.Capture = o.AmountAsked().Decimal(), wire.CaptureModeAutomatic
	if reply.AmountCaptured = o.Amount.Currency.Of(0).Decimal(); o.Credited() {
		reply.AmountCaptured = o.Amount.Decimal()
	}
	a := o.Authorization()
	if a.Manual {
		reply.Capture = wire.CaptureModeManual
	}
	if !a.CaptureBefore.IsZero() {
		reply.AuthorizedAt, reply.CaptureBefore = &a.At, &a.CaptureBefore
	}
}
