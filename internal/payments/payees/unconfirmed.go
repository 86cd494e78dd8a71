package payees

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/postgres"
)

const (
	unconfirmedAtOnce = 500
	blockedForRestore = "a restore of the database may have forgotten a change of its destination"
)

// DoubtAfterRestore notes every active payee as unconfirmed. No channel remembers a change of one, so only its
// platform can say that the backup has the right destination.
func DoubtAfterRestore(ctx context.Context, tx pgx.Tx) error {
	_, err := tx.Exec(ctx,
		`INSERT INTO unconfirmed_payees SELECT id FROM payees WHERE status = 'active' ON CONFLICT DO NOTHING`)
	return err
}

// CountUnconfirmed counts those of every tenant.
func CountUnconfirmed(ctx context.Context, q postgres.Querier) (count int, err error) {
	err = q.QueryRow(ctx, `SELECT count(*) FROM unconfirmed_payees`).Scan(&count)
	return count, err
}

// Unconfirmed is a payee as the backup has it.
type Unconfirmed struct {
	Tenant id.Tenant  `json:"tenant"`
	Chosen bool       `json:"chosen"` // its account's payout runs pay it
	Payee  wire.Payee `json:"payee"`
}

// EachUnconfirmed shows those of every tenant, oldest first.
func EachUnconfirmed(ctx context.Context, db *postgres.DB, show func(Unconfirmed) error) error {
	for after := id.Payee(""); ; {
		page, err := readUnconfirmed(ctx, db, after, postgres.Unlocked)
		if err != nil || len(page) == 0 {
			return err
		}
		chosen, err := postgres.All(ctx, db, pgx.RowTo[id.Payee], `
			SELECT p.id FROM payees p JOIN accounts a ON a.id = p.account_id AND a.payee_id = p.id
			WHERE p.id = ANY($1)`, idsOf(page))
		if err != nil {
			return err
		}
		for _, p := range page {
			if err := show(Unconfirmed{p.Tenant, slices.Contains(chosen, p.ID), p.Wire()}); err != nil {
				return err
			}
		}
		after = page[len(page)-1].ID
	}
}

// BlockUnconfirmed must come before money may leave again.
func BlockUnconfirmed(ctx context.Context, db *postgres.DB) error {
	return changeUnconfirmed(ctx, db, func(tx pgx.Tx, page []*Payee) error {
		for _, p := range page {
			if p.Status != wire.PayeeStatusActive {
				continue
			}
			blocked := happening{"payee.blocked", blockedForRestore, new(p.Wire())}
			p.Status, p.BlockedReason = wire.PayeeStatusBlocked, blockedForRestore
			if err := p.save(ctx, tx, access.CommandLine(p.Tenant), postgres.Now(), blocked); err != nil {
				return err
			}
		}
		return nil
	})
}

// ConfirmAll takes a person's word for every unconfirmed payee. It lifts no block that a payout has caused.
func ConfirmAll(ctx context.Context, db *postgres.DB, reason string) error {
	return changeUnconfirmed(ctx, db, func(tx pgx.Tx, page []*Payee) error {
		for _, p := range page {
			if !p.isBlockedByRestore() {
				continue
			}
			unblocked := happening{"payee.updated", reason, new(p.Wire())}
			p.activate()
			if err := p.save(ctx, tx, access.CommandLine(p.Tenant), postgres.Now(), unblocked); err != nil {
				return err
			}
		}
		return confirm(ctx, tx, page...)
	})
}

func (p *Payee) isBlockedByRestore() bool {
	return p.Status == wire.PayeeStatusBlocked && p.BlockedBy == ""
}

func confirm(ctx context.Context, tx pgx.Tx, locked ...*Payee) error {
	_, err := tx.Exec(ctx, `DELETE FROM unconfirmed_payees WHERE payee_id = ANY($1)`, idsOf(locked))
	return err
}

// changeUnconfirmed gives each locked page a transaction of its own.
func changeUnconfirmed(ctx context.Context, db *postgres.DB, change func(pgx.Tx, []*Payee) error) error {
	for after := id.Payee(""); ; {
		var page []*Payee
		err := db.InTx(ctx, func(tx pgx.Tx) (err error) {
			if page, err = readUnconfirmed(ctx, tx, after, postgres.ForUpdate); err != nil {
				return err
			}
			return change(tx, page)
		})
		if err != nil || len(page) == 0 {
			return err
		}
		after = page[len(page)-1].ID
	}
}

func readUnconfirmed(ctx context.Context, q postgres.Querier, after id.Payee, lock postgres.RowLock) ([]*Payee, error) {
	return postgres.All(ctx, q, scan, selectPayees+`
		WHERE id = ANY(ARRAY(SELECT payee_id FROM unconfirmed_payees WHERE payee_id > $1 ORDER BY 1 LIMIT $2))
		ORDER BY id`+string(lock), after.String(), unconfirmedAtOnce)
}

func idsOf(all []*Payee) []string {
	return slicex.Map(all, func(p *Payee) string { return p.ID.String() })
}
