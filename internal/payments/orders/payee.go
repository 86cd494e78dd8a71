package orders

import (
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/secrets"
	"github.com/payloom/payloom/internal/payments/payees"
)

// SealedPayees is where the destinations of payouts and of a bank's refunds are kept.
var SealedPayees = secrets.Column{Table: "orders", Name: "destination"}

func (s *Service) sealPayee(o *Order, destination wire.Pairs) (err error) {
	o.MaskedPayee = payees.Masked(destination)
	o.Destination, err = payees.Seal(s.keyring, o.ID.String(), destination)
	return err
}

// Payee returns a payout's destination in clear.
func (s *Service) Payee(payout id.Order, sealed *secrets.Sealed) (wire.Pairs, error) {
	return payees.Open(s.keyring, payout.String(), sealed)
}

// copyPayee gives a new payout the channel of its payee, and returns the destination. It takes no lock: if the payee
// changes meanwhile, the payout has the older revision, and does not leave.
func (in *intake) copyPayee(o *Order) (wire.Pairs, error) {
	payee, err := in.payees.Of(o.Tenant, o.From, o.PayeeID)
	if err != nil {
		return nil, err
	}
	if err := payee.CheckActive(); err != nil {
		return nil, problem.Blame(err, "payee")
	}
	o.Route, o.PayeeRevision = routeTo(payee.Channel), &payee.Revision
	return payee.Destination(in.keyring)
}
