package console

import (
	"net/http"
	"time"

	"github.com/payloom/payloom/internal/staff/identity/invitations"
	"github.com/payloom/payloom/internal/staff/identity/keys"
	"github.com/payloom/payloom/internal/staff/identity/operators"
)

const (
	browserCookie = "payloom_browser"
	browserMemory = 365 * 24 * time.Hour
)

type invitationStory struct {
	invitations.Invitation
	Form           *form
	PasswordLength int
	Secret         keys.Secret // of a key that was just collected
}

func (v *visit) invitationCode() invitations.Code { return invitations.Code(v.Param("code")) }

// showInvitation leaves the invitation unused, because mail scanners open links.
func (c *Console) showInvitation(v *visit) error {
	found, err := c.Invitations.Find(v.ctx, v.invitationCode())
	if err != nil {
		return err
	}
	return v.renderInvitation(invitationStory{Invitation: found})
}

func (v *visit) renderInvitation(story invitationStory) error {
	story.Form = &form{Name: "invitation", Address: v.Here(), Problem: v.explain(v.refusal), placement: v.placement}
	story.PasswordLength = operators.MinPasswordLength
	return v.render(page{template: "invitation", Title: "Your invitation", Data: story})
}

func (c *Console) acceptInvitation(v *visit) error {
	if err := v.readForm(); err != nil {
		return err
	}
	found, err := c.Invitations.Find(v.ctx, v.invitationCode())
	if err != nil {
		return err
	}
	story := invitationStory{Invitation: found}
	switch found.Purpose {
	case invitations.ChoosePassword:
		v.refusal = c.choosePassword(v)
	case invitations.CollectKey:
		story.Secret, v.refusal = c.Keys.Collect(v.ctx, v.request, v.invitationCode())
	case invitations.TrustBrowser:
		v.refusal = c.trustBrowser(v)
	case invitations.AddFactor:
		v.refusal = c.openFactorLink(v)
	}
	if v.status != 0 {
		return nil
	}
	return v.renderInvitation(story)
}

func (c *Console) choosePassword(v *visit) error {
	chosen, err := v.chosenPassword()
	if err != nil {
		return err
	}
	pass, err := c.Operators.AcceptInvitation(v.ctx, v.request, v.invitationCode(), chosen)
	if err != nil {
		return err
	}
	return c.enter(v, pass, nil, Root)
}

func (c *Console) openFactorLink(v *visit) error {
	pass, err := c.Operators.OpenFactorLink(v.ctx, v.request, v.invitationCode(), v.posted.Get("current_password"))
	if err != nil {
		return err
	}
	return c.enter(v, pass, nil, Root)
}

func (c *Console) trustBrowser(v *visit) error {
	mark, err := c.Operators.TrustBrowser(v.ctx, v.invitationCode())
	if err != nil {
		return err
	}
	v.markBrowser(mark)
	v.redirect(signInPath)
	return nil
}

// markBrowser lets this browser sign in while strangers are using up the address's tries.
func (v *visit) markBrowser(mark operators.BrowserMark) {
	http.SetCookie(v.w, &http.Cookie{
		Name: browserCookie, Value: string(mark), Path: signInPath, MaxAge: int(browserMemory.Seconds()),
		HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: v.console.sessions.Cookie.Secure,
	})
}

func (v *visit) browserMark() operators.BrowserMark {
	cookie, err := v.r.Cookie(browserCookie)
	if err != nil {
		return ""
	}
	return operators.BrowserMark(cookie.Value)
}
