package notify

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/clock"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/events"
	"github.com/payloom/payloom/internal/infra/listing"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// delivery is one message on its way to one recipient.
type delivery struct {
	ID                       id.Delivery
	Destination              id.Destination
	Medium                   wire.Medium
	Event                    id.Event
	Type                     string
	Recipient, Subject, Body string // of a notice
	Status                   wire.DeliveryStatus
	Attempts                 int
	Tries                    int // attempts since it was last resent
	LastError                string
	DueAt                    time.Time
	DeliveredAt              *time.Time
	CreatedAt                time.Time
}

const (
	deliveryColumns = `id, destination, medium, event_id, type, recipient, subject, body, status, attempts, tries,
		last_error, due_at, delivered_at, created_at`
	selectDeliveries = `SELECT ` + deliveryColumns + ` FROM deliveries d`
	selectAttempts   = `SELECT id, delivery, number, outcome, response_code, error, finished_at, created_at
		FROM delivery_attempts a`
	// hasFailed is worded as its index is. A success clears the error.
	hasFailed = `(status = 'dead' OR last_error <> '')`
)

var (
	scanDelivery = pgx.RowToStructByPos[delivery]
	scanAttempt  = pgx.RowToStructByPos[attempt]
)

func (d delivery) Key() id.Delivery { return d.ID }

func (d delivery) Wire() wire.Delivery {
	reply := wire.Delivery{
		ID: d.ID, Destination: d.Destination, Medium: d.Medium, Event: d.Event, Type: d.Type, To: d.Recipient,
		Subject: d.Subject, Body: d.Body,
		Status: d.Status, Attempts: d.Attempts, LastError: d.LastError, DeliveredAt: d.DeliveredAt,
		CreatedAt: d.CreatedAt,
	}
	if d.Status == wire.DeliveryStatusPending {
		reply.NextAttemptAt = new(clock.FromReal(d.DueAt))
	}
	return reply
}

// GetDelivery returns one delivery.
func (s *Service) GetDelivery(ctx context.Context, actor access.Actor, deliveryID id.Delivery) (wire.Delivery, error) {
	d, err := findDelivery(ctx, s.db, actor.Tenant, deliveryID, postgres.Unlocked)
	return d.Wire(), err
}

// ListDeliveries returns a page of deliveries.
func (s *Service) ListDeliveries(
	ctx context.Context, actor access.Actor, filter Filter,
) (wire.Page[wire.Delivery], error) {
	if err := events.CheckFilter(filter.Type); err != nil {
		return wire.Page[wire.Delivery]{}, err
	}
	query := listing.Select(selectDeliveries, "d", actor.Tenant, filter.Filter)
	listing.When(query, "status = ?", filter.Status)
	if failed := filter.Failed; failed != nil && *failed {
		listing.Where(query, hasFailed)
	} else if failed != nil {
		listing.Where(query, "NOT "+hasFailed)
	}
	listing.When(query, "destination = ?", filter.Destination)
	listing.When(query, "event_id = ?", filter.Event)
	listing.When(query, "type = ?", filter.Type)
	return listing.Newest(ctx, s.db, query, scanDelivery)
}

func findDelivery(
	ctx context.Context, q postgres.Querier, tenant id.Tenant, deliveryID id.Delivery, lock postgres.RowLock,
) (delivery, error) {
	return postgres.One(ctx, q, scanDelivery, problem.Missing("delivery", deliveryID),
		selectDeliveries+` WHERE tenant = $1 AND id = $2`+string(lock), tenant, deliveryID)
}

type attempt struct {
	ID           id.Attempt
	Delivery     id.Delivery
	Number       int
	Outcome      wire.AttemptOutcome
	ResponseCode int
	Error        string
	FinishedAt   *time.Time
	CreatedAt    time.Time
}

func (a attempt) Key() id.Attempt { return a.ID }

func (a attempt) Wire() wire.DeliveryAttempt {
	return wire.DeliveryAttempt{
		ID: a.ID, Delivery: a.Delivery, Number: a.Number, Outcome: a.Outcome, ResponseCode: a.ResponseCode,
		Error:      a.Error,
		FinishedAt: a.FinishedAt, CreatedAt: a.CreatedAt,
	}
}

// GetAttempt returns one attempt.
func (s *Service) GetAttempt(
	ctx context.Context, actor access.Actor, attemptID id.Attempt,
) (wire.DeliveryAttempt, error) {
	a, err := postgres.One(ctx, s.db, scanAttempt, problem.Missing("attempt", attemptID),
		selectAttempts+` WHERE tenant = $1 AND id = $2`, actor.Tenant, attemptID)
	return a.Wire(), err
}

// ListAttempts returns a page of attempts.
func (s *Service) ListAttempts(
	ctx context.Context, actor access.Actor, filter Filter,
) (wire.Page[wire.DeliveryAttempt], error) {
	query := listing.Select(selectAttempts, "a", actor.Tenant, filter.Filter)
	listing.When(query, "delivery = ?", filter.Delivery)
	return listing.Newest(ctx, s.db, query, scanAttempt)
}
