package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/channels"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/dev/pgtest"
)

const bookTitle, shopPath = "Double Entry for Beginners", "/shop"

func (s *system) newCheckout(to id.Account) wire.NewCheckout {
	return wire.NewCheckout{
		Amount: "24.00", Currency: "USD", To: to, Description: bookTitle, ReturnURL: s.url + shopPath,
	}
}

func (c client) checkOut(request wire.NewCheckout) wire.Checkout {
	c.t.Helper()
	return created[wire.Checkout](c.post("/v1/checkouts", request))
}

func (c client) awaitCheckout(checkout wire.Checkout, status wire.CheckoutStatus) wire.Checkout {
	c.t.Helper()
	eventually(c.t, "a checkout that is "+string(status), func() (any, bool) {
		checkout = ok[wire.Checkout](c.get("/v1/checkouts/" + checkout.ID.String()))
		return checkout, checkout.Status == status
	})
	return checkout
}

// attempt returns a checkout's attempt with that number, once its channel has given the buyer a way to pay.
func (c client) attempt(checkout wire.Checkout, number int) wire.Order {
	c.t.Helper()
	attempts := c.awaitCheckout(checkout, "open").Attempts
	require.Len(c.t, attempts, number)
	return c.awaitBuyer(ok[wire.Order](c.get("/v1/payments/" + attempts[number-1].String())))
}

// pick sends a checkout's form, and returns the page to which that leads.
func pick(t *testing.T, checkout wire.Checkout, way string, headers ...string) reply {
	return exchange(t, http.MethodPost, checkout.URL, "way="+way,
		append(headers, "Content-Type", "application/x-www-form-urlencoded")...)
}

func (s *system) addCheckoutLists(objects map[string]fmt.Stringer, filters map[string][]filterCase) {
	request := s.newCheckout(s.wallet())
	request.Reference, request.Metadata = "cart-of-the-lists", wire.Pairs{"tag": "x"}
	objects["/v1/checkouts"] = s.checkOut(request).ID
	filters["/v1/checkouts"] = []filterCase{
		{"status", "open", "expired"}, {"reference", request.Reference, "another"}, {"metadata", "[tag]=x", "[tag]=y"},
	}
}

func TestACheckoutsPageWorksWithNoScriptAndKeepsTheBooksToItself(t *testing.T) {
	t.Parallel()
	s := start(t, withChannels(withBank))
	till, buyer := s.wallet(), s.walletWith("4.00")
	request := s.newCheckout(till)
	request.Reference, request.Metadata = "private-reference", wire.Pairs{"note": "private-note"}
	request.Sources, request.ExpiresIn = []wire.NewSource{{From: buyer}}, new(int64(7*24*60*60))
	checkout := created[wire.Checkout](s.post("/v1/checkouts", request, idempotencyKey, "once"))
	assert.Equal(t, checkout.URL, created[wire.Checkout](s.post("/v1/checkouts", request, idempotencyKey, "once")).URL)
	shows := func(page reply, status int, words ...string) {
		t.Helper()
		body := string(page.body)
		assert.Equal(t, status, page.status)
		assert.True(t, hasAll(body, words), body)
		assert.NotRegexp(t, `acc_|chk_|private-|`+s.channel, body)
		assert.Contains(t, page.header.Get("Content-Security-Policy"), "frame-ancestors 'none'")
		assert.Equal(t, "strict-origin", page.header.Get("Referrer-Policy"))
		assert.Equal(t, "no-store", page.header.Get("Cache-Control"))
	}
	shows(exchange(t, http.MethodGet, checkout.URL, nil), http.StatusOK, bookTitle, "−4.00 USD", "20.00 USD", "Card")
	shows(exchange(t, http.MethodGet, checkout.URL+"x", nil), http.StatusNotFound, "This link is not valid")
	shows(pick(t, checkout, "card", "Sec-Fetch-Site", "cross-site"), http.StatusForbidden)
	shows(pick(t, checkout, "cheque"), http.StatusUnprocessableEntity, "Choose one of these")

	pick(t, checkout, "bank_transfer")
	transfer := s.attempt(checkout, 1)
	shows(exchange(t, http.MethodGet, checkout.URL+"/1", nil), http.StatusOK, ourIBAN, string(transfer.OrderNo),
		"<dd>20.00 USD")
	pick(t, checkout, "card")
	payment := s.attempt(checkout, 2)
	assert.Contains(t, string(pick(t, checkout, "card").body), payment.OrderNo, "the buyer lands on the pay page")
	s.sandbox.decide(payment, "pay")
	assert.Equal(t, &payment.ID, s.awaitCheckout(checkout, "complete").Payment)
	shows(pick(t, checkout, "card"), http.StatusOK, "Payment received", request.ReturnURL)
	s.await(transfer, "canceled")
	assert.Equal(t, []string{"0.00", "24.00"}, s.balances(buyer, till))
	assert.NotContains(t, s.log.String(), path.Base(checkout.URL))

	request = s.newCheckout(till)
	request.Method, request.ExpiresIn = "bank_transfer", new(int64(24*60*60))
	assert.Contains(t, s.post("/v1/checkouts", request).refused(http.StatusBadRequest, "invalid_request").Detail,
		"two days")

	unpaid, staff := s.checkOut(s.newCheckout(till)), s.signedIn(s.employ("operator"))
	staff.open("/console/checkouts").shows(http.StatusOK, "private-reference")
	staff.open("/console/checkouts/"+checkout.ID.String()).shows(http.StatusOK, "duplicate", payment.ID.String())
	staff.do("/console/checkouts/"+unpaid.ID.String(), "expire").shows(http.StatusOK, "The checkout has expired")
	shows(exchange(t, http.MethodGet, unpaid.URL, nil), http.StatusOK, "This link has expired")
}

func TestACheckoutIsPaidThroughEachRealChannel(t *testing.T) {
	t.Parallel()
	for brand, channel := range map[string]realChannel{
		"card": stripe, "paypal": payPal, "alipay": alipay, "wechatpay": weChatPay,
	} {
		t.Run(brand, func(t *testing.T) {
			m := channel.start(t)
			request := m.newCheckout(m.openAccount(wire.NewAccount{Currency: channel.currency}))
			// That is longer than a page of Stripe's or a code of Alipay's can last.
			request.Currency, request.ExpiresIn = channel.currency, new(int64(3*24*60*60))
			checkout := m.checkOut(request)
			var payment wire.Order
			for n, agent := range []string{"Mobile", "Desktop"} {
				// It is sent to the handler, as a client would follow the answer to the provider's own host.
				form := httptest.NewRequestWithContext(t.Context(), http.MethodPost, checkout.URL,
					strings.NewReader("way="+brand))
				form.Header.Set("Content-Type", "application/x-www-form-urlencoded")
				form.Header.Set("User-Agent", agent)
				require.Equal(t, http.StatusSeeOther, m.inbound.deliver(form).Code)
				if brand == "card" || brand == "paypal" { // Each has one page for all devices.
					payment = m.attempt(checkout, 1)
				} else if payment = m.attempt(checkout, n+1); agent == "Mobile" {
					assert.Contains(t, payment.NextAction.URL, url.QueryEscape(checkout.URL+"/1"))
				}
			}
			require.True(t, m.provider.Pay(channels.Order{OrderNo: payment.OrderNo}))
			m.awaitCheckout(checkout, "complete")
			m.expectBalance(request.To, "24.00")
		})
	}
}

func namingTheMerchant(s *setup) {
	s.Config.Checkout.Merchants = map[id.Tenant]string{pgtest.Tenant: "Ledger Books"}
}
