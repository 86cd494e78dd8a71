package operators_test

import (
	"context"
	"errors"
	"regexp"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/dev/pgtest"
	"github.com/payloom/payloom/internal/infra/custody"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/notify/send"
	"github.com/payloom/payloom/internal/staff/identity/invitations"
	"github.com/payloom/payloom/internal/staff/identity/keys"
	"github.com/payloom/payloom/internal/staff/identity/operators"
)

var (
	commandLine = access.CommandLine(pgtest.Tenant)
	disable     = wire.OperatorPatch{Disabled: new(true)}
)

func (o office) add(role wire.Role) access.Actor {
	added, err := o.Create(o.t.Context(), commandLine,
		wire.NewOperator{Email: id.New[id.Operator]().String() + "@shop.example", Role: role})
	require.NoError(o.t, err)
	return access.Operator(pgtest.Tenant, added.ID, role)
}

func (o office) update(who access.Actor, patch wire.OperatorPatch) error {
	_, err := o.Update(o.t.Context(), commandLine, nil, id.Operator(who.Name), patch)
	return err
}

// mailServer keeps the code of every letter, also of one that it fails to deliver.
type mailServer struct {
	codes []invitations.Code
	fault error
}

func (m *mailServer) Send(_ context.Context, letter send.Message) send.Result {
	m.codes = append(m.codes, invitations.Code(regexp.MustCompile(`code=(\w+)`).FindStringSubmatch(letter.Body)[1]))
	return send.Result{Err: m.fault}
}

func (o office) mail(server *mailServer) error {
	return invitations.NewService(o.db, "").Mail(o.t.Context(), map[id.Tenant]send.Sender{pgtest.Tenant: server})
}

func (o office) mailedCode() invitations.Code {
	var server mailServer
	require.NoError(o.t, o.mail(&server))
	require.Len(o.t, server.codes, 1)
	return server.codes[0]
}

func (o office) accept(code invitations.Code) error {
	_, err := o.AcceptInvitation(o.t.Context(), "", code, chosen)
	return err
}

func atOnce(count int, do func(n int) error) map[problem.Code]int {
	outcomes, tally := make([]error, count), map[problem.Code]int{}
	var group sync.WaitGroup
	for n := range count {
		group.Go(func() { outcomes[n] = do(n) })
	}
	group.Wait()
	for _, err := range outcomes {
		if err != nil && problem.From(err) == nil {
			tally[problem.Internal]++
		} else {
			tally[codeOf(err)]++
		}
	}
	return tally
}

func TestTheLastAdminAndTheLastApproverStay(t *testing.T) {
	o := open(t)
	admin, approver := o.add(wire.RoleAdmin), o.add(wire.RoleApprover)
	_, err := o.Invite(t.Context(), commandLine, nil, wire.NewOperator{Email: email, Role: wire.RoleAdmin})
	require.NoError(t, err)
	for _, patch := range []wire.OperatorPatch{disable, {Role: wire.RoleOperator}} {
		assert.ErrorContains(t, o.update(admin, patch), "the last admin", "one who has not signed in does not count")
		assert.ErrorContains(t, o.update(approver, patch), "the last approver")
	}
	require.NoError(t, o.accept(o.mailedCode()))
	assert.NoError(t, o.update(approver, disable), "two admins approve for each other")
}

func TestRacingChangesLeaveTwoApprovers(t *testing.T) {
	o := open(t)
	approvers := make([]access.Actor, 6)
	for n := range approvers {
		approvers[n] = o.add(wire.RoleApprover)
	}
	assert.Equal(t, map[problem.Code]int{"": 4, problem.InvalidState: 2},
		atOnce(len(approvers), func(n int) error { return o.update(approvers[n], disable) }))
}

func TestAnInvitationWorksOnceAndNotForLong(t *testing.T) {
	o := open(t)
	admin, invitee := o.add(wire.RoleAdmin), o.add(wire.RoleOperator)
	invite := func() invitations.Code {
		_, err := o.InviteAgain(t.Context(), admin, nil, id.Operator(invitee.Name), wire.Action{})
		require.NoError(t, err)
		return o.mailedCode()
	}
	replaced, code := invite(), invite()
	assert.ErrorIs(t, o.accept(replaced), invitations.ErrGone)
	_, err := keys.NewService(o.db).Collect(t.Context(), "", code)
	assert.ErrorIs(t, err, invitations.ErrGone, "it serves only its own purpose")
	assert.Equal(t, map[problem.Code]int{"": 1, problem.NotFound: 3},
		atOnce(4, func(int) error { return o.accept(code) }))

	code = invite()
	pgtest.Exec(t, o.db, `UPDATE invitations SET expires_at = now()`)
	assert.ErrorIs(t, o.accept(code), invitations.ErrGone)

	code = invite()
	require.NoError(t, o.update(invitee, disable))
	require.NoError(t, o.update(invitee, wire.OperatorPatch{Disabled: new(false)}))
	assert.ErrorIs(t, o.accept(code), invitations.ErrGone)
}

func TestALetterThatFailsIsSentAgainWithANewCode(t *testing.T) {
	o := open(t)
	_, err := o.Invite(t.Context(), commandLine, nil, wire.NewOperator{Email: email, Role: wire.RoleViewer})
	require.NoError(t, err)
	down := mailServer{fault: errors.New("it is down")}
	assert.ErrorIs(t, o.mail(&down), down.fault)
	assert.NoError(t, o.mail(&down), "it is not due yet")

	pgtest.Exec(t, o.db, `UPDATE invitations SET mail_at = now()`)
	code := o.mailedCode()
	assert.ErrorIs(t, o.accept(down.codes[0]), invitations.ErrGone)
	assert.NoError(t, o.accept(code))
}

func TestAResetAtTheCommandLineUntiesAnOperator(t *testing.T) {
	o := open(t)
	admin := o.add(wire.RoleAdmin)
	added, err := o.Invite(t.Context(), admin, nil, wire.NewOperator{Email: email, Role: wire.RoleViewer})
	require.NoError(t, err)
	second := func() error {
		return custody.CheckSecondPerson(t.Context(), o.db, admin.Name, access.Name(added.ID), postgres.Now())
	}
	require.NoError(t, o.accept(o.mailedCode()))
	pass, err := o.signIn(email, chosen)
	require.NoError(t, err)
	_, err = o.ChangePassword(t.Context(), "", pass, chosen, chosen+"!")
	require.NoError(t, err)
	assert.Equal(t, problem.Forbidden, codeOf(second()), "whoever had the password could have changed it")

	_, err = o.ResetPassword(t.Context(), commandLine, added.ID)
	require.NoError(t, err)
	assert.NoError(t, second())
}

func TestAKeyGainsNoScopeThroughOperators(t *testing.T) {
	o := open(t)
	for role, scopes := range map[wire.Role][]wire.Scope{
		wire.RoleViewer:   {wire.ScopeAdmin},
		wire.RoleOperator: {wire.ScopeAdmin, wire.ScopeRead, wire.ScopeWrite},
		wire.RoleApprover: {wire.ScopeAdmin, wire.ScopeRead, wire.ScopeTreasury},
	} {
		key := access.Actor{Tenant: pgtest.Tenant, Name: access.Name(id.New[id.Key]()), Scopes: scopes}
		_, err := o.Invite(t.Context(), key, nil, wire.NewOperator{Email: email, Role: role})
		assert.Equal(t, problem.Forbidden, codeOf(err), role)
	}
}

func TestGuessingLocksNobodyOutAndStaysBounded(t *testing.T) {
	o := open(t)
	here, _ := o.hire(pgtest.Tenant)
	there, _ := o.hire("there")
	mark, err := o.MarkFor(t.Context(), here.ID)
	require.NoError(t, err)
	try := func(password string, browser operators.BrowserMark) error {
		_, err := o.SignIn(t.Context(), "", operators.Credentials{Email: email, Password: password, Browser: browser})
		return err
	}
	bounded := map[problem.Code]int{problem.Unauthorized: operators.MaxAttempts, problem.RateLimited: 3}
	assert.Equal(t, bounded, atOnce(operators.MaxAttempts+3, func(int) error { return try("a guess", "made up") }))
	assert.NoError(t, try(here.Password, mark))

	trusted, err := o.TrustBrowser(t.Context(), o.mailedCode())
	require.NoError(t, err)
	assert.NoError(t, try(here.Password, trusted))
	assert.Equal(t, bounded, atOnce(operators.MaxAttempts+3, func(int) error { return try(there.Password, mark) }),
		"a mark buys a bounded number of tries, and none in another tenant")
}
