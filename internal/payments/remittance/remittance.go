// Package remittance owns the files in which refunds and payouts go to a bank. A file is ready, then handed over, and
// done once its orders have ended. An order is in one file at a time, and in another only if that one is voided.
package remittance

import (
	"cmp"
	"context"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/files/payfile"
	"github.com/payloom/payloom/internal/infra/listing"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/payments/orders"
)

// MaxPayouts is how many transfers a file has at most.
const MaxPayouts = 10_000

// Channels is what remittances need to know of the configured channels.
type Channels interface {
	PayingBank(tenant id.Tenant, channel string) (payfile.Bank, bool)
}

// Service holds the use cases of remittances.
type Service struct {
	db       *postgres.DB
	orders   *orders.Service
	channels Channels
	// beforeOutflow must return nil before a file is handed out.
	beforeOutflow func(context.Context) error
}

// NewService returns a service on db.
func NewService(
	db *postgres.DB, orders *orders.Service, channels Channels, beforeOutflow func(context.Context) error,
) *Service {
	return &Service{db: db, orders: orders, channels: channels, beforeOutflow: beforeOutflow}
}

// mayRemit lets one operator do it, as each payout has been allowed already.
func mayRemit(actor access.Actor) error {
	if actor.IsOperator() {
		return actor.NeedRole(wire.RoleApprover)
	}
	return cmp.Or(actor.Need(wire.ScopeWrite), actor.Need(wire.ScopeTreasury))
}

func (s *Service) bank(tenant id.Tenant, channel string) (payfile.Bank, error) {
	bank, found := s.channels.PayingBank(tenant, channel)
	if !found {
		return bank, problem.Invalid("channel", "there is no bank channel %.64q: name one whose type is bank", channel)
	}
	return bank, nil
}

// Get returns a remittance as it stands.
func (s *Service) Get(ctx context.Context, actor access.Actor, wanted id.Remittance) (wire.Remittance, error) {
	found, err := find(ctx, s.db, actor.Tenant, wanted)
	if err != nil {
		return wire.Remittance{}, err
	}
	return found.Wire(), nil
}

// Explanation is a remittance, and what a person could do with it now.
type Explanation struct {
	wire.Remittance
	// MayHaveLeft means that it takes two operators to void it.
	MayHaveLeft bool
	// NoDownload and NoVoid say why each is refused, if it is.
	NoDownload, NoVoid string
}

// Explain returns a remittance's explanation.
func (s *Service) Explain(ctx context.Context, actor access.Actor, wanted id.Remittance) (Explanation, error) {
	file, err := find(ctx, s.db, actor.Tenant, wanted)
	if err != nil {
		return Explanation{}, err
	}
	told := Explanation{Remittance: file.Wire(), MayHaveLeft: file.mayHaveLeft()}
	if !file.mayHaveLeft() || file.VoidedAt != nil {
		return told, nil
	}
	if told.NoDownload, err = refusal(checkRepeat(ctx, s.db, file)); err != nil {
		return Explanation{}, err
	}
	told.NoVoid, err = refusal(s.checkVoid(ctx, s.db, file))
	return told, err
}

// refusal parts what a caller is told from any other error.
func refusal(err error) (string, error) {
	if found := problem.From(err); found != nil {
		return found.Detail, nil
	}
	return "", err
}

// List returns a page of remittances.
func (s *Service) List(
	ctx context.Context, actor access.Actor, filter listing.Filter,
) (wire.Page[wire.Remittance], error) {
	query := listing.Select(selectRemittances, "r", actor.Tenant, filter)
	listing.When(query, "channel = ?", filter.Channel)
	listing.When(query, "currency = ?", filter.Currency)
	listing.When(query, "status = ?", filter.Status)
	listing.When(query, `id = ANY(ARRAY(SELECT remittance_id FROM remitted_payouts WHERE order_id = ?
		UNION ALL SELECT remittance_id FROM voided_payouts WHERE order_id = ?))`, filter.Order)
	return listing.Newest(ctx, s.db, query, scan)
}

// ListOrders returns a page of a remittance's refunds and payouts.
func (s *Service) ListOrders(
	ctx context.Context, actor access.Actor, of id.Remittance, filter listing.Filter,
) (wire.Page[wire.Order], error) {
	page, err := s.orders.ListRemitted(ctx, actor, of, filter)
	if err == nil && len(page.Data) == 0 {
		_, err = find(ctx, s.db, actor.Tenant, of)
	}
	return page, err
}

// Ready returns a channel's files that wait to be handed over, oldest first. It leaves out those from before a restore.
func (s *Service) Ready(ctx context.Context, tenant id.Tenant, channel string) (ready []id.Remittance, err error) {
	files, err := unsent(ctx, s.db, tenant, channel)
	for _, file := range files {
		if !file.mayHaveLeft() {
			ready = append(ready, file.ID)
		}
	}
	return ready, err
}

func unsent(ctx context.Context, q postgres.Querier, tenant id.Tenant, channel string) ([]stored, error) {
	return postgres.All(ctx, q, scan, selectRemittances+`
		WHERE tenant = $1 AND channel = $2 AND id = ANY(ARRAY(
			SELECT remittance_id FROM remittance_files WHERE tenant = $1 AND handed_over_at IS NULL AND voided_at IS NULL))
		ORDER BY id`, tenant, channel)
}
