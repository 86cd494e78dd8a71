package risk_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/dev/pgtest"
	"github.com/payloom/payloom/internal/infra/listing"
	"github.com/payloom/payloom/internal/payments/orders"
	"github.com/payloom/payloom/internal/payments/orders/ordertest"
	"github.com/payloom/payloom/internal/payments/provider"
	"github.com/payloom/payloom/internal/payments/risk"
	sm "github.com/payloom/payloom/statemachine"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

var actor = ordertest.Actor

// desk is a test's own books, behind real rules.
type desk struct {
	*ordertest.Books
	risk   *risk.Service
	wallet id.Account
}

func openDesk(t *testing.T) desk {
	t.Parallel()
	books := ordertest.Open(t)
	books.SetClock(time.Now())
	d := desk{books, risk.NewService(books.DB), books.Funded("1000")}
	d.Configure(ordertest.Routes{}, d.risk)
	d.Ledger.GuardWith(d.risk.Guard)
	return d
}

func (d desk) save(request wire.NewRiskRule) wire.RiskRule {
	d.T.Helper()
	request.Name = string(request.Decision)
	saved, err := d.risk.CreateRule(d.T.Context(), actor, nil, request)
	require.NoError(d.T, err)
	return saved
}

func (d desk) rule(decision wire.Decision, expression string) wire.RiskRule {
	d.T.Helper()
	return d.save(wire.NewRiskRule{Decision: decision, Expression: expression})
}

func (d desk) list(list string, by wire.RiskDimension, value string) {
	_, err := d.risk.AddEntry(d.T.Context(), actor, nil, wire.NewRiskListEntry{List: list, By: by, Value: value})
	require.NoError(d.T, err)
}

// fate screens an order, and tells in a word what became of it.
func (d desk) fate(order id.Order) string {
	d.T.Helper()
	switch progress := d.Admit(order); {
	case progress.Step == sm.AwaitReview:
		return string(sm.ReviewHold)
	case progress.Step == sm.AwaitChallenge:
		return string(sm.ChallengeHold)
	case progress.Status == sm.Failed:
		return string(progress.FailureCode)
	default:
		return string(progress.Status)
	}
}

func (d desk) payout(amount wire.Decimal) id.Order {
	return d.AcceptPayout(wire.NewPayout{From: d.wallet, Amount: amount})
}

func (d desk) topUp(to id.Account, context wire.Pairs) id.Order {
	return d.AcceptPayment(wire.NewPayment{To: to, Amount: "10", Context: context})
}

func (d desk) decisions(order id.Order) []wire.RiskDecision {
	page, err := d.risk.ListDecisions(d.T.Context(), actor, listing.Filter{Order: order})
	require.NoError(d.T, err)
	return page.Data
}

func (d desk) pass(order id.Order, hold sm.RiskHold) {
	answer := d.Orders.Review
	if hold == sm.ChallengeHold {
		answer = d.Orders.AnswerChallenge
	}
	_, err := answer(d.T.Context(), actor, nil, orders.KindOf(order), order, wire.Verdict{Approve: new(true)})
	require.NoError(d.T, err)
}

func TestFaultyExpressionIsRefusedWithItsPosition(t *testing.T) {
	d := openDesk(t)
	var nine []string
	for n := range 9 {
		nine = append(nine, fmt.Sprintf(`count("a", "ip", "%dh") > 1`, n+1))
	}
	for expression, want := range map[string]string{
		`amount_minor >`:          "line 1, column 15: Syntax error",
		`amount > 5`:              "line 1, column 1: undeclared reference to 'amount'",
		"true &&\n  currency > 5": "line 2, column 12: found no matching overload",
		`amount_minor + 1`:        "must give true or false",
		`account.colour == "red"`: "undeclared reference",
		`reference.matches("(")`:  "line 1, column 19",
		`count(kind, "ip", "1h") > 1`: "line 1, column 7: each argument of count " +
			"must be a text",
		`count("login", "town", "1h") > 1`: "line 1, column 16: must be one of [account owner " +
			"device ip user]",
		`count("login", "ip", "367d") > 1`: "line 1, column 22: " +
			"must be a window",
		`count("login", "ip", "99999999d") > 1`: "must be a window",
		`sum("login", "ip", "1h") > 1`:          "must be a kind of order",
		`distinct("town", "ip", "1h") > 1`: "line 1, column 10: " +
			"must be one of",
		`listed("Block", "ip")`:    "must be a name",
		strings.Join(nine, " || "): "at most 8 things",
		`[[1]].map(a, [a, a]).map(a, [a, a]).exists(a, a == a)`: "a loop may go over " +
			"single values only",
		`optional.of([1]).optMap(a, [a, a]).hasValue()`: "a loop may go over " +
			"single values only",
		`[kind].map(a, "%s%s".format([a, a])).size() > 0`:                                       "format is not available",
		strings.Repeat("strings.quote(", 20) + "kind" + strings.Repeat(")", 20) + ".size() > 0": "it could cost",
		`true && metadata.all(a, metadata.all(b, context.all(c, a + b != c)))`: "line 1, column " +
			"52: it could cost",
	} {
		_, err := d.risk.CreateRule(t.Context(), actor, nil,
			wire.NewRiskRule{Name: "r", Expression: expression, Decision: wire.DecisionDeny})
		assert.True(t, problem.Is(err, problem.InvalidRequest), expression)
		assert.ErrorContains(t, err, want, expression)
	}
}

func TestEverydayExpressionsAreNotTooCostly(t *testing.T) {
	d := openDesk(t)
	for _, expression := range []string{
		`metadata.?tier.orValue("").contains("gold")`,
		`account.metadata[?"country"].orValue("").lowerAscii() == "de"`,
		`context.?email.orValue("").matches("@example[.]com$")`,
		`["casino", "lottery"].exists(word, description.lowerAscii().contains(word))`,
		`context.ip.split(".").exists(part, part == "10")`,
		`metadata.exists(key, key.startsWith("promo"))`,
		`isIP(context.ip) && [cidr("192.0.2.0/24")].exists(network, network.containsIP(context.ip))`,
	} {
		_, err := d.risk.CreateRule(t.Context(), actor, nil,
			wire.NewRiskRule{Name: "r", Expression: expression, Decision: wire.DecisionDeny})
		assert.NoError(t, err, expression)
	}
}

func TestRuleSeesTheOrderItsAccountAndItsContext(t *testing.T) {
	d := openDesk(t)
	account := d.Account(wire.NewAccount{Currency: "USD", Owner: "ada", Metadata: wire.Pairs{"tier": "gold"}})
	d.Move(d.wallet, account, "30")
	conditions := []string{
		`kind == "transfer" && currency == "USD" && amount_minor == 1250 && channel == ""`,
		`reference.startsWith("r-") && description.lowerAscii().contains("gift") && metadata.cart == "7"`,
		`account.owner == "ada" && account.type == "wallet" && account.balance_minor == 3000`,
		`account.metadata.tier == "gold"`,
		`account.age < duration("1h") && now > timestamp("2020-01-01T00:00:00Z")`,
		`counterparty.available_minor == 97000`,
		`context.device == "" && cidr("192.0.2.0/24").containsIP(context.ip)`,
		`context.?country.orValue("none") == "none"`,
		`listed("vip", "owner") && !listed("vip", "ip") && metadata.exists(key, metadata[key].contains("7"))`,
	}
	for _, condition := range conditions {
		d.save(wire.NewRiskRule{Decision: wire.DecisionDeny, Mode: wire.RuleModeShadow, Expression: condition})
	}
	d.list("vip", wire.RiskDimensionOwner, "ada")
	transfer := d.AcceptTransfer(wire.NewTransfer{
		From: account, To: d.wallet, Amount: "12.50", Reference: "r-1", Description: "A GIFT",
		Metadata: wire.Pairs{"cart": "7"}, Context: wire.Pairs{"ip": "192.0.2.9"},
	})

	assert.Equal(t, "paying", d.fate(transfer), "shadow rules decide nothing")
	decision := d.decisions(transfer)[0]
	require.Len(t, decision.Hits, len(conditions))
	for _, hit := range decision.Hits {
		assert.Equal(t, wire.RiskHit{
			Rule: hit.Rule, Version: 1, Name: "deny", Decision: wire.DecisionDeny, Mode: wire.RuleModeShadow,
		}, hit)
	}
	assert.Contains(t, string(decision.Values), `"listed(vip, owner)":true`)
}

func TestGravestDecisionWins(t *testing.T) {
	t.Parallel()
	const erring = `metadata.missing == "x"`
	for want, rules := range map[string]map[wire.Decision]string{
		"paying: allow spares review and challenge": {"allow": "true", "review": "true", "challenge": "true"},
		"risk_denied: allow does not spare denial":  {"allow": "true", "deny": "true"},
		"challenge: before review":                  {"review": "true", "challenge": "true"},
		"review: an allow rule errs":                {"allow": erring},
		"review: a deny rule errs, though allowed":  {"allow": "true", "deny": "amount_minor / 0 > 1"},
		"risk_denied: beside an error":              {"review": erring, "deny": "true"},
	} {
		t.Run(want, func(t *testing.T) {
			d := openDesk(t)
			for decision, expression := range rules {
				d.rule(decision, expression)
			}
			assert.Equal(t, strings.Split(want, ":")[0], d.fate(d.payout("1")))
		})
	}
}

func TestOrderIsScreenedAgainAfterEachHold(t *testing.T) {
	d := openDesk(t)
	d.rule(wire.DecisionChallenge, "true")
	review := d.rule(wire.DecisionReview, "true")
	passing, blocked := d.payout("1"), d.payout("1")
	for _, hold := range []sm.RiskHold{sm.ChallengeHold, sm.ReviewHold} {
		for _, order := range []id.Order{passing, blocked} {
			require.EqualValues(t, hold, d.fate(order))
			d.pass(order, hold)
		}
	}
	assert.Equal(t, "paying", d.fate(passing))
	d.list("block", wire.RiskDimensionAccount, d.wallet.String())
	assert.Equal(t, "risk_denied", d.fate(blocked))

	review, err := d.risk.GetRule(t.Context(), actor, review.ID)
	require.NoError(t, err)
	assert.Equal(t, 2, review.Hits.Last30Days)
}

func TestReviewEndsAtItsDeadlineOrWithItsOrder(t *testing.T) {
	d := openDesk(t)
	d.rule(wire.DecisionReview, "true")
	ignored, canceled, expiring := d.payout("1"), d.payout("1"), d.topUp(d.wallet, nil)
	assert.Equal(t, 24*time.Hour, d.Admit(ignored).Wait)
	assert.Equal(t, 30*time.Minute, d.Admit(expiring).Wait.Round(time.Second))
	d.Admit(canceled)
	d.Cancel(canceled)
	assert.Nil(t, d.Get(canceled).Review)

	d.Elapse(24 * time.Hour)
	_, err := d.Orders.Review(t.Context(), actor, nil, sm.Payout, ignored, wire.Verdict{Approve: new(true)})
	assert.True(t, problem.Is(err, problem.InvalidState))
	assert.Equal(t, "review_expired", d.fate(ignored))
	assert.Equal(t, "canceled", d.fate(expiring))
}

func TestMoreThanThreeAccountsOnOneDeviceIn30Days(t *testing.T) {
	d := openDesk(t)
	d.rule(wire.DecisionDeny, `distinct("account", "device", "30d") > 3`)
	phone := wire.Pairs{"device": "phone"}
	_, err := d.risk.Report(t.Context(), actor, nil,
		wire.NewRiskEvent{Type: "login", Account: d.Wallet(), Context: phone})
	require.NoError(t, err)
	for _, account := range []id.Account{d.wallet, d.Wallet(), d.wallet} {
		assert.Equal(t, "paying", d.fate(d.topUp(account, phone)))
	}
	fourth := d.topUp(d.Wallet(), phone)
	assert.Equal(t, "risk_denied", d.fate(fourth))
	assert.Contains(t, string(d.decisions(fourth)[0].Values), `"distinct(account, device, 30d)":4`)
	for range 4 {
		assert.Equal(t, "paying", d.fate(d.topUp(d.Wallet(), nil)), "no device is not one device")
	}

	d.Elapse(31 * 24 * time.Hour)
	assert.Equal(t, "paying", d.fate(d.topUp(d.Wallet(), phone)))
}

func TestFailedOrdersCountOnlyAsAttempts(t *testing.T) {
	d := openDesk(t)
	d.rule(wire.DecisionDeny, `sum("payout", "account", "1d") > 1000 || count("payout", "account", "1d") > 2`)
	d.rule(wire.DecisionReview, `attempts("payout", "account", "1d") > 3`)
	d.Sent(d.payout("9"), provider.Failed)
	d.Sent(d.topUp(d.wallet, nil), provider.Succeeded)
	for _, c := range [][2]string{{"6", "paying"}, {"4.01", "risk_denied"}, {"3", "review"}, {"0.01", "risk_denied"}} {
		assert.Equal(t, c[1], d.fate(d.payout(wire.Decimal(c[0]))), c[0])
	}
}

func TestLimitHoldsUnderARace(t *testing.T) {
	d := openDesk(t)
	d.rule(wire.DecisionDeny, `sum("payout", "user", "1d") > 10000`)
	payouts := make([]id.Order, 20)
	for n := range payouts { // From as many accounts, whose locks therefore do not help.
		payouts[n] = d.AcceptPayout(wire.NewPayout{
			From: d.Funded("30"), Amount: "30", Context: wire.Pairs{"user": "u"},
		})
	}
	var racing sync.WaitGroup
	for _, payout := range payouts {
		racing.Go(func() {
			_, err := d.Orders.TakeStep(t.Context(), payout, sm.Screen)
			assert.NoError(t, err)
		})
	}
	racing.Wait()
	assert.Len(t, ordertest.Column[id.Order](d.Books, `SELECT id FROM orders WHERE status = 'paying'`), 3)
}

func TestBlockListCoversEveryPayee(t *testing.T) {
	d := openDesk(t)
	partner := d.Account(wire.NewAccount{Currency: "USD", Owner: "mallory"})
	d.list("block", wire.RiskDimensionOwner, "mallory")
	d.list("block", wire.RiskDimensionIP, "192.0.2.1")
	assert.Equal(
		t, "risk_denied", d.fate(d.AcceptPayment(wire.NewPayment{
			To: d.wallet, Amount: "10", Splits: []wire.NewSplit{{To: partner, Amount: "1"}},
		})),
	)
	assert.Equal(t, "risk_denied", d.fate(d.topUp(d.wallet, wire.Pairs{"ip": "192.0.2.1"})))
	assert.Equal(t, "paying", d.fate(d.topUp(d.wallet, wire.Pairs{"user": "mallory"})))
}

func TestLedgerIsDeniedByARuleThatErrsButNotByOneInShadow(t *testing.T) {
	d := openDesk(t)
	post := func() error {
		_, err := d.Ledger.PostTransaction(t.Context(), actor, nil, wire.NewTransaction{
			Postings: []wire.NewPosting{{From: d.wallet, To: d.Wallet(), Amount: "1", Currency: "USD"}},
		})
		return err
	}
	rule := d.save(wire.NewRiskRule{
		Decision: wire.DecisionDeny, Mode: wire.RuleModeShadow, Expression: `metadata.tier == "x"`,
	})
	require.NoError(t, post())
	rule, err := d.risk.UpdateRule(t.Context(), actor, nil, rule.ID, wire.RiskRulePatch{Mode: wire.RuleModeLive})
	require.NoError(t, err)
	assert.Equal(t, &wire.RuleHits{LastDay: 1, Last30Days: 1, Errors: 1}, rule.Hits)
	assert.ErrorContains(t, post(), "gave no answer: no such key: tier")
	assert.Equal(t, 2, d.decisions("")[0].Hits[0].Version)
}

func TestBacktestSeesEachOrderWithTheHistoryBeforeIt(t *testing.T) {
	d := openDesk(t)
	var past []id.Order
	for _, state := range []provider.State{
		provider.Succeeded, provider.Succeeded, provider.Succeeded, provider.Pending,
	} {
		past = append(past, d.Sent(d.payout("40"), state))
	}
	try := func(request wire.NewBacktest) wire.Backtest {
		result, err := d.risk.Backtest(t.Context(), actor, request)
		require.NoError(t, err)
		result.Ledger = nil // It has a test of its own.
		return result
	}

	result := try(wire.NewBacktest{
		Expression: `sum("payout", "account", "1d") > 10000 && account.balance_minor <= 92000`,
	})
	require.Len(t, result.Matches, 2)
	assert.Equal(t, []id.Order{past[3], past[2]}, []id.Order{result.Matches[0].Order, result.Matches[1].Order})
	assert.Equal(t, wire.Backtest{Tested: 4, Matched: 2, MatchedPaid: 1, Matches: result.Matches}, result)

	result = try(wire.NewBacktest{Expression: `context.country == "x"`, Limit: new(3)})
	assert.Equal(t, wire.Backtest{Tested: 3, Errors: 3, HasMore: true, Matches: result.Matches}, result)
	assert.Zero(t, try(wire.NewBacktest{Expression: "true", Since: new(d.Now())}).Tested)
	assert.Empty(t, d.decisions(""))
}
