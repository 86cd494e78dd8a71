package reconcile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/files/statement"
	"github.com/payloom/payloom/internal/infra/audit"
	"github.com/payloom/payloom/internal/infra/idempotency"
	"github.com/payloom/payloom/internal/infra/listing"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/infra/secrets"
)

// keptStatement is a statement whose original is stored.
type keptStatement struct {
	ID        id.Statement
	Tenant    id.Tenant
	Channel   string
	Date      calendar.Date
	Source    wire.StatementSource
	Files     []original
	Lines     int
	Fault     string // why it cannot be read; only a download is kept with one
	Actor     access.Name
	CreatedAt time.Time

	From, Through calendar.Date // the days of a bank's file

	failedDebits []id.Order // found by examine; nil if they are too many to keep
}

const maxFailedDebits = 100_000

const (
	statementColumns = `id, tenant, channel, date, source, files, lines, fault, actor, created_at, first_day, last_day`
	selectStatements = `SELECT ` + statementColumns + ` FROM statements s`
)

var scanStatement = pgx.RowToStructByPos[keptStatement]

func (k keptStatement) Key() id.Statement { return k.ID }

func (k keptStatement) Wire() wire.ChannelStatement {
	return wire.ChannelStatement{
		ID: k.ID, Channel: k.Channel, Date: string(k.Date), Source: k.Source, Lines: k.Lines, Fault: k.Fault,
		Actor: string(k.Actor), CreatedAt: k.CreatedAt, From: string(k.From), Through: string(k.Through),
		Files: slicex.Map(k.Files, func(f original) wire.StatementFile {
			return wire.StatementFile{Format: wire.StatementFormat(f.Format), Size: f.Size, Sha256: f.SHA256}
		}),
	}
}

// examine takes the files' digests, and reads them to the end, where a cut or a wrong total shows.
func (k *keptStatement) examine(ctx context.Context, parts []statement.Part) error {
	k.ID, k.CreatedAt, k.Files = id.New[id.Statement](), postgres.Now(), make([]original, len(parts))
	for n, part := range parts {
		var err error
		if k.Files[n], err = originalOf(part); err != nil {
			return err
		}
	}
	failed := []id.Order{}
	for l, err := range statement.Lines(ctx, parts...) {
		if err != nil {
			k.Lines = 0
			return err
		}
		k.Lines++
		if l.Type == statement.PaymentFailure && len(failed) <= maxFailedDebits {
			failed = append(failed, l.OrderNo.Order())
		}
	}
	if len(failed) <= maxFailedDebits {
		k.failedDebits = failed
	}
	return nil
}

// failedDebitsOf returns the payments that a statement has a payment_failure line for, if that is known.
func failedDebitsOf(
	ctx context.Context, q postgres.Querier, of id.Statement,
) (failed map[id.Order]bool, known bool, err error) {
	var payments []id.Order
	err = q.QueryRow(ctx, `SELECT failed_debits, failed_debits IS NOT NULL FROM statements WHERE id = $1`, of).
		Scan(&payments, &known)
	failed = make(map[id.Order]bool, len(payments))
	for _, payment := range payments {
		failed[payment] = true
	}
	return failed, known, err
}

func (k *keptStatement) store(ctx context.Context, tx pgx.Tx, keyring secrets.Keyring, parts []statement.Part) error {
	const columns = statementColumns + `, failed_debits`
	_, err := tx.Exec(ctx, `INSERT INTO statements (`+columns+`) VALUES (`+postgres.Placeholders(1, columns)+`)`,
		k.ID, k.Tenant, k.Channel, k.Date, k.Source, k.Files, k.Lines, k.Fault, k.Actor, k.CreatedAt, k.From,
		k.Through, k.failedDebits)
	if err != nil {
		return err
	}
	key, err := ensureKey(ctx, tx, keyring, k.ID)
	for n := 0; err == nil && n < len(parts); n++ {
		err = storeBlocks(ctx, tx, key, k.ID, n, parts[n].Content)
	}
	return err
}

// Upload is a statement file that a person brings.
type Upload struct {
	Channel string
	Date    string           // may be empty for a bank
	Format  statement.Format // empty if the channel's configuration or the file is to tell
	Content io.Reader
	// Once returns the idempotency request, if there is a key, given a JSON value that stands for the upload.
	Once func(summary []byte) (*idempotency.Request, error)
}

// Upload keeps a statement for a run to name. A faulty one is refused with its row, column and cause.
func (s *Service) Upload(ctx context.Context, actor access.Actor, upload Upload) (wire.ChannelStatement, error) {
	if err := actor.Need(wire.ScopeWrite); err != nil {
		return wire.ChannelStatement{}, err
	}
	terms, date, err := s.dayOfFile(actor, upload.Channel, upload.Date)
	if err := cmp.Or(err, terms.mayBring(actor)); err != nil {
		return wire.ChannelStatement{}, err
	}
	var files Spool
	defer files.Close()
	parts, err := upload.receive(&files, terms, date)
	kept := keptStatement{
		Tenant: actor.Tenant, Channel: upload.Channel, Date: date, Source: wire.StatementSourceUpload,
		Actor: actor.Name,
	}
	if err == nil {
		err = kept.examine(ctx, parts)
	}
	if err == nil && kept.isReport() {
		err = kept.dateReport(ctx, terms, parts[0])
	} else if err == nil && terms.isBank() {
		err = kept.findDays(ctx, terms, parts)
	}
	if _, faulty := errors.AsType[*statement.Error](err); faulty {
		err = problem.New(problem.InvalidRequest, "%s", validate.Clip(err.Error())).At("file")
	}
	var once *idempotency.Request
	if err == nil && upload.Once != nil {
		once, err = upload.Once(fmt.Appendf(nil, "[%q, %q, %q, %q]", kept.Channel, date, upload.Format,
			kept.Files[0].SHA256))
	}
	if err != nil {
		return wire.ChannelStatement{}, err
	}
	stored, err := idempotency.Do(ctx, s.db, once, kept.ID, func(tx pgx.Tx) error {
		if err := kept.store(ctx, tx, s.orders.Keyring(), parts); err != nil {
			return err
		}
		act := audit.Act[wire.ChannelStatement]{Action: "statement.uploaded", Object: kept.ID, After: kept.Wire()}
		return audit.Record(ctx, tx, actor, act)
	})
	if err != nil {
		return wire.ChannelStatement{}, err
	}
	return s.GetStatement(ctx, actor, stored)
}

func (u Upload) receive(files *Spool, terms Terms, day calendar.Date) (parts []statement.Part, err error) {
	layout := statement.Layout{
		Format: cmp.Or(u.Format, terms.Layout.Format), Zone: terms.Zone, Mapping: terms.Layout.Mapping,
		Bank: terms.Layout.Bank, Day: day,
	}
	if layout.Format != "" && !slices.Contains(statement.Formats, layout.Format) {
		return nil, problem.Invalid("format", "must be one of: %v", statement.Formats)
	}
	file, err := files.NewFile(layout)
	if err != nil {
		return nil, err
	}
	if size, err := io.Copy(file, u.Content); err != nil {
		return nil, err
	} else if size == 0 {
		return nil, problem.Invalid("file", "is empty: send the statement as the request's body")
	}
	if parts = files.Parts(); u.Format != "" || layout.Format != "" && !terms.isBank() {
		return parts, nil
	}
	// The format in a bank's configuration is that of its statements, and not of its reports.
	told, err := statement.Detect(parts[0].Content)
	if layout.Format == "" || told.IsReport() {
		parts[0].Format = told
	}
	return parts, err
}

// Download is a channel's statement of one day.
type Download struct {
	Parts []statement.Part
	// AskedAt is when the download began: whatever we had booked by then must be in it.
	AskedAt time.Time
}

// keep stores a run's download, sound or faulty, unless an earlier run has downloaded the same bytes.
func (s *Service) keep(ctx context.Context, run Run, terms Terms, download Download) error {
	parts := slices.Clone(download.Parts)
	for n := range parts {
		parts[n].Zone, parts[n].Day = terms.Zone, run.Date
	}
	kept := keptStatement{
		Tenant: run.Tenant, Channel: run.Channel, Date: run.Date, Source: wire.StatementSourceDownload,
		Actor: access.System(run.Tenant).Name,
	}
	err := kept.examine(ctx, parts)
	if _, faulty := errors.AsType[*statement.Error](err); faulty {
		kept.Fault = validate.Clip(err.Error())
	} else if err != nil {
		return err
	}
	return s.db.InTx(ctx, func(tx pgx.Tx) error {
		chosen, err := postgres.One(ctx, tx, pgx.RowTo[id.Statement], nil,
			`SELECT id FROM statements WHERE (channel, date, source, files, lines, fault) = ($1, $2, $3, $4, $5, $6)
				LIMIT 1`,
			kept.Channel, kept.Date, kept.Source, kept.Files, kept.Lines, kept.Fault)
		if err == nil && chosen == "" {
			chosen, err = kept.ID, kept.store(ctx, tx, s.orders.Keyring(), parts)
		}
		if err != nil {
			return err
		}
		_, err = tx.Exec(ctx, `UPDATE reconciliations SET statement_id = $2, as_of = $3 WHERE id = $1
			AND statement_id IS NULL AND status = 'running'`,
			run.ID, chosen, download.AskedAt)
		return err
	})
}

func findStatement(
	ctx context.Context, q postgres.Querier, tenant id.Tenant, wanted id.Statement,
) (keptStatement, error) {
	return postgres.One(ctx, q, scanStatement, problem.Missing("statement", wanted),
		selectStatements+` WHERE id = $1 AND tenant = $2`, wanted, tenant)
}

// GetStatement returns what is known of a statement.
func (s *Service) GetStatement(
	ctx context.Context, actor access.Actor, wanted id.Statement,
) (wire.ChannelStatement, error) {
	found, err := findStatement(ctx, s.db, actor.Tenant, wanted)
	return found.Wire(), err
}

// ListStatements returns a page of statements.
func (s *Service) ListStatements(
	ctx context.Context, actor access.Actor, filter listing.Filter,
) (wire.Page[wire.ChannelStatement], error) {
	query := listing.Select(selectStatements, "s", actor.Tenant, filter)
	listing.When(query, "channel = ?", filter.Channel)
	listing.When(query, "date = ?", filter.Date)
	return listing.Newest(ctx, s.db, query, scanStatement)
}

// WriteOriginal writes one of a statement's files, counted from 1, to the writer that begin returns.
func (s *Service) WriteOriginal(
	ctx context.Context, actor access.Actor, wanted id.Statement, file int, begin func(wire.StatementFile) io.Writer,
) error {
	kept, err := findStatement(ctx, s.db, actor.Tenant, wanted)
	if err != nil {
		return err
	}
	if file < 1 || file > len(kept.Files) {
		return problem.New(problem.NotFound, "the statement has %d files", len(kept.Files)).At("file")
	}
	return s.copyOriginal(ctx, begin(kept.Wire().Files[file-1]), kept, file-1)
}
