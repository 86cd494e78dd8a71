package dayclose

import (
	"cmp"
	"context"
	"encoding/base64"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/reports"
	"github.com/payloom/payloom/internal/files/tabular"
	"github.com/payloom/payloom/internal/infra/listing"
	"github.com/payloom/payloom/internal/infra/postgres"
)

const (
	dayColumns = `d.date, close_id, closed_at, transactions, digest, coalesce(previous_hash, ''), hash, signature,
		coalesce(key_id, '')`
	signedDays = ` FROM closed_days d LEFT JOIN seal_signatures s
		ON (s.tenant, s.date, s.key_id) = (d.tenant, d.date, (SELECT id FROM seal_key))`
)

func scanDay(row pgx.CollectableRow) (d wire.ClosedDay, err error) {
	var signature []byte
	err = row.Scan((*calendar.Date)(&d.Date), &d.Close, &d.ClosedAt, &d.Transactions, &d.Digest, &d.PreviousHash,
		&d.Hash, &signature, &d.SignedBy, &d.Report)
	d.Signature = base64.StdEncoding.EncodeToString(signature)
	return d, err
}

// Day returns a closed day with the report that was sealed.
func (s *Service) Day(ctx context.Context, actor access.Actor, date calendar.Date) (wire.ClosedDay, error) {
	return postgres.One(ctx, s.db, scanDay, problem.Missing("closed day", date),
		`SELECT `+dayColumns+`, report`+signedDays+` WHERE d.tenant = $1 AND d.date = $2`, actor.Tenant, date)
}

// Days returns a page of closed days, latest first, without their reports. Its cursor is a date.
func (s *Service) Days(
	ctx context.Context, actor access.Actor, filter listing.Filter,
) (page wire.Page[wire.ClosedDay], err error) {
	var in validate.Checker
	var before calendar.Date
	if filter.Cursor != "" {
		before = in.Date("cursor", filter.Cursor)
	}
	if in.Err() != nil {
		return page, listing.ErrBadCursor
	}
	limit := cmp.Or(filter.Limit, listing.DefaultLimit)
	page.Data, err = postgres.All(ctx, s.db, scanDay, `
		SELECT `+dayColumns+`, NULL::json`+signedDays+`
		WHERE d.tenant = $1 AND d.date < coalesce($2::date, 'infinity') ORDER BY d.date DESC LIMIT $3`, actor.Tenant,
		before, limit+1)
	if page.HasMore = len(page.Data) > limit; page.HasMore {
		page.Data, page.NextCursor = page.Data[:limit], &page.Data[limit-1].Date
	}
	return page, err
}

// Tables lays out a day that [Service.Day] returned: its seal, and then its report.
func Tables(tenant id.Tenant, day wire.ClosedDay) []tabular.Table {
	return append([]tabular.Table{{
		Name: "Seal", Columns: []string{
			"tenant", "date", "close", "closed_at", "transactions", "digest", "previous_hash", "hash", "signature",
			"signed_by",
		},
		Rows: tabular.Each([]wire.ClosedDay{day}, func(d wire.ClosedDay) tabular.Row {
			return tabular.Row{
				tabular.Text(tenant), tabular.Text(d.Date), tabular.Text(d.Close),
				tabular.Text(d.ClosedAt.Format(time.RFC3339Nano)),
				tabular.Count(d.Transactions), tabular.Text(d.Digest), tabular.Text(d.PreviousHash),
				tabular.Text(d.Hash), tabular.Text(d.Signature), tabular.Text(d.SignedBy),
			}
		}),
	}}, reports.DayTables(*day.Report)...)
}
