package bank_test

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/payloom/payloom/channels"
	"github.com/payloom/payloom/channels/bank"
	"github.com/payloom/payloom/channels/sandbox"
	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/verify/verifytest"
	"github.com/payloom/payloom/internal/dev/pgtest"
	"github.com/payloom/payloom/internal/infra/config"
	"github.com/payloom/payloom/internal/payments/orders/ordertest"
	"github.com/payloom/payloom/internal/payments/provider"
	"github.com/payloom/payloom/internal/payments/reconcile"
	"github.com/payloom/payloom/internal/payments/remittance"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

const (
	ourIBAN   = "DE89370400440532013000"
	payeeIBAN = "GB82WEST12345698765432"

	configuration = `
- name: acme
  type: bank
  tenant: default
  statement: {columns: {credit: in, debit: out, channel_ref: ref, time: day, text: text}, currency: USD}
  settings:
    account: {name: Shop Ltd, iban: DE89 3704 0044 0532 0130 00}
    currencies: [USD]
    withdrawals_from: {cards: [Card Co], wallets: [WALLETPAY]}
    charges: [account fee]
- {name: cards, type: sandbox, tenant: default, settings: {url: "http://127.0.0.1:1", secret: a-secret-that-is-long-enough}}
- {name: wallets, type: sandbox, tenant: default, settings: {url: "http://127.0.0.1:1", secret: a-secret-that-is-long-enough}}
`
)

func configure(text string) (*channels.Registry, error) {
	var configs []config.Channel
	if err := yaml.Unmarshal([]byte(text), &configs); err != nil {
		return nil, err
	}
	registry, err := channels.NewRegistry(configs,
		map[string]channels.Adapter{"bank": bank.New, "sandbox": sandbox.New}, "https://pay.example.com")
	if err != nil {
		return nil, err
	}
	return registry, registry.All()[0].CheckSenders(configs)
}

// desk is a test's own books, with a bank and two channels that are paid out to it. Those two are never called.
type desk struct {
	*ordertest.Books
	registry    *channels.Registry
	reconcile   *reconcile.Service
	remittances *remittance.Service
	today       calendar.Date
}

func openDesk(t *testing.T) *desk {
	t.Helper()
	t.Parallel()
	return deskOn(ordertest.Open(t))
}

func deskOn(books *ordertest.Books) *desk { return deskWith(books, configuration) }

func deskWith(books *ordertest.Books, configuration string) *desk {
	registry, err := configure(configuration)
	require.NoError(books.T, err)
	books.SetClock(time.Now())
	books.Configure(registry, ordertest.OpenGate)
	return &desk{
		Books: books, registry: registry, today: calendar.DateOf(time.Now(), time.UTC),
		reconcile: reconcile.NewService(books.DB, books.Orders, registry, wire.Links{}),
		remittances: remittance.NewService(books.DB, books.Orders, registry,
			func(context.Context) error { return nil }),
	}
}

// day counts from a month ago, so that every day has begun.
func (d *desk) day(n int) calendar.Date { return d.today.AddDays(n - 30) }

func (d *desk) drive(order id.Order, operation provider.Operation) {
	d.Exchange(order, operation, func(_ context.Context, asked provider.Instruction) (provider.Outcome, error) {
		// The call's own deadline is by the books' clock, which stands still.
		return d.registry.Call(d.T.Context(), operation, asked)
	})
}

func (d *desk) send(order id.Order) id.Order {
	d.Admit(order)
	d.drive(order, provider.Send)
	return order
}

func (d *desk) payment(to id.Account) id.Order {
	return d.send(d.AcceptPayment(wire.NewPayment{
		To: to, Amount: "100", Channel: ordertest.Channel, ExpiresIn: new(int64(86400)),
	}))
}

func (d *desk) payout(request wire.NewPayout) id.Order {
	if request.Amount = cmp.Or(request.Amount, "30"); request.Destination == nil {
		request.Destination = wire.Pairs{"name": "Erika Beispiel", "iban": payeeIBAN}
	}
	return d.send(d.AcceptPayout(request))
}

// entry is a row of the bank's statement.
type entry struct{ ref, in, out, text string }

func quoting(order id.Order) string { return "REF " + strings.ToUpper(string(id.NumberOf(order))) }

func (d *desk) bankFile(day int, entries ...entry) string {
	file := "day,in,out,text,ref\n"
	for _, e := range entries {
		file += fmt.Sprintf("%s,%s,%s,%s,%s\n", d.day(day), e.in, e.out, e.text, e.ref)
	}
	return file
}

// atBank reconciles the bank's day, and returns how many of its lines are booked.
func (d *desk) atBank(day int, entries ...entry) int {
	d.T.Helper()
	return d.run(ordertest.Channel, day, d.bankFile(day, entries...))
}

// withdraw reconciles a channel's day that has only withdrawals, each given as its reference and its amount.
func (d *desk) withdraw(channel string, day int, withdrawals ...string) {
	d.T.Helper()
	file := "type,order_no,channel_ref,amount,fee,currency,time\n"
	for _, each := range withdrawals {
		file += fmt.Sprintf("withdrawal,,%s,0,USD,%sT12:00:00Z\n", strings.ReplaceAll(each, " ", ","), d.day(day))
	}
	require.Equal(d.T, len(withdrawals), d.run(channel, day, file))
}

func (d *desk) upload(actor access.Actor, channel string, day int, file string) (wire.ChannelStatement, error) {
	return d.reconcile.Upload(d.T.Context(), actor,
		reconcile.Upload{Channel: channel, Date: string(d.day(day)), Content: strings.NewReader(file)})
}

// accept stores a run. With no file, it is like a scheduled one.
func (d *desk) accept(channel string, day int, file string) reconcile.Run {
	d.T.Helper()
	request := wire.NewReconciliation{Channel: channel, Date: string(d.day(day))}
	if file != "" {
		kept, err := d.upload(ordertest.Actor, channel, day, file)
		require.NoError(d.T, err)
		request.Statement, request.ConfirmReplacement = kept.ID, true
	}
	run, err := d.reconcile.Accept(d.T.Context(), ordertest.Actor, nil, request)
	require.NoError(d.T, err)
	return run
}

func (d *desk) finish(run reconcile.Run) (_ reconcile.Run, err error) {
	ctx := d.T.Context()
	if _, err := d.reconcile.Import(ctx, run, reconcile.Download{AskedAt: time.Now()}, func(int) {}); err != nil {
		return run, err
	}
	for pass := (reconcile.Pass{Run: run.ID, OnDoubt: reconcile.Ask}); !pass.Done; {
		if pass, err = d.reconcile.MatchChunk(ctx, pass); err != nil {
			return run, err
		}
	}
	if run, err = d.reconcile.Load(ctx, run.ID); err != nil {
		return run, err
	}
	if err := d.reconcile.FindMissing(ctx, run, func() {}); err != nil {
		return run, err
	}
	return d.reconcile.Finish(ctx, run.ID, "")
}

// run reconciles a day and verifies the books.
func (d *desk) run(channel string, day int, file string) (booked int) {
	d.T.Helper()
	run, err := d.finish(d.accept(channel, day, file))
	require.NoError(d.T, err)
	verifytest.RequireSound(d.T, d.DB)
	return run.Matched
}

// accounts returns the channels' accounts that have a balance, in cents.
func (d *desk) accounts() []string {
	return ordertest.Column[string](d.Books,
		`SELECT concat_ws(' ', channel, role, balance) FROM accounts WHERE role IS NOT NULL AND balance <> 0
			ORDER BY channel, role`)
}
