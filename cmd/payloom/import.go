package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/files/statement"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/ops/imports"
	"github.com/payloom/payloom/internal/payments/reconcile"
)

// importFlags are those of every kind. What is true of one file alone is never taken from the environment.
type importFlags struct {
	databaseFlag
	File        string            `arg:"" type:"existingfile" help:"A CSV or XLSX file with a header."`
	Tenant      id.Tenant         `default:"default" help:"The set of books."`
	DryRun      bool              `env:"-" help:"Check every row and print the totals, but load nothing."`
	ExpectRows  *int              `env:"-" placeholder:"N" help:"Load nothing unless the file has this many rows."`
	ExpectTotal []string          `env:"-" sep:"none" placeholder:"USD=SUM" help:"Load nothing unless the amounts come to this. Repeat it for each currency."`
	Column      map[string]string `env:"-" mapsep:"none" placeholder:"OURS=THEIRS" help:"The file's name for a column, as in reference='Customer ID'. Repeat it for each."`
	Encoding    string            `env:"-" placeholder:"NAME" help:"The encoding of a CSV file that is not Unicode, such as windows-1252."`
	Sheet       string            `env:"-" placeholder:"NAME" help:"The sheet of a workbook, if several have the header."`
	DecimalMark string            `env:"-" placeholder:"MARK" help:"A point or a comma, where 1.234 could be read either way."`
	DateLayout  string            `env:"-" placeholder:"LAYOUT" help:"Such as DD/MM/YYYY, where 01/02/2026 could be read either way."`
	MinorUnits  bool              `env:"-" help:"Amounts are whole numbers of cents, or of the currency's smallest unit."`
}

// runImport imports the file as the kind that open returns.
func runImport[V any](
	ctx context.Context, f importFlags, open func(*postgres.DB, access.Actor) (imports.Kind[V], error),
) error {
	file, err := os.Open(f.File)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	var spool reconcile.Spool
	defer spool.Close()
	content, err := rereadable(file, &spool)
	if err != nil {
		return err
	}
	db, err := f.open(ctx)
	if err != nil {
		return err
	}
	defer db.Close()
	actor := access.CommandLine(f.Tenant)
	kind, err := open(db, actor)
	if err != nil {
		return err
	}
	report, err := imports.Run(ctx, db, kind, imports.Request{
		Actor: actor, File: content, FileName: filepath.Base(f.File), DryRun: f.DryRun,
		Expected: imports.Expected{Rows: f.ExpectRows, Totals: f.ExpectTotal},
		Spelling: statement.Spelling{
			Columns: f.Column, Encoding: f.Encoding, Sheet: f.Sheet, MinorUnits: f.MinorUnits,
			DecimalMark: statement.DecimalMark(f.DecimalMark), DateLayout: statement.DateLayout(f.DateLayout),
		},
		Progress: (&importProgress{printed: time.Now()}).show,
	})
	if len(report.Unread) > 0 {
		fmt.Fprintf(os.Stderr, "These columns are not imported: %q.\n", strings.Join(report.Unread, ", "))
	}
	if err == nil {
		printImport(kind.Layout().Name, report, f.DryRun)
	}
	return err
}

func printImport(kind wire.ImportKind, report imports.Report, dryRun bool) {
	fmt.Printf("Rows: %d (%d new, %d in the books already)\n", report.Rows, report.New, report.Rows-report.New)
	for _, currency := range report.Totals.Currencies() {
		fmt.Printf("Total: %s %s (%s new)\n", report.Totals.Of(currency), currency, report.NewTotals.Of(currency))
	}
	for _, earlier := range report.Superseded {
		fmt.Printf("This file takes the place of the unfinished import %s.\n", earlier)
	}
	switch {
	case dryRun:
		fmt.Println("Every row is good. This was a dry run, so nothing was loaded.")
	case report.Import == "":
		fmt.Println("There was nothing to load.")
	default:
		fmt.Printf("Loaded the new %s. Import %s is complete.\n", kind, report.Import)
	}
}

type importProgress struct {
	printed time.Time
	waited  bool
}

func (p *importProgress) show(stage imports.Stage, done, total int) {
	switch {
	case stage == imports.Waiting && !p.waited:
		p.waited = true
		fmt.Fprintln(os.Stderr, "Waiting for another import of this tenant to end.")
	case stage == imports.Waiting, time.Since(p.printed) < progressEvery:
		return
	case stage == imports.Checking:
		fmt.Fprintf(os.Stderr, "Checked %d rows.\n", done)
	default:
		fmt.Fprintf(os.Stderr, "Loaded %d of %d rows.\n", done, total)
	}
	p.printed = time.Now()
}
