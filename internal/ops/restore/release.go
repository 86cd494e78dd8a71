package restore

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/infra/audit"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// HeldOrder is a refund, a payout or the charge of a saved method that may have been paid already, and that no channel
// can be asked about.
type HeldOrder struct {
	ID        id.Order       `json:"id"`
	Tenant    id.Tenant      `json:"-"`
	Channel   string         `json:"channel"`
	Minor     int64          `json:"-"`
	Currency  money.Currency `json:"-"`
	Reference string         `json:"reference"`
	CreatedAt time.Time      `json:"created_at"`
	// FromBackup marks a bank's refund or payout that the backup had in no file. The others were asked for after the restore.
	FromBackup bool `json:"from_backup"`
}

func (h HeldOrder) String() string {
	doubt := "may repeat a forgotten one: cancel it if it does, or else release it"
	if h.FromBackup {
		doubt = "may be in a forgotten remittance: upload the statement that has it, or release it if the " +
			"bank never had it"
	}
	return fmt.Sprintf("%s of %s through %s, with reference %q, %s", h.ID, h.Currency.Of(h.Minor), h.Channel,
		h.Reference, doubt)
}

// heldOrders takes the banks' names as $1.
const heldOrders = `
	SELECT id, tenant, channel, amount, currency, coalesce(reference, ''), created_at, from_backup
	FROM (
		SELECT order_id, false AS from_backup FROM possible_repeats
		WHERE order_id NOT IN (SELECT order_id FROM unconfirmed_orders)
		UNION ALL SELECT order_id, true FROM unconfirmed_orders
	) held JOIN orders ON id = order_id
	WHERE status IN ('created', 'paying')
		AND (NOT from_backup OR (kind <> 'payment' AND channel = ANY($1) AND channel_state <> 'pending'))`

func (s *Service) banks() []string {
	names := []string{}
	for name, terms := range s.Channels {
		if terms.Layout.Bank != nil {
			names = append(names, name)
		}
	}
	return names
}

// HeldOrders returns the orders that wait for a person's word. Resuming does not send them.
func (s *Service) HeldOrders(ctx context.Context) ([]HeldOrder, error) {
	return postgres.All(ctx, s.DB, pgx.RowToStructByPos[HeldOrder], heldOrders+` ORDER BY id`, s.banks())
}

// Release lets held orders go on, all or none, on a person's word that they have not been paid.
func (s *Service) Release(ctx context.Context, released []id.Order, reason string) error {
	return s.DB.InTx(ctx, func(tx pgx.Tx) error {
		for _, order := range released {
			held, err := postgres.One(ctx, tx, pgx.RowToStructByPos[HeldOrder],
				fmt.Errorf("%.64s is not held by a restore, so nothing was released: see `payloom restore check`",
					order),
				heldOrders+` AND id = $2`, s.banks(), order)
			if err != nil {
				return err
			}
			_, err = tx.Exec(ctx, `
				WITH stopped AS (DELETE FROM unconfirmed_orders WHERE order_id = $1)
				DELETE FROM possible_repeats WHERE order_id = $1`, order)
			if err != nil {
				return err
			}
			act := audit.Act[HeldOrder]{Action: "restore.released", Object: order, Reason: reason, After: held}
			if err := audit.Record(ctx, tx, access.CommandLine(held.Tenant), act); err != nil {
				return err
			}
		}
		return nil
	})
}
