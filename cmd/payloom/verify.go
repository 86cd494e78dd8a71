package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/payloom/payloom/internal/app"
	"github.com/payloom/payloom/internal/books/seals"
	"github.com/payloom/payloom/internal/books/verify"
)

const (
	mostVerifyJobs = 32
	// Small books are done before there is progress to tell of.
	quietFor = 2 * time.Second
)

type verifyCommand struct {
	databaseFlag
	standbyFlag
	Jobs      int32  `default:"4" help:"Rules that are checked at once, each on a connection of its own: 1 to 32."`
	PublicKey string `placeholder:"FILE" help:"Your copy of the public key, with which every seal must be signed. By default, the database's."`
}

// Validate is called by kong.
func (c *verifyCommand) Validate() error {
	if c.Jobs < 1 || c.Jobs > mostVerifyJobs {
		return fmt.Errorf("--jobs must be from 1 to %d", mostVerifyJobs)
	}
	return nil
}

func (c *verifyCommand) Run(ctx context.Context) (err error) {
	var kept seals.PublicKey
	if c.PublicKey != "" {
		if kept, err = readKey("--public-key", c.PublicKey, seals.ParsePublicKey); err != nil {
			return err
		}
	}
	db, err := app.OpenDatabase(ctx, c.DatabaseURL, c.Jobs)
	if err != nil {
		return err
	}
	defer db.Close()
	if c.StandbyURL != "" {
		withStandby, closeStandby, err := db.WithStandby(ctx, c.StandbyURL, c.Jobs, func(why error) {
			fmt.Fprintf(os.Stderr, "The standby cannot be used, so the primary is: %v.\n", why)
		})
		if err != nil {
			return err
		}
		defer closeStandby()
		db = withStandby
	}
	started := time.Now()
	report, err := verify.BooksWith(ctx, db, verify.Options{Jobs: int(c.Jobs), Progress: func(p verify.Progress) {
		if time.Since(started) > quietFor {
			fmt.Fprintf(os.Stderr, "%d of %d: %s took %.1f s\n", p.Done, p.Total, p.Rule, p.Took.Seconds())
		}
	}})
	if err != nil {
		return err
	}
	if c.PublicKey != "" {
		ofKey, err := verify.SealKey(ctx, db, kept[:])
		if err != nil {
			return err
		}
		report.Violations = append(report.Violations, ofKey...)
	}
	for _, violation := range report.Violations {
		fmt.Println(violation)
	}
	if report.AwaitsOnlyImports() {
		return errors.New("an import is unfinished, and nothing else is wrong with the books")
	}
	if len(report.Violations) > 0 {
		return errors.New(
			"the books break the rules above: pause payouts, change no row by hand, and follow the runbook in " +
				"docs/reference/operations.md",
		)
	}
	fmt.Printf("The books pass all %d checks.\n", report.Checks)
	return nil
}
