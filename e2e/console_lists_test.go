package e2e

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/dev/orderseed"
	"github.com/payloom/payloom/internal/infra/listing"
)

// export returns one column of a list's CSV file.
func (v visitor) export(path, column string) []string {
	v.t.Helper()
	file := v.open(v.open(path).Find(`a:contains("Export CSV")`).AttrOr("href", "")).shows(http.StatusOK)
	rows, err := csv.NewReader(bytes.NewReader(file.body)).ReadAll()
	require.NoError(v.t, err)
	require.Contains(v.t, rows[0], column)
	return slicex.Map(rows[1:], func(row []string) string { return row[slices.Index(rows[0], column)] })
}

func TestAnExportKeepsTextAsText(t *testing.T) {
	t.Parallel()
	s := start(t)
	v := s.signedIn(s.employ("viewer"))
	for text, want := range map[string]string{
		"=1+1": "'=1+1", "@home": "'@home", "-5": "'-5", "+49 30 1234": "'+49 30 1234", `茶, "green"`: `茶, "green"`,
	} {
		wallet := s.openAccount(wire.NewAccount{Currency: "USD", Name: text, Owner: text})
		request := usd("1234.50", wallet, "succeed")
		request.Description, request.Reference = text, text
		s.await(s.pay(request), "paid")
		owned := "?owner=" + url.QueryEscape(text)
		assert.Equal(t, []string{want}, v.export("/console/orders"+owned, "description"))
		assert.Equal(t, []string{want}, v.export("/console/accounts"+owned, "name"))
		assert.Equal(t, []string{want}, v.export("/console/accounts/"+wallet.String(), "reference"))
		assert.Equal(t, []string{"1234.50"}, v.export("/console/orders"+owned, "amount"))
	}
	overdrawn := s.openAccount(wire.NewAccount{Currency: "USD", Owner: "overdrawn", OverdraftLimit: "10"})
	created[wire.Transaction](s.move(overdrawn, s.wallet(), "5.00"))
	assert.Equal(t, []string{"-5.00"}, v.export("/console/accounts?owner=overdrawn", "balance"),
		"a number stays a number")
}

func TestListsArePagedFilteredAndExportedWhole(t *testing.T) {
	t.Parallel()
	s := start(t)
	model, v := s.paid("10.00", s.wallet()), s.signedIn(s.employ("viewer"))
	seed := func(count int) []string {
		copies, err := orderseed.Payments(t.Context(), s.DB, model.ID, model.CreatedAt,
			slices.Repeat([]int64{100}, count))
		require.NoError(t, err)
		return slicex.Map(copies, id.Order.String)
	}
	day := calendar.DateOf(model.CreatedAt, time.UTC)
	thatDay, all := fmt.Sprintf("/console/orders?from=%s&to=%s", day, day), append(seed(60), model.ID.String())

	var shown []string
	for path := thatDay; path != ""; {
		page := v.open(path).shows(http.StatusOK)
		for _, link := range page.Find("tbody .lead").EachIter() {
			shown = append(shown, strings.TrimPrefix(link.AttrOr("href", ""), "/console/orders/"))
		}
		path = page.Find("[rel=next]").AttrOr("href", "")
	}
	assert.ElementsMatch(t, all, shown)
	all = append(all, seed(listing.MaxLimit)...)
	assert.ElementsMatch(t, all, v.export(thatDay, "id"))

	for _, query := range []string{
		"status=failed", "owner=nobody", "to=" + string(day.AddDays(-1)), "from=" + string(day.AddDays(1)),
	} {
		v.open("/console/orders?"+query).shows(http.StatusOK, "Nothing matches")
	}
	for range 100 { // An owner with many accounts is looked up another way.
		s.openAccount(wire.NewAccount{Currency: "USD", Owner: "chain"})
	}
	owned := s.paid("10.00", s.openAccount(wire.NewAccount{Currency: "USD", Owner: "chain"}))
	assert.Equal(t, []string{owned.ID.String()}, v.export("/console/orders?owner=chain", "id"))
	for query, complaint := range map[string]string{
		"from=yesterday": "From", "from=2026-03-02&to=2026-03-01": "before the first day",
		"status=lost": "must be one of", "currency=XYZ": "Currency",
		"account=acc_1": "Account", "cursor=x": "Cursor", "owner=%00": "Owner", "owner=%ff": "Owner",
		"kind=gift": "Kind", "format=pdf": "csv or xlsx",
	} {
		assert.Contains(t, v.open("/console/orders?"+query).shows(http.StatusBadRequest).text("[role=alert]"),
			complaint)
	}
}

func TestSearchFindsAnOrderByEachOfItsNames(t *testing.T) {
	t.Parallel()
	s := start(t)
	v, request := s.signedIn(s.employ("viewer")), usd("10.00",
		s.openAccount(wire.NewAccount{Currency: "USD", Owner: "customer 7"}), "succeed")
	request.Reference = "50% of 'order' #1"
	answer := s.post("/v1/payments", request)
	payment := s.await(created[wire.Order](answer), "paid")
	search := func(text string) webPage { return v.open("/console/search?q=" + url.QueryEscape(text)) }

	for _, name := range []string{
		payment.ID.String(), " " + strings.ToUpper(payment.ID.String()) + "\n", string(payment.OrderNo),
		request.Reference, payment.ChannelRef, answer.header.Get("Request-Id"),
	} {
		assert.Equal(t, orderPage(payment), search(name).shows(http.StatusOK).path(), name)
	}
	assert.Equal(t, "/console/accounts/"+payment.To.String(), search("customer 7").path())
	search("50%").shows(http.StatusOK, "Nothing goes by “50%”")
	search(strings.Repeat("x", 256)).shows(http.StatusBadRequest, "255")

	namesake := s.openAccount(wire.NewAccount{Currency: "USD", Reference: request.Reference})
	search(request.Reference).shows(http.StatusOK, payment.ID.String(), namesake.String())
}

func TestEmptyBooksHavePagesAndTimesNameTheirZone(t *testing.T) {
	t.Parallel()
	s := start(t, withoutWorker)
	require.NoError(t, s.Keys.EnsureTenant(t.Context(), "shanghai", "Asia/Shanghai"))
	shop := s.newKey("shanghai", access.AllScopes...)
	v := shop.signedIn(s.employIn("shanghai", "admin"))
	for path := range strings.FieldsSeq(`/ /search /orders /disputes /accounts /holds /reviews /stuck /approvals /reconciliation /runs /breaks
		/fee-plans /settlement-plans /plan-backtest /checkouts /payment-methods /order-check /resolve-breaks /imports
		/trial-balance /days /webhooks /events /rules /lists /statements /in-transit /remittances /payout-runs /payees`) {
		assert.NotEmpty(t, v.open("/console"+path).shows(http.StatusOK).text(".empty p"), path)
	}

	account, zone := shop.account(shop.wallet()), time.FixedZone("", 8*60*60)
	v.open("/console/accounts/"+account.ID.String()).shows(http.StatusOK,
		account.CreatedAt.In(zone).Format("2 Jan 2006, 15:04:05")+" UTC+08:00")
	assert.Equal(t, []string{account.CreatedAt.In(zone).Format(time.RFC3339)},
		v.export("/console/accounts", "created_at"))
}
