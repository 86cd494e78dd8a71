package console

import (
	"context"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/files/tabular"
	"github.com/payloom/payloom/internal/infra/listing"
	"github.com/payloom/payloom/internal/payments/payoutruns"
	"github.com/payloom/payloom/internal/payments/sellers"
	sm "github.com/payloom/payloom/statemachine"
)

const payoutsShown = 5

// sellerStory is what an account's page shows of how it is paid.
type sellerStory struct {
	Next     payoutruns.Next
	Releases []sellers.Release
	Payouts  []wire.Order
}

func (c *Console) sellerOf(v *visit, account wire.Account) (s sellerStory, err error) {
	if account.Role != "" {
		return s, nil
	}
	if account.SettlementPlan != "" {
		if s.Next, err = c.PayoutRuns.NextPayout(v.ctx, v.Actor, account.ID); err != nil {
			return s, err
		}
	}
	if nonzero(account.Held) {
		if s.Releases, err = c.Sellers.ComingReleases(v.ctx, v.Actor, account); err != nil {
			return s, err
		}
	}
	payouts, err := c.Orders.List(v.ctx, v.Actor, sm.Payout, listing.Filter{Account: account.ID, Limit: payoutsShown})
	for _, payout := range payouts.Data {
		if payout.From == account.ID { // The others paid it their fees.
			s.Payouts = append(s.Payouts, payout)
		}
	}
	return s, err
}

type payoutItems struct {
	Payout wire.Order
	Items  list[wire.PayoutItem]
}

func (c *Console) payoutItems(v *visit) (_ page, err error) {
	var s payoutItems
	s.Payout, err = get(v, func(ctx context.Context, actor access.Actor, payout id.Order) (wire.Order, error) {
		return c.Orders.Get(ctx, actor, sm.Payout, payout)
	})
	if err != nil {
		return page{}, err
	}
	if v.wantsFile() {
		name := sellers.PayoutFileName(s.Payout, v.Zone)
		return page{}, v.sendTables(name, func(ctx context.Context) []tabular.Table {
			return []tabular.Table{c.Sellers.PayoutTable(ctx, v.Actor, s.Payout.ID, v.Zone)}
		})
	}
	s.Items, err = browse(v, func(
		ctx context.Context, actor access.Actor, filter listing.Filter,
	) (wire.Page[wire.PayoutItem], error) {
		return c.Sellers.PayoutItems(ctx, actor, s.Payout.ID, filter)
	})
	return page{
		template: "payout-items", Title: "Items of a payout of " + amount(s.Payout.Amount, s.Payout.Currency),
		Status: string(s.Payout.Status), Of: s.Payout.ID.String(), Data: s,
	}, err
}

type sellerStatement struct {
	Account   wire.Account
	Statement wire.SellerStatement
	Items     list[wire.PayoutItem]
	Unsummed  bool // its totals would take long, and are made on request
}

func (c *Console) sellerStatement(v *visit) (_ page, err error) {
	var s sellerStatement
	if s.Account, err = get(v, c.Ledger.GetAccount); err != nil {
		return page{}, err
	}
	filters := []field{fromFilter, toFilter}
	if v.wantsFile() {
		return page{}, c.exportSellerStatement(v, s.Account.ID, filters)
	}
	s.Items, err = browse(v, func(
		ctx context.Context, actor access.Actor, filter listing.Filter,
	) (_ wire.Page[wire.PayoutItem], err error) {
		if v.asksForTotals() {
			s.Statement, err = c.Sellers.Statement(ctx, actor, s.Account.ID, filter)
		} else {
			s.Statement, s.Unsummed, err = c.Sellers.QuickStatement(ctx, actor, s.Account.ID, filter)
		}
		return wire.Page[wire.PayoutItem]{Data: s.Statement.Items, NextCursor: s.Statement.NextCursor}, err
	}, filters...)
	return page{template: "seller-statement", Title: "Seller's statement", Of: s.Account.ID.String(), Data: s}, err
}

func (c *Console) exportSellerStatement(v *visit, account id.Account, filters []field) error {
	filter, err := v.filter(filters)
	if err != nil {
		return err
	}
	statement, err := c.Sellers.OpenStatement(v.ctx, v.Actor, account, filter.Since, filter.Before)
	if err != nil {
		return err
	}
	name, err := c.Ledger.FileName(v.ctx, v.Actor, "seller-statement", account, filter, v.Zone)
	if err != nil {
		return err
	}
	return v.sendTables(name, func(ctx context.Context) []tabular.Table {
		return statement.Tables(ctx, v.Zone)
	})
}
