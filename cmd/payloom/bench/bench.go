// Package bench owns `payloom bench`: each scenario beside its baseline, in one run, on throwaway servers.
//
// Only operations that completed count, and the database must confirm them. Every set of books is verified.
package bench

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/payloom/payloom/internal/books/verify"
	"github.com/payloom/payloom/internal/dev/devstack"
	"github.com/payloom/payloom/internal/files/statement"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// Command is `payloom bench`.
type Command struct {
	Suite    string        `arg:"" enum:"ledger,orders,reconcile,notifications,sellers,import,console" help:"ledger, orders, reconcile, notifications, sellers, import or console."`
	JSON     bool          `name:"json" help:"Print the results as JSON. Progress goes to standard error."`
	Duration time.Duration `default:"10s" help:"How long each measurement lasts, from 100ms to 1h."`
	Only     []string      `enum:"uniform,hot,guarded,counted,overload,grown,payment,transfer,payment_burst,transfer_burst,at_once,recovery,checkouts,million,close_grown,fast,history,distant,steady" placeholder:"SCENARIO" help:"Run only these scenarios, and what they are compared with."`
	Clients  int           `help:"Concurrent clients: by default 256 for the ledger, and 500 for a burst of orders."`
	Accounts int           `default:"100000" help:"Wallets in the ledger's books."`
	Entries  int           `default:"5000000" help:"Entries under the grown scenario."`
	Lines    int           `default:"1000000" help:"Statement lines in the million scenario."`
	History  int           `default:"100000" help:"Events delivered before the history scenario."`
	Sellers  int           `default:"100000" help:"Sellers to release and pay, with ten payments each."`
	Rows     int           `default:"1000000" help:"Accounts to import, each with a balance."`
	Orders   int           `default:"1000000" help:"Orders in the books whose console is timed."`
	Profiles string        `type:"existingdir" placeholder:"DIR" help:"Write the CPU profile of each scenario of the ledger, orders, notifications or sellers here."`

	NoBaseline bool `help:"Leave out the baselines of orders or of reconcile."`
	Payments   int  `help:"With --no-baseline, how many of the lines are payments. The rest are fees, which take a fifth of the disk."`

	orderFlags
}

// Validate is called by kong.
func (c *Command) Validate() error {
	switch {
	case c.Duration < 100*time.Millisecond || c.Duration > time.Hour:
		return errors.New("--duration must be from 100ms to 1h")
	case c.Clients < 0 || c.Clients > 2000:
		return errors.New("--clients must be from 1 to 2000")
	case c.Accounts < 2 || c.Accounts > 1_000_000:
		return errors.New("--accounts must be from 2 to 1000000")
	case c.Entries < 0 || c.Entries > 100_000_000:
		return errors.New("--entries must be from 0 to 100000000")
	case c.History < 1 || c.History > 10_000_000:
		return errors.New("--history must be from 1 to 10000000")
	case c.Sellers < 10 || c.Sellers > 1_000_000:
		return errors.New("--sellers must be from 10 to 1000000")
	case c.Rows < 10 || c.Rows >= statement.MaxLines:
		return fmt.Errorf("--rows must be from 10 to %d", statement.MaxLines-1)
	case c.Orders < 100 || c.Orders > 10_000_000:
		return errors.New("--orders must be from 100 to 10000000")
	case c.Lines < 10 || c.Lines > statement.MaxLines:
		return fmt.Errorf("--lines must be from 10 to %d", statement.MaxLines)
	case c.NoBaseline && c.Suite == "ledger":
		return errors.New("--no-baseline is for `bench orders` and `bench reconcile` only")
	case c.Payments != 0 && !c.NoBaseline:
		return errors.New("--payments needs --no-baseline, because the baseline knows no fees")
	case c.Payments != 0 && (c.Payments < c.Lines/100 || c.Payments > c.Lines):
		return errors.New("--payments must be from a hundredth of --lines to all of them")
	}
	return c.check()
}

// Run measures the suite and prints the results.
func (c *Command) Run(ctx context.Context) (err error) {
	stack, err := devstack.OpenTemp(func(message string) { say("%s", message) })
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, stack.Close()) }()
	suite := c.measureLedger
	switch c.Suite {
	case "console":
		return c.reportConsole(ctx, stack)
	case "orders":
		suite = c.measureOrders
	case "reconcile":
		suite = c.measureReconciliationAndClose
	case "sellers":
		suite = c.measureSellers
	case "import":
		suite = c.measureImport
	case "notifications":
		suite = c.measureNotifications
	}
	scenarios, err := suite(ctx, stack)
	if err != nil {
		return err
	}
	if c.JSON {
		return printJSON(os.Stdout, scenarios)
	}
	return printTable(os.Stdout, scenarios)
}

func (c *Command) wants(scenario string) bool {
	return len(c.Only) == 0 || slices.Contains(c.Only, scenario)
}

func (c *Command) warmUp() time.Duration { return c.Duration / 5 }

func say(format string, args ...any) { fmt.Fprintf(os.Stderr, format+"\n", args...) }

func verifyBooks(ctx context.Context, db *postgres.DB) error {
	started := time.Now()
	report, err := verify.BooksWith(ctx, db, verify.Options{Jobs: 2})
	if err != nil {
		return err
	}
	if len(report.Violations) > 0 {
		return fmt.Errorf("the books are wrong: %v", report.Violations)
	}
	say("  the books pass all %d checks (%.0f s)", report.Checks, time.Since(started).Seconds())
	return nil
}
