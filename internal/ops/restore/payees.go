package restore

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/payments/payees"
)

// UnconfirmedPayees says in one line how many payees are as the backup has them, or nothing if none is.
func (s *Service) UnconfirmedPayees(ctx context.Context) ([]string, error) {
	count, err := payees.CountUnconfirmed(ctx, s.DB)
	if err != nil || count == 0 {
		return nil, err
	}
	return []string{fmt.Sprintf("payees that may have been changed since the backup, and are not paid until they are "+
		"confirmed: %d. See `payloom restore payees`", count)}, nil
}

// ConfirmPayees lets every unconfirmed payee be paid, on a person's word that its forgotten changes have been repeated.
func (s *Service) ConfirmPayees(ctx context.Context, reason string) error {
	// The word is recorded first, since the payees are confirmed in many transactions.
	err := s.DB.InTx(ctx, func(tx pgx.Tx) error {
		var gap Gap
		const latest = `SELECT backup_at, began_at FROM restores ORDER BY began_at DESC LIMIT 1`
		if err := tx.QueryRow(ctx, latest).Scan(&gap.From, &gap.To); errors.Is(err, pgx.ErrNoRows) {
			return ErrNone
		} else if err != nil {
			return err
		}
		return record(ctx, tx, "restore.payees_confirmed", reason, gap)
	})
	if err != nil {
		return err
	}
	return payees.ConfirmAll(ctx, s.DB, reason)
}
