package reconcile_test

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/verify/verifytest"
	"github.com/payloom/payloom/internal/dev/pgtest"
	"github.com/payloom/payloom/internal/files/statement"
	"github.com/payloom/payloom/internal/payments/orders/ordertest"
	"github.com/payloom/payloom/internal/payments/provider"
	"github.com/payloom/payloom/internal/payments/reconcile"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

const (
	today    calendar.Date = "2024-03-14" // of [ordertest.Noon]
	tomorrow calendar.Date = "2024-03-15"

	theDay = "YYYY-MM-DD" // stands for the day of the statement

	header = "type,order_no,channel_ref,amount,fee,currency,time\n"
)

// desk is a test's own books, and the reconciliation of their one channel, which charges 0.6%.
type desk struct {
	*ordertest.Books
	service *reconcile.Service
	terms   reconcile.Terms
	wallet  id.Account
}

func openDesk(t *testing.T) *desk {
	t.Helper()
	t.Parallel()
	return deskOn(ordertest.Open(t))
}

func deskOn(books *ordertest.Books) *desk {
	d := &desk{
		Books: books, wallet: books.Wallet(),
		terms: reconcile.Terms{Tenant: pgtest.Tenant, Zone: time.UTC, FeeRate: new(money.Rate(6000))},
	}
	d.service = reconcile.NewService(d.DB, d.Orders, d, wire.Links{})
	return d
}

func (d *desk) Terms(channel string) (reconcile.Terms, bool) {
	return d.terms, channel == ordertest.Channel
}

// paid returns a paid payment of 100.00.
func (d *desk) paid() id.Order { return d.Payment(d.wallet, "100", provider.Succeeded) }

// line is a row of a statement. Unless it says otherwise, it is a payment of 100.00 USD with a fee of 0.60.
type line struct {
	order                 id.Order
	kind                  statement.Type
	ref                   string
	amount, fee, currency string
	time                  string // noon of the run's day by default
}

func (l line) String() string {
	return fmt.Sprintf("%s,%s,%s,%s,%s,%s,%s\n", cmp.Or(l.kind, statement.Payment), id.NumberOf(l.order),
		cmp.Or(l.ref, "ref-"+l.order.String()), cmp.Or(l.amount, "100.00"), cmp.Or(l.fee, "0.60"),
		cmp.Or(l.currency, "USD"), cmp.Or(l.time, theDay+"T12:00:00Z"))
}

func csv(lines ...line) string {
	var text strings.Builder
	text.WriteString(header)
	for _, l := range lines {
		text.WriteString(l.String())
	}
	return text.String()
}

// accept stores a run that may replace its day, as a correction does on a day of one or two lines.
func (d *desk) accept(date calendar.Date) reconcile.Run {
	d.T.Helper()
	request := wire.NewReconciliation{Channel: ordertest.Channel, Date: string(date), ConfirmReplacement: true}
	run, err := d.service.Accept(d.T.Context(), ordertest.Actor, nil, request)
	require.NoError(d.T, err)
	return run
}

func (d *desk) download(run reconcile.Run, text string) error {
	text = strings.ReplaceAll(text, theDay, string(run.Date))
	file := reconcile.Download{
		Parts:   []statement.Part{{Layout: statement.Layout{Format: statement.CSV}, Content: strings.NewReader(text)}},
		AskedAt: d.Now(),
	}
	_, err := d.service.Import(d.T.Context(), run, file, func(int) {})
	return err
}

func (d *desk) match(ctx context.Context, run reconcile.Run, onDoubt reconcile.Doubt) (pass reconcile.Pass, err error) {
	const maxChunks = 10
	pass = reconcile.Pass{Run: run.ID, OnDoubt: onDoubt}
	for range maxChunks {
		if pass, err = d.service.MatchChunk(ctx, pass); err != nil {
			return pass, err
		}
		if pass.Done {
			return pass, nil
		}
	}
	return pass, fmt.Errorf("the pass does not end: %+v", pass)
}

// conclude takes a run whose lines are stored to its end, with no patience for orders in doubt.
func (d *desk) conclude(run reconcile.Run) (reconcile.Run, error) {
	ctx := d.T.Context()
	run, err := d.service.Load(ctx, run.ID)
	if err != nil {
		return run, err
	}
	if _, err := d.match(ctx, run, reconcile.Raise); err != nil {
		return run, err
	}
	if err := d.service.FindMissing(ctx, run, func() {}); err != nil {
		return run, err
	}
	return d.service.Finish(ctx, run.ID, "")
}

// counts is a finished run's result.
type counts struct{ lines, matched, breaks int }

func (d *desk) reconcile(date calendar.Date, lines ...line) counts {
	d.T.Helper()
	run := d.accept(date)
	require.NoError(d.T, d.download(run, csv(lines...)))
	run, err := d.conclude(run)
	require.NoError(d.T, err)
	require.Equal(d.T, wire.ReconciliationStatusCompleted, run.Status)
	return counts{run.Lines, run.Matched, run.Breaks}
}

// accounts is the balances of a channel's accounts, in minor units.
type accounts struct{ receivable, payable, balance, fees, suspense int64 }

func (d *desk) assertAccounts(currency money.Currency, want accounts) {
	d.T.Helper()
	of := func(role wire.AccountRole) int64 { return d.ChannelBalance(role, currency).Minor }
	assert.Equal(d.T, want, accounts{
		of(wire.AccountRoleReceivable), of(wire.AccountRolePayable), of(wire.AccountRoleBalance),
		of(wire.AccountRoleFees), of(wire.AccountRoleSuspense),
	})
}

// verify checks the books at this point, and not only when the test ends.
func (d *desk) verify() {
	d.T.Helper()
	verifytest.RequireSound(d.T, d.DB)
}
