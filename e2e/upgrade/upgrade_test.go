package upgrade

import (
	"flag"
	"fmt"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/client"
)

var (
	earlier = flag.String("earlier", "", "the program of the earlier build")
	current = flag.String("current", "", "the program of this build")
)

// business is what the earlier build leaves unfinished.
type business struct {
	buyer, seller string
	approverKey   string
	closedDay     string
	firstPayment  call
	hooks         *receiver

	paid, unpaid, abandoned, escrow, refund, payout, scheduled, reviewed fields
	unannounced, endpoint, rule, hold, lapsingHold, proposal             fields
}

func TestADataFolderOfTheEarlierBuildUpgradesWhole(t *testing.T) {
	if *earlier == "" || *current == "" {
		t.Skip("`make check-upgrade` builds the two programs and runs this.")
	}
	folder, err := os.MkdirTemp("", "payloom-upgrade-") //nolint:usetesting // PostgreSQL may run as another user.
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, os.RemoveAll(folder)) })
	require.NoError(t, os.Chmod(folder, 0o755))
	data := filepath.Join(folder, "data")

	old := up(t, *earlier, data, "0")
	b := &business{hooks: newReceiver(t)}
	b.closeADay(old)
	old.run("demo")
	b.leaveWorkOpen(old)
	old.run("verify")
	before := old.snapshot()
	old.stop()

	p := up(t, *current, data, old.port())
	assert.Equal(t, old.env["API_KEY"], p.env["API_KEY"])
	assert.Equal(t, old.env["OPERATOR_KEY"], p.env["OPERATOR_KEY"])
	p.expectAllOf(before)
	assert.Equal(t, "false", p.get("risk/rules/" + b.rule["id"])["guards_ledger"])
	p.run("verify")
	assert.Equal(t, b.paid["id"], p.do(b.firstPayment)["id"], "an idempotency key still holds")
	for _, role := range []string{"admin", "approver", "operator"} {
		p.expectSignIn(role, filepath.Join(data, role+"-password"))
	}
	b.finishByHand(p)
	p.run("demo")
	b.finishWithTime(p)
	b.checkSeals(p, before["days/"+b.closedDay]["hash"])
	p.run("verify")
	p.expectDoctorsView()
	p.stop()
}

// closeADay seals a day that has a transaction, which only a statement can date in the past.
// So it comes before the demo, which would close that day empty.
func (b *business) closeADay(p *platform) {
	b.closedDay = time.Now().UTC().AddDate(0, 0, -1).Format(time.DateOnly)
	p.run("reconcile", "--channel", "sandbox", "--date", b.closedDay, write(p.t, "statement.csv",
		"type,order_no,channel_ref,amount,fee,currency,time\nfee,,monthly,-1.25,0.00,CHF,"+b.closedDay+"T12:00:00Z\n"))
	p.await("closes/"+p.post("closes", `{"date": %q}`, b.closedDay)["id"], "status", "completed")
	require.Equal(p.t, "1", p.get("days/" + b.closedDay)["transactions"])
}

func (b *business) leaveWorkOpen(p *platform) {
	const inAnHour = `"expires_in": 3600`
	later := time.Now().Add(time.Hour).UTC().Format(time.RFC3339)
	const wallet = `{"currency": "GBP"}`
	b.buyer, b.seller = p.post("accounts", wallet)["id"], p.post("accounts", wallet)["id"]
	b.approverKey = p.run("operators", "key", "--tenant", "default", "--email", "approver@payloom.localhost")
	b.endpoint = p.post("webhook-endpoints", `{"url": %q, "events": ["payment.paid"]}`, b.hooks.url)
	b.hooks.secret.Store(new(b.endpoint["secret"]))
	pay := func(to, amount, scenario, more string) call {
		return call{p.env["API_KEY"], "pay-" + amount, "payments", fmt.Sprintf(`{"to": %q, "amount": %q,
			"currency": "GBP", "channel": "sandbox", "channel_options": {"scenario": %q}, %s}`, to, amount, scenario, more)}
	}
	reach := func(collection string, order fields, field, value string) fields {
		return p.await(collection+"/"+order["id"], field, value)
	}
	move := func(collection, amount, more string) fields {
		return p.post(collection, `{"from": %q, "to": %q, "amount": %q, "currency": "GBP", %s}`,
			b.buyer, b.seller, amount, more)
	}

	b.firstPayment = pay(b.buyer, "500", "succeed", inAnHour)
	b.paid = reach("payments", p.do(b.firstPayment), "status", "paid")
	b.unpaid = reach("payments", p.do(pay(b.buyer, "40", "manual", inAnHour)), "status", "paying")
	b.abandoned = reach("payments", p.do(pay(b.buyer, "41", "manual", inAnHour)), "status", "paying")
	b.escrow = reach("payments", p.do(pay(b.seller, "30", "succeed", `"escrow": true`)), "status", "paid")
	reach("payments", p.do(pay(b.seller, "20", "succeed", `"release_at": "`+later+`"`)), "status", "paid")
	const waiting = `"channel_options": {"scenario": "needs_person"}`
	b.refund = reach("refunds", p.post("refunds", `{"payment": %q, "amount": "15", %s}`, b.paid["id"], waiting),
		"status", "paying")
	b.payout = reach("payouts", p.post("payouts", `{"from": %q, "amount": "60", "currency": "GBP", "channel": "sandbox",
		"destination": {"account": "12345678"}, %s}`, b.buyer, waiting), "status", "paying")
	p.await("refunds/"+b.refund["id"], "attention/reason", "channel_request")
	p.await("payouts/"+b.payout["id"], "attention/reason", "channel_request")
	b.scheduled = move("transfers", "7", `"execute_at": "`+later+`"`)
	// It begins as CHANGELOG.md advises for a rule that is meant only for orders.
	b.rule = p.post("risk/rules", `{"name": "Thirteen", "decision": "review", "expression": %q}`,
		`!(kind in ["transaction", "hold"]) && (currency == "GBP" && amount_minor == 1300)`)
	b.reviewed = reach("transfers", move("transfers", "13", `"reference": "reviewed"`), "review", "pending")
	b.hold, b.lapsingHold = move("holds", "9", inAnHour), move("holds", "4", inAnHour)
	b.proposal = p.do(call{p.env["OPERATOR_KEY"], "propose", "approvals", fmt.Sprintf(
		`{"kind": "refund", "payload": {"payment": %q, "amount": "25"}, "reason": "Damaged"}`, b.paid["id"])})

	p.until("three webhooks are recorded as delivered", func() bool {
		delivered := 0
		for _, delivery := range p.list("deliveries") {
			if delivery["status"] == "delivered" && b.hooks.has(delivery["event"]) {
				delivered++
			}
		}
		return delivered == 3
	})
	b.setEndpoint(p, "paused")
	b.unannounced = reach("payments", p.do(pay(b.seller, "1", "succeed", inAnHour)), "status", "paid")
	p.await("deliveries?destination="+b.endpoint["id"], "data/0/status", "pending")
}

func (b *business) setEndpoint(p *platform, status string) {
	p.send(http.MethodPatch, p.env["URL"]+"/v1/webhook-endpoints/"+b.endpoint["id"],
		`{"status": "`+status+`"}`, p.bearer())
}

func (b *business) finishByHand(p *platform) {
	b.setEndpoint(p, "enabled")
	for collection, order := range map[string]fields{"payments": b.unpaid, "refunds": b.refund, "payouts": b.payout} {
		p.payAtSandbox(order)
		p.await(collection+"/"+order["id"], "status", "paid")
	}
	p.until("the webhook that waited and a new one come, signed with the earlier secret", func() bool {
		return b.hooks.has(b.unannounced["id"]) && b.hooks.has(b.unpaid["id"])
	})
	p.post("payments/"+b.escrow["id"]+"/release", `{}`)
	p.post("holds/"+b.hold["id"]+"/capture", `{}`)
	p.do(call{b.approverKey, "review", "transfers/" + b.reviewed["id"] + "/review", `{"approve": true}`})
	p.await("transfers/"+b.reviewed["id"], "status", "settled")
	p.do(call{b.approverKey, "approve", "approvals/" + b.proposal["id"] + "/approve", `{}`})
	p.await("refunds/"+p.await("approvals/"+b.proposal["id"], "status", "executed")["result"], "status", "paid")
}

func (b *business) finishWithTime(p *platform) {
	p.run("clock", "advance", "2d")
	assert.Equal(p.t, "canceled", p.get("payments/" + b.abandoned["id"])["status"])
	assert.Equal(p.t, "settled", p.get("transfers/" + b.scheduled["id"])["status"])
	assert.Equal(p.t, "expired", p.get("holds/" + b.lapsingHold["id"])["status"])
	assert.Equal(p.t, "settled", p.get("payments/" + b.paid["id"])["status"])
	// The buyer has 500 + 40 - 15 - 60 - 7 - 13 - 9 - 25, and the seller 30 + 20 + 1 + 7 + 13 + 9.
	for account, balance := range map[string]string{b.buyer: "411.00", b.seller: "80.00"} {
		now := p.get("accounts/" + account)
		assert.Equal(p.t, []string{balance, "0.00"}, []string{now["balance"], now["held"]})
	}
}

// checkSeals closes the day of the upgrade, and checks it offline together with the earlier build's day.
func (b *business) checkSeals(p *platform, sealedAs string) {
	day, err := time.Parse(time.DateOnly, b.closedDay)
	require.NoError(p.t, err)
	next := day.AddDate(0, 0, 1).Format(time.DateOnly)
	p.await("closes/"+p.post("closes", `{"date": %q}`, next)["id"], "status", "completed")
	require.NotEmpty(p.t, sealedAs)
	assert.Equal(p.t, sealedAs, p.get("days/" + next)["previous_hash"])
	args := []string{"seals", "check", "--public-key", write(p.t, "seal.pem", p.run("seals", "key")+"\n")}
	for _, date := range []string{b.closedDay, next} {
		args = append(args, write(p.t, date+".jsonl", string(p.download("days/"+date+"/export?format=jsonl"))))
	}
	p.run(args...)
}

func (p *platform) expectSignIn(role, passwordFile string) {
	password, err := os.ReadFile(passwordFile)
	require.NoError(p.t, err)
	form := url.Values{"email": {role + "@payloom.localhost"}, "password": {strings.TrimSpace(string(password))}}
	request, err := http.NewRequestWithContext(p.t.Context(), http.MethodPost, p.env["URL"]+"/console/sign-in",
		strings.NewReader(form.Encode()))
	require.NoError(p.t, err)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	jar, err := cookiejar.New(nil)
	require.NoError(p.t, err)
	response, err := (&http.Client{Jar: jar}).Do(request)
	require.NoError(p.t, err)
	defer response.Body.Close()
	assert.Equal(p.t, http.StatusOK, response.StatusCode, role)
	assert.Equal(p.t, "/console", strings.TrimSuffix(response.Request.URL.Path, "/"), role)
}

func (p *platform) expectDoctorsView() {
	stdout, stderr, code := p.try("doctor", "--json", "--public-url", p.env["URL"])
	require.Equal(p.t, 1, code, stderr)
	report, statuses := flatten(p.t, []byte(stdout)), fields{}
	for path, check := range report {
		if line, isName := strings.CutSuffix(path, "/check"); isName {
			statuses[check] = report[line+"/status"]
		}
	}
	assert.Subset(p.t, statuses, fields{
		"schema": "pass", "restore": "pass", "two-people": "pass", "durable-commits": "pass", "workers": "warn",
		"encryption-keys": "pass", "sandbox": "fail", "own-database": "fail", "test-clock": "fail",
	}, stdout)
}

func write(t *testing.T, name, content string) string {
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// receiver remembers the events and orders of the webhooks that were signed with its secret.
type receiver struct {
	url    string
	secret atomic.Pointer[string]
	heard  sync.Map
}

func newReceiver(t *testing.T) *receiver {
	r := &receiver{}
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		if event, err := client.ReadWebhook(request, *r.secret.Load()); assert.NoError(t, err) {
			order, _ := event.Order()
			r.heard.Store(event.ID, true)
			r.heard.Store(order.ID, true)
		}
	}))
	t.Cleanup(server.Close)
	r.url = server.URL
	return r
}

func (r *receiver) has(objectID string) bool {
	_, heard := r.heard.Load(objectID)
	return heard
}
