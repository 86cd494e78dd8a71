package risk_test

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/ledger"
	"github.com/payloom/payloom/internal/dev/pgtest"
	"github.com/payloom/payloom/internal/infra/idempotency"
	"github.com/payloom/payloom/internal/payments/orders"
	"github.com/payloom/payloom/internal/payments/risk"
	sm "github.com/payloom/payloom/statemachine"
)

func deduction(from, to id.Account, context wire.Pairs, amounts ...wire.Decimal) wire.NewTransaction {
	request := wire.NewTransaction{Context: context}
	for _, amount := range amounts {
		request.Postings = append(request.Postings,
			wire.NewPosting{From: from, To: to, Amount: amount, Currency: "USD"})
	}
	return request
}

// outcome tells in a word what became of a transaction or hold.
func outcome(err error) string {
	if refused := problem.From(err); refused != nil {
		return string(refused.Code)
	} else if err != nil {
		return err.Error()
	}
	return "done"
}

func (d desk) post(request wire.NewTransaction) string {
	_, err := d.Ledger.PostTransaction(d.T.Context(), actor, nil, request)
	return outcome(err)
}

func (d desk) deduct(amounts ...wire.Decimal) string {
	return d.post(deduction(d.wallet, d.Wallet(), nil, amounts...))
}

func (d desk) hold(amount wire.Decimal) (id.Hold, string) {
	held, err := d.Ledger.PlaceHold(d.T.Context(), actor, nil,
		wire.NewHold{From: d.wallet, To: d.Wallet(), Amount: amount, Currency: "USD"})
	return held.ID, outcome(err)
}

// ownedWallet opens a wallet of ada's with 100.00 in it.
func (d desk) ownedWallet() id.Account {
	wallet := d.Account(wire.NewAccount{Currency: "USD", Owner: "ada"})
	d.Move(d.Funded("100"), wallet, "100")
	return wallet
}

// peer returns the ledger of another process on the same database.
func (d desk) peer(t *testing.T) *ledger.Service {
	committer := ledger.NewCommitter(d.DB, ledger.DefaultBatching)
	t.Cleanup(committer.Close)
	books, rules := ledger.NewService(d.DB, committer, orders.FindOpen), risk.NewService(d.DB)
	require.NoError(t, rules.Refresh(t.Context(), d.DB))
	books.GuardWith(rules.Guard)
	return books
}

func TestEveryRuleAppliesToTransactionsAndHolds(t *testing.T) {
	t.Parallel()
	const large, few = `amount_minor > 500`, ` && count("any", "account", "1h") < 9`
	for name, c := range map[string]struct {
		rules map[wire.Decision]string
		want  string
	}{
		"a deny rule that counts": {map[wire.Decision]string{"deny": large + few}, "risk_denied"},
		"a review rule":           {map[wire.Decision]string{"review": large}, "risk_denied"},
		"a challenge rule":        {map[wire.Decision]string{"challenge": large}, "risk_denied"},
		"an allow rule that errs": {map[wire.Decision]string{"allow": large + ` && metadata.x == ""`}, "risk_denied"},
		"an allowed review":       {map[wire.Decision]string{"review": large, "allow": large}, "done"},
		"an allowed denial":       {map[wire.Decision]string{"deny": large, "allow": large}, "risk_denied"},
		"a rule for orders":       {map[wire.Decision]string{"review": `metadata.x == "" && kind == "payout"`}, "done"},
	} {
		t.Run(name, func(t *testing.T) {
			d := openDesk(t)
			for decision, expression := range c.rules {
				d.rule(decision, expression)
			}
			assert.Equal(t, "done", d.deduct("5"))
			assert.Equal(t, c.want, d.deduct("5.01"))
			_, held := d.hold("5.01")
			assert.Equal(t, c.want, held)
		})
	}
}

func TestRuleThatNoLongerCompilesDeniesTransactions(t *testing.T) {
	d := openDesk(t)
	pgtest.Exec(t, d.DB, `INSERT INTO risk_revisions VALUES ($1, 1)`, actor.Tenant)
	pgtest.Exec(t, d.DB,
		`INSERT INTO risk_rules VALUES ($1, 1, $2, 1, 'r', 'gone', 'deny', 'live', NULL, '', '', now(), now())`,
		id.New[id.RiskRule](), actor.Tenant)
	require.NoError(t, d.risk.Refresh(t.Context(), d.DB))
	assert.Equal(t, "risk_denied", d.deduct("1"))
}

func TestLimitCountsEveryPostingAndWhatCameBeforeTheRule(t *testing.T) {
	d := openDesk(t)
	require.Equal(t, "done", d.deduct("30", "10"))
	d.rule(wire.DecisionDeny,
		`sum("transaction", "account", "1d") > 10000 || count("transaction", "account", "1d") > 3`)
	assert.Equal(t, "risk_denied", d.deduct("30", "30.01"))
	assert.Equal(t, "done", d.deduct("30", "20"))
	assert.Equal(t, "done", d.deduct("1"))
	assert.Equal(t, "risk_denied", d.deduct("1"), "it would be the fourth")
}

func TestHoldCountsForWhatItStillTakes(t *testing.T) {
	d := openDesk(t)
	d.rule(wire.DecisionDeny, `sum("hold", "account", "1d") + sum("transaction", "account", "1d") > 10000`)
	require.Equal(t, "paying", d.fate(d.payout("500")), "an order's hold is not a caller's")
	released, _ := d.hold("50")
	captured, _ := d.hold("50")
	assert.Equal(t, "risk_denied", d.deduct("0.01"))

	_, err := d.Ledger.ReleaseHold(t.Context(), actor, nil, released, wire.Release{})
	require.NoError(t, err)
	_, err = d.Ledger.CaptureHold(t.Context(), actor, nil, captured, wire.Capture{Amount: "20"})
	require.NoError(t, err)
	assert.Equal(t, "risk_denied", d.deduct("80.01"))
	assert.Equal(t, "done", d.deduct("80"))
}

func TestRefusedTransactionsCountOnlyAsAttempts(t *testing.T) {
	for _, by := range []string{"account", "device"} {
		t.Run(by, func(t *testing.T) {
			d := openDesk(t)
			d.rule(wire.DecisionDeny,
				fmt.Sprintf(`count("transaction", %q, "1h") > 2 || attempts("transaction", %[1]q, "1h") > 4`, by))
			shop := d.Wallet()
			for _, c := range [][2]string{
				{"1", "done"},
				{"5000", "insufficient_funds"},
				{"5000", "insufficient_funds"},
				{"5000", "insufficient_funds"},
				{"1", "risk_denied"},
			} {
				assert.Equal(t, c[1], d.post(deduction(d.wallet, shop, wire.Pairs{"device": "d"}, wire.Decimal(c[0]))))
			}
		})
	}
}

func TestOrdersAndTransactionsSeeEachOther(t *testing.T) {
	d := openDesk(t)
	other, phone := d.Funded("10"), wire.Pairs{"device": "phone"}
	d.rule(wire.DecisionDeny, `kind == "payment" && distinct("account", "device", "1d") > 2`)
	d.rule(wire.DecisionDeny, `sum("any", "account", "1d") + sum("transaction", "account", "1d") > 10000`)
	require.Equal(t, "done", d.post(deduction(d.wallet, other, phone, "60")))
	require.Equal(t, "done", d.post(deduction(other, d.wallet, phone, "1")))
	assert.Equal(t, "risk_denied", d.fate(d.topUp(d.Wallet(), phone)))

	assert.Equal(t, "risk_denied", d.fate(d.payout("40.01")))
	assert.Equal(t, "paying", d.fate(d.payout("40")), "any leaves transactions out")
	assert.Equal(t, "risk_denied", d.deduct("0.01"))
}

func TestLimitHoldsWithinABatch(t *testing.T) {
	for _, by := range []string{"account", "owner", "user"} {
		t.Run(by, func(t *testing.T) {
			d := openDesk(t)
			wallet, shop := d.ownedWallet(), d.Wallet()
			d.rule(wire.DecisionDeny, fmt.Sprintf(`amount_minor < 50000 && sum("transaction", %q, "1d") > 60000`, by))
			d.rule(wire.DecisionDeny, fmt.Sprintf(`amount_minor < 50000 && sum("transaction", %q, "1h") > 5000`, by))
			var items []ledger.BatchItem
			for _, amount := range []wire.Decimal{"30", "500", "30", "20", "0.01"} {
				items = append(items,
					ledger.BatchItem{Request: deduction(wallet, shop, wire.Pairs{"user": "u"}, amount)})
			}
			require.NoError(t, d.Ledger.PostBatch(t.Context(), actor, nil, items))
			for n, want := range []string{"done", "insufficient_funds", "risk_denied", "done", "risk_denied"} {
				assert.Equal(t, want, outcome(items[n].Err), n)
			}
		})
	}
}

func TestLimitHoldsInABatchOfMoreUsersThanLocks(t *testing.T) {
	d := openDesk(t)
	d.rule(wire.DecisionDeny, `count("transaction", "user", "1d") > 1`)
	shop, items := d.Wallet(), make([]ledger.BatchItem, ledger.MaxBatch)
	for n := range items {
		items[n].Request = deduction(d.wallet, shop, wire.Pairs{"user": fmt.Sprint(n % 900)}, "1")
	}
	require.NoError(t, d.Ledger.PostBatch(t.Context(), actor, nil, items))
	assert.Equal(t, "900.00", d.Balance(shop))
}

func TestLimitHoldsWhenProcessesRace(t *testing.T) {
	for _, by := range []string{"account", "owner", "user"} {
		t.Run(by, func(t *testing.T) {
			d := openDesk(t)
			requests, wallet := make([]wire.NewTransaction, 24), d.ownedWallet()
			for n := range requests {
				if by != "account" { // From as many accounts, whose locks therefore do not help.
					wallet = d.ownedWallet()
				}
				requests[n] = deduction(wallet, d.Wallet(), wire.Pairs{"user": "u"}, "3")
			}
			d.rule(wire.DecisionDeny, fmt.Sprintf(`sum("transaction", %q, "1d") > 1000`, by))
			processes := []*ledger.Service{d.Ledger, d.peer(t), d.peer(t)}
			var racing sync.WaitGroup
			var done atomic.Int32
			for n, request := range requests {
				racing.Go(func() {
					_, err := processes[n%len(processes)].PostTransaction(t.Context(), actor, nil, request)
					if err == nil {
						done.Add(1)
					} else {
						assert.Equal(t, "risk_denied", outcome(err))
					}
				})
			}
			racing.Wait()
			assert.EqualValues(t, 3, done.Load())
		})
	}
}

func TestSharedLimitHoldsWhenOrdersRaceTransactions(t *testing.T) {
	d := openDesk(t)
	d.rule(wire.DecisionDeny, `sum("payout", "account", "1d") + sum("transaction", "account", "1d") > 10000`)
	shop := d.Wallet()
	var payouts []id.Order
	for range 10 {
		payouts = append(payouts, d.payout("30"))
	}
	var racing sync.WaitGroup
	for _, payout := range payouts {
		racing.Go(func() { d.post(deduction(d.wallet, shop, nil, "30")) })
		racing.Go(func() {
			_, err := d.Orders.TakeStep(t.Context(), payout, sm.Screen)
			assert.NoError(t, err)
		})
	}
	racing.Wait()
	assert.Equal(t, "910.00", d.Standing(d.wallet).Available)
}

func TestReportedEventCannotPoseAsATransaction(t *testing.T) {
	d := openDesk(t)
	_, err := d.risk.Report(t.Context(), actor, nil, wire.NewRiskEvent{Type: "transaction", Account: d.wallet})
	assert.True(t, problem.Is(err, problem.InvalidRequest))
}

func TestRepeatedRequestIsCountedOnce(t *testing.T) {
	d := openDesk(t)
	d.rule(wire.DecisionDeny,
		`attempts("transaction", "account", "1h") > 3 || attempts("transaction", "user", "1h") > 3`)
	shop := d.Wallet()
	item := func(key string, amount wire.Decimal) ledger.BatchItem {
		once, err := idempotency.NewRequest(idempotency.Key{Tenant: actor.Tenant, Name: key}, "post", []byte("{}"))
		require.NoError(t, err)
		return ledger.BatchItem{Once: once, Request: deduction(d.wallet, shop, wire.Pairs{"user": "u"}, amount)}
	}
	for range 3 {
		twins := []ledger.BatchItem{item("a", "1"), item("a", "1"), item("b", "5000"), item("b", "5000")}
		require.NoError(t, d.Ledger.PostBatch(t.Context(), actor, nil, twins))
		for n, want := range []string{"done", "done", "insufficient_funds", "insufficient_funds"} {
			assert.Equal(t, want, outcome(twins[n].Err))
		}
	}
	assert.Equal(t, "done", d.post(item("c", "1").Request))
	assert.Equal(t, "risk_denied", d.post(item("d", "1").Request))
}

func TestRuleOnBalanceAndHistorySeesTheBalanceThatTheBatchLeaves(t *testing.T) {
	d := openDesk(t)
	d.rule(wire.DecisionDeny, `account.balance_minor < 100000 && count("transaction", "account", "1h") > 2`)
	shop, items := d.Wallet(), make([]ledger.BatchItem, 3)
	for n := range items {
		items[n].Request = deduction(d.wallet, shop, nil, "1")
	}
	require.NoError(t, d.Ledger.PostBatch(t.Context(), actor, nil, items))
	assert.NoError(t, errors.Join(items[0].Err, items[1].Err))
	assert.ErrorContains(t, items[2].Err, `the rule "deny" matches`)
}

func TestHoldsAreCountedByContext(t *testing.T) {
	d := openDesk(t)
	d.rule(wire.DecisionDeny, `sum("hold", "ip", "1h") > 1000 || count("hold", "ip", "1h") > 1`)
	request := wire.NewHold{From: d.wallet, To: d.Wallet(), Amount: "10", Currency: "USD"}
	request.Context = wire.Pairs{"ip": "::1"}
	first, err := d.Ledger.PlaceHold(t.Context(), actor, nil, request)
	require.NoError(t, err)
	_, err = d.Ledger.PlaceHold(t.Context(), actor, nil, request)
	assert.Equal(t, "risk_denied", outcome(err))

	_, err = d.Ledger.ReleaseHold(t.Context(), actor, nil, first.ID, wire.Release{})
	require.NoError(t, err)
	_, err = d.Ledger.PlaceHold(t.Context(), actor, nil, request)
	assert.NoError(t, err)
}

func TestLedgerDoesOnlyTheWorkThatItsRulesNeed(t *testing.T) {
	d := openDesk(t)
	assert.False(t, d.rule(wire.DecisionDeny, `sum("payout", "user", "1d") > 1 && kind == "payout"`).GuardsLedger)
	assert.Nil(t, d.risk.Guard(actor.Tenant))

	assert.True(t, d.rule(wire.DecisionReview, `metadata.?tier.orValue("") == "new"`).GuardsLedger)
	assert.True(t, d.rule(wire.DecisionDeny, `count("transaction", "account", "1d") > 5`).GuardsLedger)
	require.Equal(t, "done", d.post(deduction(d.wallet, d.Wallet(), wire.Pairs{"user": "u"}, "1")))
	assert.Zero(t, pgtest.Value[int](t, d.DB, `SELECT count(*) FROM risk_movements`))
}

func TestBacktestSeesEachTransactionAndHoldWithTheHistoryBeforeIt(t *testing.T) {
	d := openDesk(t)
	shop, items := d.Wallet(), make([]ledger.BatchItem, 3)
	for n := range items {
		items[n].Request = deduction(d.wallet, shop, nil, "30", "10")
	}
	require.NoError(t, d.Ledger.PostBatch(t.Context(), actor, nil, items))
	held, _ := d.hold("5")
	try := func(request wire.NewBacktest) *wire.LedgerBacktest {
		result, err := d.risk.Backtest(t.Context(), actor, request)
		require.NoError(t, err)
		return result.Ledger
	}

	result := try(wire.NewBacktest{Expression: `sum("transaction", "account", "1d") == 12000 &&
		account.type == "wallet" && account.balance_minor == (kind == "hold" ? 88000 : 92000)`})
	require.Len(t, result.Matches, 2)
	assert.Equal(t, held.String(), result.Matches[0].Object)
	assert.Equal(t, items[2].Transaction.ID.String(), result.Matches[1].Object)
	assert.Equal(t, &wire.LedgerBacktest{Tested: 5, Matched: 2, Matches: result.Matches}, result)

	result = try(wire.NewBacktest{Expression: `context.country == "x"`, Limit: new(2)})
	assert.Equal(t, &wire.LedgerBacktest{Tested: 2, Errors: 2, HasMore: true, Matches: result.Matches}, result)
	assert.Zero(t, try(wire.NewBacktest{Expression: "true", Since: new(time.Now())}).Tested)
	assert.Nil(t, try(wire.NewBacktest{Expression: `kind == "payout"`}))
}
