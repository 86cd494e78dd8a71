package console

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
)

// lever is one switch as the page shows it.
type lever struct {
	Name, Title, Effect string
	On                  bool
}

const channelLever = "channel-"

func (c *Console) switches(v *visit) (page, error) {
	positions, err := c.Switches.Get(v.ctx, v.Actor)
	levers := []lever{
		{
			"payouts", "Pause payouts and refunds", "None is sent to a channel. They wait with their funds on hold.",
			positions.PausePayouts,
		},
		{
			"async", "Answer orders at once", "The API replies without waiting for the channel, which sheds load.",
			positions.AsyncOrders,
		},
	}
	for _, channel := range v.Channels() {
		levers = append(levers, lever{
			channelLever + channel, "Pause " + channel,
			"Nothing is sent to it. A new payment goes to another channel if it can, and is otherwise refused with 503. " +
				"Refunds, payouts and the payments that were accepted before wait.",
			slices.Contains(positions.PausedChannels, channel),
		})
	}
	return page{template: "switches", Title: "Switches", Data: struct {
		Levers  []lever
		Limits  wire.Limits
		Version int
	}{levers, positions.Limits, positions.Version}}, err
}

// flip changes one switch, so that a page which has been open for long does not put the others back.
func (c *Console) flip(v *visit) (outcome, error) {
	patch, on := wire.SwitchesPatch{Reason: v.text("reason")}, v.text("position") == "on"
	if !on { // A pause is never refused as stale: somebody is in a hurry, and it moves no money.
		patch.Version = v.seen
	}
	switch channel, isChannel := strings.CutPrefix(v.subject(), channelLever); {
	case v.subject() == "payouts":
		patch.PausePayouts = &on
	case v.subject() == "async":
		patch.AsyncOrders = &on
	case isChannel:
		positions, err := c.Switches.Get(v.ctx, v.Actor)
		if err != nil {
			return outcome{}, err
		}
		patch.Version = cmp.Or(patch.Version, &positions.Version)
		patch.PausedChannels = slices.DeleteFunc(append([]string{}, positions.PausedChannels...),
			func(paused string) bool {
				return paused == channel || !slices.Contains(v.Channels(), paused)
			})
		if on {
			patch.PausedChannels = append(patch.PausedChannels, channel)
		}
	default:
		return outcome{}, problem.Missing("switch", v.subject())
	}
	_, err := c.Switches.Flip(v.ctx, v.Actor, v.once, patch)
	return outcome{notice: "The switch is flipped, in every process."}, err
}

func (c *Console) limit(v *visit) (outcome, error) {
	perKey, keyErr := v.whole("per_key")
	perAccount, accountErr := v.whole("per_account")
	positions, err := c.Switches.Get(v.ctx, v.Actor)
	if err := cmp.Or(keyErr, accountErr, err); err != nil {
		return outcome{}, err
	}
	limits := wire.Limits{
		PerKey: int(wire.OrZero(perKey)), PerAccount: int(wire.OrZero(perAccount)), PerRoute: positions.Limits.PerRoute,
	}
	_, err = c.Switches.Flip(v.ctx, v.Actor, v.once,
		wire.SwitchesPatch{Limits: &limits, Reason: v.text("reason"), Version: v.seen})
	return outcome{notice: "The limits are saved."}, err
}

func (c *Console) keys(v *visit) (page, error) {
	found, err := browse(v, c.Keys.List)
	return page{template: "keys", Title: "API keys", Data: found}, err
}

// What an admin may not do alone is proposed instead. The use cases say which that is.

func (c *Console) issueKey(v *visit) (outcome, error) {
	request := wire.NewKey{Label: v.text("label"), Recipient: v.text("recipient")}
	for _, scope := range v.posted["scopes"] {
		request.Scopes = append(request.Scopes, wire.Scope(scope))
	}
	key, err := c.Keys.Issue(v.ctx, v.Actor, v.once, request)
	if errors.Is(err, access.ErrAlone) {
		return propose(v, wire.ApprovalKindKey, request)
	}
	if request.Recipient != "" {
		return outcome{notice: "The key is issued. " + invitationNotice}, err
	}
	return outcome{notice: "The key is issued. Its secret is shown only once.", secret: key.Secret}, err
}

func (c *Console) revokeKey(v *visit) (outcome, error) {
	_, err := act(v, c.Keys.Revoke, v.reason())
	return outcome{notice: "The key is revoked."}, err
}

func (c *Console) operators(v *visit) (page, error) {
	found, err := browse(v, c.Operators.List)
	return page{template: "operators", Title: "Operators", Data: struct {
		List  list[wire.Operator]
		Roles []string
	}{found, texts(access.Roles...)}}, err
}

func (c *Console) addOperator(v *visit) (outcome, error) {
	request := wire.NewOperator{Email: v.text("email"), Name: v.text("name"), Role: wire.Role(v.text("role"))}
	added, err := c.Operators.Invite(v.ctx, v.Actor, v.once, request)
	if errors.Is(err, access.ErrAlone) {
		return propose(v, wire.ApprovalKindOperator, request)
	}
	return outcome{notice: added.Email + " is added. " + invitationNotice}, err
}

const invitationNotice = "Their invitation goes by mail. Where none is set up, whoever runs the server hands it over."

func (c *Console) inviteAgain(v *visit) (outcome, error) {
	invited, err := act(v, c.Operators.InviteAgain, v.reason())
	return outcome{notice: invited.Email + " can choose a new password. " + invitationNotice}, err
}

func (c *Console) changeRole(v *visit) (outcome, error) {
	role := wire.Role(v.text("role"))
	changed, err := act(v, c.Operators.Update, wire.OperatorPatch{Role: role, Disabled: new(false), Version: v.seen})
	if errors.Is(err, access.ErrAlone) {
		return propose(v, wire.ApprovalKindPromotion, wire.Promotion{Operator: id.Operator(v.subject()), Role: role})
	}
	// A copy of a form that made a proposal finds its key taken, and so is not refused again.
	if changed.Role != role || changed.Disabled {
		return outcome{
			notice: "This form was sent before. If it made a proposal, that is listed here.", next: Root + "/approvals",
		}, err
	}
	return outcome{notice: changed.Email + " now has the role " + string(role) + "."}, err
}

func (c *Console) disableOperator(v *visit) (outcome, error) {
	changed, err := act(v, c.Operators.Update, wire.OperatorPatch{Disabled: new(true), Reason: v.text("reason")})
	return outcome{notice: changed.Email + " is disabled, and their sessions have ended."}, err
}
