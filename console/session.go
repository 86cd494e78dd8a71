package console

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"net/http"
	"net/url"
	"path"
	"strings"
	"time"

	"github.com/alexedwards/scs/v2"
	"go.uber.org/zap"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/staff/identity/operators"
)

const (
	signInPath      = Root + "/sign-in"
	sessionLifetime = 12 * time.Hour
	sessionIdleTime = 2 * time.Hour
)

// What a session holds.
const (
	operatorKey = "operator"
	epochKey    = "epoch"
	proofKey    = "proof"
	tokenKey    = "token"
	noticeKey   = "notice"
)

var errStranger = problem.New(problem.Unauthorized, "sign in first")

// store has the methods without a context too, which scs asks for and then leaves alone.
type store struct{ operators.Sessions }

func (s store) Find(token string) ([]byte, bool, error) {
	return s.FindCtx(context.Background(), token)
}

func (s store) Delete(token string) error { return s.DeleteCtx(context.Background(), token) }

func (s store) Commit(token string, data []byte, expiry time.Time) error {
	return s.CommitCtx(context.Background(), token, data, expiry)
}

func (c *Console) newSessions() *scs.SessionManager {
	// Not scs.New, whose store in memory starts a goroutine that cannot be stopped safely.
	sessions := &scs.SessionManager{
		Store: store{c.Operators.Sessions()}, HashTokenInStore: true, Codec: scs.GobCodec{}, Lifetime: sessionLifetime,
		IdleTimeout: sessionIdleTime,
	}
	sessions.Cookie = scs.SessionCookie{
		Name: "payloom_session", Path: Root, HttpOnly: true, SameSite: http.SameSiteLaxMode,
		Secure: !strings.HasPrefix(c.Config.URL, "http://"),
	}
	sessions.ErrorFunc = func(w http.ResponseWriter, r *http.Request, err error) {
		v := c.newVisit(w, r)
		c.Log.Error("a session could not be read or saved", zap.Stringer("request_id", v.request), zap.Error(err))
		v.fail(err)
	}
	return sessions
}

func (v *visit) pass() (operators.Pass, error) {
	sessions := v.console.sessions
	proof, err := sessionValue[operators.Proof](v, proofKey)
	return operators.Pass{
		Operator: id.Operator(sessions.GetString(v.ctx, operatorKey)), Epoch: sessions.GetInt(v.ctx, epochKey),
		Proof: proof,
	}, err
}

// resume finds the session's operator, or returns errStranger or [operators.ErrSecondStep].
func (v *visit) resume() error {
	sessions := v.console.sessions
	pass, err := v.pass()
	if err != nil {
		return err
	}
	if pass.Operator == "" {
		return errStranger
	}
	staffer, err := v.console.Operators.Resume(v.ctx, pass)
	if problem.Is(err, problem.Unauthorized) {
		return errors.Join(errStranger, sessions.Destroy(v.ctx))
	} else if err != nil {
		return err
	}
	v.Staffer = staffer
	v.Actor.Request = v.request
	return nil
}

// begin starts a session under a new token, so that one planted in the browser beforehand is worth nothing.
func (v *visit) begin(pass operators.Pass) error {
	sessions := v.console.sessions
	if err := sessions.Destroy(v.ctx); err != nil {
		return err
	}
	sessions.Put(v.ctx, operatorKey, pass.Operator.String())
	sessions.Put(v.ctx, epochKey, pass.Epoch)
	sessions.Put(v.ctx, tokenKey, rand.Text())
	if err := putSessionValue(v, proofKey, pass.Proof); err != nil {
		return err
	}
	mark, err := v.console.Operators.MarkFor(v.ctx, pass.Operator)
	if err != nil {
		return err
	}
	v.markBrowser(mark)
	return nil
}

// Token is what each of the session's forms carries, and no other site can know.
func (v *visit) Token() string { return v.console.sessions.GetString(v.ctx, tokenKey) }

func (v *visit) checkToken() error {
	if subtle.ConstantTimeCompare([]byte(v.posted.Get(tokenField)), []byte(v.Token())) != 1 {
		return problem.New(problem.Forbidden,
			"the form is from another session, and nothing was done: load its page again")
	}
	return nil
}

// within returns an address if it is one of the console's, or else the first page.
func within(address string) string {
	parsed, err := url.Parse(address)
	if err != nil {
		return Root
	}
	if !Serves(path.Clean(parsed.Path)) {
		return Root
	}
	return (&url.URL{Path: path.Clean(parsed.Path), RawQuery: parsed.Query().Encode()}).String()
}

func (c *Console) showSignIn(v *visit) error {
	refusal := v.explain(v.refusal)
	return v.render(page{template: "sign-in", Title: "Sign in", Data: struct {
		Form      *form
		AskTenant bool
		Next      string
		Providers []*provider
	}{
		&form{Name: "sign-in", typed: v.posted, Problem: refusal},
		v.posted.Get("tenant") != "" || (refusal != nil && refusal.Field == "tenant"),
		within(v.Param("next")), c.providers,
	}})
}

func (c *Console) signIn(v *visit) error {
	if err := v.readForm(); err != nil {
		return err
	}
	pass, err := c.Operators.SignIn(v.ctx, v.request, operators.Credentials{
		Email: v.text("email"), Password: v.posted.Get("password"), Tenant: id.Tenant(v.text("tenant")),
		Browser: v.browserMark(),
	})
	return c.enter(v, pass, err, v.Param("next"))
}

// enter ends either way of signing in.
func (c *Console) enter(v *visit, pass operators.Pass, refusal error, next string) error {
	if v.refusal = refusal; refusal != nil {
		return c.showSignIn(v)
	}
	if err := v.begin(pass); err != nil {
		return err
	}
	v.redirect(within(next))
	return nil
}

func profile(*visit) (page, error) {
	return page{template: "profile", Title: "Your account", Data: operators.MinPasswordLength}, nil
}

func (c *Console) signOut(v *visit) (outcome, error) {
	return outcome{next: signInPath}, c.sessions.Destroy(v.ctx)
}

func (v *visit) chosenPassword() (string, error) {
	chosen := v.posted.Get("new_password")
	if chosen != v.posted.Get("repeated_password") {
		return "", problem.Invalid("repeated_password", "differs from the new password")
	}
	return chosen, nil
}

func (c *Console) changePassword(v *visit) (outcome, error) {
	chosen, err := v.chosenPassword()
	if err != nil {
		return outcome{}, err
	}
	earlier, err := v.pass()
	if err != nil {
		return outcome{}, err
	}
	pass, err := c.Operators.ChangePassword(v.ctx, v.request, earlier, v.posted.Get("current_password"), chosen)
	if err != nil {
		return outcome{}, err
	}
	return outcome{notice: "Your password is changed, and your other sessions have ended."}, v.begin(pass)
}
