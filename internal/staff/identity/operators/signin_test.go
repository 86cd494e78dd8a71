package operators_test

import (
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/dev/pgtest"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/staff/identity/keys"
	"github.com/payloom/payloom/internal/staff/identity/operators"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

const (
	email  = "ada@shop.example"
	chosen = "a long enough password"
)

type office struct {
	*operators.Service
	t  *testing.T
	db *postgres.DB
}

func open(t *testing.T) office {
	t.Parallel()
	db := pgtest.Open(t)
	return office{operators.NewService(db), t, db}
}

func (o office) hire(tenant id.Tenant) (operators.Created, access.Actor) {
	require.NoError(o.t, keys.NewService(o.db).EnsureTenant(o.t.Context(), tenant, ""))
	hired, err := o.Create(o.t.Context(), access.CommandLine(tenant),
		wire.NewOperator{Email: email, Role: wire.RoleOperator})
	require.NoError(o.t, err)
	return hired, access.Operator(tenant, hired.ID, hired.Role)
}

func (o office) signIn(email, password string) (operators.Pass, error) {
	return o.SignIn(o.t.Context(), "", operators.Credentials{Email: email, Password: password})
}

func (o office) admits(pass operators.Pass) bool {
	_, err := o.Resume(o.t.Context(), pass)
	require.True(o.t, err == nil || problem.Is(err, problem.Unauthorized), err)
	return err == nil
}

func codeOf(err error) problem.Code { return wire.OrZero(problem.From(err)).Code }

func TestOnlyTheRightPasswordSignsIn(t *testing.T) {
	o := open(t)
	ada, _ := o.hire(pgtest.Tenant)
	_, wrong := o.signIn(email, ada.Password+"x")
	_, unknown := o.signIn("nobody@shop.example", ada.Password)
	assert.Equal(t, problem.Unauthorized, codeOf(wrong))
	assert.Equal(t, wrong, unknown, "the answer does not tell who is on the staff")
	_, err := o.signIn("ada\x00@shop.example", ada.Password)
	assert.Equal(t, problem.InvalidRequest, codeOf(err))

	pass, err := o.signIn(strings.ToUpper(email), ada.Password)
	require.NoError(t, err)
	staffer, err := o.Resume(t.Context(), pass)
	require.NoError(t, err)
	assert.Equal(t, access.Operator(pgtest.Tenant, ada.ID, wire.RoleOperator), staffer.Actor)
	assert.Equal(t, 1, pgtest.Value[int](t, o.db,
		`SELECT count(*) FROM audit_log WHERE action = 'operator.signed_in' AND actor = $1`, ada.ID))
}

func TestProcessesShareOneCountOfAttempts(t *testing.T) {
	o := open(t)
	ada, _ := o.hire(pgtest.Tenant)
	codes := make([]problem.Code, operators.MaxAttempts+5)
	var group sync.WaitGroup
	for n := range codes {
		group.Go(func() {
			_, err := office{operators.NewService(o.db), t, o.db}.signIn(email, "a guess")
			codes[n] = codeOf(err)
		})
	}
	group.Wait()
	tally := map[problem.Code]int{}
	for _, code := range codes {
		tally[code]++
	}
	assert.Equal(t, map[problem.Code]int{problem.Unauthorized: operators.MaxAttempts, problem.RateLimited: 5}, tally)
	_, err := o.signIn(email, ada.Password)
	assert.Equal(t, problem.RateLimited, codeOf(err), "the right password is not tried either")

	pgtest.Exec(t, o.db, `UPDATE password_attempts SET expires_at = now() - interval '1s'`)
	_, err = o.signIn(email, ada.Password)
	assert.NoError(t, err)
	assert.Zero(t, pgtest.Value[int](t, o.db, `SELECT attempts FROM password_attempts`), "signing in uses up no try")
}

func TestANewPasswordOrADisablingEndsSessions(t *testing.T) {
	o := open(t)
	ctx, root := t.Context(), access.CommandLine(pgtest.Tenant)
	ada, self := o.hire(pgtest.Tenant)
	first, err := o.signIn(email, ada.Password)
	require.NoError(t, err)
	for _, bad := range [][3]string{
		{"a guess", chosen, "current_password"},
		{ada.Password, "too short", "new_password"},
		{ada.Password, strings.Repeat("密", 25), "new_password"},
		{ada.Password, email, "new_password"},
	} {
		_, err := o.ChangePassword(ctx, "", first, bad[0], bad[1])
		assert.Equal(t, bad[2], wire.OrZero(problem.From(err)).Field)
	}
	second, err := o.ChangePassword(ctx, "", first, ada.Password, chosen)
	require.NoError(t, err)
	assert.Equal(t, []bool{false, true}, []bool{o.admits(first), o.admits(second)})

	_, err = o.ResetPassword(ctx, self, ada.ID)
	assert.ErrorIs(t, err, access.ErrAlone)
	pgtest.Exec(t, o.db, `INSERT INTO password_attempts VALUES (sha256($1), 99, now() + interval '1h')`, []byte(email))
	reset, err := o.ResetPassword(ctx, root, ada.ID)
	require.NoError(t, err)
	assert.False(t, o.admits(second))
	third, err := o.signIn(email, reset)
	require.NoError(t, err)

	for _, disabled := range []bool{true, false} {
		_, err = o.Update(ctx, root, nil, ada.ID, wire.OperatorPatch{Disabled: &disabled})
		require.NoError(t, err)
		assert.False(t, o.admits(third))
		_, err = o.signIn(email, reset)
		assert.Equal(t, disabled, err != nil)
	}
}

func TestThePasswordOrTheOperatorChoosesTheTenant(t *testing.T) {
	o := open(t)
	here, _ := o.hire(pgtest.Tenant)
	there, _ := o.hire("there")
	pass, err := o.signIn(email, there.Password)
	require.NoError(t, err)
	assert.Equal(t, there.ID, pass.Operator)

	_, err = o.ChangePassword(t.Context(), "", o.enter(here), here.Password, chosen)
	require.NoError(t, err)
	_, err = o.ChangePassword(t.Context(), "", pass, there.Password, chosen)
	require.NoError(t, err)
	_, err = o.signIn(email, chosen)
	assert.Equal(t, "tenant", wire.OrZero(problem.From(err)).Field)
	pass, err = o.SignIn(t.Context(), "", operators.Credentials{Email: email, Password: chosen, Tenant: "there"})
	require.NoError(t, err)
	assert.Equal(t, there.ID, pass.Operator)
}

func TestASessionThatHasEndedStaysEnded(t *testing.T) {
	o := open(t)
	ctx, sessions, later := t.Context(), o.Sessions(), time.Now().Add(time.Hour)
	found := func(token string) bool {
		_, found, err := sessions.FindCtx(ctx, token)
		require.NoError(t, err)
		return found
	}
	require.NoError(t, sessions.CommitCtx(ctx, "expired", []byte("x"), time.Now().Add(-time.Minute)))
	assert.False(t, found("expired"))
	require.NoError(t, sessions.CommitCtx(ctx, "live", []byte("x"), later))
	assert.True(t, found("live"))
	assert.Equal(t, 1, pgtest.Value[int](t, o.db, `SELECT count(*) FROM sessions`))

	require.NoError(t, sessions.DeleteCtx(ctx, "live"))
	require.NoError(t, sessions.CommitCtx(ctx, "live", []byte("x"), later))
	assert.False(t, found("live"))
}
