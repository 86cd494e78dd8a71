package orders

import (
	"fmt"
	"slices"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/ledger"
	sm "github.com/payloom/payloom/statemachine"
)

const maxSources = 10

func sourceField(n int) string { return fmt.Sprintf("sources[%d].from", n) }

// readSources reads the sources of a payment whose shares are known.
func readSources(in *validate.Checker, asked []wire.NewSource, o *Order) (sources []sm.Source) {
	switch {
	case len(asked) > maxSources:
		in.Fail("sources", "must have at most %d sources", maxSources)
		return nil
	case len(asked) > 0 && o.From != "":
		in.Fail("from", "does not go with sources: make it one of them")
	}
	for n, each := range asked {
		in.ID(sourceField(n), each.From)
		if slices.ContainsFunc(sources, func(earlier sm.Source) bool { return earlier.Account == each.From }) {
			in.Fail(sourceField(n), "is an earlier source too")
		}
		if each.From == o.To || sm.ShareOf(o.Shares, each.From) > 0 {
			in.Fail(sourceField(n), "must be another account than those that are paid")
		}
		source := sm.Source{Account: each.From}
		if each.Amount != "" {
			source.AtMost = in.Amount(fmt.Sprintf("sources[%d].amount", n), each.Amount, o.Amount.Currency).Minor
		}
		sources = append(sources, source)
	}
	return sources
}

func sourceParties(o *Order) (parties []party) {
	for n, source := range o.Sources {
		parties = append(parties, party{sourceField(n), source.Account, ledger.Source})
	}
	return parties
}

// checkSources refuses an account that the payment could not draw on, whatever it held. The payment has been priced.
func (in *intake) checkSources(o *Order) error {
	for n, source := range o.Sources {
		getsFees := func(fee sm.PlanFee) bool { return fee.To == source.Account }
		switch account := in.accounts[source.Account]; {
		case account.GrowsOnDebit():
			return problem.Invalid(sourceField(n), "a debit raises an %s account's balance, so it has nothing to give",
				account.Type)
		case o.Owner != "" && account.Owner != o.Owner:
			return problem.Invalid(sourceField(n), "is not an account of the payment's owner")
		case slices.ContainsFunc(o.PlanFees, getsFees):
			return problem.Invalid(sourceField(n), "gets fees of this payment, so it cannot pay a part of it")
		}
	}
	return nil
}

// routePayment routes a payment with sources by the rest that they would leave now, or else by its whole amount.
// One that no channel can take is left to its sources alone, unless its caller has asked something of a channel.
func (in *intake) routePayment(o *Order) error {
	if len(o.Sources) == 0 || o.Route == nil {
		return in.route(o, nil)
	}
	available := make(map[id.Account]int64, len(o.Sources))
	for _, source := range o.Sources {
		available[source.Account] = in.accounts[source.Account].CanGive(in.now)
	}
	expected := *o
	expected.Sources = o.Drawn(o.Amount.Minor, available)
	covered := expected.ChannelAmount().Minor == 0
	if !covered && in.route(&expected, nil) == nil {
		o.Route = expected.Route
		return nil
	}
	err := in.route(o, nil)
	switch refused := problem.From(err); {
	case refused == nil:
		return err
	case refused.Code == problem.Unavailable:
		if !covered {
			return err
		}
	case o.asksOfChannel(), !covered && refused.Field != "channel" && refused.Field != "currency":
		return err
	}
	o.Route = nil
	return nil
}

func (o *Order) asksOfChannel() bool {
	return o.Route.Channel != "" || o.Method != "" || len(o.ChannelOptions) > 0 || o.PaymentMethod != "" || o.SaveMethod
}

// shareAmongSources says where a refund goes. If none of it goes through the channel, it has none.
func (in *intake) shareAmongSources(refund *Order, left sm.Unclaimed) error {
	if len(refund.payment.Sources) == 0 {
		return nil
	}
	isClosed := func(account id.Account) bool { return in.accounts[account].Status == wire.AccountStatusClosed }
	if refund.Sources = left.ToSources(refund.Amount, isClosed); refund.ChannelAmount().Minor > 0 {
		return nil
	}
	// The caller cannot know that beforehand, so its options are no fault.
	if refund.Route != nil {
		refund.Route, refund.ChannelOptions = nil, nil
	}
	// With no channel, there is no suspense account to keep a closed source's part.
	var closed id.Account
	possible := refund.Amount
	for _, source := range refund.Sources {
		if isClosed(source.Account) {
			closed, possible.Minor = source.Account, possible.Minor-source.Minor
		}
	}
	if closed == "" {
		return nil
	}
	return problem.New(problem.AccountClosed, "the source %s is closed, so at most %s can be refunded: "+
		"transfer any more that is owed from the payees", closed, possible).At("amount")
}
