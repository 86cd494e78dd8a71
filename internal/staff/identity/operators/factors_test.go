package operators_test

import (
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pquerna/otp/totp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/dev/pgtest"
	"github.com/payloom/payloom/internal/infra/secrets"
	"github.com/payloom/payloom/internal/staff/identity/factors"
	"github.com/payloom/payloom/internal/staff/identity/operators"
)

const consoleHost = "pay.shop.example"

func keyring(t *testing.T, letters ...string) secrets.Keyring {
	for n := range letters {
		letters[n] = strings.Repeat(letters[n], 32)
	}
	ring, err := secrets.NewKeyring(letters...)
	require.NoError(t, err)
	return ring
}

func openWithFactors(t *testing.T) office {
	o := open(t)
	o.Service = o.WithFactors(
		operators.FactorSettings{Keyring: keyring(t, "a"), Site: factors.NewSite("https://" + consoleHost)})
	return o
}

func (o office) employ(role wire.Role) operators.Created {
	added, err := o.Create(o.t.Context(), commandLine,
		wire.NewOperator{Email: id.New[id.Operator]().String() + "@shop.example", Role: role})
	require.NoError(o.t, err)
	return added
}

func (o office) enter(who operators.Created) operators.Pass {
	pass, err := o.signIn(who.Email, who.Password)
	require.NoError(o.t, err)
	return pass
}

func (o office) state(pass operators.Pass) operators.FactorState {
	state, err := o.Factors(o.t.Context(), pass, "")
	require.NoError(o.t, err)
	return state
}

// step also expects that a session with a step to take is refused.
func (o office) step(pass operators.Pass) operators.Step {
	step := o.state(pass).Step
	if _, err := o.Resume(o.t.Context(), pass); step == operators.SignedIn {
		assert.NoError(o.t, err)
	} else {
		assert.ErrorIs(o.t, err, operators.ErrSecondStep)
	}
	return step
}

func (o office) codeAt(key factors.AppKey, at time.Time) string {
	secret, err := key.Secret()
	require.NoError(o.t, err)
	code, err := totp.GenerateCode(secret, at)
	require.NoError(o.t, err)
	return code
}

// addApp returns the code that it used, and the next, which is good once.
func (o office) addApp(pass operators.Pass) (_ operators.Pass, used, next string) {
	offer, now := o.state(pass).App, time.Now()
	used, next = o.codeAt(offer.Key, now), o.codeAt(offer.Key, now.Add(30*time.Second))
	pass, err := o.AddApp(o.t.Context(), "", pass, offer.Draft, used)
	require.NoError(o.t, err)
	return pass, used, next
}

func (o office) audited(who operators.Created) []string {
	return pgtest.Value[[]string](o.t, o.db,
		`SELECT array_agg(substr(action, 10) ORDER BY id) FROM audit_log WHERE object_id = $1`, who.ID)
}

func aged(pass operators.Pass) operators.Pass {
	pass.Proof.At = pass.Proof.At.Add(-operators.ProofLife - time.Second)
	return pass
}

func TestThePolicySaysWhoMustAddAFactor(t *testing.T) {
	o := open(t)
	for policy, firstBound := range map[operators.Policy]int{"": 2, "viewer": 0, "admin": 3, "none": 4} {
		assert.NoError(t, policy.Check())
		o.Service = o.WithFactors(operators.FactorSettings{Policy: policy})
		for rank, role := range access.Roles {
			assert.Equal(t, rank >= firstBound, o.step(o.enter(o.employ(role))) == operators.AddFactor,
				"%v, %s", policy, role)
		}
	}
	assert.ErrorContains(t, operators.Policy("approvers").Check(), "must be none, or")
}

func TestAPromotionStopsASessionUntilItHasAFactor(t *testing.T) {
	o := openWithFactors(t)
	ada := o.employ(wire.RoleOperator)
	pass := operators.Pass{Operator: ada.ID, Epoch: 1} // This is all that the session of an earlier release has.
	assert.Equal(t, operators.SignedIn, o.step(pass))
	_, err := o.Update(t.Context(), commandLine, nil, ada.ID, wire.OperatorPatch{Role: wire.RoleApprover})
	require.NoError(t, err)
	assert.Equal(t, operators.AddFactor, o.step(pass))
	assert.Nil(t, o.state(pass).App)

	_, err = o.ProveByPassword(t.Context(), "", pass, "a guess")
	assert.ErrorContains(t, err, "is wrong")
	confirmed, err := o.ProveByPassword(t.Context(), "", pass, ada.Password)
	require.NoError(t, err)
	enrolled, _, _ := o.addApp(confirmed)
	assert.Equal(t, operators.SignedIn, o.step(aged(enrolled)))
	assert.False(t, o.admits(pass), "other sessions end")
	assert.Equal(t, []string{
		"created", "updated", "password_refused", "password_confirmed", "second_factor_added", "signed_in",
	}, o.audited(ada))
}

func TestACodeWorksOnce(t *testing.T) {
	o := openWithFactors(t)
	ada := o.employ(wire.RoleViewer)
	_, used, next := o.addApp(o.enter(ada))
	waiting := o.enter(ada)
	assert.Equal(t, operators.ProveFactor, o.step(waiting))
	_, err := o.ProveByCode(t.Context(), "", waiting, used)
	assert.ErrorContains(t, err, "has been used")
	_, err = o.ProveByCode(t.Context(), "", aged(waiting), next)
	assert.Equal(t, problem.Unauthorized, codeOf(err), "a password does not wait for long")

	var racers sync.WaitGroup
	var admitted atomic.Int32
	for range 3 {
		racers.Go(func() {
			if pass, err := o.ProveByCode(t.Context(), "", waiting, next); err == nil && o.admits(pass) {
				admitted.Add(1)
			}
		})
	}
	racers.Wait()
	assert.EqualValues(t, 1, admitted.Load())
	assert.ElementsMatch(t, []string{
		"created", "signed_in", "second_factor_added", "password_accepted", "second_factor_refused", "signed_in",
		"second_factor_refused", "second_factor_refused",
	}, o.audited(ada))
}

func TestWrongCodesAreCountedAcrossSessionsAndPasswords(t *testing.T) {
	o := openWithFactors(t)
	ada := o.employ(wire.RoleAdmin)
	_, used, next := o.addApp(o.enter(ada))
	for range factors.MaxWrongCodes {
		_, err := o.ProveByCode(t.Context(), "", o.enter(ada), used)
		assert.Equal(t, problem.InvalidRequest, codeOf(err))
	}
	var err error
	ada.Password, err = o.ResetPassword(t.Context(), commandLine, ada.ID)
	require.NoError(t, err)
	_, err = o.ProveByCode(t.Context(), "", o.enter(ada), next)
	assert.Equal(t, problem.RateLimited, codeOf(err))

	_, err = o.db.Exec(t.Context(), `UPDATE second_factors SET resting_until = resting_until - interval '1 minute'`)
	require.NoError(t, err)
	_, err = o.ProveByCode(t.Context(), "", o.enter(ada), next)
	assert.NoError(t, err)
	assert.Zero(t, pgtest.Value[int](t, o.db, `SELECT wrong_codes FROM second_factors`))
}

func TestOnlyAFreshFactorChangesFactors(t *testing.T) {
	o, ctx := openWithFactors(t), t.Context()
	ada := o.employ(wire.RoleAdmin)
	pass, _, _ := o.addApp(o.enter(ada))
	state := o.state(pass)
	app := state.SecondFactors[0].ID

	_, err := o.InviteAgain(ctx, commandLine, nil, ada.ID, wire.Action{})
	require.NoError(t, err)
	vouched, err := o.SignInVouched(ctx, "", pgtest.Tenant, ada.Email, "Staff login")
	require.NoError(t, err)
	assert.Equal(t, operators.SignedIn, o.step(vouched))
	for name, weak := range map[string]operators.Pass{"old": aged(pass), "password": o.enter(ada), "OIDC": vouched} {
		_, err = o.AddApp(ctx, "", weak, state.App.Draft, o.codeAt(state.App.Key, time.Now()))
		assert.Equal(t, problem.Forbidden, codeOf(err), name)
		_, err = o.AddPasskey(ctx, "", weak, newDevice(t).create(*state.Challenge))
		assert.Equal(t, problem.Forbidden, codeOf(err), name)
		_, err = o.RemoveFactor(ctx, "", weak, app)
		assert.Equal(t, problem.Forbidden, codeOf(err), name)
		_, err = o.ProveByPassword(ctx, "", weak, ada.Password)
		assert.Equal(t, problem.InvalidState, codeOf(err), name)
	}

	_, err = o.RemoveFactor(ctx, "", pass, app)
	assert.ErrorContains(t, err, "add another first")
	bo, _, _ := o.addApp(o.enter(o.employ(wire.RoleViewer)))
	_, err = o.RemoveFactor(ctx, "", bo, app)
	assert.Equal(t, problem.NotFound, codeOf(err), "it is somebody else's")
	pass, err = o.RemoveFactor(ctx, "", o.addPasskey(pass, newDevice(t)), app)
	require.NoError(t, err)
	assert.Len(t, o.state(pass).SecondFactors, 1)

	invited, err := o.AcceptInvitation(ctx, "", o.mailedCode(), chosen)
	require.NoError(t, err)
	assert.Equal(t, operators.ProveFactor, o.step(invited), "a new password is no way round")
}

func TestAnAppReplacesTheLastAndSurvivesAKeyRotation(t *testing.T) {
	o := openWithFactors(t)
	ada := o.employ(wire.RoleAdmin)
	pass, _, _ := o.addApp(o.enter(ada))
	offer := o.state(pass).App
	again, err := o.Factors(t.Context(), pass, offer.Draft)
	require.NoError(t, err)
	assert.Equal(t, offer, again.App, "a reloaded page shows the same QR code")
	_, err = o.AddApp(t.Context(), "", pass, offer.Draft, o.codeAt(offer.Key, time.Now().Add(time.Hour)))
	assert.ErrorContains(t, err, "is wrong")
	pass, _, next := o.addApp(pass)
	assert.Len(t, o.state(pass).SecondFactors, 1)

	changed, err := keyring(t, "b", "a").Reseal(t.Context(), o.db, operators.SealedAppKeys)
	require.NoError(t, err)
	assert.Equal(t, 1, changed)
	rotated := o.WithFactors(operators.FactorSettings{Keyring: keyring(t, "b")})
	_, err = rotated.ProveByCode(t.Context(), "", o.enter(ada), next)
	assert.NoError(t, err)
}

func TestRecoveryTakesTwoWhoCannotActAsTheOperator(t *testing.T) {
	o, ctx := openWithFactors(t), t.Context()
	inviter, admin, approver := o.add(wire.RoleAdmin), o.add(wire.RoleAdmin), o.add(wire.RoleApprover)
	invited, err := o.Invite(ctx, inviter, nil, wire.NewOperator{Email: email, Role: wire.RoleViewer})
	require.NoError(t, err)
	pass, err := o.AcceptInvitation(ctx, "", o.mailedCode(), chosen)
	require.NoError(t, err)
	pass, _, _ = o.addApp(pass)
	recoverBy := func(actor access.Actor, second access.Name) error {
		return o.Recover(ctx, actor, nil, operators.Recovery{
			Operator: invited.ID, Deciders: []access.Name{actor.Name, second}, ProposedAt: time.Now(),
		})
	}
	approved := access.Approved(pgtest.Tenant, id.Operator(admin.Name), id.New[id.Approval]())
	assert.ErrorIs(t, recoverBy(admin, approver.Name), access.ErrAlone)
	key := access.Actor{Tenant: pgtest.Tenant, Name: "key_1", Scopes: access.AllScopes}
	assert.ErrorIs(t, recoverBy(key, approver.Name), access.ErrAlone)
	assert.ErrorContains(t, recoverBy(approved, access.Name(invited.ID)), "takes two people")
	assert.ErrorContains(t, recoverBy(approved, inviter.Name), "takes two people", "they chose the address alone")
	assert.True(t, o.admits(pass))

	require.NoError(t, recoverBy(approved, approver.Name))
	assert.False(t, o.admits(pass))
	pass, err = o.signIn(email, chosen)
	require.NoError(t, err)
	assert.Empty(t, o.state(pass).SecondFactors)
}

// The console finds a session's operator before it reads the form, which a thief can send slowly.
func TestANewPasswordRevivesNoSession(t *testing.T) {
	o, ctx := openWithFactors(t), t.Context()
	ada := o.employ(wire.RoleAdmin)
	stolen, _, _ := o.addApp(o.enter(ada))
	own, _, _ := o.addApp(stolen)

	_, err := o.ChangePassword(ctx, "", stolen, ada.Password, chosen)
	require.Equal(t, problem.Unauthorized, codeOf(err))
	_, err = o.ChangePassword(ctx, "", o.enter(ada), ada.Password, chosen)
	require.ErrorIs(t, err, operators.ErrSecondStep)

	renewed, err := o.ChangePassword(ctx, "", own, ada.Password, chosen)
	require.NoError(t, err)
	assert.Equal(t, operators.SignedIn, o.step(renewed))
}
