package risk

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/ledger"
	"github.com/payloom/payloom/internal/infra/idempotency"
	"github.com/payloom/payloom/internal/infra/listing"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// event is something other than an order that a caller has reported.
type event struct {
	ID        id.RiskEvent
	Type      string
	Account   id.Account
	Context   wire.Pairs
	CreatedAt time.Time
}

const selectEvents = `
	SELECT id, type, account, json_strip_nulls(json_build_object('device', device, 'ip', ip, 'user', "user")),
		created_at
	FROM (SELECT * FROM risk_events WHERE facts IS NULL) e`

var scanEvent = pgx.RowToStructByPos[event]

func (e event) Key() id.RiskEvent { return e.ID }

func (e event) Wire() wire.RiskEvent {
	return wire.RiskEvent{ID: e.ID, Type: e.Type, Account: e.Account, Context: e.Context, CreatedAt: e.CreatedAt}
}

// Report stores an event, such as a login, for rules to count.
func (s *Service) Report(
	ctx context.Context, actor access.Actor, once *idempotency.Request, request wire.NewRiskEvent,
) (wire.RiskEvent, error) {
	var in validate.Checker
	if !namePattern.MatchString(request.Type) || slices.Contains(eventTypeNames.builtIn, request.Type) {
		in.Fail("type", "%v, and none of %v", errName, eventTypeNames.builtIn)
	}
	seen := facts{Kind: request.Type, Context: in.Pairs("context", request.Context), Now: postgres.Now()}
	if request.Account != "" {
		in.ID("account", request.Account)
	} else if cmp.Or(slicex.Map(dimensions, seen.valueOf)...) == "" {
		in.Fail("context", "must have a device, an ip or a user, unless there is an account")
	}
	if err := cmp.Or(actor.Need(wire.ScopeWrite), in.Err()); err != nil {
		return wire.RiskEvent{}, err
	}
	eventID := id.New[id.RiskEvent]()
	stored, err := idempotency.Do(ctx, s.db, once, eventID, func(tx pgx.Tx) error {
		var read, write pgx.Batch
		accounts := ledger.QueueProfiles(&read, []string{request.Account.String()})
		if err := tx.SendBatch(ctx, &read).Close(); err != nil {
			return err
		}
		account := accounts[request.Account]
		if request.Account != "" && (account == nil || account.Tenant != actor.Tenant) {
			return problem.Missing("account", request.Account).At("account")
		}
		seen.Account = partyOf(account)
		queueEvents(&write, actor.Tenant, pastEvent{id: eventID.String(), facts: &seen})
		return tx.SendBatch(ctx, &write).Close()
	})
	if err != nil {
		return wire.RiskEvent{}, err
	}
	return s.GetEvent(ctx, actor, stored)
}

// GetEvent returns a reported event.
func (s *Service) GetEvent(ctx context.Context, actor access.Actor, eventID id.RiskEvent) (wire.RiskEvent, error) {
	found, err := postgres.One(ctx, s.db, scanEvent, problem.Missing("event", eventID),
		selectEvents+` WHERE id = $1 AND tenant = $2`, eventID, actor.Tenant)
	return found.Wire(), err
}

// ListEvents returns a page of reported events.
func (s *Service) ListEvents(
	ctx context.Context, actor access.Actor, filter listing.Filter,
) (wire.Page[wire.RiskEvent], error) {
	query := listing.Select(selectEvents, "e", actor.Tenant, filter)
	listing.When(query, "type = ?", filter.Type)
	listing.When(query, "account = ?", filter.Account)
	return listing.Newest(ctx, s.db, query, scanEvent)
}
