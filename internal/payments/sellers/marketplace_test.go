package sellers_test

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/dev/pgtest"
	"github.com/payloom/payloom/internal/infra/listing"
	"github.com/payloom/payloom/internal/payments/orders/ordertest"
	"github.com/payloom/payloom/internal/payments/payees"
	"github.com/payloom/payloom/internal/payments/payoutruns"
	"github.com/payloom/payloom/internal/payments/plans"
	"github.com/payloom/payloom/internal/payments/provider"
	"github.com/payloom/payloom/internal/payments/reconcile"
	sm "github.com/payloom/payloom/statemachine"
)

const reserveDays = 5

// marketplace has two sellers on one pair of plans, and remembers what its plans said at each sale.
type marketplace struct {
	*ordertest.Books
	random    *rand.Rand
	shops     []*shop
	plans     *plans.Service
	payees    *payees.Service
	runs      *payoutruns.Service
	reconcile *reconcile.Service

	revenue                    id.Account
	feePlan                    id.FeePlan
	settlementPlan             id.SettlementPlan
	feePercent, reservePercent int64

	sales    []*sale
	payouts  []id.Order
	unstated []string // the day's statement lines
}

// sale is what the test itself has worked out of a payment.
type sale struct {
	id       id.Order
	paidAt   time.Time
	settled  bool
	claimed  bool // by a refund or a dispute
	reserves map[id.Account]int64
}

func (*marketplace) Terms(string) (reconcile.Terms, bool) {
	return reconcile.Terms{Tenant: pgtest.Tenant, Zone: time.UTC}, true
}

func must[V any](value V, err error) V {
	if err != nil {
		panic(err)
	}
	return value
}

func openMarketplace(t *testing.T, seed uint64, fees wire.NewFeePlan) *marketplace {
	ctx, b := t.Context(), ordertest.Open(t)
	m := &marketplace{
		Books: b, random: rand.New(rand.NewPCG(seed, 2)), feePercent: 10, reservePercent: 20,
		plans:   &plans.Service{DB: b.DB},
		payees:  payees.NewService(b.DB, ordertest.Routes{}, b.Keyring, payees.DefaultDelay, b.Now),
		runs:    payoutruns.NewService(b.DB, b.Orders, wire.Links{}),
		revenue: b.Account(wire.NewAccount{Currency: "USD", Type: wire.AccountTypeRevenue}),
	}
	m.reconcile, m.Ledger.ChoosePayee = reconcile.NewService(b.DB, b.Orders, m, wire.Links{}), m.payees.Choose
	fees.Name, fees.Currency, fees.To, fees.Percent, fees.Fixed = "Commission", "USD", m.revenue, "10", "0.30"
	m.feePlan = must(m.plans.CreateFee(ctx, ordertest.Actor, nil, fees)).ID
	m.settlementPlan = must(m.plans.CreateSettlement(ctx, ordertest.Actor, nil, wire.NewSettlementPlan{
		Name: "Standard", Reserve: &wire.Reserve{Percent: "20", Days: reserveDays},
	})).ID
	for range 2 {
		s := shopOn(b)
		payee := must(m.payees.Create(ctx, ordertest.Actor, nil,
			wire.NewPayee{Account: s.wallet, Channel: ordertest.Channel, Destination: wire.Pairs{"account": "1234"}}))
		must(m.Ledger.UpdateAccount(ctx, ordertest.Actor, nil, s.wallet,
			wire.AccountPatch{FeePlan: &m.feePlan, SettlementPlan: &m.settlementPlan, Payee: &payee.ID}))
		m.shops = append(m.shops, s)
	}
	// The platform funds the channel, so that cash is never what holds money back.
	m.state("withdrawal", "", 10_000_00, 0)
	return m
}

func (m *marketplace) state(lineType string, order id.Order, minor, fee int64) {
	m.unstated = append(m.unstated, fmt.Sprintf("%s,%s,%s%d,%s,%s,USD,%s\n", lineType, id.NumberOf(order), lineType,
		m.Now().UnixMicro(), dollars(minor), dollars(fee), m.Now().Format(time.RFC3339)))
}

func percentOf(minor, percent int64) int64 { return (minor*percent + 50) / 100 }

// sell takes a payment for both sellers. The second one's share may be too small for its fee.
func (m *marketplace) sell() {
	first, second := m.shops[0].wallet, m.shops[1].wallet
	gross := map[id.Account]int64{
		first: 1000 + m.random.Int64N(9000), second: 1 + m.random.Int64N(3000)>>m.random.IntN(8),
	}
	amount := gross[first] + gross[second]
	made := &sale{paidAt: m.Now(), reserves: map[id.Account]int64{}}
	made.id = m.Sent(m.AcceptPayment(wire.NewPayment{
		To: first, Amount: dollars(amount), Splits: []wire.NewSplit{{To: second, Amount: dollars(gross[second])}},
	}), provider.Succeeded)

	want, got := map[id.Account]int64{}, map[id.Account]int64{}
	for seller, share := range gross {
		fee := min(percentOf(share, m.feePercent)+30, share)
		if want[m.revenue] += fee; fee < share {
			want[seller], made.reserves[seller] = share-fee, percentOf(share-fee, m.reservePercent)
		}
	}
	for _, split := range m.Get(made.id).Splits {
		got[split.To] = cents(m.T, split.Amount)
		if split.To != m.revenue {
			require.Equal(m.T, made.reserves[split.To], centsOrNone(m.T, split.Reserved))
			require.Equal(m.T, got[split.To]-made.reserves[split.To], centsOrNone(m.T, split.Pending))
		}
	}
	require.Equal(m.T, want, got, "the shares of %s", dollars(amount))
	m.sales = append(m.sales, made)
	m.state("payment", made.id, amount, amount/50)
}

func centsOrNone(t require.TestingT, amount string) int64 {
	if amount == "" {
		return 0
	}
	return cents(t, amount)
}

// endDay reconciles the day's payments, and moves on by that many days.
func (m *marketplace) endDay(days int) {
	ctx, day := m.T.Context(), string(calendar.DateOf(m.Now(), time.UTC))
	file := "type,order_no,channel_ref,amount,fee,currency,time\n" + strings.Join(m.unstated, "")
	kept := must(m.reconcile.Upload(ctx, ordertest.Actor,
		reconcile.Upload{Channel: ordertest.Channel, Date: day, Content: strings.NewReader(file)}))
	run := must(m.reconcile.Accept(ctx, ordertest.Actor, nil,
		wire.NewReconciliation{Channel: ordertest.Channel, Date: day, Statement: kept.ID}))
	must(m.reconcile.Import(ctx, run, reconcile.Download{}, func(int) {}))
	for pass := (reconcile.Pass{Run: run.ID, OnDoubt: reconcile.Raise}); !pass.Done; {
		pass = must(m.reconcile.MatchChunk(ctx, pass))
	}
	require.Equal(m.T, len(m.unstated), must(m.reconcile.Finish(ctx, run.ID, "")).Matched)
	for _, each := range m.sales {
		each.settled = true
	}
	m.unstated = nil
	m.Elapse(time.Duration(days) * 24 * time.Hour)
}

// payOut has a run pay the sellers, and holds each payout against what the test knows to be held.
func (m *marketplace) payOut(answer provider.State) {
	ctx := m.T.Context()
	run := must(m.runs.Accept(ctx, ordertest.Actor, nil, wire.NewPayoutRun{SettlementPlan: m.settlementPlan}))
	must(m.runs.Release(ctx, run.ID))
	must(m.runs.Pay(ctx, run.ID, time.Hour))
	for _, outcome := range must(m.runs.ListSellers(ctx, ordertest.Actor, run.ID, listing.Filter{})).Data {
		if outcome.Payout == "" {
			continue
		}
		m.payouts = append(m.payouts, m.Sent(outcome.Payout, answer))
		if answer == provider.Succeeded {
			require.GreaterOrEqual(m.T, cents(m.T, m.Balance(outcome.Account)), m.mustStay(outcome.Account))
			require.Equal(m.T, "0.00", m.Standing(outcome.Account).Available)
		} else if must(m.payees.Get(ctx, ordertest.Actor, outcome.Payee)).Status == wire.PayeeStatusBlocked {
			// Three refusals in a row block a payee.
			must(m.payees.Unblock(ctx, ordertest.Actor, nil, outcome.Payee, wire.Action{}))
		}
		var sum int64
		for _, item := range m.shops[0].paged(outcome.Payout, listing.MaxLimit) {
			require.Equal(m.T, cents(m.T, item.Net), cents(m.T, item.Gross)-cents(m.T, item.Fee))
			if sum += cents(m.T, item.Net); item.Type == wire.ItemTypePayment {
				require.NotNil(m.T, item.Proof, "%s was paid out before a statement had it", item.Order)
			}
		}
		require.Equal(m.T, cents(m.T, outcome.Amount), sum)
	}
}

// mustStay is the least that a seller's account keeps: the shares that no statement has proven, and the young reserves.
// Those of a payment that is claimed back are left out, as they may have gone to its buyer.
func (m *marketplace) mustStay(seller id.Account) (minor int64) {
	for _, each := range m.sales {
		for _, split := range m.Get(each.id).Splits {
			switch {
			case split.To != seller || each.claimed:
			case !each.settled:
				minor += cents(m.T, split.Amount)
			case m.Now().Sub(each.paidAt) < reserveDays*24*time.Hour-time.Hour:
				// A channel's fee of 2% may have come out of it.
				minor += min(each.reserves[seller], centsOrNone(m.T, split.Amount)-m.channelFee(each.id, seller))
			}
		}
	}
	return minor
}

func (m *marketplace) channelFee(payment id.Order, seller id.Account) int64 {
	for _, fee := range m.Get(payment).PlanFees {
		if fee.Payee == seller {
			return centsOrNone(m.T, fee.ChannelFee)
		}
	}
	return 0
}

func (m *marketplace) changePlans() {
	m.feePercent, m.reservePercent = 1+m.random.Int64N(30), 1+m.random.Int64N(50)
	decimal := func(percent int64) wire.Decimal { return wire.Decimal(strconv.FormatInt(percent, 10)) }
	m.ChangeFeePlan(m.feePlan, wire.FeePlanPatch{Percent: decimal(m.feePercent)})
	must(m.plans.UpdateSettlement(m.T.Context(), ordertest.Actor, nil, m.settlementPlan,
		wire.SettlementPlanPatch{Reserve: &wire.Reserve{Percent: decimal(m.reservePercent), Days: reserveDays}}))
}

// bounce returns the last payout, and mends the payee that this blocks.
func (m *marketplace) bounce() {
	if len(m.payouts) == 0 {
		return
	}
	last := m.Get(m.payouts[len(m.payouts)-1])
	if last.Status == sm.Paid {
		m.CallBack(last.ID, provider.Returned)
		must(m.payees.Unblock(m.T.Context(), ordertest.Actor, nil, last.Payee, wire.Action{}))
	}
}

func (m *marketplace) step(n int) {
	switch sold := m.sales[m.random.IntN(len(m.sales))]; m.random.IntN(12) {
	case 0, 1, 2:
		m.sell()
	case 3, 4:
		request := wire.NewRefund{Payment: sold.id, Amount: dollars(1 + m.random.Int64N(4000))}
		if ticket, err := m.Orders.AcceptRefund(m.T.Context(), ordertest.Actor, nil, request); err == nil {
			sold.claimed = true
			m.Sent(ticket.Order, provider.Succeeded)
			if m.random.IntN(3) == 0 && m.Get(ticket.Order).Status == sm.Paid {
				m.CallBack(ticket.Order, provider.Returned)
			}
		}
	case 5:
		reference := "d" + strconv.Itoa(n)
		sold.claimed = true
		if m.Dispute(sold.id, reference, 900, "open"); m.random.IntN(2) == 0 {
			m.Dispute(sold.id, reference, 900, "won")
		}
	case 6:
		m.changePlans()
	case 7:
		m.bounce()
	case 8, 9:
		m.endDay(1 + m.random.IntN(3))
	default:
		m.payOut([]provider.State{provider.Succeeded, provider.Succeeded, provider.Failed}[m.random.IntN(3)])
	}
}

func TestAMarketplacePaysOnlyWhatIsProvenAndAccountsForEveryEntry(t *testing.T) {
	for seed, fees := range []wire.NewFeePlan{{}, {OnRefund: "keep"}, {ChannelFee: "payee"}} {
		t.Run(strconv.Itoa(seed), func(t *testing.T) {
			t.Parallel()
			m := openMarketplace(t, uint64(seed), fees)
			m.sell()
			for n := range 70 {
				m.step(n)
			}
			require.Greater(t, len(m.payouts), 3)
			for _, s := range m.shops {
				m.expectEachEntryOnce(s, false)
			}
			for range 5 {
				m.sell() // These lift a seller out of any debt.
			}
			m.Move(m.Account(wire.NewAccount{Currency: "USD", Type: wire.AccountTypeAsset}), m.shops[1].wallet, "100")
			m.endDay(reserveDays + 1)
			m.payOut(provider.Succeeded)
			for _, s := range m.shops {
				require.Equal(t, "0.00", m.Balance(s.wallet))
				m.expectEachEntryOnce(s, true)
			}
		})
	}
}

// expectEachEntryOnce holds a seller's entries against the items of the payouts that left, and against the balance.
func (m *marketplace) expectEachEntryOnce(s *shop, emptied bool) {
	unpaid := map[id.Transaction]int64{}
	for _, entry := range s.statement(listing.Filter{Limit: listing.MaxLimit}).Items {
		if entry.Type != wire.ItemTypePayout {
			unpaid[entry.Transaction] = cents(m.T, entry.Net)
		}
	}
	var keptBack int64
	for _, payout := range m.payouts {
		if made := m.Get(payout); made.From != s.wallet || made.Status == sm.Failed {
			continue
		}
		for _, item := range s.paged(payout, listing.MaxLimit) {
			switch item.Type {
			case wire.ItemTypeBroughtForward, wire.ItemTypeCarriedForward, wire.ItemTypeReserveHeld,
				wire.ItemTypeReserveReleased:
				keptBack -= cents(m.T, item.Net)
			default:
				require.Contains(m.T, unpaid, item.Transaction, "it is in two payouts, or is no entry")
				require.Equal(m.T, unpaid[item.Transaction], cents(m.T, item.Net))
				delete(unpaid, item.Transaction)
			}
		}
	}
	if emptied {
		require.Empty(m.T, unpaid)
	}
	for _, minor := range unpaid {
		keptBack += minor
	}
	require.Equal(m.T, cents(m.T, m.Balance(s.wallet)), keptBack)
}
