package bankdays

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/infra/postgres"
)

const selectDays = `
	SELECT currency, date, statement_id, opening, closing, net, cut_start, cut_end, pages_before, pages_after, was_over
	FROM stated_days`

func scanDay(row pgx.CollectableRow) (d Day, err error) {
	var opening, closing *int64
	err = row.Scan(&d.Currency, &d.Date, &d.Statement, &opening, &closing, &d.Net, &d.CutStart, &d.CutEnd,
		&d.PagesBefore, &d.PagesAfter, &d.Over)
	if opening != nil {
		d.Balances = &Balances{Opening: *opening, Closing: *closing}
	}
	return d, err
}

// selectStrays has those of channel $1 whose lines no other file has taken over.
const selectStrays = `
	SELECT currency, date, statement_id, counts_on, net FROM stray_lines s
	WHERE channel = $1 AND EXISTS (
		SELECT FROM statement_lines WHERE channel = $1 AND date = s.date AND statement_id = s.statement_id)`

func scanStray(row pgx.CollectableRow) (s Stray, err error) {
	err = row.Scan(&s.Currency, &s.Date, &s.Statement, &s.CountsOn, &s.Net)
	return s, err
}

// Replacements works out what a file takes the place of among what is stored.
func Replacements(ctx context.Context, q postgres.Querier, channel string, file File) (map[Key]Replacement, error) {
	days, err := postgres.All(ctx, q, scanDay, selectDays+` WHERE channel = $1 AND date BETWEEN $2 AND $3`, channel,
		file.From, file.Through)
	if err != nil {
		return nil, err
	}
	strays, err := postgres.All(ctx, q, scanStray, selectStrays, channel)
	return file.Replacements(days, strays), err
}

// Store notes a file's days, in the place of those that they replace.
func Store(
	ctx context.Context, tx pgx.Tx, tenant id.Tenant, channel string, file File, replaced map[Key]Replacement,
) error {
	var batch pgx.Batch
	batch.Queue(`DELETE FROM stray_lines WHERE channel = $1 AND statement_id = $2`, channel, file.statement)
	for key, d := range file.Days {
		var opening, closing *int64
		if d.Balances != nil {
			opening, closing = &d.Balances.Opening, &d.Balances.Closing
		}
		batch.Queue(`
			WITH strays AS (
				DELETE FROM stray_lines WHERE (channel, currency, counts_on) = ($1, $2, $3) AND statement_id = ANY($5)
			)
			DELETE FROM stated_days
			WHERE (channel, currency, date) = ($1, $2, $3) AND (statement_id = $4 OR statement_id = ANY($5))`,
			channel, key.Currency, key.Date, d.Statement, replaced[key].Statements)
		batch.Queue(`
			INSERT INTO stated_days (tenant, channel, currency, date, statement_id, opening, closing, net, cut_start,
				cut_end, pages_before, pages_after, was_over)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13)`,
			tenant, channel, key.Currency, key.Date, d.Statement, opening, closing, d.Net, d.CutStart, d.CutEnd,
			d.PagesBefore, d.PagesAfter, d.Over)
	}
	for _, s := range file.Strays {
		batch.Queue(`
			INSERT INTO stray_lines (tenant, channel, currency, date, statement_id, counts_on, net)
			VALUES ($1, $2, $3, $4, $5, $6, $7)`,
			tenant, channel, s.Currency, s.Date, file.statement, s.CountsOn, s.Net)
	}
	return tx.SendBatch(ctx, &batch).Close()
}

// Currencies returns those in which a bank has stated any day.
func Currencies(ctx context.Context, q postgres.Querier, channel string) ([]money.Currency, error) {
	return postgres.All(ctx, q, pgx.RowTo[money.Currency],
		`SELECT DISTINCT currency FROM stated_days WHERE channel = $1 ORDER BY 1`, channel)
}

// selectLines has the rows of [Lines]. Few lines are unbooked, so only those are looked at one by one.
const selectLines = `
	WITH unbooked AS (
		SELECT date, settled - fee AS net, CASE
			WHEN EXISTS (SELECT FROM stand_ins WHERE line_id = l.id AND reversed_by IS NULL) THEN 'posted'
			ELSE (
				SELECT CASE WHEN count(*) = 0 THEN 'unjudged' WHEN bool_or(status = 'open') THEN 'open'
					ELSE 'dismissed' END
				FROM breaks WHERE channel = $1 AND subject = 'line/' || l.type || '/' || l.channel_ref AND current)
			END AS state
		FROM statement_lines l WHERE channel = $1 AND transaction_id IS NULL AND settled_currency = $2
	), parts AS (
		SELECT date, sum(settled - fee) AS net, 'posted' AS state FROM statement_lines
		WHERE channel = $1 AND transaction_id IS NOT NULL AND settled_currency = $2 GROUP BY date
		UNION ALL
		SELECT * FROM unbooked
	)
	SELECT date, sum(net)::bigint, coalesce(sum(net) FILTER (WHERE state = 'posted'), 0)::bigint,
		coalesce(sum(net) FILTER (WHERE state = 'dismissed'), 0)::bigint, bool_or(state IN ('open', 'unjudged')),
		bool_or(state = 'unjudged')
	FROM parts GROUP BY date`

// LoadHistory reads what is stored of an account in one currency.
func LoadHistory(
	ctx context.Context, q postgres.Querier, channel string, currency money.Currency,
) (h History, err error) {
	h.Days, err = postgres.All(ctx, q, scanDay,
		selectDays+` WHERE channel = $1 AND currency = $2 ORDER BY date, statement_id`, channel, currency)
	if err != nil {
		return h, err
	}
	h.Strays, err = postgres.All(ctx, q, scanStray, selectStrays+` AND currency = $2`, channel, currency)
	if err != nil {
		return h, err
	}
	h.Lines, err = postgres.All(ctx, q, pgx.RowToStructByPos[Lines], selectLines, channel, currency)
	return h, err
}

// StoreComplete makes these the days for which bank_has_stated holds.
func StoreComplete(
	ctx context.Context, tx pgx.Tx, tenant id.Tenant, channel string, currency money.Currency, days []calendar.Date,
) error {
	_, err := tx.Exec(ctx, `
		WITH complete (date) AS (SELECT unnest($4::text[]::date[])), doubted AS (
			DELETE FROM bank_days WHERE channel = $2 AND currency = $3 AND date NOT IN (SELECT date FROM complete)
		)
		INSERT INTO bank_days (tenant, channel, currency, date) SELECT $1, $2, $3, date FROM complete
		ON CONFLICT DO NOTHING`,
		tenant, channel, currency, slicex.Map(days, func(date calendar.Date) string { return string(date) }))
	return err
}
