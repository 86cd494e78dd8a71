package bench

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/url"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/payloom/payloom/client"
	"github.com/payloom/payloom/cmd/payloom/up"
	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/dev/devstack"
	"github.com/payloom/payloom/internal/dev/orderseed"
)

// pageLimitMS is the longest that a page should take.
const pageLimitMS = 500

// consoleSuite times the console's pages on books with a long past.
type consoleSuite struct {
	reconcileSuite
	api        *client.Client
	commission id.Account // has a share of every payment
}

type consoleReport struct {
	Orders    int        `json:"orders"`
	Accounts  int        `json:"accounts"`
	Entries   int        `json:"entries"`
	Lines     int        `json:"lines"`
	Breaks    int        `json:"breaks"`
	Addresses int        `json:"addresses"`
	TooSlow   int        `json:"too_slow"`
	Unsummed  []string   `json:"unsummed"` // the pages that, at some address, only offered their figures
	Pages     []pageTime `json:"pages"`    // each at its slowest address, the slowest first
}

func (c *Command) reportConsole(ctx context.Context, stack *devstack.Stack) error {
	o, err := c.startPlatform(ctx, stack)
	if err != nil {
		return err
	}
	defer o.stop()
	s := &consoleSuite{reconcileSuite: reconcileSuite{orderSuite: o, db: o.local.Platform.DB}}
	if s.api, err = client.New(o.local.URL, string(o.local.APIKey)); err != nil {
		return err
	}
	say("Taking some orders through, for the history to repeat.")
	history, err := s.playStories(ctx)
	if err != nil {
		return err
	}
	var report consoleReport
	// A worker would take the history's days for a backlog.
	err = o.local.WithoutWorker(ctx, func() (err error) {
		if err := s.store(ctx, history); err != nil {
			return err
		}
		report, err = s.measure(ctx)
		return err
	})
	if err != nil {
		return err
	}
	if c.JSON {
		return json.MarshalEncode(jsontext.NewEncoder(os.Stdout, jsontext.WithIndent("  ")), report)
	}
	return report.print(os.Stdout)
}

// store also closes every day but today, which verifies the books.
func (s *consoleSuite) store(ctx context.Context, history orderseed.History) error {
	started := time.Now()
	reached := func(stage string) { say("  %5.1f s: %s", time.Since(started).Seconds(), stage) }
	say("Storing %d orders over %d days.", s.Orders, history.Days)
	if err := history.Store(ctx, s.local.DatabaseURL); err != nil {
		return err
	}
	reached("they are stored")
	if err := s.vacuum(ctx); err != nil {
		return err
	}
	reached("the tables are vacuumed")
	closer := closeSuite{closing: s.local.Platform.Closing(), open: calendar.DateOf(started, time.UTC).AddDays(-1)}
	if err := closer.closeDay(ctx); err != nil {
		return err
	}
	reached("the books are verified, and closed through yesterday")
	return s.vacuum(ctx)
}

func (s *consoleSuite) measure(ctx context.Context) (report consoleReport, err error) {
	err = s.db.QueryRow(ctx, `
		SELECT (SELECT count(*) FROM orders), count(*), sum(sequence), (SELECT count(*) FROM statement_lines),
			(SELECT count(*) FROM breaks)
		FROM accounts`).Scan(&report.Orders, &report.Accounts, &report.Entries, &report.Lines, &report.Breaks)
	if err != nil {
		return report, err
	}
	admin, err := s.local.Platform.Operators.Create(ctx, access.CommandLine(up.Tenant),
		wire.NewOperator{Email: "admin@payloom.localhost", Role: wire.RoleAdmin})
	if err != nil {
		return report, err
	}
	crawl, err := signIn(ctx, s.local.URL, admin)
	if err != nil {
		return report, err
	}
	if err := s.lead(ctx, crawl); err != nil {
		return report, err
	}
	say("Loading every page, with each of its filters.")
	times, err := crawl.run(ctx)
	report.add(times)
	return report, err
}

// lead gives the crawl the largest and the oldest things in the books, which no first page links to.
func (s *consoleSuite) lead(ctx context.Context, crawl *crawler) error {
	var order, reference, channelRef, seller, owner, receivable, payout string
	err := s.db.QueryRow(ctx, `
		SELECT o.id, o.reference, o.channel_ref, a.id, a.owner,
			(SELECT id FROM accounts WHERE channel = o.channel AND currency = o.currency AND role = 'receivable'),
			(SELECT min(id) FROM orders WHERE tenant = $1 AND kind = 'payout')
		FROM orders o JOIN accounts a ON a.id = o.to_account
		WHERE o.tenant = $1 AND o.kind = 'payment' AND o.status = 'settled' ORDER BY o.id LIMIT 1`,
		up.Tenant).Scan(&order, &reference, &channelRef, &seller, &owner, &receivable, &payout)
	if err != nil {
		return err
	}
	today := calendar.DateOf(time.Now(), time.UTC)
	past := today.AddDays(-consoleDays / 2)
	crawl.typed = map[string][]string{
		"currency": {string(currency), "JPY", "CHF"}, "owner": {owner}, "account": {s.commission.String(), seller},
		"date": {string(past)}, "month": {string(past)[:len("2006-01")], string(today)[:len("2006-01")]},
		"actor": {"admin", "nobody"}, "reference": {reference},
	}
	crawl.periods = [][2]calendar.Date{{past, past}, {past, past.AddDays(29)}, {today.AddDays(-29), today}}
	crawl.insist("/console", "/console/orders/"+order, "/console/orders/"+payout, "/console/days/"+string(past),
		"/console/days/"+string(today), "/console/reconciliation?month="+crawl.typed["month"][0])
	for _, account := range []string{s.commission.String(), receivable, seller} {
		crawl.insist("/console/accounts/" + account)
	}
	for _, account := range []string{s.commission.String(), seller} {
		crawl.insist("/console/seller-statements/" + account)
	}
	for _, text := range []string{order, reference, channelRef, owner, owner + "@shop.example", "seller", "nobody"} {
		crawl.insist("/console/search?q=" + url.QueryEscape(text))
	}
	return nil
}

func (r *consoleReport) add(times []pageTime) {
	r.Addresses = len(times)
	slices.SortStableFunc(times, func(a, b pageTime) int { return cmp.Compare(b.MedianMS, a.MedianMS) })
	for _, each := range times {
		if each.MedianMS > pageLimitMS {
			r.TooSlow++
		}
		if each.Unsummed && !slices.Contains(r.Unsummed, each.Page) {
			r.Unsummed = append(r.Unsummed, each.Page)
		}
		if !slices.ContainsFunc(r.Pages, func(listed pageTime) bool { return listed.Page == each.Page }) {
			r.Pages = append(r.Pages, each)
		}
	}
}

func (r consoleReport) print(out io.Writer) error {
	var text strings.Builder
	text.WriteString("\nPAGE\tMEDIAN MS\tFIRST MS\tAT ITS SLOWEST ADDRESS\n")
	for _, page := range r.Pages {
		fmt.Fprintf(&text, "%s\t%.0f\t%.0f\t%s\n", page.Page, page.MedianMS, page.FirstMS, page.Address)
	}
	fmt.Fprintf(&text, "\nThe books have %d orders, %d accounts, %d entries, %d statement lines and %d breaks.\n",
		r.Orders, r.Accounts, r.Entries, r.Lines, r.Breaks)
	fmt.Fprintf(&text, "Of %d addresses on %d pages, %d took over %d ms.\n", r.Addresses, len(r.Pages), r.TooSlow,
		pageLimitMS)
	if len(r.Unsummed) > 0 {
		fmt.Fprintf(&text, "At some address, these add their figures up only on request: %s\n",
			strings.Join(r.Unsummed, ", "))
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	if _, err := io.WriteString(table, text.String()); err != nil {
		return err
	}
	return table.Flush()
}
