package console

import (
	"context"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/listing"
)

func (c *Console) audit(v *visit) (page, error) {
	found, err := browse(v, c.auditByNames, textFilter("type", "Action"), textFilter("actor", "By"),
		textFilter("object", "Object's ID"), fromFilter, toFilter)
	return page{template: "audit", Title: "Audit log", Data: found}, err
}

// auditByNames takes what was typed as a part of a name, unless it is an actor's ID.
func (c *Console) auditByNames(
	ctx context.Context, actor access.Actor, filter listing.Filter,
) (wire.Page[wire.AuditRecord], error) {
	filter.TypeContains, filter.Type = filter.Type, ""
	if anyID.FindString(filter.Actor) != filter.Actor {
		filter.ActorContains, filter.Actor = filter.Actor, ""
	}
	found, err := c.Audit.List(ctx, actor, filter)
	if refusal := problem.From(err); refusal != nil && refusal.Field == "actor_contains" {
		return found, problem.Invalid("actor", "%s", refusal.Detail)
	}
	return found, err
}

func (c *Console) auditRecord(v *visit) (page, error) {
	record, err := get(v, c.Audit.Get)
	return page{template: "audit-record", Title: record.Type, Of: record.ID.String(), Data: record}, err
}
