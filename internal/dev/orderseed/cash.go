package orderseed

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/ledger"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// OpeningBalance is money that a channel or a bank had before the books began.
type OpeningBalance struct {
	Tenant  id.Tenant
	Channel string
	Role    wire.AccountRole // balance, or bank
	Amount  money.Money
	Capital id.Account // that it belongs to
}

// Post books it as an adjustment, with the two operators and the approval that one needs.
func (b OpeningBalance) Post(ctx context.Context, db *postgres.DB) error {
	proposer, decider, approval := id.New[id.Operator](), id.New[id.Operator](), id.New[id.Approval]()
	return db.InTx(ctx, func(tx pgx.Tx) error {
		var batch pgx.Batch
		batch.Queue(`
			INSERT INTO operators
			SELECT each, $1, each, '', 'approver', false, '', now() FROM unnest($2::text[]) AS each`,
			b.Tenant, []id.Operator{proposer, decider})
		batch.Queue(`
			INSERT INTO approvals (id, tenant, proposer, decider, kind, payload, summary, reason, created_at,
				expires_at, status, version, decision_reason, result, failure_detail)
			VALUES ($1, $2, $3, $4, 'adjustment', '{}', '', '', now(), now(), 'executed', 3, '', '', '')`,
			approval, b.Tenant, proposer, decider)
		if err := tx.SendBatch(ctx, &batch).Close(); err != nil {
			return err
		}
		cash, err := ledger.AccountInRole(ctx, tx, b.Tenant, b.Channel, b.Amount.Currency, b.Role)
		if err != nil {
			return err
		}
		change, err := ledger.Adjustment(access.Approved(b.Tenant, proposer, approval), wire.NewTransaction{
			Postings: []wire.NewPosting{{
				From: cash, To: b.Capital,
				Amount: wire.Decimal(b.Amount.Decimal()), Currency: string(b.Amount.Currency),
			}},
		})
		if err != nil {
			return err
		}
		_, err = ledger.PostOne(ctx, tx, change)
		return err
	})
}
