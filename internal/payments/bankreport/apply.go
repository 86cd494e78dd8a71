package bankreport

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/breaks"
	"github.com/payloom/payloom/internal/files/statement"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/payments/orders"
	"github.com/payloom/payloom/internal/payments/remittance"
)

// Application is one run of a report. Applying a notice again changes nothing.
type Application struct {
	Orders    *orders.Service
	Tenant    id.Tenant
	Channel   string
	Date      calendar.Date // of the run
	Statement id.Statement  // under which the report is kept
	Report    statement.Report
}

// Tally counts the notices that need nobody, and the open breaks of the others.
type Tally struct{ Matched, Breaks int }

// ruled is a notice with its ruling.
type ruled struct {
	statement.Notice
	ruling
}

// Apply acts on some of the report's notices. They must be given in the report's order, which has a transfer's own
// reason before that of its file.
func (a Application) Apply(ctx context.Context, tx pgx.Tx, notices []statement.Notice) (Tally, error) {
	named, err := a.findFile(ctx, tx, remittanceNamed(a.Report.MessageID))
	if err == nil && named.ID != "" && a.Report.Taken {
		err = remittance.NoteAccepted(ctx, tx, named.ID)
	}
	if err != nil {
		return Tally{}, err
	}
	all, err := a.applyToTransfers(ctx, tx,
		slices.DeleteFunc(slices.Clone(notices), func(n statement.Notice) bool { return n.Whole }))
	if err != nil {
		return Tally{}, err
	}
	for _, n := range notices {
		if !n.Whole {
			continue
		}
		whole, err := a.applyWhole(ctx, tx, n)
		if err != nil {
			return Tally{}, err
		}
		all = append(all, whole)
	}
	return a.updateBreaks(ctx, tx, all)
}

func (a Application) applyToTransfers(ctx context.Context, tx pgx.Tx, notices []statement.Notice) ([]ruled, error) {
	if len(notices) == 0 {
		return nil, nil
	}
	all, err := a.judgeTransfers(ctx, tx, notices)
	if err != nil {
		return nil, err
	}
	if err := a.noteTaken(ctx, tx, all); err != nil {
		return nil, err
	}
	// That the bank took a voided file may just have voided the one that followed it.
	if slices.ContainsFunc(all, func(r ruled) bool { return r.transfer.inOtherFile }) {
		if all, err = a.judgeTransfers(ctx, tx, notices); err != nil {
			return nil, err
		}
	}
	if err := holdAfterRestore(ctx, tx, all); err != nil {
		return nil, err
	}
	return all, a.carryOut(ctx, tx, all)
}

func (a Application) judgeTransfers(ctx context.Context, tx pgx.Tx, notices []statement.Notice) ([]ruled, error) {
	named, err := a.ordersNamed(ctx, tx, notices)
	if err != nil {
		return nil, err
	}
	transfers, err := a.lockTransfers(ctx, tx, named)
	if err != nil {
		return nil, err
	}
	known := index(transfers)
	return slicex.Map(notices, func(n statement.Notice) ruled {
		found := judgeTransfer(n, known.meantBy(n, a.Report.MessageID))
		if n.Kind == statement.Rejected && !a.Report.Taken && found.transfer.mayBeReplaced {
			found = ruling{} // The notice on the whole file decides.
		}
		return ruled{n, found}
	}), nil
}

// fileOf returns the file that a notice on a whole names. Ours have one batch, under the file's own ID.
func (a Application) fileOf(n statement.Notice) id.Remittance {
	if n.Kind == statement.Rejected {
		return remittanceNamed(a.Report.Ref(n)) // A batch of the bank's own making may be any part of the file.
	}
	return cmp.Or(remittanceNamed(a.Report.MessageID), remittanceNamed(n.BatchID))
}

func (a Application) applyWhole(ctx context.Context, tx pgx.Tx, n statement.Notice) (ruled, error) {
	of, err := a.findFile(ctx, tx, a.fileOf(n))
	if err != nil {
		return ruled{}, err
	}
	whole := ruled{n, judgeWhole(n, of)}
	if of.ID != "" && n.Kind != statement.Rejected {
		return whole, remittance.NoteAccepted(ctx, tx, of.ID)
	}
	if !whole.bounces {
		return whole, nil
	}
	named, err := postgres.All(ctx, tx, pgx.RowTo[id.Order], `
		SELECT order_id FROM remitted_payouts WHERE remittance_id = $1
		UNION ALL SELECT order_id FROM voided_payouts WHERE remittance_id = $1`, of.ID)
	if err != nil {
		return whole, err
	}
	transfers, err := a.lockTransfers(ctx, tx, named)
	if err != nil {
		return whole, err
	}
	if slices.ContainsFunc(transfers, func(t transfer) bool { return t.file == of.ID && t.mayBeReplaced }) {
		whole.finding = disagreement(n, "", of.ID.String()+" is from before a restore, which may have forgotten a "+
			"file that replaced it, so no order is failed: reconcile the bank's statements, and then void it or "+
			"fail its orders by hand")
		return whole, nil
	}
	var each []ruled
	for _, t := range transfers {
		if t.file == of.ID && !t.inOtherFile {
			each = append(each, ruled{n, ruling{transfer: t, bounces: true}})
		}
	}
	if err := a.carryOut(ctx, tx, each); err != nil {
		return whole, err
	}
	if slices.ContainsFunc(each, func(r ruled) bool { return !r.bounces }) {
		whole.finding = disagreement(n, "", waitsForRestore)
	}
	return whole, nil
}

// noteTaken keeps the files that the bank is now known to have from being voided.
func (a Application) noteTaken(ctx context.Context, tx pgx.Tx, notices []ruled) error {
	taken := map[id.Remittance]bool{}
	for _, each := range notices {
		if each.transfer.file != "" && (each.Kind != statement.Rejected || a.Report.Taken) {
			taken[each.transfer.file] = true
		}
	}
	for _, file := range slices.Sorted(maps.Keys(taken)) {
		if err := remittance.NoteAccepted(ctx, tx, file); err != nil {
			return err
		}
	}
	return nil
}

const waitsForRestore = "Nothing is failed until `payloom restore check` has passed: run the report again then"

// carryOut fails or returns the orders, and keeps the notices with them. It revises the rulings that must wait.
func (a Application) carryOut(ctx context.Context, tx pgx.Tx, notices []ruled) error {
	bounces := map[id.Order]orders.Bounce{}
	for _, each := range slices.Backward(notices) {
		if each.bounces {
			bounces[each.transfer.order] = orders.Bounce{
				Returned: each.Kind == statement.Returned, Reason: ReasonOf(each.Reason),
			}
		}
	}
	waiting, err := a.Orders.ApplyBounces(ctx, tx, a.Statement, bounces)
	if err != nil {
		return err
	}
	var kept []ruled
	for n, each := range notices {
		if _, waits := slices.BinarySearch(waiting, each.transfer.order); waits {
			notices[n].ruling = ruling{finding: disagreement(each.Notice, each.transfer.order, waitsForRestore)}
		} else if each.transfer.order != "" && !each.transfer.inOtherFile {
			kept = append(kept, each)
		}
	}
	_, err = tx.Exec(ctx, `
		INSERT INTO bank_notices (order_id, kind, code, tenant, channel, statement_id, reported_on, date, created_at)
		SELECT *, $4, $5, $6, $7::date, $8::date, $9::timestamptz FROM unnest($1::text[], $2::text[], $3::text[])
		ON CONFLICT DO NOTHING`,
		slicex.Map(kept, func(r ruled) id.Order { return r.transfer.order }),
		slicex.Map(kept, func(r ruled) string { return string(r.Kind) }),
		slicex.Map(kept, func(r ruled) string { return r.Reason.PlainCode() }),
		a.Tenant, a.Channel, a.Statement, cmp.Or(a.Report.Date, a.Date), a.Date, postgres.Now())
	return err
}

// subjectOf is the same in every report that has the notice.
func (a Application) subjectOf(n statement.Notice) breaks.Subject {
	return breaks.Subject("report/" + string(n.Kind) + "/" + a.Report.MessageID + "/" + a.Report.Ref(n))
}

var findingKinds = []wire.BreakKind{
	wire.BreakKindMissingInPlatform, wire.BreakKindAmountMismatch, wire.BreakKindStatusMismatch,
}

// updateBreaks raises a break for each finding, and closes those of the notices that have none any more.
func (a Application) updateBreaks(ctx context.Context, tx pgx.Tx, notices []ruled) (tally Tally, err error) {
	var found []breaks.Break
	var explained []breaks.Subject
	for _, each := range notices {
		f, subject := each.finding, a.subjectOf(each.Notice)
		if f.kind == "" {
			explained = append(explained, subject)
			continue
		}
		b := breaks.Break{
			Tenant: a.Tenant, Channel: a.Channel, Kind: f.kind, Subject: subject, Date: a.Date, Order: f.order,
			OrderNo: id.NumberOf(cmp.Or(f.order, each.Order())), Expected: f.expected, Actual: f.actual,
			Detail: f.detail + " (" + a.Report.Ref(each.Notice) + " in " + a.Statement.String() + ")",
		}
		found = append(found, b)
	}
	for _, kind := range findingKinds {
		if err := breaks.Resolve(ctx, tx, a.Channel, explained, kind); err != nil {
			return tally, err
		}
	}
	if err := breaks.Raise(ctx, tx, found...); err != nil {
		return tally, err
	}
	tally.Matched = len(explained)
	err = tx.QueryRow(ctx, `SELECT count(*) FROM breaks WHERE channel = $1 AND subject = ANY($2) AND status = 'open'`,
		a.Channel, slicex.Map(found, func(b breaks.Break) breaks.Subject { return b.Subject })).Scan(&tally.Breaks)
	return tally, err
}
