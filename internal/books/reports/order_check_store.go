package reports

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"math"
	"strconv"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/files/tabular"
	"github.com/payloom/payloom/internal/infra/idempotency"
	"github.com/payloom/payloom/internal/infra/listing"
	"github.com/payloom/payloom/internal/infra/postgres"
)

const (
	// ListedFindings is how many findings a check's reply lists.
	ListedFindings = 1000
	// KeptFindings is how many findings of a check are stored.
	KeptFindings = 100_000
)

type storedCheck wire.OrderCheckSummary

const (
	checkColumns = `id, first_day, last_day, business_line, file_name, orders, matched, total, kept, unreferenced,
		actor, created_at`
	selectChecks = `SELECT ` + checkColumns + ` FROM order_checks c`
)

func (c *storedCheck) fields() []any {
	return []any{
		&c.ID, (*calendar.Date)(&c.From), (*calendar.Date)(&c.To), &c.BusinessLine, &c.FileName, &c.Orders, &c.Matched,
		&c.Total, &c.Kept, &c.Unreferenced, &c.Actor, &c.CreatedAt,
	}
}

func scanCheck(row pgx.CollectableRow) (c storedCheck, err error) {
	err = row.Scan(c.fields()...)
	return c, err
}

func (c storedCheck) Key() id.OrderCheck { return c.ID }

func (c storedCheck) Wire() wire.OrderCheckSummary { return wire.OrderCheckSummary(c) }

// CheckOrders finds orders with no money, and money with no order, and keeps what it has found.
func (s *Service) CheckOrders(ctx context.Context, actor access.Actor, check OrderCheck) (wire.OrderCheck, error) {
	var in validate.Checker
	in.Text("file_name", check.FileName, validate.MaxName)
	if in.Text("business_line", check.BusinessLine, validate.MaxName); in.Err() != nil {
		return wire.OrderCheck{}, in.Err()
	}
	once, err := check.request()
	if err != nil {
		return wire.OrderCheck{}, err
	}
	result, findings, err := s.findDifferences(ctx, actor, check)
	if err != nil {
		return wire.OrderCheck{}, err
	}
	checkID, err := idempotency.Do(ctx, s.db, once, result.ID, func(tx pgx.Tx) error {
		return result.save(ctx, tx, actor.Tenant, findings)
	})
	if err != nil {
		return wire.OrderCheck{}, err
	}
	c, err := s.GetOrderCheck(ctx, actor, checkID)
	if err != nil {
		return wire.OrderCheck{}, err
	}
	first, err := s.ListFindings(ctx, actor, checkID, listing.Filter{Limit: ListedFindings})
	return wire.OrderCheck{
		ID: c.ID, From: c.From, To: c.To, BusinessLine: c.BusinessLine, FileName: c.FileName, Orders: c.Orders,
		Matched: c.Matched, Total: c.Total, Kept: c.Kept, Unreferenced: c.Unreferenced, Actor: c.Actor,
		CreatedAt: c.CreatedAt, Findings: first.Data,
	}, err
}

// request returns the check under its idempotency key, if it has one. A repeat must have the same file and settings.
func (c OrderCheck) request() (*idempotency.Request, error) {
	if c.Once == nil {
		return nil, nil
	}
	sum := sha256.New()
	fmt.Fprintf(sum, "%#v %q %q %#v\n", c.Period, c.BusinessLine, c.FileName, c.Layout)
	if _, err := io.Copy(sum, io.NewSectionReader(c.File, 0, c.File.Size())); err != nil {
		return nil, err
	}
	return c.Once(fmt.Appendf(nil, `{"sha256": "%x"}`, sum.Sum(nil)))
}

func (c storedCheck) save(ctx context.Context, tx pgx.Tx, tenant id.Tenant, findings []wire.OrderFinding) error {
	_, err := tx.Exec(ctx,
		`INSERT INTO order_checks (tenant, `+checkColumns+`) VALUES ($1, `+postgres.Placeholders(2, checkColumns)+`)`,
		append([]any{tenant}, postgres.Values(c.fields())...)...)
	if err != nil {
		return err
	}
	_, err = tx.CopyFrom(ctx, pgx.Identifier{"order_findings"}, []string{"check_id", "position", "kind", "finding"},
		pgx.CopyFromSlice(len(findings), func(n int) ([]any, error) {
			return []any{c.ID.String(), n + 1, string(findings[n].Kind), findings[n]}, nil
		}))
	return err
}

// GetOrderCheck returns a check without its findings.
func (s *Service) GetOrderCheck(
	ctx context.Context, actor access.Actor, checkID id.OrderCheck,
) (wire.OrderCheckSummary, error) {
	found, err := postgres.One(ctx, s.db, scanCheck, problem.Missing("order check", checkID),
		selectChecks+` WHERE id = $1 AND tenant = $2`, checkID, actor.Tenant)
	return found.Wire(), err
}

// ListOrderChecks returns a page of the checks that are kept.
func (s *Service) ListOrderChecks(
	ctx context.Context, actor access.Actor, filter listing.Filter,
) (wire.Page[wire.OrderCheckSummary], error) {
	return listing.Newest(ctx, s.db, listing.Select(selectChecks, "c", actor.Tenant, filter), scanCheck)
}

type storedFinding struct {
	Position int
	Finding  wire.OrderFinding
}

// selectKept takes the check, a kind or none, the position to go on from, and a limit.
const selectKept = `
	SELECT position, finding FROM order_findings WHERE check_id = $1 AND ($2 = '' OR kind = $2) AND position > $3
	ORDER BY position LIMIT $4`

// ListFindings returns a page of a check's findings, in the file's order.
func (s *Service) ListFindings(
	ctx context.Context, actor access.Actor, checkID id.OrderCheck, filter listing.Filter,
) (wire.Page[wire.OrderFinding], error) {
	page := wire.Page[wire.OrderFinding]{Data: []wire.OrderFinding{}}
	after, err := strconv.Atoi(cmp.Or(filter.Cursor, "0"))
	if err != nil || after < 0 || after > math.MaxInt32 {
		return page, listing.ErrBadCursor
	}
	limit := cmp.Or(filter.Limit, listing.DefaultLimit)
	found, err := postgres.All(ctx, s.db, pgx.RowToStructByPos[storedFinding], selectKept,
		pgx.QueryExecModeDescribeExec, checkID, filter.Kind, after, limit+1)
	if err != nil {
		return page, err
	}
	// This comes second, so that a check which was pruned meanwhile does not seem to have no findings.
	if _, err := s.GetOrderCheck(ctx, actor, checkID); err != nil {
		return page, err
	}
	if page.HasMore = len(found) > limit; page.HasMore {
		found, page.NextCursor = found[:limit], new(strconv.Itoa(found[limit-1].Position))
	}
	for _, each := range found {
		page.Data = append(page.Data, each.Finding)
	}
	return page, nil
}

// FindingsTable lays out the findings that a check has kept, of one kind or of all. It reads them as it is written.
func (s *Service) FindingsTable(
	ctx context.Context, actor access.Actor, checkID id.OrderCheck, kind wire.OrderFindingKind,
) tabular.Table {
	return findingsTable(func(yield func(tabular.Row, error) bool) {
		// A page at a time, so that a slow reader keeps no connection.
		for cursor := new(""); cursor != nil; {
			page, err := s.ListFindings(ctx, actor, checkID,
				listing.Filter{Kind: string(kind), Cursor: *cursor, Limit: listing.MaxLimit})
			if err != nil {
				yield(nil, err)
				return
			}
			for _, finding := range page.Data {
				if !yield(findingRow(finding), nil) {
					return
				}
			}
			cursor = page.NextCursor
		}
	})
}

// FindingsName says what a file of a check's findings holds, for its name. It tells if some were not kept.
func FindingsName(check wire.OrderCheckSummary, kind wire.OrderFindingKind) string {
	name := "order-check-" + check.From + "-to-" + check.To
	if kind != "" {
		name += "-" + string(kind)
	}
	if check.Kept < check.Total {
		name += "-incomplete"
	}
	return name
}
