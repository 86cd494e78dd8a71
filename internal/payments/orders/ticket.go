package orders

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/infra/idempotency"
	sm "github.com/payloom/payloom/statemachine"
)

// Ticket is what it takes to start an order's workflow and to label it for operators.
type Ticket struct {
	Order     id.Order
	Tenant    id.Tenant
	Kind      sm.Kind
	Amount    money.Money
	Reference string
	Progress  Progress // only what labels it
	// Repeated means that an earlier request under the same key has done the work, and told the workflow.
	Repeated bool
	// Unwritable means that its row refuses even the sweeper's claim, so it needs a workflow that shows why.
	Unwritable bool

	accepted *Order
	earlier  *idempotency.Answer // until the request's own goroutine has replayed it
}

func (o *Order) ticket() Ticket {
	return Ticket{
		Order: o.ID, Tenant: o.Tenant, Kind: o.Kind, Amount: o.Amount, Reference: o.Reference,
		Progress: Progress{
			Status: o.Status, FailureCode: o.FailureCode, NeedsAttention: o.Attention != nil, Channel: o.Channel(),
		},
	}
}

// A ticket is read from plain columns, so an order that cannot be decoded does not stop the claims of others.
const selectTickets = `
	SELECT id, tenant, kind, amount, currency, coalesce(reference, ''), status, failure_code, attention IS NOT NULL,
		channel
	FROM orders`

func scanTicket(row pgx.CollectableRow) (t Ticket, err error) {
	err = row.Scan(&t.Order, &t.Tenant, &t.Kind, &t.Amount.Minor, &t.Amount.Currency, &t.Reference,
		&t.Progress.Status, &t.Progress.FailureCode, &t.Progress.NeedsAttention, &t.Progress.Channel)
	return t, err
}

// TakenUp reports whether a workflow has done what the order had to do at that moment, or has begun it at its channel.
func (s *Service) TakenUp(ctx context.Context, order id.Order, moment time.Time) (taken bool, err error) {
	err = s.db.QueryRow(ctx, `
		SELECT NOT EXISTS (SELECT FROM inbox WHERE order_id = $1 AND applied_at IS NULL)
			AND NOT EXISTS (SELECT FROM orders WHERE id = $1 AND check_at <= $2 AND poll_at IS NULL)`,
		order, moment).Scan(&taken)
	return taken, err
}
