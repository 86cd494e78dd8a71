package bankreport

import (
	"context"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/files/statement"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// A file that has left is voided only if its days have no debit that could be it. So such a debit shows that no other
// file has replaced it, and that the bank has paid what it did not reject.
const selectPerhapsReplaced = `
	SELECT r.id FROM remittances r LEFT JOIN remittance_files f ON f.remittance_id = r.id
	WHERE r.id = ANY($1)
		AND EXISTS (SELECT FROM restores WHERE began_at > r.created_at AND began_at < coalesce(accepted_at, 'infinity'))
		AND NOT EXISTS (
			SELECT FROM statement_lines l, LATERAL (SELECT (r.created_at AT TIME ZONE 'UTC')::date AS day) gathered
			WHERE l.channel = r.channel AND l.date BETWEEN least(day, execute_on) AND coalesce(execute_on, day)
				AND l.settled_currency = r.currency AND l.settled BETWEEN -r.total AND -1
				AND (l.order_id IN (SELECT order_id FROM remitted_payouts WHERE remittance_id = r.id)
					OR l.order_id IS NULL AND l.transaction_id IS NULL AND -l.settled >= (
						SELECT min(channel_amount(amount, sources))
						FROM remitted_payouts p JOIN orders o ON o.id = p.order_id WHERE p.remittance_id = r.id
					) AND EXISTS (
						SELECT FROM breaks WHERE channel = l.channel AND status = 'open'
							AND subject = 'line/' || l.type || '/' || l.channel_ref)))`

// holdAfterRestore keeps the rejections of single transfers from freeing funds that a forgotten file may have paid.
func holdAfterRestore(ctx context.Context, tx pgx.Tx, all []ruled) error {
	frees := func(r ruled) bool { return r.bounces && r.Kind == statement.Rejected && r.transfer.mayBeReplaced }
	files := map[id.Remittance]bool{}
	for _, r := range all {
		if frees(r) {
			files[r.transfer.file] = true
		}
	}
	if len(files) == 0 {
		return nil
	}
	doubted, err := postgres.All(ctx, tx, pgx.RowTo[id.Remittance], selectPerhapsReplaced,
		slices.Collect(maps.Keys(files)))
	for n, r := range all {
		if frees(r) && slices.Contains(doubted, r.transfer.file) {
			all[n].ruling = ruling{finding: disagreement(r.Notice, r.transfer.order, r.transfer.file.String()+
				" is from before a restore, which may have forgotten a file that replaced it, so the order is not "+
				"failed: reconcile the bank's statements and run the report again, or fail the order by hand")}
		}
	}
	return err
}
