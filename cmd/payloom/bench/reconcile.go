package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	"github.com/payloom/payloom/client"
	"github.com/payloom/payloom/cmd/payloom/remote"
	"github.com/payloom/payloom/cmd/payloom/up"
	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/dev/devstack"
	"github.com/payloom/payloom/internal/infra/postgres"
)

const (
	seedAtOnce = 1000
	// One buyer pays this often, during the scenario and its baseline alike.
	paymentEvery = 250 * time.Millisecond
	sandboxRate  = money.Whole * 6 / 1000
	bareSQL      = "bare SQL: COPY, join, status update"
)

// reconcileSuite measures a day from the first byte of its upload to the end of its run.
type reconcileSuite struct {
	orderSuite
	db    *postgres.DB
	dir   string
	model id.Order // the real payment that the day's payments copy
}

func (c *Command) measureReconciliation(ctx context.Context, stack *devstack.Stack) ([]scenario, error) {
	if !c.wants("million") {
		return nil, nil
	}
	o, err := c.startPlatform(ctx, stack)
	if err != nil {
		return nil, err
	}
	defer o.stop()
	r := reconcileSuite{orderSuite: o, db: o.local.Platform.DB, dir: stack.Dir()}
	if r.model, err = r.payModel(ctx); err != nil {
		return nil, err
	}
	// Neither day is one that the schedule or the buyer could touch meanwhile.
	today := calendar.DateOf(time.Now(), time.UTC)
	whole := day{date: today.AddDays(-3), lines: c.Lines, payments: cmp.Or(c.Payments, c.Lines)}
	if c.NoBaseline {
		million, err := r.measureDay(ctx, "million", whole)
		if err != nil {
			return nil, err
		}
		million.PeakMB = peakMBOf(os.Getpid())
		say("  memory has peaked at %d MB", million.PeakMB)
		return []scenario{million}, verifyBooks(ctx, r.db)
	}
	tenth, err := r.measureDay(ctx, "tenth", day{date: today.AddDays(-4), lines: c.Lines / 10, payments: c.Lines / 10})
	if err != nil {
		return nil, err
	}
	million, err := r.measureDay(ctx, "million", whole)
	if err != nil {
		return nil, err
	}
	million.OfTenth, million.PeakMB = rounded(million.Seconds/tenth.Seconds), peakMBOf(os.Getpid())
	return []scenario{million, tenth}, verifyBooks(ctx, r.db)
}

func (r reconcileSuite) payModel(ctx context.Context) (id.Order, error) {
	_, err := complete(ctx, r.orderSuite, "/v1/payments", wire.NewPayment{
		Amount: "1.25", Currency: string(currency), To: r.wallets[0], Channel: up.Channel,
		ChannelOptions: wire.Pairs{"scenario": "succeed"},
	})
	if err != nil {
		return "", err
	}
	return postgres.One(ctx, r.db, pgx.RowTo[id.Order], errors.New("the first payment was not paid"),
		`SELECT id FROM orders WHERE tenant = $1 AND kind = 'payment' AND status = 'paid'`, up.Tenant)
}

func (r reconcileSuite) measureDay(ctx context.Context, name string, d day) (scenario, error) {
	say("%s: storing %d paid payments first.", name, d.payments)
	date, lines := d.date, d.lines
	file, err := os.CreateTemp(r.dir, "statement-")
	if err != nil {
		return scenario{}, err
	}
	defer func() { _ = file.Close() }() // The file is removed with the throwaway folder.
	if err := r.seed(ctx, file, d); err != nil {
		return scenario{}, err
	}
	size, err := file.Seek(0, io.SeekCurrent)
	if err != nil {
		return scenario{}, err
	}
	var bare time.Duration
	if !r.NoBaseline {
		bare, _, err = r.timed(ctx, func() error { return r.bare(ctx, io.NewSectionReader(file, 0, size), lines) })
		if err != nil {
			return scenario{}, err
		}
		say("  %s takes %.1f s", bareSQL, bare.Seconds())
	}
	took, payments, err := r.timed(ctx, func() error {
		return r.reconcile(ctx, io.NewSectionReader(file, 0, size), date, lines)
	})
	if err != nil {
		return scenario{}, err
	}
	say("  reconciling takes %.1f s", took.Seconds())
	mean, p99 := payments.milliseconds()
	measured := scenario{
		Name: name, Rate: rounded(float64(lines) / took.Seconds()), Lines: lines, Seconds: rounded(took.Seconds()),
		Payments: len(payments.latencies), PaymentMeanMS: rounded(mean), PaymentP99MS: rounded(p99),
	}
	if !r.NoBaseline {
		measured.Baseline, measured.BaselineRate = bareSQL, rounded(float64(lines)/bare.Seconds())
		measured.Ratio = rounded(bare.Seconds() / took.Seconds())
	}
	return measured, r.confirmSettled(ctx, date, d.payments)
}

// timed measures work on vacuumed books, with a buyer paying all the while.
func (r reconcileSuite) timed(ctx context.Context, work func() error) (time.Duration, sample, error) {
	if err := r.vacuum(ctx); err != nil {
		return 0, sample{}, err
	}
	return r.whilePaying(ctx, work)
}

func (r reconcileSuite) vacuum(ctx context.Context) error {
	return r.unbounded(ctx, func(conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, `VACUUM ANALYZE`)
		if err == nil {
			_, err = conn.Exec(ctx, `CHECKPOINT`)
		}
		return err
	})
}

func (r reconcileSuite) whilePaying(
	ctx context.Context, work func() error,
) (took time.Duration, payments sample, err error) {
	var buyer errgroup.Group
	finished := make(chan struct{})
	buyer.Go(func() error {
		for ticks := time.Tick(paymentEvery); ; {
			began := time.Now()
			if _, err := r.pay(ctx); err != nil {
				return fmt.Errorf("a payment meanwhile: %w", err)
			}
			payments.latencies = append(payments.latencies, time.Since(began))
			select {
			case <-finished:
				return nil
			case <-ticks:
			}
		}
	})
	started := time.Now()
	err = work()
	took = time.Since(started)
	close(finished)
	err = errors.Join(err, buyer.Wait())
	return took, payments, err
}

// unbounded runs work on a connection with PostgreSQL's own settings, and no limit on a statement.
func (r reconcileSuite) unbounded(ctx context.Context, work func(*pgx.Conn) error) error {
	conn, err := pgx.Connect(ctx, r.local.DatabaseURL)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close(ctx) }()
	return work(conn)
}

// bare is the least that reconciling could be, on the same orders. It is rolled back, which costs no more than a
// commit.
func (r reconcileSuite) bare(ctx context.Context, file io.Reader, lines int) error {
	return r.unbounded(ctx, func(conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, `
			BEGIN;
			CREATE TABLE bare_lines (type text, order_no text COLLATE "C", channel_ref text, amount numeric, fee numeric, currency text, time timestamptz)`)
		if err != nil {
			return err
		}
		if _, err := conn.PgConn().CopyFrom(ctx, file, `COPY bare_lines FROM STDIN (FORMAT csv, HEADER)`); err != nil {
			return err
		}
		updated, err := conn.Exec(ctx, `
			CREATE TABLE bare_matches AS
			SELECT o.id, o.moved = l.amount * 100 AND o.currency = l.currency AS equal
			FROM (SELECT * FROM orders WHERE status = 'paid') o FULL JOIN bare_lines l
				ON o.id = overlay(l.order_no PLACING '_' FROM 4 FOR 0);
			UPDATE orders o SET status = 'settled' FROM bare_matches m WHERE m.id = o.id AND m.equal`)
		if err != nil {
			return err
		} else if int(updated.RowsAffected()) != lines {
			return fmt.Errorf("the baseline settled %d of %d orders", updated.RowsAffected(), lines)
		}
		_, err = conn.Exec(ctx, `ROLLBACK`)
		return err
	})
}

func (r reconcileSuite) reconcile(ctx context.Context, file io.ReaderAt, date calendar.Date, lines int) error {
	api, err := client.New(r.local.URL, string(r.local.APIKey))
	if err != nil {
		return err
	}
	api.Attempts = 1 // A retry would hide a failure in the measured time.
	started := time.Now()
	kept, err := api.UploadStatement(ctx, client.UploadStatementParams{Channel: up.Channel, Date: string(date)}, file)
	if err != nil {
		return err
	}
	var stage client.ReconciliationStage
	run, err := remote.Reconcile(ctx, api, client.NewReconciliation{
		Channel: up.Channel, Date: string(date), Statement: kept.ID,
	}, func(run client.Reconciliation) {
		if run.Progress != nil && run.Progress.Stage != stage {
			stage = run.Progress.Stage
			say("  %5.1f s: %s", time.Since(started).Seconds(), stage)
		}
	})
	if err == nil && (run.Status != client.ReconciliationStatusCompleted || run.Matched != lines || run.Breaks != 0) {
		err = fmt.Errorf("the run is %s with %d of %d lines matched and %d breaks %s", run.Status, run.Matched, lines,
			run.Breaks, run.FailureDetail)
	}
	return err
}

// confirmSettled checks that each of the day's orders has settled, with its history row and its event.
func (r reconcileSuite) confirmSettled(ctx context.Context, date calendar.Date, lines int) error {
	return r.db.ReadAll(ctx, func(tx pgx.Tx) error {
		var ofTheDay, settled, rows, events int
		err := tx.QueryRow(ctx, `
			SELECT count(*) FILTER (WHERE booked_at >= $1), count(*),
				(SELECT count(*) FROM order_history WHERE to_status = 'settled'), (SELECT count(*) FROM events
					WHERE type = 'payment.settled')
			FROM orders WHERE status = 'settled'`, date.Start(time.UTC)).Scan(&ofTheDay, &settled, &rows, &events)
		if err == nil && (ofTheDay != lines || rows != settled || events != settled) {
			err = fmt.Errorf("%d of the day's %d orders are settled; all %d have %d history rows and %d events",
				ofTheDay, lines, settled, rows, events)
		}
		return err
	})
}
