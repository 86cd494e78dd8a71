package console

import (
	"context"
	"slices"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/listing"
	"github.com/payloom/payloom/internal/payments/remittance"
)

// Banks names the tenant's channels that are bank accounts.
func (v *visit) Banks() []string {
	return slices.DeleteFunc(slices.Clone(v.Channels()), func(name string) bool {
		return !v.console.IsBank(v.Actor.Tenant, name)
	})
}

func (c *Console) inTransit(v *visit) (page, error) {
	found, err := browse(v, c.Reconcile.ListInTransit, choiceFilter("channel", "Channel", v.Channels()...),
		textFilter("currency", "Currency"))
	return page{template: "in-transit", Title: "Money in transit", Data: found}, err
}

func (c *Console) remittances(v *visit) (page, error) {
	found, err := browse(v, c.Remittances.List, choiceFilter("channel", "Bank", v.Banks()...),
		choiceFilter("status", "Status", "ready", "handed_over", "done", "voided"),
		textFilter("currency", "Currency"), fromFilter, toFilter)
	return page{template: "remittances", Title: "Remittances", Data: found}, err
}

func (c *Console) remit(v *visit) (outcome, error) {
	made, err := c.Remittances.Create(v.ctx, v.Actor, v.once, wire.NewRemittance{
		Channel: v.text("channel"), Currency: v.text("currency"), Description: v.text("description"),
		Restored: wire.RestoredPayouts(v.text("restored")),
	})
	return outcome{
		notice: "The payouts are gathered. Download their file, and give it to the bank.", next: href(made.ID.String()),
	}, err
}

type remittanceStory struct {
	remittance.Explanation
	Orders    list[wire.Order]
	Proposals []wire.Approval
}

func (c *Console) remittance(v *visit) (page, error) {
	found, err := get(v, c.Remittances.Explain)
	if err != nil {
		return page{}, err
	}
	story := remittanceStory{Explanation: found}
	story.Orders, err = browse(v,
		func(ctx context.Context, actor access.Actor, filter listing.Filter) (wire.Page[wire.Order], error) {
			return c.Remittances.ListOrders(ctx, actor, found.ID, filter)
		}, choiceFilter("status", "Status", "paying", "settled", "failed", "canceled", "returned"))
	if err != nil {
		return page{}, err
	}
	story.Proposals, err = c.pendingFor(v, found.ID.String())
	return page{
		template: "remittance", Title: "Remittance of " + amount(found.Total, found.Currency),
		Status: string(found.Status), Of: found.ID.String(), Data: story,
	}, err
}

func (c *Console) voidRemittance(v *visit) (outcome, error) {
	_, err := c.Remittances.Void(v.ctx, v.Actor, v.once, id.Remittance(v.subject()), v.reason())
	return outcome{notice: "The file is voided. Its payouts wait for the next."}, err
}

func proposeVoid(v *visit) (outcome, error) {
	return propose(v, wire.ApprovalKindRemittanceVoid, wire.RemittanceVoid{Remittance: id.Remittance(v.subject())})
}

// downloadRemittance is a form, because taking the file hands it over, and browsers follow links unasked.
func (c *Console) downloadRemittance(v *visit) (outcome, error) {
	found, err := get(v, c.Remittances.Get)
	if err != nil {
		return outcome{}, err
	}
	// A page that offered the first copy may be out of date, and its reader would not know that a colleague has one.
	take := c.Remittances.FirstFile
	if v.text(targetField) == "again" {
		take = c.Remittances.File
	}
	return outcome{}, v.transfer(func(ctx context.Context) error {
		file, err := take(ctx, v.Actor, found.ID)
		if err == nil {
			_, err = v.attachment(remittance.DownloadName(found), remittance.ContentType(found)).Write(file)
		}
		return err
	})
}
