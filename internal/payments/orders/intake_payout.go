package orders

import (
	"context"
	"maps"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/ledger"
	"github.com/payloom/payloom/internal/infra/idempotency"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/payments/payees"
	sm "github.com/payloom/payloom/statemachine"
)

// AcceptPayout stores a payout, with its payee encrypted.
func (s *Service) AcceptPayout(
	ctx context.Context, actor access.Actor, once *idempotency.Request, request wire.NewPayout,
) (Ticket, error) {
	payout, err := s.applyForPayout(actor, once, request)
	if err != nil {
		return Ticket{}, err
	}
	ticket, err := s.accept(ctx, payout)
	if err == nil && ticket.Repeated && request.Payee == "" {
		err = s.checkSamePayee(ctx, actor, once, ticket.Order, request.Destination)
	}
	return ticket, err
}

func (s *Service) applyForPayout(
	actor access.Actor, once *idempotency.Request, request wire.NewPayout,
) (application, error) {
	payout, err := readPayout(actor, request)
	parties := []party{{"from", payout.From, ledger.Source}}
	if fee := request.PlatformFee; fee != nil {
		parties = append(parties, party{"platform_fee.to", fee.To, ledger.Destination})
	}
	return application{actor, once, payout, parties, func(_ context.Context, in *intake, o *Order) (err error) {
		if err := in.checkParties(actor, o, parties); err != nil {
			return err
		}
		destination := request.Destination
		if o.PayeeID != "" {
			if destination, err = in.copyPayee(o); err != nil {
				return err
			}
		}
		if err := in.route(o, destination); err != nil {
			return err
		}
		return payees.BlameMissingKey(s.sealPayee(o, destination))
	}}, err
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
	readDestination(&in, &o, request)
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

func readDestination(in *validate.Checker, o *Order, request wire.NewPayout) {
	if o.PayeeID = request.Payee; o.PayeeID != "" {
		if in.ID("payee", o.PayeeID); request.Channel != "" || request.Destination != nil {
			in.Fail("payee", "goes in place of channel and destination, and not with them")
		}
		return
	}
	if o.Route = routeTo(in.Text("channel", request.Channel, validate.MaxName)); request.Channel == "" {
		in.Fail("channel", "is required, unless payee is given")
	} else if o.Route == nil {
		in.Fail("channel", "a payout leaves through a channel; to move money between accounts, make a transfer")
	}
	payees.ReadDestination(in, request.Destination)
}
