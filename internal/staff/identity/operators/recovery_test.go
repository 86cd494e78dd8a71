package operators_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/dev/pgtest"
	"github.com/payloom/payloom/internal/notify/send"
	"github.com/payloom/payloom/internal/staff/identity/alerts"
	"github.com/payloom/payloom/internal/staff/identity/factors"
	"github.com/payloom/payloom/internal/staff/identity/invitations"
	"github.com/payloom/payloom/internal/staff/identity/keys"
	"github.com/payloom/payloom/internal/staff/identity/operators"
)

// reset returns the code of the link that it sends.
func (o office) reset(who operators.Created) invitations.Code {
	require.NoError(o.t, o.Recover(o.t.Context(), commandLine, nil, operators.Recovery{Operator: who.ID}))
	return o.mailedCode()
}

func TestAfterAResetAFactorTakesThePasswordAndTheLink(t *testing.T) {
	o, ctx := openWithFactors(t), t.Context()
	for _, role := range []wire.Role{wire.RoleViewer, wire.RoleAdmin} {
		ada := o.employ(role)
		o.addApp(o.enter(ada))
		replaced := o.reset(ada)
		early, err := o.OpenFactorLink(ctx, "", replaced, ada.Password)
		require.NoError(t, err)
		link := o.reset(ada)
		assert.False(t, o.admits(early))
		_, err = o.OpenFactorLink(ctx, "", replaced, ada.Password)
		require.ErrorIs(t, err, invitations.ErrGone)
		_, err = o.OpenFactorLink(ctx, "", link, "a guess")
		require.ErrorContains(t, err, "is wrong")

		linked, err := o.OpenFactorLink(ctx, "", link, ada.Password)
		require.NoError(t, err)
		assert.Equal(t, operators.AddFactor, o.step(linked))
		offer := o.state(linked).App
		for name, weak := range map[string]operators.Pass{"password": o.enter(ada), "old": aged(linked)} {
			assert.Equal(t, operators.OpenLink, o.step(weak), name)
			_, err = o.AddApp(ctx, "", weak, offer.Draft, o.codeAt(offer.Key, time.Now()))
			assert.Equal(t, problem.Forbidden, codeOf(err), name)
			_, err = o.ProveByPassword(ctx, "", weak, ada.Password)
			assert.Equal(t, problem.Forbidden, codeOf(err), name)
		}

		enrolled, _, _ := o.addApp(linked)
		assert.Equal(t, operators.SignedIn, o.step(enrolled))
		assert.False(t, o.state(enrolled).AwaitsFactorLink)
		_, err = o.OpenFactorLink(ctx, "", link, ada.Password)
		assert.ErrorIs(t, err, invitations.ErrGone)
	}
}

func TestOnlyAPasswordFromTheCommandLineStandsInForTheLink(t *testing.T) {
	o, ctx := openWithFactors(t), t.Context()
	ada := o.employ(wire.RoleAdmin)
	o.addApp(o.enter(ada))
	link := o.reset(ada)
	_, err := o.InviteAgain(ctx, commandLine, nil, ada.ID, wire.Action{})
	require.NoError(t, err)
	forPassword := o.mailedCode()
	_, err = o.OpenFactorLink(ctx, "", forPassword, ada.Password)
	require.ErrorIs(t, err, invitations.ErrGone)
	pass, err := o.AcceptInvitation(ctx, "", forPassword, chosen)
	require.NoError(t, err)
	assert.Equal(t, operators.OpenLink, o.step(pass))
	_, err = o.OpenFactorLink(ctx, "", link, chosen)
	require.NoError(t, err, "the link outlives the password")

	ada.Password, err = o.ResetPassword(ctx, commandLine, ada.ID)
	require.NoError(t, err)
	assert.Equal(t, operators.AddFactor, o.step(o.enter(ada)))
}

func TestAResetRevokesTheOperatorsOwnKeys(t *testing.T) {
	o, ctx := openWithFactors(t), t.Context()
	ada, bo, service := o.employ(wire.RoleAdmin), o.employ(wire.RoleAdmin), keys.NewService(o.db)
	own, err := service.CreateForOperator(ctx, commandLine, ada.ID)
	require.NoError(t, err)
	others, err := service.CreateForOperator(ctx, commandLine, bo.ID)
	require.NoError(t, err)
	o.addApp(o.enter(ada))
	o.reset(ada)

	_, err = service.Authenticate(ctx, own)
	assert.Equal(t, problem.Unauthorized, codeOf(err))
	_, err = service.Authenticate(ctx, others)
	assert.NoError(t, err)
	assert.Equal(t, 1, pgtest.Value[int](t, o.db, `SELECT count(*) FROM audit_log WHERE action = 'key.revoked'`))
}

func TestJoiningThroughAProviderEndsTheLinkToAPassword(t *testing.T) {
	o, ctx := open(t), t.Context()
	_, err := o.Invite(ctx, commandLine, nil, wire.NewOperator{Email: email, Role: wire.RoleAdmin})
	require.NoError(t, err)
	link := o.mailedCode()
	_, err = o.SignInVouched(ctx, "", pgtest.Tenant, email, "Staff login")
	require.NoError(t, err)
	assert.ErrorIs(t, o.accept(link), invitations.ErrGone)
}

// inbox keeps what was delivered.
type inbox struct {
	letters []string
	fault   error
}

func (i *inbox) Send(_ context.Context, letter send.Message) send.Result {
	if i.fault == nil {
		i.letters = append(i.letters, letter.To+": "+letter.Subject)
	}
	return send.Result{Err: i.fault}
}

func TestAnOperatorIsToldOfChangedFactorsAndWrongCodes(t *testing.T) {
	o, ctx := openWithFactors(t), t.Context()
	ada := o.employ(wire.RoleViewer)
	mail := func(to *inbox) error { return alerts.Mail(ctx, o.db, map[id.Tenant]send.Sender{pgtest.Tenant: to}) }
	letters := func() []string {
		var received inbox
		require.NoError(t, mail(&received))
		return received.letters
	}
	pass, used, _ := o.addApp(o.enter(ada))
	require.ErrorContains(t, mail(&inbox{fault: errors.New("the server is down")}), "is down")
	assert.Empty(t, letters(), "the next try waits")
	_, err := o.db.Exec(ctx, `UPDATE operator_alerts SET mail_at = now()`)
	require.NoError(t, err)
	assert.Equal(t, []string{ada.Email + ": A second factor was added to your Payloom account"}, letters())

	for range factors.MaxWrongCodes {
		assert.Empty(t, letters())
		_, err = o.ProveByCode(ctx, "", pass, used)
		require.Error(t, err)
	}
	assert.Equal(t, []string{ada.Email + ": Somebody is guessing your Payloom codes"}, letters())
	_, err = o.ProveByCode(ctx, "", pass, used)
	assert.Equal(t, problem.RateLimited, codeOf(err))
	assert.Empty(t, letters(), "tries during a wait cannot flood a mailbox")

	_, err = o.RemoveFactor(ctx, "", pass, o.state(pass).SecondFactors[0].ID)
	require.NoError(t, err)
	assert.Equal(t, []string{ada.Email + ": A second factor was removed from your Payloom account"}, letters())
	assert.Zero(t, pgtest.Value[int](t, o.db, `SELECT count(*) FROM operator_alerts`))
}
