package payees_test

import (
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/dev/pgtest"
	"github.com/payloom/payloom/internal/infra/idempotency"
	"github.com/payloom/payloom/internal/infra/secrets"
	"github.com/payloom/payloom/internal/payments/orders/ordertest"
	"github.com/payloom/payloom/internal/payments/payees"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

var (
	actor    = ordertest.Actor
	home     = wire.Pairs{"account": "DE89370400440532013000"}
	lookLike = wire.Pairs{"account": "DE02120300000000203000"} // It is masked as home is.
)

// seller is a wallet with 100.00, and its payee.
type seller struct {
	*ordertest.Books
	payees *payees.Service
	wallet id.Account
	payee  id.Payee
}

func openSeller(t *testing.T) seller {
	t.Parallel()
	books := ordertest.Open(t)
	s := seller{Books: books, wallet: books.Funded("100")}
	s.payees = payees.NewService(books.DB, ordertest.Routes{}, books.Keyring, payees.DefaultDelay, books.Now)
	s.payee = s.add(s.wallet)
	return s
}

func (s seller) must(payee wire.Payee, err error) wire.Payee {
	s.T.Helper()
	require.NoError(s.T, err)
	return payee
}

func newPayee(account id.Account, destination wire.Pairs) wire.NewPayee {
	return wire.NewPayee{Account: account, Channel: ordertest.Channel, Destination: destination}
}

func (s seller) add(account id.Account) id.Payee {
	return s.must(s.payees.Create(s.T.Context(), actor, nil, newPayee(account, home))).ID
}

func (s seller) get(payee id.Payee) wire.Payee {
	return s.must(s.payees.Get(s.T.Context(), actor, payee))
}

func (s seller) redirect(destination wire.Pairs) wire.Payee {
	return s.must(s.payees.Update(s.T.Context(), actor, nil, s.payee, wire.PayeePatch{Destination: destination}))
}

func (s seller) remove(payee id.Payee) {
	s.must(s.payees.Remove(s.T.Context(), actor, nil, payee, wire.Action{}))
}

func (s seller) choose(payee id.Payee) error {
	return s.DB.InTx(s.T.Context(), func(tx pgx.Tx) error {
		return s.payees.Choose(s.T.Context(), tx, actor, s.wallet, "", payee)
	})
}

func (s seller) events() []string {
	return ordertest.Column[string](s.Books, `SELECT type FROM events WHERE type LIKE 'payee.%' ORDER BY position`)
}

func assertProblem(t *testing.T, err error, code problem.Code, field string) {
	t.Helper()
	if found := problem.From(err); assert.NotNil(t, found, "want %s, got %v", code, err) {
		assert.Equal(t, code, found.Code, found.Detail)
		assert.Equal(t, field, found.Field, found.Detail)
	}
}

func TestDestinationIsStoredOnlyEncryptedAndOutlivesItsKey(t *testing.T) {
	s := openSeller(t)
	assert.Equal(t, wire.Pairs{"account": "****3000"}, s.get(s.payee).Destination)
	for _, table := range []string{"payees", "events", "audit_log"} {
		assert.Empty(t, ordertest.Column[string](s.Books,
			`SELECT id FROM `+table+` t WHERE t::text LIKE '%37040044%'`), table)
	}

	const next = "the key that comes after the first one"
	both, err := secrets.NewKeyring(next, ordertest.EncryptionKey)
	require.NoError(t, err)
	_, err = both.Reseal(t.Context(), s.DB, payees.SealedDestinations)
	require.NoError(t, err)
	alone, err := secrets.NewKeyring(next)
	require.NoError(t, err)
	found, err := payees.Read(t.Context(), s.DB, []id.Payee{s.payee})
	require.NoError(t, err)
	opened, err := found[s.payee].Destination(alone)
	require.NoError(t, err)
	assert.Equal(t, home, opened)

	s.remove(s.payee)
	assert.Empty(t, ordertest.Column[string](s.Books, `SELECT id FROM payees WHERE destination IS NOT NULL`))
	_, err = s.payees.Update(t.Context(), actor, nil, s.payee, wire.PayeePatch{Destination: home})
	assertProblem(t, err, problem.InvalidState, "")
}

func TestPayeeTakesWhatAPayoutWould(t *testing.T) {
	s := openSeller(t)
	writer := access.Actor{Tenant: actor.Tenant, Name: "writer", Scopes: []wire.Scope{wire.ScopeWrite}}
	admin := access.Operator(actor.Tenant, id.New[id.Operator](), wire.RoleAdmin)
	revenue := s.Account(wire.NewAccount{Currency: "USD", Type: wire.AccountTypeRevenue})
	asset := s.Account(wire.NewAccount{Currency: "USD", Type: wire.AccountTypeAsset})
	for _, c := range []struct {
		by      access.Actor
		request wire.NewPayee
		code    problem.Code
		field   string
	}{
		{admin, newPayee(s.wallet, home), problem.Forbidden, ""},
		{writer, newPayee(revenue, home), problem.Forbidden, "account"},
		{access.CommandLine("other"), newPayee(s.wallet, home), problem.NotFound, "account"},
		{actor, newPayee(asset, home), problem.InvalidRequest, "account"},
		{actor, newPayee(s.wallet, nil), problem.InvalidRequest, "destination"},
		{actor, newPayee(s.wallet, payees.Masked(home)), problem.InvalidRequest, "destination.account"},
		{actor, wire.NewPayee{Account: s.wallet, Destination: home}, problem.InvalidRequest, "channel"},
	} {
		_, err := s.payees.Create(t.Context(), c.by, nil, c.request)
		assertProblem(t, err, c.code, c.field)
	}

	patch := wire.PayeePatch{Destination: lookLike}
	_, err := s.payees.Update(t.Context(), writer, nil, s.add(revenue), patch)
	assertProblem(t, err, problem.Forbidden, "")
	_, err = s.payees.Update(t.Context(), admin, nil, s.payee, patch)
	require.ErrorIs(t, err, access.ErrAlone)
	s.must(s.payees.Update(t.Context(), writer, nil, s.payee, patch))
}

func TestOnlyANewDestinationDelaysRuns(t *testing.T) {
	s := openSeller(t)
	s.must(s.payees.Update(t.Context(), actor, nil, s.payee, wire.PayeePatch{Description: new("Main account")}))
	assert.Nil(t, s.redirect(home).PayableFrom)

	s.Elapse(time.Hour)
	changed := s.redirect(lookLike)
	assert.WithinDuration(t, s.Now(), changed.ChangedAt, time.Second)
	assert.Equal(t, new(changed.ChangedAt.Add(24*time.Hour)), changed.PayableFrom)
	assert.Equal(t, "Main account", changed.Description)
	assert.Equal(t, []string{"payee.created", "payee.updated", "payee.updated", "payee.updated"}, s.events())

	_, err := s.payees.Update(t.Context(), actor, nil, s.payee, wire.PayeePatch{Destination: home, Version: new(1)})
	require.ErrorContains(t, err, "version")
}

func TestReplacingAnAccountsPayeeIsAChangeByAnyWay(t *testing.T) {
	s := openSeller(t)
	for _, payee := range []id.Payee{s.payee, "", s.payee, ""} {
		require.NoError(t, s.choose(payee))
	}
	assert.Nil(t, s.get(s.payee).PayableFrom, "the first, also when it is chosen again")

	s.remove(s.payee)
	second := s.add(s.wallet)
	require.NoError(t, s.choose(second))
	require.NotNil(t, s.get(second).PayableFrom)
	assert.WithinDuration(t, s.Now().Add(24*time.Hour), *s.get(second).PayableFrom, time.Second)

	assertProblem(t, s.choose(s.payee), problem.InvalidState, "payee")
	assertProblem(t, s.choose(s.add(s.Wallet())), problem.InvalidRequest, "payee")
	assertProblem(t, s.choose(id.New[id.Payee]()), problem.NotFound, "payee")
}

func TestRepeatMustHaveTheSameDestination(t *testing.T) {
	s := openSeller(t)
	create := func(destination wire.Pairs) (wire.Payee, error) {
		once, err := idempotency.NewRequest(idempotency.Key{Tenant: actor.Tenant, Name: "k"}, "create", []byte("{}"))
		require.NoError(t, err)
		return s.payees.Create(t.Context(), actor, once, newPayee(s.wallet, destination))
	}
	s.payee = s.must(create(home)).ID
	assert.Equal(t, s.payee, s.must(create(home)).ID)
	_, err := create(lookLike)
	require.ErrorIs(t, err, idempotency.ErrReused)

	changed := s.redirect(lookLike)
	assert.Equal(t, changed, s.must(create(home)), "a late repeat neither fails nor undoes the change")
}
