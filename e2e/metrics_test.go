package e2e

import (
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/dev/pgtest"
)

func TestMetricsTellWhatHappened(t *testing.T) {
	t.Parallel()
	s := start(t, withoutWorker)
	env := s.production(nil)
	api := env.launch(t, "api")
	c := s.at(api.awaitURL())
	worker := env.runWorker(t)

	wallet, other := c.walletWith("100"), c.wallet()
	c.move(wallet, other, "500").refused(http.StatusUnprocessableEntity, "insufficient_funds")
	c.move(wallet, other, "-1").refused(http.StatusBadRequest, "invalid_request")
	pgtest.Exec(t, s.DB, `ALTER TABLE entries ADD CONSTRAINT broken CHECK (amount <> 1300)`)
	c.move(wallet, other, "13").refused(http.StatusInternalServerError, "internal_error")
	scraped := api.scrape()
	for outcome, want := range map[string]float64{"ok": 1, "declined": 1, "rejected": 1, "fault": 1, "shed": 0} {
		assert.InDelta(t, want,
			scraped[fmt.Sprintf(`payloom_requests_total{operation="postTransaction",outcome=%q}`, outcome)], 0, outcome)
	}
	assert.Equal(t, 2, int(scraped["payloom_ledger_batch_size_sum"]))
	assert.Equal(t, 16, int(scraped[`payloom_pool_connections_max{pool="main"}`]))
	assert.Equal(t, http.StatusNotFound, exchange(t, http.MethodGet, c.url+"/metrics", nil).status,
		"the public port has none")

	t.Run("the console's pages count by their patterns, and by nothing that a request makes up", func(t *testing.T) {
		staff, page := c.signedIn(s.employ(wire.RoleOperator)), "/console/accounts/"+c.wallet().String()
		staff.do(page, "freeze", "reason", "A stolen phone").shows(http.StatusOK)
		staff.submit(staff.improvise(page, "made-up")).shows(http.StatusBadRequest)
		staff.open("/console/made-up").shows(http.StatusNotFound)
		staff.open("/console/orders?format=csv").shows(http.StatusOK)
		for labels, want := range map[string]float64{
			`action="show",page="/accounts/{id}",status="200"`:   2,
			`action="freeze",page="/accounts/{id}",status="303"`: 1,
			`action="submit",page="/accounts/{id}",status="400"`: 1,
			`action="show",page="/unknown",status="404"`:         1,
			`action="export",page="/orders",status="200"`:        1,
		} {
			api.awaitSample("payloom_console_requests_total{"+labels+"}", want)
		}
		api.awaitSample(`payloom_console_request_seconds_count{action="show",page="/"}`, 1)
	})

	t.Run("a wait for a lock shows in full, although commits give up on it early", func(t *testing.T) {
		holder := pgtest.Begin(t, s.DB)
		pgtest.Exec(t, holder, `SELECT FROM accounts WHERE id = $1 FOR UPDATE`, wallet)
		c.move(wallet, other, "1").refused(http.StatusServiceUnavailable, "unavailable")
		require.NoError(t, holder.Rollback(t.Context()))
		scraped := api.scrape()
		assert.Greater(t, scraped["payloom_ledger_lock_wait_seconds_count"],
			scraped[`payloom_ledger_lock_wait_seconds_bucket{le="2.5"}`])
		assert.Equal(t, 1, int(scraped[`payloom_requests_total{operation="postTransaction",outcome="shed"}`]))
	})

	c.paid("10", other)
	c.awaitFailure(c.pay(usd("10", other, "decline")), "channel_declined")
	c.awaitBuyer(c.pay(usd("10", other, "manual")))
	c.awaitFailure(c.pay(usd("10", other, "wrong_amount")), "amount_mismatch")
	channel := fmt.Sprintf("channel=%q", s.channel)
	worker.awaitSample(`payloom_orders_total{`+channel+`,failure_code="",kind="payment",status="paid"}`, 1)
	worker.awaitSample(`payloom_orders_total{`+channel+
		`,failure_code="channel_declined",kind="payment",status="failed"}`, 1)
	worker.awaitSample(`payloom_open_orders{kind="payment",status="paying"}`, 1)
	worker.awaitSample(`payloom_open_breaks{`+channel+`}`, 1)
	assert.Positive(t, worker.scrape()[`payloom_oldest_open_order_seconds{kind="payment",status="paying"}`])

	t.Run("a negative balance is explained only by what a channel did", func(t *testing.T) {
		seller := c.wallet()
		payment := c.paid("30", seller)
		created[wire.Transaction](c.move(seller, other, "30"))
		s.callBack(fmt.Sprintf(`{"id": "d", "merchant": "payloom", "order": {"order_no": %q, "status": "succeeded", "amount": "30.00", "currency": "USD",
			"dispute": {"channel_ref": "d1", "status": "open", "amount": "30.00"}}}`, payment.OrderNo))
		worker.awaitSample(`payloom_negative_accounts{cause="channel"}`, 1)
		worker.awaitSample(`payloom_negative_accounts{cause="unexplained"}`, 0)

		pgtest.Exec(t, s.DB, `UPDATE accounts SET balance = balance - 20000, deficit = 10000 WHERE id = $1`, wallet)
		worker.awaitSample(`payloom_negative_accounts{cause="unexplained"}`, 1)
		pgtest.Exec(t, s.DB, `UPDATE accounts SET balance = balance + 20000, deficit = 0 WHERE id = $1`, wallet)
	})

	t.Run("a day is unreconciled until a run of it completes", func(t *testing.T) {
		series := `payloom_unreconciled_days{` + channel + `}`
		worker.awaitSample(series, 0)
		pgtest.Exec(t, s.DB,
			`UPDATE accounts SET created_at = created_at - interval '30 days' WHERE channel IS NOT NULL`)
		worker.awaitSample(series, 7)
		c.awaitRun(created[wire.Reconciliation](c.post("/v1/reconciliations",
			wire.NewReconciliation{Channel: s.channel, Date: string(s.day.AddDays(-3))})), "completed")
		worker.awaitSample(series, 6)
	})

	t.Run("every metric that deploy and the manual name exists", func(t *testing.T) {
		scraped := worker.scrape()
		assert.Zero(t, scraped["payloom_unreadable_gauges"])
		maps.Copy(scraped, api.scrape())
		served := map[string]bool{}
		for series := range scraped {
			name, _, _ := strings.Cut(series, "{")
			served[name] = true
			served[strings.TrimSuffix(name, "_bucket")] = true
		}
		reference := filepath.Join("..", "docs", "reference")
		named := namesIn(t, metricName, filepath.Join("..", "deploy"), filepath.Join(reference, "monitoring.md"),
			filepath.Join(reference, "operations.md"))
		require.Greater(t, len(named), 20)
		assert.Empty(t, slices.DeleteFunc(named, func(name string) bool { return served[name] }))
	})
}

var metricName = regexp.MustCompile(`\b(payloom|process|go)_[a-z_]*[a-z]\b`)

func namesIn(t *testing.T, name *regexp.Regexp, roots ...string) (names []string) {
	for _, root := range roots {
		require.NoError(t, filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if err != nil {
				return err
			}
			if entry.IsDir() {
				return nil
			}
			text, err := os.ReadFile(path)
			names = append(names, name.FindAllString(string(text), -1)...)
			return err
		}))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func TestWorkThatNobodyDoesShowsAsBacklog(t *testing.T) {
	t.Parallel()
	s := start(t, withoutWorker)
	// This worker serves another task queue, so the order's workflow never gets a step.
	worker := s.production(environment{"TASK_QUEUE": s.channel + "-other"}).runWorker(t)
	endpoint := created[wire.WebhookEndpoint](s.post("/v1/webhook-endpoints",
		wire.NewWebhookEndpoint{URL: "https://shop.example/hook", Events: []string{"payout.paid"}}))
	worker.awaitSample("payloom_event_backlog", 0)

	pgtest.Exec(t, pgtest.Begin(t, s.DB), `SELECT FROM destinations WHERE id = $1 FOR UPDATE`, endpoint.ID)
	s.pay(usd("10", s.wallet(), "succeed"), async...)

	worker.awaitSample("payloom_event_backlog", 2)
	scraped := worker.scrape()
	assert.Positive(t, scraped["payloom_event_backlog_seconds"])
	assert.Positive(t, scraped["payloom_order_delay_seconds"])
}
