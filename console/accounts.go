package console

import (
	"cmp"
	"context"
	"time"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/ledger"
	"github.com/payloom/payloom/internal/files/tabular"
	"github.com/payloom/payloom/internal/infra/listing"
)

const (
	chartPoints = 96
	chartSpan   = 30 * 24 * time.Hour
	holdsShown  = 10
)

func (c *Console) accounts(v *visit) (page, error) {
	filters := []field{
		choiceFilter("type", "Type", accountTypes...),
		choiceFilter("status", "Status", "normal", "frozen", "closed"),
		choiceFilter("channel", "Channel", v.Channels()...), textFilter("currency", "Currency"),
		textFilter("owner", "Owner"),
	}
	// A plan's page leads here with one of these.
	for _, name := range []string{"fee_plan", "settlement_plan"} {
		if v.Param(name) != "" {
			filters = append(filters, textFilter(name, label(name)))
		}
	}
	if v.wantsFile() {
		return page{}, export(v, c.Ledger.ListAccounts, filters, layout[wire.Account]{
			"accounts",
			[]string{
				"id", "created_at", "name", "owner", "type", "status", "currency", "balance", "held", "available",
				"overdraft_limit", "gl_code", "reference",
			},
			func(a wire.Account) tabular.Row {
				return tabular.Row{
					tabular.Text(a.ID), v.stamp(&a.CreatedAt), tabular.Text(a.Name), tabular.Text(a.Owner),
					tabular.Text(a.Type), tabular.Text(a.Status), tabular.Text(a.Currency),
					tabular.Number(a.Balance), tabular.Number(a.Held), tabular.Number(a.Available),
					tabular.Number(a.OverdraftLimit), tabular.Text(a.GLCode), tabular.Text(a.Reference),
				}
			},
		})
	}
	found, err := browse(v, c.Ledger.ListAccounts, filters...)
	return page{template: "accounts", Title: "Accounts", Data: found}, err
}

type accountStory struct {
	wire.Account
	Entries   list[wire.Entry]
	Period    ledger.Period
	Chart     chart
	Holds     wire.Page[wire.Hold]
	Proposals []wire.Approval
	Seller    sellerStory
}

func (c *Console) account(v *visit) (_ page, err error) {
	var s accountStory
	if s.Account, err = get(v, c.Ledger.GetAccount); err != nil {
		return page{}, err
	}
	filters := []field{fromFilter, toFilter}
	if v.wantsFile() {
		return page{}, c.exportStatement(v, s.ID, filters)
	}
	s.Entries, err = browse(v, func(
		ctx context.Context, actor access.Actor, filter listing.Filter,
	) (entries wire.Page[wire.Entry], err error) {
		if s.Period, err = c.Ledger.OpenPeriod(ctx, actor, s.ID, filter.Since, filter.Before); err != nil {
			return entries, err
		}
		if s.Chart, err = c.balanceChart(v, s.Period, filter.Since.IsZero()); err != nil {
			return entries, err
		}
		return c.Ledger.ListEntries(ctx, actor, s.ID, filter)
	}, filters...)
	if err != nil {
		return page{}, err
	}
	if s.Proposals, err = c.pendingFor(v, s.ID.String()); err != nil {
		return page{}, err
	}
	if s.Seller, err = c.sellerOf(v, s.Account); err != nil {
		return page{}, err
	}
	s.Holds, err = c.Ledger.ListHolds(v.ctx, v.Actor,
		listing.Filter{Account: s.ID, Status: string(wire.HoldStatusHeld), Limit: holdsShown})
	title := cmp.Or(s.Name, label(string(s.Type))+" in "+string(s.Currency))
	return page{template: "account", Title: title, Status: string(s.Status), Of: s.ID.String(), Data: s}, err
}

func (c *Console) balanceChart(v *visit, period ledger.Period, recentOnly bool) (chart, error) {
	span, ticks := period.Before.Sub(period.Since), "2 Jan"
	if recentOnly {
		span = min(span, chartSpan)
	}
	if span < 10*time.Minute {
		ticks = time.TimeOnly
	} else if span < mostTicks*24*time.Hour {
		ticks = "2 Jan 15:04"
	}
	moments := make([]time.Time, chartPoints)
	for n := range moments {
		moments[n] = period.Before.Add(-span / (chartPoints - 1) * time.Duration(chartPoints-1-n))
	}
	balances, err := period.BalancesBefore(v.ctx, moments)
	points := make([]point, len(balances))
	for n, balance := range balances {
		figure := balance.Decimal()
		points[n] = point{Tick: moments[n].In(v.Zone).Format(ticks), Text: moment(moments[n], v.Zone, "2 Jan 15:04") +
			": " + amount(figure, balance.Currency), value: plot(figure)}
	}
	return stepChart("Balance, in "+string(period.Closing.Currency), points), err
}

func (c *Console) exportStatement(v *visit, account id.Account, filters []field) error {
	filter, err := v.filter(filters)
	if err != nil {
		return err
	}
	period, err := c.Ledger.OpenPeriod(v.ctx, v.Actor, account, filter.Since, filter.Before)
	if err != nil {
		return err
	}
	name, err := c.Ledger.FileName(v.ctx, v.Actor, "statement", account, filter, v.Zone)
	if err != nil {
		return err
	}
	return v.sendTables(name, func(ctx context.Context) []tabular.Table {
		return []tabular.Table{{
			Name: "Statement",
			Columns: []string{
				"time", "type", "direction", "amount", "balance_before", "balance_after", "currency", "transaction",
				"order", "reference", "description",
			},
			Rows: rows(period.Entries(ctx), func(e wire.Entry) tabular.Row {
				return tabular.Row{
					v.stamp(&e.CreatedAt), tabular.Text(e.Type), tabular.Text(e.Direction), tabular.Number(e.Amount),
					tabular.Number(e.BalanceBefore), tabular.Number(e.BalanceAfter),
					tabular.Text(e.Currency), tabular.Text(e.Transaction), tabular.Text(wire.OrZero(e.Order)),
					tabular.Text(wire.OrZero(e.Reference)), tabular.Text(e.Description),
				}
			}),
		}}
	})
}

func (c *Console) freeze(v *visit) (outcome, error) {
	_, err := act(v, c.Ledger.FreezeAccount, v.reason())
	return outcome{notice: "The account is frozen. It receives money, and sends none."}, err
}

func (c *Console) unfreeze(v *visit) (outcome, error) {
	_, err := act(v, c.Ledger.LiftFreeze, ledger.Lifting{Reason: v.text("reason"), Version: v.seen})
	return outcome{notice: "The account can send money again."}, err
}

func (c *Console) proposeAdjustment(v *visit) (outcome, error) {
	account, err := get(v, c.Ledger.GetAccount)
	if err != nil {
		return outcome{}, err
	}
	return propose(v, wire.ApprovalKindAdjustment, wire.NewTransaction{Postings: []wire.NewPosting{{
		From: id.Account(v.text("from")), To: id.Account(v.text("to")), Amount: wire.Decimal(v.text("amount")),
		Currency: string(account.Currency),
	}}, AccountingDate: v.text("accounting_date")})
}

func (c *Console) proposeOverdraft(v *visit) (outcome, error) {
	return propose(v, wire.ApprovalKindOverdraft,
		wire.OverdraftChange{Account: id.Account(v.subject()), OverdraftLimit: wire.Decimal(v.text("overdraft_limit"))})
}

func (c *Console) holds(v *visit) (page, error) {
	found, err := browse(v, c.Ledger.ListHolds,
		choiceFilter("status", "Status", "held", "captured", "released", "expired"), textFilter("account", "Account"))
	return page{template: "holds", Title: "Holds", Data: found}, err
}

func (c *Console) hold(v *visit) (page, error) {
	h, err := get(v, c.Ledger.GetHold)
	return page{
		template: "hold", Title: "Hold of " + amount(h.Amount, h.Currency), Status: string(h.Status),
		Of: h.ID.String(), Data: h,
	}, err
}

func (c *Console) transaction(v *visit) (page, error) {
	t, err := get(v, c.Ledger.GetTransaction)
	return page{template: "transaction", Title: label(string(t.Type)) + " transaction", Of: t.ID.String(), Data: t}, err
}
