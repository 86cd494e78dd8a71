package drill

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/payloom/payloom/cmd/payloom/drill/audit"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
)

// The sellers' terms. Their money is pending until it is settled, and their reserve outlasts the drill.
const (
	feePercent     = 3
	reservePercent = 10
	reserveDays    = 30
)

// marketplace is a market of the first tenant whose sellers have plans, and are paid by payout runs alone.
// It has a currency of its own, so that no other story spends its cash.
type marketplace struct {
	*market
	plan id.SettlementPlan
}

// openMarketplace has its buyer top up through the sandbox, and reconciles that, since runs pay only from proven cash.
func (d *drill) openMarketplace(ctx context.Context) error {
	const sellers, funds = 3, 100_000_000
	m := &marketplace{market: &market{currency: "GBP"}}
	s := d.first.newStory(ctx, "marketplace", m.market, d.dice("marketplace", 0))
	m.revenue, m.buyers = s.open(wire.AccountTypeRevenue, 0), []audit.ID{s.open(wire.AccountTypeWallet, 0)}
	topUp := s.pay(audit.Operation{To: m.buyers[0], Amount: funds, Scenario: audit.Succeed})
	fees := id.FeePlan(setUp(s, http.MethodPost, "/v1/fee-plans", wire.NewFeePlan{
		Name: "Drill", Currency: string(m.currency), To: id.Account(m.revenue), Percent: percent(feePercent),
	}))
	m.plan = id.SettlementPlan(setUp(s, http.MethodPost, "/v1/settlement-plans", wire.NewSettlementPlan{
		Name: "Drill", Available: wire.AvailabilityOnSettled,
		Reserve: &wire.Reserve{Percent: percent(reservePercent), Days: reserveDays},
	}))
	for n := range sellers {
		seller := s.open(wire.AccountTypeWallet, 0)
		payee := id.Payee(setUp(s, http.MethodPost, "/v1/payees", wire.NewPayee{
			Account: id.Account(seller), Channel: sandboxChannel,
			Destination: wire.Pairs{"account": fmt.Sprint("1234567", n)},
		}))
		setUp(s, http.MethodPatch, "/v1/accounts/"+string(seller),
			wire.AccountPatch{FeePlan: &fees, SettlementPlan: &m.plan, Payee: &payee})
		m.sellers = append(m.sellers, seller)
	}
	if !s.succeeds(topUp) {
		s.giveUp("could not top up its buyer: %s", s.refusal)
	}
	s.outlast(s.need(s.reconcile(time.Now()), "a reconciliation"), "running")
	d.marketplace = m
	return s.failure()
}

func percent(n int64) wire.Decimal { return wire.Decimal(strconv.FormatInt(n, 10)) }

// setUp makes a request that must succeed, and that the journal does not keep. No fault may be at work.
func setUp[Body any](s *story, method, path string, body Body) audit.ID {
	text, err := json.Marshal(body)
	if s.err = cmp.Or(s.failure(), err); s.err != nil {
		return ""
	}
	var made object
	made, s.err = s.tenant.clients.fetch(s.ctx, request{method: method, path: path, body: text})
	return made.ID
}

// sell gives a seller money that is free at once but for its reserve, and as much again that is pending.
func (m *marketplace) sell(s *story) {
	seller := pick(s.dice, m.sellers)
	s.race(
		func(s *story) { s.succeeds(s.pay(audit.Operation{From: m.buyers[0], To: seller, Amount: s.amount()})) },
		func(s *story) { s.pay(audit.Operation{To: seller, Amount: s.amount(), Scenario: audit.Succeed}) })
}

func (m *marketplace) askForRun(s *story) object {
	run := ask(s, audit.Operation{Kind: audit.PayoutRun}, "/v1/payout-runs", func(key string) wire.NewPayoutRun {
		return wire.NewPayoutRun{Description: key, SettlementPlan: m.plan}
	})
	return s.need(run, "a payout run")
}

func (m *marketplace) paySellers(s *story) { s.outlast(m.askForRun(s), "running") }

// payThreeTimes asks for two runs at once, and for a third when they have ended.
func (m *marketplace) payThreeTimes(s *story) {
	m.sell(s)
	s.race(m.paySellers, m.paySellers)
	m.paySellers(s)
}

func (m *marketplace) terms() map[audit.ID]audit.Terms {
	terms := map[audit.ID]audit.Terms{}
	for _, seller := range m.sellers {
		terms[seller] = audit.Terms{FeeTo: m.revenue, FeePercent: feePercent, ReservePercent: reservePercent}
	}
	return terms
}

// itemsOfRuns returns what the API says that each payout of a run was for.
func (t *tenant) itemsOfRuns(ctx context.Context, books audit.Books) (map[audit.ID][]audit.Item, error) {
	items := map[audit.ID][]audit.Item{}
	for _, payout := range books.Orders {
		for query, more := "", payout.Run != ""; more; {
			var page wire.Page[wire.PayoutItem]
			r := request{method: http.MethodGet, path: pathOf(payout.ID) + "/items" + query}
			if err := t.clients.decode(ctx, r, &page); err != nil {
				return nil, err
			}
			for _, item := range page.Data {
				net, err := audit.MinorUnits(item.Net)
				if err != nil {
					return nil, fmt.Errorf("an item of %s: %w", payout.ID, err)
				}
				items[payout.ID] = append(items[payout.ID],
					audit.Item{Type: string(item.Type), Order: audit.ID(item.Order), Net: net})
			}
			query, more = "?cursor="+url.QueryEscape(wire.OrZero(page.NextCursor)), page.HasMore
		}
	}
	return items, nil
}
