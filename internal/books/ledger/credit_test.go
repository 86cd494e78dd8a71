package ledger_test

import (
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/ledger"
	"github.com/payloom/payloom/internal/dev/pgtest"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// credit opens ann's credit, which expires tomorrow, and gives it funds from a new issuer.
func (b *books) credit(funds wire.Decimal) (credit, issuer id.Account) {
	issuer = b.open(wire.NewAccount{Type: wire.AccountTypeExpense})
	credit = b.open(wire.NewAccount{
		Owner: "ann", Withdrawable: new(false), ExpiresAt: new(time.Now().Add(24 * time.Hour)), ExpiresTo: issuer,
	})
	must(b.post(posting(issuer, credit, funds)))
	return credit, issuer
}

// lapse moves an account's expiry to this moment.
func (b *books) lapse(credit id.Account) {
	now := postgres.Now()
	pgtest.Exec(b.t, b.db, `UPDATE accounts SET credit_expires_at = $2 WHERE id = $1`, credit, now)
	pgtest.Exec(b.t, b.db, `UPDATE expiring_credit SET due_at = $2 WHERE id = $1`, credit, now)
}

func (b *books) expireCredit() int { return must(ledger.ExpireCredit(b.ctx, b.db, 10)) }

// announced returns the accounts that the events of a type show, oldest first.
func (b *books) announced(what string) []wire.Account {
	found := must(postgres.All(b.ctx, b.db, pgx.RowTo[[]byte],
		`SELECT data::text FROM events WHERE type = $1 ORDER BY position`, what))
	return slicex.Map(found, func(data []byte) (shown wire.Account) {
		require.NoError(b.t, json.Unmarshal(data, &shown))
		return shown
	})
}

func TestCreditIsSpentOnThePlatformAndReachesNoWallet(t *testing.T) {
	t.Parallel()
	b := newBooks(t)
	credit, _ := b.credit("10")
	revenue, cash := b.open(wire.NewAccount{Type: wire.AccountTypeRevenue}), b.wallet("5")
	assert.False(t, b.account(credit).Withdrawable)
	assert.True(t, b.account(cash).Withdrawable)

	assertRefused(t, b.pay(credit, cash, "1"), problem.NotWithdrawable, "postings[0].from")
	assertRefused(t, failure(b.hold(credit, cash, "1")), problem.NotWithdrawable, "from")
	assertRefused(t, failure(b.post(posting(credit, revenue, "1"), posting(credit, cash, "1"))),
		problem.NotWithdrawable, "postings[1].from")

	spent := must(b.post(posting(credit, revenue, "4")))
	must(b.CaptureHold(b.ctx, clerk, nil, must(b.hold(credit, revenue, "1")).ID, wire.Capture{}))
	must(b.ReverseTransaction(b.ctx, treasurer, nil, spent.ID, wire.Reversal{}))
	given := must(b.post(posting(cash, credit, "5")))
	must(b.ReverseTransaction(b.ctx, treasurer, nil, given.ID, wire.Reversal{}))
	assert.Equal(t, []string{"9.00", "1.00", "5.00"}, b.balances(credit, revenue, cash))
}

func TestCreditIsNeitherWithdrawnByHandNorOwedToItsOwner(t *testing.T) {
	t.Parallel()
	b := newBooks(t)
	credit, _ := b.credit("10")
	bank := b.open(wire.NewAccount{Type: wire.AccountTypeAsset})
	owed := b.open(wire.NewAccount{Type: wire.AccountTypeLiability, Owner: "ann"})
	granted := must(b.post(posting(bank, credit, "5")))
	for _, cash := range []id.Account{bank, owed} {
		assertRefused(t, b.pay(credit, cash, "1"), problem.NotWithdrawable, "postings[0].from")
		assertRefused(t, failure(b.hold(credit, cash, "1")), problem.NotWithdrawable, "from")
	}
	assertRefused(t, failure(b.OpenAccount(b.ctx, treasurer, nil, wire.NewAccount{
		Currency: "USD", Owner: "ann", Withdrawable: new(false),
		ExpiresAt: new(time.Now().Add(time.Hour)), ExpiresTo: owed,
	})), problem.NotWithdrawable, "expires_to")

	must(b.ReverseTransaction(b.ctx, treasurer, nil, granted.ID, wire.Reversal{}))
	require.NoError(t, b.pay(credit, b.open(wire.NewAccount{Type: wire.AccountTypeLiability}), "1"))
	require.NoError(t, b.pay(credit, b.open(wire.NewAccount{Type: wire.AccountTypeRevenue, Owner: "ann"}), "1"))
}

func TestExpiredCreditCannotBeSpentBeforeAnyWorkerHasRun(t *testing.T) {
	t.Parallel()
	b := newBooks(t)
	credit, issuer := b.credit("10")
	revenue := b.open(wire.NewAccount{Type: wire.AccountTypeRevenue})
	held := must(b.hold(credit, revenue, "3"))
	assert.Zero(t, b.expireCredit())
	b.lapse(credit)

	assert.Equal(t, "0.00", b.account(credit).Available)
	assertRefused(t, b.pay(credit, revenue, "1"), problem.CreditExpired, "postings[0].amount")
	assertRefused(t, failure(b.hold(credit, revenue, "1")), problem.CreditExpired, "amount")
	assertRefused(t, b.pay(issuer, credit, "1"), problem.CreditExpired, "postings[0].to")
	must(b.CaptureHold(b.ctx, clerk, nil, held.ID, wire.Capture{Amount: "2"}))
	assert.Equal(t, []string{"8.00", "2.00"}, b.balances(credit, revenue))
}

func TestWhatIsLeftAndWhatComesBackLaterGoesToTheIssuer(t *testing.T) {
	t.Parallel()
	b := newBooks(t)
	credit, issuer := b.credit("10")
	revenue := b.open(wire.NewAccount{Type: wire.AccountTypeRevenue})
	spent, held := must(b.post(posting(credit, revenue, "1"))), must(b.hold(credit, revenue, "3"))
	must(b.FreezeAccount(b.ctx, treasurer, nil, credit, wire.Action{}))
	b.lapse(credit)

	assert.Equal(t, 1, b.expireCredit())
	assert.Equal(t, []string{"3.00", "4.00"}, b.balances(credit, issuer))
	assert.Zero(t, b.expireCredit())

	must(b.ReleaseHold(b.ctx, clerk, nil, held.ID, wire.Release{}))
	must(b.ReverseTransaction(b.ctx, treasurer, nil, spent.ID, wire.Reversal{}))
	assert.Equal(t, 1, b.expireCredit())
	assert.Equal(t, []string{"0.00", "0.00"}, b.balances(credit, issuer))
	if expired := b.announced("account.expired"); assert.Len(t, expired, 1) {
		assert.Equal(t, "3.00", expired[0].Balance)
	}

	assertRefused(t, failure(b.CloseAccount(b.ctx, treasurer, nil, issuer, wire.Action{})), problem.InvalidState, "")
	must(b.CloseAccount(b.ctx, treasurer, nil, credit, wire.Action{}))
	must(b.CloseAccount(b.ctx, treasurer, nil, issuer, wire.Action{}))
}

func TestTermsOfCreditThatCannotHoldAreRefused(t *testing.T) {
	t.Parallel()
	b := newBooks(t)
	credit, issuer := b.credit("1")
	no, soon := new(false), new(time.Now().Add(time.Hour))
	euros, own := b.open(wire.NewAccount{Currency: "EUR"}), b.open(wire.NewAccount{Owner: "ann"})
	rule := &wire.NewTopUp{PaymentMethod: id.New[id.PaymentMethod](), Amount: "5", DailyCap: "5"}
	for _, c := range []struct {
		request wire.NewAccount
		code    problem.Code
		field   string
	}{
		{wire.NewAccount{Withdrawable: no, Type: wire.AccountTypeRevenue}, problem.InvalidRequest, "withdrawable"},
		{wire.NewAccount{Withdrawable: no, OverdraftLimit: "1"}, problem.InvalidRequest, "overdraft_limit"},
		{wire.NewAccount{ExpiresAt: soon}, problem.InvalidRequest, "expires_to"},
		{wire.NewAccount{ExpiresTo: issuer}, problem.InvalidRequest, "expires_to"},
		{wire.NewAccount{ExpiresAt: new(time.Now()), ExpiresTo: issuer}, problem.InvalidRequest, "expires_at"},
		{wire.NewAccount{ExpiresAt: soon, ExpiresTo: credit}, problem.InvalidRequest, "expires_to"},
		{wire.NewAccount{ExpiresAt: soon, ExpiresTo: euros}, problem.CurrencyMismatch, "expires_to"},
		{
			wire.NewAccount{Withdrawable: no, Owner: "ann", ExpiresAt: soon, ExpiresTo: own},
			problem.NotWithdrawable, "expires_to",
		},
		{wire.NewAccount{LowBalance: "-1"}, problem.InvalidRequest, "low_balance"},
		{wire.NewAccount{Owner: "ann", TopUp: rule}, problem.InvalidRequest, "low_balance"},
		{wire.NewAccount{LowBalance: "1", TopUp: rule}, problem.InvalidRequest, "owner"},
		{
			wire.NewAccount{Owner: "ann", LowBalance: "1", TopUp: rule, ExpiresAt: soon, ExpiresTo: issuer},
			problem.InvalidRequest, "top_up",
		},
	} {
		c.request.Currency = "USD"
		assertRefused(t, failure(b.OpenAccount(b.ctx, treasurer, nil, c.request)), c.code, c.field)
	}
	patch := func(patch wire.AccountPatch) error {
		return failure(b.UpdateAccount(b.ctx, treasurer, nil, credit, patch))
	}
	assertRefused(t, patch(wire.AccountPatch{OverdraftLimit: "1"}), problem.InvalidRequest, "overdraft_limit")
	assertRefused(t, patch(wire.AccountPatch{Owner: new("bob")}), problem.NotWithdrawable, "owner")
}
