package e2e

import (
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/notify/notifytest"
	"github.com/payloom/payloom/internal/staff/identity/operators"
)

// consolePages has each page, by its shape: an ID is cut down to its prefix.
var consolePages = []string{
	"", "/search", "/profile", "/second-factor",
	"/orders", "/orders/pay", "/orders/ref", "/orders/trf", "/orders/out", "/disputes",
	"/disputes/dsp", "/checkouts", "/checkouts/chk", "/payment-methods/pmt",
	"/transactions", "/past-balance/acc", "/decisions", "/risk-events", "/closes",
	"/payout-items/out", "/seller-statements/acc",
	"/accounts", "/accounts/acc", "/holds", "/holds/hld", "/transactions/txn", "/reviews", "/decisions/dec", "/stuck",
	"/approvals", "/approvals/apr", "/payees", "/payees/pye", "/payment-methods",
	"/reconciliation", "/runs", "/runs/rec", "/statements", "/statements/stm", "/breaks", "/breaks/brk", "/order-check",
	"/resolve-breaks", "/order-checks/ock",
	"/in-transit", "/remittances", "/remittances/rmt", "/trial-balance", "/days", "/days/date", "/closes/cls",
	"/payout-runs", "/payout-runs/run", "/payout-preview/spl",
	"/webhooks", "/deliveries/dlv", "/events/evt", "/rules", "/rules/new", "/rules/rul", "/lists", "/switches", "/keys",
	"/fee-plans", "/fee-plans/fpl", "/settlement-plans", "/settlement-plans/spl", "/plan-backtest",
	"/webhook-endpoints/whe", "/events", "/transports/trn", "/notice-templates/tpl",
	"/month-end", "/journal", "/balances", "/activity", "/imports", "/imports/imp",
	"/operators", "/audit", "/audit/aud", "/test-clock",
}

var idTail, anyDate = regexp.MustCompile(`_[0-9a-z]{26}$`), regexp.MustCompile(`\d{4}-\d\d-\d\d$`)

func shapeOf(path string) string {
	return anyDate.ReplaceAllString(idTail.ReplaceAllString(strings.TrimPrefix(path, "/console"), ""), "date")
}

// crawl follows links from some pages, expects that each leads to a page, and returns the fullest page of each shape.
func (v visitor) crawl(addresses ...string) map[string]webPage {
	const mostOfAShape = 25
	fullest, visits := map[string]webPage{}, map[string]int{}
	for next := 0; next < len(addresses); next++ {
		path, _, _ := strings.Cut(addresses[next], "?")
		if visits[shapeOf(path)]++; visits[shapeOf(path)] > mostOfAShape {
			continue
		}
		page := v.open(addresses[next]).shows(http.StatusOK)
		if page.header.Get("Content-Disposition") != "" {
			continue
		}
		assert.NotRegexp(v.t, `<nil>|<no value>|%!|ZgotmplZ|0xc0`, page.text("main"), addresses[next])
		if shape := shapeOf(page.path()); len(page.body) > len(fullest[shape].body) &&
			(page.request.URL.RawQuery == "" || shape == "/search" || shape == "/balances") {
			fullest[shape] = page
		}
		for _, link := range page.Find("a[href]").EachIter() {
			target, err := page.request.URL.Parse(link.AttrOr("href", ""))
			require.NoError(v.t, err)
			if target.Host == page.request.URL.Host && !slices.Contains(addresses, target.RequestURI()) {
				addresses = append(addresses, target.RequestURI())
			}
		}
	}
	return fullest
}

func TestTheDemoFillsEveryPageOfTheConsole(t *testing.T) {
	t.Parallel()
	gateway := notifytest.NewReceiver(t, http.StatusOK) // Only the configuration can add a transport.
	l := up(t, dataFolder(t), "--demo", "--config", writeConfig(t,
		`notifications: {transports: [{tenant: default, medium: sms, settings: {url: "`+gateway.URL+`"}}]}`))
	assert.Contains(t, l.env.run(t, "demo"), "The books are right.", "the second time")
	l.env.moveIn(t)
	printed := strings.Fields(l.stdout.awaitLine(t, "admin@payloom.localhost"))
	admin := operators.Created{Operator: wire.Operator{Email: printed[0]}, Password: printed[1]}

	owner := listed[wire.Account](l.api.get("/v1/accounts?currency=JPY&type=wallet"))[0].Owner
	pages := l.api.signedIn(admin).crawl("/console", "/console/search?q="+owner)
	assert.ElementsMatch(t, consolePages, slices.Collect(maps.Keys(pages)))
	for shape, page := range pages {
		if shape != "/in-transit" { // The sandbox pays out to no bank.
			assert.Empty(t, page.text(".empty:not(#backtest *)"), "the page %q", shape)
		}
	}
	kinds := slicex.Map(l.api.breaks("status=open"), func(b wire.Break) wire.BreakKind { return b.Kind })
	assert.Subset(t, kinds, []wire.BreakKind{"amount_mismatch", "missing_in_platform", "fee_mismatch"})
	l.moveHistoryIn(t) // After the crawl, as its payee has no payouts to show.

	t.Run("and each is accessible, in light and dark, on a phone and a desktop", func(t *testing.T) {
		axe, chromium, c := axeSource(t), startBrowser(t), client{t: t, url: l.api.url}
		stranger := chromium.newTab(c)
		stranger.open("/console/sign-in")
		stranger.inspect(axe, "sign-in")
		p := chromium.signedIn(c, admin)
		for shape, page := range pages {
			p.open(page.request.URL.RequestURI())
			p.inspect(axe, "console"+strings.ReplaceAll(shape, "/", "-"))
		}
	})
}
