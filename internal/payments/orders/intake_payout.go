package orders

import (
	"context"
	"errors"
	"maps"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/ledger"
	"github.com/payloom/payloom/internal/infra/idempotency"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/infra/secrets"
	sm "github.com/payloom/payloom/statemachine"
)

// AcceptPayout stores a payout, with its payee encrypted.
func (s *Service) AcceptPayout(
	ctx context.Context, actor access.Actor, once *idempotency.Request, request wire.NewPayout,
) (Ticket, error) {
	payout, err := readPayout(actor, request)
	if err != nil {
		return Ticket{}, err
	}
	parties := []party{{"from", payout.From, ledger.Source}}
	if fee := request.PlatformFee; fee != nil {
		parties = append(parties, party{"platform_fee.to", fee.To, ledger.Destination})
	}
	complete := func(_ context.Context, in *intake, o *Order) error {
		if err := in.checkParties(actor, o, parties); err != nil {
			return err
		}
		if err := in.route(o, request.Destination); err != nil {
			return err
		}
		err := s.sealPayee(o, request.Destination)
		if errors.Is(err, secrets.ErrNoKey) {
			return problem.Invalid("destination", "cannot be stored, because %v", err)
		}
		return err
	}
	ticket, err := s.accept(ctx, application{actor, once, payout, parties, complete})
	if err == nil && ticket.Repeated {
		err = s.checkSamePayee(ctx, actor, once, ticket.Order, request.Destination)
	}
	return ticket, err
}

// checkSamePayee does for the destination what the key's fingerprint does for the rest of a request.
func (s *Service) checkSamePayee(
	ctx context.Context, actor access.Actor, once *idempotency.Request, payout id.Order, given wire.Pairs,
) error {
	first, err := find(ctx, s.db, actor.Tenant, sm.Payout, payout, postgres.Unlocked)
	if err != nil {
		return err
	}
	stored, err := s.Payee(first.ID, first.Destination)
	if err == nil && !maps.Equal(stored, given) {
		once.Replayed = false
		return idempotency.ErrReused
	}
	return err
}

func readPayout(actor access.Actor, request wire.NewPayout) (Order, error) {
	var in validate.Checker
	o := newOrder(actor, sm.Payout)
	o.From = request.From
	in.ID("from", o.From)
	o.Amount = in.Amount("amount", request.Amount, in.Currency("currency", request.Currency))
	if o.Route = routeTo(in.Text("channel", request.Channel, validate.MaxName)); request.Channel == "" {
		in.Fail("channel", "is required")
	} else if o.Route == nil {
		in.Fail("channel", "a payout leaves through a channel; to move money between accounts, make a transfer")
	}
	if in.Pairs("destination", request.Destination) == nil {
		in.Fail("destination", "is required")
	}
	refuseMasked(&in, request.Destination)
	o.ChannelOptions = in.Pairs("channel_options", request.ChannelOptions)
	o.Context = in.Pairs("context", request.Context)
	o.Notes = in.Notes(request.Reference, request.Description, request.Metadata)
	o.Shares = []sm.Share{{Account: o.From, Minor: o.Amount.Minor}}
	if fee := request.PlatformFee; fee != nil && in.Err() == nil {
		if in.ID("platform_fee.to", fee.To); fee.To == o.From {
			in.Fail("platform_fee.to", "must be another account than from")
		}
		// A percentage of a small amount may come to nothing.
		if fixed, rate := readPart(&in, "platform_fee", *fee, o.Amount.Currency); in.Err() == nil &&
			fixed+rate.Of(o.Amount).Minor > 0 {
			o.Shares = append(o.Shares,
				sm.Share{Account: o.From, Minor: fixed + rate.Of(o.Amount).Minor, FeeTo: fee.To})
		}
	}
	return o, in.Err()
}
