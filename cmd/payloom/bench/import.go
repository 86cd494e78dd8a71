package bench

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/payloom/payloom/cmd/payloom/up"
	"github.com/payloom/payloom/internal/books/ledger"
	"github.com/payloom/payloom/internal/dev/devstack"
)

// importSuite measures `payloom import`, in a process of its own, from its start to its exit.
type importSuite struct {
	reconcileSuite
}

func (c *Command) measureImport(ctx context.Context, stack *devstack.Stack) ([]scenario, error) {
	o, err := c.startPlatform(ctx, stack)
	if err != nil {
		return nil, err
	}
	defer o.stop()
	s := importSuite{reconcileSuite{orderSuite: o, db: o.local.Platform.DB, dir: stack.Dir()}}
	tenth, err := s.measureMove(ctx, "tenth", c.Rows/10)
	if err != nil {
		return nil, err
	}
	whole, err := s.measureMove(ctx, "import", c.Rows)
	if err != nil {
		return nil, err
	}
	return besideTenth(whole, tenth, "accounts"), verifyBooks(ctx, s.db)
}

// measureMove imports that many named wallets, and then a balance for each.
func (s importSuite) measureMove(ctx context.Context, name string, wallets int) (scenario, error) {
	accounts, balances := filepath.Join(s.dir, name+"-accounts.csv"), filepath.Join(s.dir, name+"-balances.csv")
	source, total := name+"-opening", currency.Of(0)
	err := writeRows(accounts, "reference,owner,currency,type,name\n"+source+",,USD,asset,Opening balances", wallets,
		func(out io.Writer, n int) {
			fmt.Fprintf(out, "%s-%d,user-%[1]s-%[2]d,USD,wallet,Customer %[2]d\n", name, scatter(n))
		})
	if err := errors.Join(err, writeRows(balances, "reference,amount,currency", wallets, func(out io.Writer, n int) {
		amount := currency.Of(int64(1 + n%100_000))
		total.Minor += amount.Minor
		fmt.Fprintf(out, "%s-%d,%s,USD\n", name, scatter(n), amount.Decimal())
	})); err != nil {
		return scenario{}, err
	}
	say("%s: importing %d accounts and their balances.", name, wallets)
	measured := scenario{Name: name, Accounts: wallets}
	took, payments, err := s.timed(ctx, func() error {
		if err := s.runImport(ctx, &measured, "accounts", accounts); err != nil {
			return err
		}
		return s.runImport(ctx, &measured, "balances", balances, "--from", source,
			"--expect-rows", strconv.Itoa(wallets), "--expect-total", total.Decimal())
	})
	if err != nil {
		return scenario{}, err
	}
	mean, p99 := payments.milliseconds()
	measured.Rate, measured.Seconds = rounded(float64(wallets)/took.Seconds()), rounded(took.Seconds())
	measured.Payments, measured.PaymentMeanMS = len(payments.latencies), rounded(mean)
	measured.PaymentP99MS = rounded(p99)

	found, err := ledger.AccountsByReference(ctx, s.db, up.Tenant, []string{source})
	if err == nil && (found[source] == nil || found[source].Balance != total.Minor) {
		err = fmt.Errorf("the books do not have the %s that was imported", total)
	}
	return measured, err
}

// scatter gives each number another one, so that references do not arrive in the order of their index.
func scatter(n int) uint32 { return uint32(n) * 2654435761 }

func writeRows(path, head string, rows int, write func(out io.Writer, n int)) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(file)
	fmt.Fprintln(out, head)
	for n := range rows {
		write(out, n)
	}
	return errors.Join(out.Flush(), file.Close())
}

// runImport notes the most memory that the command has had.
func (s importSuite) runImport(ctx context.Context, measured *scenario, kind string, args ...string) error {
	command, err := ownCommand(ctx, s.local.DatabaseURL, append([]string{"import", kind}, args...))
	if err != nil {
		return err
	}
	var said bytes.Buffer
	command.Stderr = &said
	started := time.Now()
	if err := command.Start(); err != nil {
		return err
	}
	ended := make(chan error, 1)
	go func() { ended <- command.Wait() }()
	for ticks := time.Tick(lookEvery); ; {
		select {
		case <-ticks:
			measured.ImportPeakMB = max(measured.ImportPeakMB, peakMBOf(command.Process.Pid))
		case err := <-ended:
			if err != nil {
				return fmt.Errorf("import %s: %w: %s", kind, err, said.String())
			}
			say("  %s take %.1f s", kind, time.Since(started).Seconds())
			return nil
		}
	}
}
