package reconcile

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/files/payfile"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/infra/secrets"
	"github.com/payloom/payloom/internal/payments/orders"
	"github.com/payloom/payloom/internal/payments/remittance"
)

// A debit that names no file may be for one from its hand-over until this many days after its execution date.
const debitedWithinDays = 10

// splitFileDebits replaces each debit for a whole file by the lines of the file's payouts and refunds.
func (s *Service) splitFileDebits(ctx context.Context, tx pgx.Tx, run Run, terms Terms) error {
	debits, err := loadFileDebits(ctx, tx, run.Channel, nil)
	if err != nil {
		return err
	}
	files := s.sentFiles(tx, run, terms)
	for _, d := range debits {
		found, err := files.fit(ctx, d)
		if err != nil {
			return err
		}
		// A charge may name a file that the bank has refused.
		if found.file == nil || found.unfit != nil && !d.isUnexplained() {
			continue
		}
		if err := remittance.NoteAccepted(ctx, tx, found.file.id); err != nil {
			return err
		}
		if found.unfit != nil || terms.span(d.date).ahead {
			continue
		}
		done, err := s.splitLine(ctx, tx, run, terms, d.line, found.paid.parts(d.Amount.Currency))
		if err != nil {
			return err
		}
		if done {
			files.noteDebited(found.paid)
		}
	}
	return nil
}

// explainDebits finds out why those of a chunk's debits that may be a file's have confirmed none.
func (s *Service) explainDebits(ctx context.Context, tx pgx.Tx, c *chunk) error {
	if !c.terms.isBank() || !slices.ContainsFunc(c.lines, line.isUnexplained) {
		return nil
	}
	debits, err := loadFileDebits(ctx, tx, c.run.Channel, lineIDs(c.lines))
	if err != nil {
		return err
	}
	files := s.sentFiles(tx, c.run, c.terms)
	c.unfit = map[int64]finding{}
	for _, d := range debits {
		found, err := files.fit(ctx, d)
		if err != nil {
			return err
		}
		if found.unfit != nil && d.isUnexplained() {
			c.unfit[d.id] = *found.unfit
		}
	}
	return nil
}

// loadFileDebits returns the unbooked debits that may be a file's, among some lines or all. Those that name a file
// come first. An amount alone overrules neither the words of a charge or a channel, nor what people have decided.
func loadFileDebits(ctx context.Context, tx pgx.Tx, channel string, among []int64) ([]fileDebit, error) {
	type hint struct {
		Line         int64
		Named        id.Remittance
		Transactions int
	}
	hints, err := postgres.All(ctx, tx, pgx.RowToStructByPos[hint], `
		SELECT l.id, coalesce(file_named, ''), coalesce(transactions, 0) FROM statement_lines l
		LEFT JOIN bank_entries e ON (e.channel, e.date, e.ref) = (l.channel, l.date, `+entryRefOfLine+`)
		WHERE l.channel = $1 AND transaction_id IS NULL AND ($2::bigint[] IS NULL OR l.id = ANY($2))
			AND (order_id IS NULL AND l.amount < 0 AND fee = 0 AND (settled, settled_currency) = (l.amount, l.currency)
				AND (file_named <> '' OR type = 'debit'
					AND NOT EXISTS (SELECT FROM stand_ins WHERE line_id = l.id AND reversed_by IS NULL))) IS TRUE
		ORDER BY coalesce(file_named, '') = '', l.date, l.id`, planAnew, channel, among)
	if err != nil {
		return nil, err
	}
	if len(hints) == 0 {
		return nil, nil
	}
	lines, err := postgres.All(ctx, tx, scanLine, `SELECT `+lineColumns+` FROM statement_lines l WHERE id = ANY($1)`,
		slicex.Map(hints, func(h hint) int64 { return h.Line }))
	byID := slicex.Index(lines, func(l line) int64 { return l.id })
	return slicex.Map(hints, func(h hint) fileDebit { return fileDebit{byID[h.Line], h.Named, h.Transactions} }), err
}

// sentFiles reads a bank's remittances within one transaction, each of them once.
type sentFiles struct {
	tx     pgx.Tx
	orders *orders.Service
	run    Run
	terms  Terms
	byID   map[id.Remittance]*sentFile
	byDay  map[dayInCurrency][]*sentFile
}

func (s *Service) sentFiles(tx pgx.Tx, run Run, terms Terms) sentFiles {
	return sentFiles{tx, s.orders, run, terms, map[id.Remittance]*sentFile{}, map[dayInCurrency][]*sentFile{}}
}

func (fs sentFiles) fit(ctx context.Context, d fileDebit) (fit, error) {
	if d.named != "" {
		file, err := fs.find(ctx, d.named)
		return fitNamed(d, file), err
	}
	files, err := fs.withBank(ctx, d.date, d.Amount.Currency)
	return fitByAmount(d, files), err
}

// withBank returns the files that the bank may have debited on a day. An earlier release noted no hand-over,
// and a file that was ready in a backup may have left at any time until the restore.
func (fs sentFiles) withBank(ctx context.Context, date calendar.Date, in money.Currency) ([]*sentFile, error) {
	key := dayInCurrency{date, in}
	if files, read := fs.byDay[key]; read {
		return files, nil
	}
	earliest := date.AddDays(-debitedWithinDays)
	ids, err := postgres.All(ctx, fs.tx, pgx.RowTo[id.Remittance], `
		SELECT r.id FROM remittances r LEFT JOIN remittance_files f ON f.remittance_id = r.id, LATERAL (
			SELECT max(began_at) FROM restores
			WHERE began_at > r.created_at AND began_at < coalesce(handed_over_at, voided_at, 'infinity')
		) AS restored (at)
		WHERE r.tenant = $1 AND r.channel = $2 AND r.currency = $3
			AND CASE WHEN f.remittance_id IS NULL OR restored.at IS NOT NULL THEN r.created_at
				ELSE handed_over_at END < $4
			AND (greatest(r.created_at, handed_over_at, restored.at) >= $5 OR execute_on >= $6)
		ORDER BY r.id`,
		fs.run.Tenant, fs.run.Channel, in, fs.terms.span(date).end, earliest.Start(fs.terms.Zone), earliest)
	if err != nil {
		return nil, err
	}
	files := make([]*sentFile, len(ids))
	for n, each := range ids {
		if files[n], err = fs.find(ctx, each); err != nil {
			return nil, err
		}
	}
	fs.byDay[key] = files
	return files, nil
}

// find returns one of the channel's files, or nil if it has no such file.
func (fs sentFiles) find(ctx context.Context, wanted id.Remittance) (*sentFile, error) {
	if file, read := fs.byID[wanted]; read {
		return file, nil
	}
	var format payfile.Format
	file, err := postgres.One(ctx, fs.tx, func(row pgx.CollectableRow) (*sentFile, error) {
		f := sentFile{id: wanted}
		return &f, row.Scan(&f.currency, &f.voided, &format)
	}, nil, `
		SELECT r.currency, voided_at IS NOT NULL, coalesce(format, 'csv')
		FROM remittances r LEFT JOIN remittance_files f ON f.remittance_id = r.id
		WHERE r.id = $1 AND r.tenant = $2 AND r.channel = $3`, wanted, fs.run.Tenant, fs.run.Channel)
	if err != nil {
		return nil, err
	}
	if fs.byID[wanted] = file; file != nil {
		file.transfers, err = fs.transfersOf(ctx, wanted, format)
	}
	return file, err
}

func (fs sentFiles) transfersOf(ctx context.Context, file id.Remittance, format payfile.Format) (sentTransfers, error) {
	return postgres.All(ctx, fs.tx, func(row pgx.CollectableRow) (t sentTransfer, err error) {
		var sealed *secrets.Sealed
		if err := row.Scan(&t.order, &t.minor, &t.declined, &t.debited, &sealed); err != nil {
			return t, err
		}
		destination, err := fs.orders.Payee(t.order, sealed)
		if err != nil {
			return t, fmt.Errorf("read the payee of %s: %w", t.order, err)
		}
		t.batch = format.BatchOf(destination)
		return t, nil
	}, `
		SELECT o.id, channel_amount(o.amount, o.sources),
			o.booked_at IS NULL AND o.status IN ('failed', 'canceled'), (
				SELECT true FROM statement_lines l
				WHERE l.order_id = o.id AND (l.channel = $2 AND l.type = o.kind) IS TRUE LIMIT 1
			) IS NOT NULL, CASE WHEN $3 THEN o.destination END
		FROM (
			SELECT order_id FROM remitted_payouts WHERE remittance_id = $1
			UNION ALL
			SELECT order_id FROM voided_payouts WHERE remittance_id = $1
		) sent JOIN orders o ON o.id = sent.order_id
		ORDER BY o.id`, planAnew, file, fs.run.Channel, format == payfile.NACHA)
}

// noteDebited marks the transfers in each file that has them, since a voided file shares its own with a later one.
func (fs sentFiles) noteDebited(paid sentTransfers) {
	debited := slicex.Index(paid, func(t sentTransfer) id.Order { return t.order })
	for _, file := range fs.byID {
		for n := 0; file != nil && n < len(file.transfers); n++ {
			if _, found := debited[file.transfers[n].order]; found {
				file.transfers[n].debited = true
			}
		}
	}
}
