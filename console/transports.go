package console

import (
	"slices"
	"strings"

	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/listing"
	"github.com/payloom/payloom/internal/notify"
)

func mediumName(medium wire.Medium) string {
	if medium == wire.MediumSms {
		return "SMS"
	}
	return label(string(medium))
}

// namedTransport is a transport under the name of its medium.
type namedTransport struct {
	wire.Transport
	Name string
}

// transports returns none unless the operator is an admin, as in the API.
func (c *Console) transports(v *visit) (all []namedTransport, err error) {
	if !v.Actor.HasRole(admin) {
		return nil, nil
	}
	found, err := c.Notify.ListTransports(v.ctx, v.Actor, listing.Filter{})
	for _, each := range found.Data {
		all = append(all, namedTransport{each, mediumName(each.Medium)})
	}
	return all, err
}

func (c *Console) transport(v *visit) (page, error) {
	transport, err := get(v, c.Notify.GetTransport)
	if err != nil {
		return page{}, err
	}
	templates, err := c.Notify.ListTemplates(v.ctx, v.Actor, notify.Filter{Destination: transport.ID})
	slices.SortFunc(templates.Data, func(a, b wire.NoticeTemplate) int { return strings.Compare(a.Notice, b.Notice) })
	return page{
		template: "transport", Title: mediumName(transport.Medium) + " notices", Status: string(transport.Status),
		Of: transport.ID.String(), Data: struct {
			wire.Transport
			Templates []wire.NoticeTemplate
		}{transport, templates.Data},
	}, err
}

func (c *Console) editTransport(v *visit) (outcome, error) {
	policy, err := v.deliveryPolicy()
	if err != nil {
		return outcome{}, err
	}
	_, err = act(v, c.Notify.UpdateTransport, wire.TransportPatch{Policy: policy, Version: v.seen})
	return outcome{notice: "The transport is saved."}, err
}

func (c *Console) switchTransport(to wire.DestinationStatus) func(*visit) (outcome, error) {
	return func(v *visit) (outcome, error) {
		changed, err := act(v, c.Notify.UpdateTransport, wire.TransportPatch{Status: &to, Version: v.seen})
		return outcome{notice: "The transport is " + string(changed.Status) + "."}, err
	}
}

func (c *Console) noticeTemplate(v *visit) (page, error) {
	template, err := get(v, c.Notify.GetTemplate)
	if err != nil {
		return page{}, err
	}
	transport, err := c.Notify.GetTransport(v.ctx, v.Actor, template.Transport)
	status := "disabled"
	if template.Enabled {
		status = "enabled"
	}
	return page{
		template: "notice-template", Title: label(template.Notice), Status: status, Of: template.ID.String(),
		Data: struct {
			wire.NoticeTemplate
			Medium string
		}{template, mediumName(transport.Medium)},
	}, err
}

// rewordNotice stores only a text that was changed, so that the other goes on following the built-in wording.
func (c *Console) rewordNotice(v *visit) (outcome, error) {
	stored, err := get(v, c.Notify.GetTemplate)
	if err != nil {
		return outcome{}, err
	}
	patch := wire.NoticeTemplatePatch{Version: v.seen}
	if subject := v.text("subject"); subject != stored.Subject {
		patch.Subject = &subject
	}
	if body := v.lines("body"); body != stored.Body {
		patch.Body = &body
	}
	_, err = act(v, c.Notify.UpdateTemplate, patch)
	return outcome{notice: "The wording is saved. Notices that are already waiting keep their words."}, err
}

func (c *Console) switchNotice(on bool) func(*visit) (outcome, error) {
	return func(v *visit) (outcome, error) {
		changed, err := act(v, c.Notify.UpdateTemplate, wire.NoticeTemplatePatch{Enabled: &on, Version: v.seen})
		if changed.Enabled {
			return outcome{notice: "This notice is sent from now on."}, err
		}
		return outcome{notice: "No more of this notice are made."}, err
	}
}
