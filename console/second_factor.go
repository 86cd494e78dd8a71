package console

import (
	"cmp"
	"errors"
	"net/http"

	"github.com/go-json-experiment/json"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/files/qrcode"
	"github.com/payloom/payloom/internal/staff/identity/factors"
	"github.com/payloom/payloom/internal/staff/identity/operators"
)

// secondFactorPath is the one page that a session can reach before its second step.
const secondFactorPath = Root + "/second-factor"

// What a session holds for that page.
const (
	appDraftKey  = "app_draft"
	challengeKey = "passkey_challenge"
)

// sessionValue reads a value of a type that scs does not know.
func sessionValue[T any](v *visit, key string) (value T, err error) {
	stored := v.console.sessions.GetBytes(v.ctx, key)
	if stored == nil {
		return value, nil
	}
	err = json.Unmarshal(stored, &value)
	return value, err
}

func putSessionValue[T any](v *visit, key string, value T) error {
	encoded, err := json.Marshal(value)
	v.console.sessions.Put(v.ctx, key, encoded)
	return err
}

// secondFactor serves the second step of signing in, and the adding and removing of factors.
func (c *Console) secondFactor(v *visit) error {
	turn, admitted := c.visits.Enter(v.ctx)
	defer turn.Leave()
	if !admitted {
		return errBusy
	}
	err := v.resume()
	if err != nil && !errors.Is(err, operators.ErrSecondStep) {
		return err
	}
	if err == nil && v.query.Has("next") {
		v.redirect(within(v.Param("next")))
		return nil
	}
	pass, err := v.pass()
	if err != nil {
		return err
	}
	if v.r.Method == http.MethodPost {
		if err := c.actOnFactors(v, pass); err != nil {
			return err
		}
	}
	if v.status != 0 {
		return nil
	}
	return c.showFactors(v, pass)
}

// actOnFactors needs no idempotency key: each form that succeeds ends the session that it came from.
func (c *Console) actOnFactors(v *visit, pass operators.Pass) error {
	if err := v.readForm(); err != nil {
		return err
	}
	if err := v.checkToken(); err != nil {
		return err
	}
	asked, err := sessionValue[factors.Challenge](v, challengeKey)
	if err != nil {
		return err
	}
	var notice string
	switch staff := c.Operators; v.posted.Get(actionField) {
	case "code":
		pass, v.refusal = staff.ProveByCode(v.ctx, v.request, pass, v.text("code"))
	case "passkey":
		pass, v.refusal = staff.ProveByPasskey(v.ctx, v.request, pass, asked, v.text("answer"))
	case "confirm":
		pass, v.refusal = staff.ProveByPassword(v.ctx, v.request, pass, v.posted.Get("current_password"))
	case "add-app":
		pass, v.refusal = staff.AddApp(v.ctx, v.request, pass, v.appDraft(), v.text("code"))
		notice = "Your authenticator app is added, and any other session of yours has ended."
	case "add-passkey":
		pass, v.refusal = staff.AddPasskey(v.ctx, v.request, pass,
			operators.NewPasskey{Name: v.text("name"), Answer: v.text("answer"), Asked: asked})
		notice = "Your passkey is added, and any other session of yours has ended."
	case "remove":
		pass, v.refusal = staff.RemoveFactor(v.ctx, v.request, pass, id.SecondFactor(validate.Clip(v.subject())))
		notice = "It is removed, and any other session of yours has ended."
	case "leave":
		if err := c.sessions.Destroy(v.ctx); err != nil {
			return err
		}
		return v.conclude(outcome{next: signInPath})
	default:
		return problem.New(problem.InvalidRequest, "this page has no such form")
	}
	if v.refusal != nil {
		return nil
	}
	if err := v.begin(pass); err != nil {
		return err
	}
	return v.conclude(outcome{notice: notice})
}

func (v *visit) appDraft() operators.AppDraft {
	return operators.AppDraft(v.console.sessions.GetString(v.ctx, appDraftKey))
}

// factorStory is what the page shows.
type factorStory struct {
	operators.FactorState
	QRCode qrcode.Drawing
	Secret string
	visit  *visit
}

// Form returns one of the page's forms. They go by the session's step, and not by its role.
func (s factorStory) Form(name, label, target string) *form {
	v := s.visit
	f := &form{Name: name, Target: target, Label: label, Token: v.Token(), Address: v.Here()}
	if v.posted.Get(actionField) == name && v.posted.Get(targetField) == target {
		f.typed, f.Problem, f.placement = v.posted, v.explain(v.refusal), v.placement
	}
	return f
}

func (c *Console) showFactors(v *visit, pass operators.Pass) error {
	state, err := c.Operators.Factors(v.ctx, pass, v.appDraft())
	if problem.Is(err, problem.Unauthorized) {
		return errStranger
	} else if err != nil {
		return err
	}
	story := factorStory{FactorState: state, visit: v}
	if state.App != nil {
		c.sessions.Put(v.ctx, appDraftKey, string(state.App.Draft))
		var drawErr error
		story.QRCode, drawErr = qrcode.Draw(string(state.App.Key))
		story.Secret, err = state.App.Key.Secret()
		err = cmp.Or(drawErr, err)
	}
	if err := cmp.Or(err, putSessionValue(v, challengeKey, state.Challenge)); err != nil {
		return err
	}
	switch {
	case state.Step == operators.OpenLink:
		return v.render(page{template: "factor-link", Title: "Open your link", Data: story})
	case !state.Fresh:
		return v.render(page{template: "second-step", Title: "Confirm that it is you", Data: story})
	case state.Step == operators.AddFactor:
		return v.render(page{template: "first-factor", Title: "Add a second factor", Data: story})
	}
	return v.render(page{template: "second-factors", Title: "Second factors", Data: story})
}

func proposeFactorReset(v *visit) (outcome, error) {
	return propose(v, wire.ApprovalKindSecondFactorReset, wire.SecondFactorReset{Operator: id.Operator(v.subject())})
}
