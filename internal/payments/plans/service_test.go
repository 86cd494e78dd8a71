package plans_test

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/dev/pgtest"
	"github.com/payloom/payloom/internal/infra/listing"
	"github.com/payloom/payloom/internal/payments/orders/ordertest"
	"github.com/payloom/payloom/internal/payments/plans"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

var (
	writer   = access.Actor{Tenant: pgtest.Tenant, Name: "key_1", Scopes: []wire.Scope{wire.ScopeRead, wire.ScopeWrite}}
	stranger = access.CommandLine("other")
)

type market struct {
	*ordertest.Books
	t       *testing.T
	plans   *plans.Service
	revenue id.Account
}

func open(t *testing.T) *market {
	t.Parallel()
	b := ordertest.Open(t)
	return &market{
		Books: b, t: t, revenue: b.Account(wire.NewAccount{Currency: "USD", Type: wire.AccountTypeRevenue}),
		plans: &plans.Service{
			DB: b.DB, Now: b.Now, Channels: ordertest.PlanChannels{},
		},
	}
}

func decode[R any](t *testing.T, format string, args ...any) (request R) {
	t.Helper()
	require.NoError(t, validate.Decode(fmt.Appendf(nil, format, args...), &request))
	return request
}

func (m *market) feePlan(terms string) wire.FeePlan {
	m.t.Helper()
	plan, err := m.plans.CreateFee(m.t.Context(), writer, nil,
		decode[wire.NewFeePlan](m.t, `{"name": "Standard", "currency": "usd", "to": %q, %s}`, m.revenue, terms))
	require.NoError(m.t, err)
	return plan
}

func (m *market) settlementPlan(terms string) wire.SettlementPlan {
	m.t.Helper()
	plan, err := m.plans.CreateSettlement(m.t.Context(), writer, nil,
		decode[wire.NewSettlementPlan](m.t, `{"name": "Weekly", %s}`, terms))
	require.NoError(m.t, err)
	return plan
}

func refused(t *testing.T, err error, code problem.Code, field string) {
	t.Helper()
	if found := problem.From(err); assert.NotNil(t, found, "wanted %s at %q, and got %v", code, field, err) {
		assert.Equal(t, string(code)+" "+field, string(found.Code)+" "+found.Field, found.Detail)
	}
}

func TestAChangeIsAVersionAndLeavesTheOthers(t *testing.T) {
	m, ctx := open(t), t.Context()
	first := m.feePlan(`"percent": "2.90", "fixed": 0.3, "rates": [{"method": "card", "percent": "1"}]`)
	assert.Equal(t, fmt.Sprintf(`2.9%% + 0.30 USD; 1%% by "card"; paid to %s`, m.revenue), plans.DescribeFee(first))

	second, err := m.plans.UpdateFee(ctx, writer, nil, first.ID,
		decode[wire.FeePlanPatch](t, `{"fixed": "0", "rates": [], "on_refund": "keep", "version": 1}`))
	require.NoError(t, err)
	assert.Equal(t, fmt.Sprintf(`2.9%%; paid to %s; kept on a refund`, m.revenue), plans.DescribeFee(second))
	_, err = m.plans.UpdateFee(ctx, writer, nil, first.ID, wire.FeePlanPatch{Percent: "9", Version: new(1)})
	refused(t, err, problem.InvalidState, "version")

	newest, err := m.plans.ListFeeVersions(ctx, writer, first.ID, listing.Filter{Limit: 1})
	require.NoError(t, err)
	older, err := m.plans.ListFeeVersions(ctx, writer, first.ID, listing.Filter{Cursor: *newest.NextCursor})
	require.NoError(t, err)
	assert.Equal(t, []wire.FeePlan{second, first}, append(newest.Data, older.Data...))

	was := plans.FeeVersion{Plan: first.ID, Version: 1}
	versions, err := plans.ReadFeeVersions(ctx, m.DB, []plans.FeeVersion{was})
	require.NoError(t, err)
	assert.Equal(t, ordertest.USD(3_20), versions[was].Of(ordertest.USD(100_00), ordertest.Channel, ""))
	assert.Equal(t, []string{"fee_plan.created", "fee_plan.updated"},
		ordertest.Column[string](m.Books, `SELECT action FROM audit_log WHERE action ^@ 'fee_plan' ORDER BY id`))

	_, err = m.plans.GetFee(ctx, stranger, first.ID)
	refused(t, err, problem.NotFound, "")
}

func TestChangesAtOnceAreAllKept(t *testing.T) {
	m := open(t)
	plan := m.feePlan(`"percent": "1"`)
	var changes sync.WaitGroup
	for _, patch := range []wire.FeePlanPatch{{Fixed: "1"}, {Minimum: "2"}, {Maximum: "3"}} {
		changes.Go(func() {
			_, err := m.plans.UpdateFee(t.Context(), writer, nil, plan.ID, patch)
			assert.NoError(t, err)
		})
	}
	changes.Wait()
	plan, err := m.plans.GetFee(t.Context(), writer, plan.ID)
	require.NoError(t, err)
	assert.Equal(t, 4, plan.Version)
	assert.Equal(t, "1% + 1.00 USD, at least 2.00 USD, at most 3.00 USD", plans.DescribePrice(plan))
}

func TestTermsThatCannotWorkAreRefused(t *testing.T) {
	m, ctx := open(t), t.Context()
	fee, settlement := m.feePlan(`"maximum": "5"`).ID, m.settlementPlan(`"delay_days": 1`).ID
	for patch, field := range map[string]string{
		`"name": " "`: "name", `"percent": "100.1"`: "percent", `"fixed": "0.001"`: "fixed", `"fixed": "-1"`: "fixed",
		`"minimum": "6"`: "minimum", `"channel_fee": "buyer"`: "channel_fee", `"on_refund": "half"`: "on_refund",
		`"rates": [{"percent": "1"}]`:                       "rates[0]",
		`"rates": [{"channel": "unknown"}]`:                 "rates[0].channel",
		`"rates": [{"method": "qr"}, {"method": "qr"}]`:     "rates[1]",
		`"rates": [{"method": "crad"}]`:                     "rates[0].method",
		`"rates": [{"channel": "spare", "method": "card"}]`: "rates[0].method",
		`"to": "` + m.Wallet().String() + `"`:               "to",
	} {
		_, err := m.plans.UpdateFee(ctx, writer, nil, fee, decode[wire.FeePlanPatch](t, "{%s}", patch))
		refused(t, err, problem.InvalidRequest, field)
	}
	euros := m.Account(wire.NewAccount{Currency: "EUR", Type: wire.AccountTypeRevenue})
	_, err := m.plans.UpdateFee(ctx, writer, nil, fee, wire.FeePlanPatch{To: euros})
	refused(t, err, problem.CurrencyMismatch, "to")

	for patch, field := range map[string]string{
		`"available": "now"`: "available", `"delay_days": -1`: "delay_days", `"delay_days": 366`: "delay_days",
		`"reserve": {"percent": "10"}`: "reserve.days", `"reserve": {"days": 10}`: "reserve.percent",
		`"payout": {"minimum": "1"}`: "payout.every", `"payout": {"every": "day", "on": 1}`: "payout.on",
		`"payout": {"every": "week", "on": 8}`:         "payout.on",
		`"payout": {"every": "month", "on": "friday"}`: "payout.on",
		`"payout": {"every": "month", "on": 32}`:       "payout.on",
		`"payout": {"every": "day", "at": "24:00"}`:    "payout.at",
		`"payout": {"every": "day", "minimum": 1e99}`:  "payout.minimum",
	} {
		_, err := m.plans.UpdateSettlement(ctx, writer, nil, settlement,
			decode[wire.SettlementPlanPatch](t, "{%s}", patch))
		refused(t, err, problem.InvalidRequest, field)
	}
}

func TestAScheduleHasDefaultsAndCanBeCleared(t *testing.T) {
	m := open(t)
	m.SetClock(time.Date(2026, time.February, 4, 12, 0, 0, 0, time.UTC))
	for schedule, want := range map[string]string{
		`"every": "day"`:                              "2026-02-05 06:00",
		`"every": "week"`:                             "2026-02-09 06:00",
		`"every": "week", "on": "Friday"`:             "2026-02-06 06:00",
		`"every": "week", "on": 7, "at": "23:30"`:     "2026-02-08 23:30",
		`"every": "month"`:                            "2026-03-01 06:00",
		`"every": "month", "on": 31, "minimum": "25"`: "2026-02-28 06:00",
	} {
		plan := m.settlementPlan(`"payout": {` + schedule + `}`)
		assert.Equal(t, want, plan.NextPayoutAt.Format("2006-01-02 15:04"), schedule)
	}

	plan := m.settlementPlan(`"delay_days": 2, "reserve": {"percent": 10, "days": 90}, "payout": {"every": "week"}`)
	assert.Equal(t, "available 2 business days after a payment is settled; 10% in reserve for 90 days; "+
		"paid out every Monday at 06:00", plans.DescribeSettlement(plan))
	plan, err := m.plans.UpdateSettlement(t.Context(), writer, nil, plan.ID,
		decode[wire.SettlementPlanPatch](t, `{"reserve": {}, "payout": {}}`))
	require.NoError(t, err)
	assert.Equal(t, "available 2 business days after a payment is settled; paid out on request",
		plans.DescribeSettlement(plan))
	assert.Nil(t, plan.NextPayoutAt)
}

func TestOnlyASellersAccountGoesOnAPlan(t *testing.T) {
	m, ctx, owner := open(t), t.Context(), access.CommandLine(pgtest.Tenant)
	fee, settlement := m.feePlan(`"percent": "1"`).ID, m.settlementPlan(`"delay_days": 1`).ID
	seller := m.Account(wire.NewAccount{Currency: "USD", FeePlan: fee, SettlementPlan: settlement})
	onPlan, err := m.Ledger.ListAccounts(ctx, writer, listing.Filter{FeePlan: fee, SettlementPlan: settlement})
	require.NoError(t, err)
	require.Len(t, onPlan.Data, 1)
	assert.Equal(t, seller, onPlan.Data[0].ID)

	_, err = m.Ledger.OpenAccount(ctx, owner, nil, wire.NewAccount{Currency: "EUR", FeePlan: fee})
	refused(t, err, problem.CurrencyMismatch, "fee_plan")
	_, err = m.Ledger.OpenAccount(ctx, owner, nil,
		wire.NewAccount{Currency: "USD", Type: wire.AccountTypeAsset, SettlementPlan: settlement})
	refused(t, err, problem.InvalidRequest, "settlement_plan")
	_, err = m.Ledger.OpenAccount(ctx, stranger, nil, wire.NewAccount{Currency: "USD", SettlementPlan: settlement})
	refused(t, err, problem.NotFound, "settlement_plan")
	_, err = m.Ledger.UpdateAccount(ctx, owner, nil, m.revenue, wire.AccountPatch{FeePlan: &fee})
	refused(t, err, problem.InvalidRequest, "fee_plan")
	_, err = m.Ledger.UpdateAccount(ctx, writer, nil, m.revenue, wire.AccountPatch{SettlementPlan: &settlement})
	refused(t, err, problem.Forbidden, "settlement_plan")
	_, err = m.Ledger.CloseAccount(ctx, owner, nil, m.revenue, wire.Action{})
	assert.ErrorContains(t, err, "gets the fees of "+fee.String())

	changed, err := m.Ledger.UpdateAccount(ctx, writer, nil, seller, decode[wire.AccountPatch](t, `{"fee_plan": ""}`))
	require.NoError(t, err)
	assert.Empty(t, changed.FeePlan)
	assert.Equal(t, settlement, changed.SettlementPlan)
}

func TestAnOperatorChangesNoPlanAlone(t *testing.T) {
	m, ctx := open(t), t.Context()
	admin := access.Operator(pgtest.Tenant, id.New[id.Operator](), wire.RoleAdmin)
	fee := m.feePlan(`"percent": "1"`).ID
	seller := m.Account(wire.NewAccount{Currency: "USD", FeePlan: fee})
	_, creating := m.plans.CreateSettlement(ctx, admin, nil, wire.NewSettlementPlan{Name: "Mine"})
	_, changing := m.plans.UpdateFee(ctx, admin, nil, fee, wire.FeePlanPatch{Percent: "0"})
	_, opening := m.Ledger.OpenAccount(ctx, admin, nil, wire.NewAccount{Currency: "USD", FeePlan: fee})
	_, leaving := m.Ledger.UpdateAccount(ctx, admin, nil, seller, wire.AccountPatch{FeePlan: new(id.FeePlan(""))})
	for _, err := range []error{creating, changing, opening, leaving} {
		assert.ErrorContains(t, err, access.ErrAlone.Detail)
	}
}
