package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/clock"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/notify/notifytest"
)

// The clock holds for a whole process, so this platform is a `payloom up` of its own.
func TestTheClockMovesTheWholeBusiness(t *testing.T) {
	t.Parallel()
	data, settings := dataFolder(t), writeConfig(t, "day_close: [{tenant: default, at: '06:00'}]")
	first := up(t, data, "--config", settings)
	assert.Contains(t, first.env.run(t, "clock"), "which is the real time")
	assert.Contains(t, first.env.fail(t, "clock", "advance", "--to", "2001-01-01"), "never goes back")

	api, now := first.api, time.Now()
	seller, buyer := api.wallet(), api.walletWith("50.00")
	unpaid := api.awaitBuyer(api.pay(usd("1.00", seller, "manual")))
	inEscrow := usd("10.00", seller, "succeed")
	inEscrow.Escrow, inEscrow.ReleaseAt = new(true), new(now.Add(30*time.Hour))
	escrow := api.await(api.pay(inEscrow), "paid")
	transfer := api.transfer(wire.NewTransfer{
		From: buyer, To: seller, Amount: "5.00", Currency: "USD", ExecuteAt: new(now.Add(40 * time.Hour)),
	})
	request := hold(buyer, seller, "2.00")
	request.ExpiresIn = new(int64(2 * 3600))
	held := created[wire.Hold](api.post("/v1/holds", request))
	bankPayout := first.handOverBankPayout()

	// It is killed on the way, and goes on by itself.
	const days, key = `{"by": 259200}`, "three-days"
	asked := ok[wire.ClockAdvance](api.do(http.MethodPost, "/v1/test-clock/advance", days, idempotencyKey, key,
		"Prefer", "respond-async"))
	api.await(unpaid, "canceled")
	first.stop(syscall.SIGKILL)
	second := up(t, data, "--config", settings)
	api = second.api
	var advance wire.ClockAdvance
	eventually(t, "the end of the advance", func() (any, bool) {
		advance = ok[wire.ClockAdvance](api.do(http.MethodPost, "/v1/test-clock/advance", days, idempotencyKey, key))
		return advance, advance.Status != wire.ClockAdvanceStatusRunning
	})
	require.Equal(t, wire.ClockAdvanceStatusCompleted, advance.Status, advance.FailureDetail)
	assert.Equal(t, asked.ID, advance.ID)

	timeOf := func(what, object string) time.Time {
		n := slices.IndexFunc(advance.Happened, func(h wire.Happening) bool {
			return h.Type == what && (h.Object == object || h.Detail == object)
		})
		require.NotEqual(t, -1, n, "no %s of %s in %v", what, object, advance.Happened)
		return advance.Happened[n].At
	}
	// The slack is for the real time that a restart may take.
	expectAt := func(due, happened time.Time) { assert.WithinRange(t, happened, due, due.Add(5*time.Minute)) }
	expectAt(*unpaid.ExpiresAt, timeOf("payment.canceled", unpaid.ID.String()))
	expectAt(*held.ExpiresAt, timeOf("hold.expired", held.ID.String()))
	expectAt(*escrow.ReleaseAt, timeOf("payment.released", escrow.ID.String()))
	expectAt(*transfer.ExecuteAt, timeOf("transfer.settled", transfer.ID.String()))
	timeOf("payout.settled", bankPayout.ID.String())
	for day := range 2 {
		date := calendar.DateOf(asked.From, time.UTC).AddDays(day)
		morning := date.AddDays(1).Start(time.UTC)
		expectAt(morning.Add(4*time.Hour), timeOf("reconciliation.completed", "sandbox "+string(date)))
		expectAt(morning.Add(6*time.Hour), timeOf("close.completed", string(date)))
	}
	api.expectBalance(seller, "15.00")
	assert.Empty(t, api.ids("/v1/breaks?status=open"))

	// What is new has business time, and signatures keep real time.
	merchant := notifytest.NewReceiver(t, http.StatusOK)
	endpoint := api.subscribe(wire.NewWebhookEndpoint{URL: merchant.URL, Events: []string{"payment.paid"}})
	later := api.await(api.pay(usd("3.00", seller, "succeed")), "paid")
	assert.NoError(t, merchant.Await(t, 1)[0].Verify(endpoint.Secret))
	since := "?since=" + asked.To.Format(time.RFC3339)
	assert.Equal(t, []string{later.ID.String()}, api.ids("/v1/payments"+since))
	assert.Len(t, api.ids("/v1/deliveries"+since), 1)
	assert.Greater(t, later.ID.String(), "pay_"+id.Floor(now.Add(2*clock.Day)))

	password, err := os.ReadFile(filepath.Join(data, "admin-password"))
	require.NoError(t, err)
	admin := api.stranger()
	admin.signIn("admin@payloom.localhost", strings.TrimSpace(string(password)))
	admin.open("/console/test-clock").shows(http.StatusOK, "hold.expired", "The test clock is 3 days ahead")
	admin.do("/console/test-clock", "advance", "by", "1h")
	admin.open("/console/orders").shows(http.StatusOK, "The test clock is 3 days and 1 hour ahead")
	assert.Contains(t, second.env.run(t, "clock", "advance", "1h"), "3 days and 2 hours ahead")

	assert.Contains(t, second.env.run(t, "verify"), "The books pass")
	for _, part := range []string{"api", "worker"} {
		assert.Contains(t, second.env.fail(t, part), "a test clock has moved this database")
	}
	second.expectCleanStop(syscall.SIGTERM)
}

// handOverBankPayout returns a payout whose file the pretend bank has.
func (l local) handOverBankPayout() wire.Order {
	const bank = "sandbox-bank"
	cash := l.api.openAccount(wire.NewAccount{Currency: "EUR", Type: "asset"})
	wallet := l.api.openAccount(wire.NewAccount{Currency: "EUR"})
	created[wire.Transaction](l.api.post("/v1/transactions", wire.NewTransaction{
		Postings: []wire.NewPosting{{From: cash, To: wallet, Amount: "20.00", Currency: "EUR"}},
	}))
	payout := l.api.payOut(wire.NewPayout{
		From: wallet, Amount: "20.00", Currency: "EUR", Channel: bank,
		Destination: wire.Pairs{"name": "Tischlerei Süd", "iban": "DE02100500000054540402"},
	}, "Prefer", "respond-async")
	l.api.awaitTimeline(payout, "pending")
	remittance := created[wire.Remittance](
		l.api.post("/v1/remittances", wire.NewRemittance{Channel: bank, Currency: "EUR"}))
	require.Equal(l.api.t, http.StatusOK, l.api.get("/v1/remittances/"+remittance.ID.String()+"/file").status)
	return payout
}
