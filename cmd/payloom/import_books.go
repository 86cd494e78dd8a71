package main

import (
	"context"
	"fmt"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/books/ledger"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/ops/imports"
)

type importAccounts struct{ importFlags }

func (c *importAccounts) Run(ctx context.Context) error {
	return runImport(ctx, c.importFlags,
		func(_ *postgres.DB, actor access.Actor) (imports.Kind[ledger.Unopened], error) {
			return imports.Accounts{Actor: actor}, nil
		})
}

type importBalances struct {
	importFlags
	From           []string `required:"" env:"-" sep:"none" placeholder:"ACCOUNT" help:"The ID or reference of the account that takes the other side, usually an asset account. Repeat it for each currency."`
	AccountingDate string   `env:"-" placeholder:"YYYY-MM-DD" help:"The open day that the balances belong to. By default it is today."`
}

func (c *importBalances) Run(ctx context.Context) error {
	var in validate.Checker
	var date calendar.Date
	if c.AccountingDate != "" {
		date = in.Date("--accounting-date", c.AccountingDate)
	}
	for _, source := range c.From {
		in.Required("--from", source, validate.MaxName)
	}
	if err := in.Err(); err != nil {
		return err
	}
	return runImport(ctx, c.importFlags,
		func(db *postgres.DB, actor access.Actor) (imports.Kind[ledger.OpeningBalance], error) {
			return imports.NewBalances(ctx, db, actor, c.From, date)
		})
}

type abandonImport struct {
	databaseFlag
	Import id.Import `arg:"" help:"The ID of the import."`
	Tenant id.Tenant `default:"default" help:"The set of books."`
	Reason string    `required:"" env:"-" placeholder:"TEXT" help:"Why its other rows will never come, for the audit log."`
}

func (c *abandonImport) Run(ctx context.Context) error {
	db, err := c.open(ctx)
	if err != nil {
		return err
	}
	defer db.Close()
	abandoned, err := imports.Service{DB: db}.Abandon(ctx, access.CommandLine(c.Tenant), c.Import, c.Reason)
	if err == nil {
		fmt.Printf("Import %s is abandoned. The %d rows that it loaded stay in the books.\n", abandoned.ID,
			abandoned.Loaded)
	}
	return err
}
