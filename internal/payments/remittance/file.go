package remittance

import (
	"bytes"
	"context"
	"fmt"
	"io"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/files/payfile"
	"github.com/payloom/payloom/internal/infra/audit"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/infra/secrets"
)

type payout struct {
	ID          id.Order
	Minor       int64
	Currency    money.Currency
	Description string
	Destination *secrets.Sealed
}

// File returns a remittance's CSV file, which is the same each time, and audits that the actor has had it.
// It is made in memory, so that its payees are on no disk.
func (s *Service) File(ctx context.Context, actor access.Actor, wanted id.Remittance) (file []byte, err error) {
	if err := mayRemit(actor); err != nil {
		return nil, err
	}
	found, err := find(ctx, s.db, actor.Tenant, wanted)
	if err != nil {
		return nil, err
	}
	if err := s.beforeOutflow(ctx); err != nil {
		return nil, err
	}
	err = s.db.InTx(ctx, func(tx pgx.Tx) error {
		var made bytes.Buffer
		if err := s.write(ctx, tx, wanted, &made); err != nil {
			return err
		}
		file = made.Bytes()
		return audit.Record(ctx, tx, actor, audit.Act[wire.Remittance]{
			Action: "remittance.downloaded", Object: wanted, Before: new(found.Wire()), After: found.Wire(),
		})
	})
	if err != nil {
		return nil, err
	}
	return file, nil
}

func (s *Service) write(ctx context.Context, tx pgx.Tx, of id.Remittance, w io.Writer) error {
	payouts, err := postgres.All(ctx, tx, pgx.RowToStructByPos[payout], `
		SELECT o.id, amount, currency, description, destination
		FROM remitted_payouts JOIN orders o ON o.id = order_id WHERE remittance_id = $1 ORDER BY order_id`, of)
	if err != nil {
		return err
	}
	file := payfile.File{ID: of}
	for _, p := range payouts {
		details, err := s.orders.Payee(p.ID, p.Destination)
		if err != nil {
			return fmt.Errorf("read the payee of %s: %w", p.ID, err)
		}
		file.Transfers = append(file.Transfers, payfile.Transfer{
			Order: p.ID, Amount: p.Currency.Of(p.Minor), Destination: details, Description: p.Description,
		})
	}
	return payfile.Bank{Format: payfile.CSV}.Write(w, file)
}
