package e2e

import (
	"net"
	"net/http"
	"net/url"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/wire"
)

func TestLinksSurviveARestartOnOtherPorts(t *testing.T) {
	t.Parallel()
	data := dataFolder(t)
	first := up(t, data)
	wallet := first.api.wallet()
	payment := first.api.awaitBuyer(first.api.pay(usd("10.00", wallet, "manual")))
	checkout := created[wire.Checkout](first.api.post("/v1/checkouts",
		wire.NewCheckout{To: wallet, Amount: "5.00", Currency: "USD", ReturnURL: "https://shop.example/thanks"}))
	first.stop(syscall.SIGTERM)
	for _, former := range []string{first.env["URL"], first.env["SANDBOX_URL"]} {
		// If this fails, the port is taken already, which serves as well.
		if taken, err := new(net.ListenConfig).Listen(t.Context(), "tcp", strings.TrimPrefix(former, "http://")); err == nil {
			t.Cleanup(func() { assert.NoError(t, taken.Close()) })
		}
	}

	second := up(t, data)
	link := ok[wire.Checkout](second.api.get("/v1/checkouts/" + checkout.ID.String())).URL
	require.Equal(t, strings.Replace(checkout.URL, first.env["URL"], second.env["URL"], 1), link)
	assert.Equal(t, http.StatusOK, exchange(t, http.MethodGet, link, nil).status)

	link = second.api.awaitBuyer(payment).NextAction.URL
	require.Equal(t, second.env["SANDBOX_URL"]+"/pay/"+string(payment.OrderNo), link)
	second.api.stranger().submitTo(link, url.Values{"choice": {"pay"}}).shows(http.StatusOK, "Payment complete")
	second.api.await(payment, "paid")
}

// submitTo sends a form to a page that is not the console's.
func (v visitor) submitTo(address string, values url.Values) webPage {
	v.t.Helper()
	v.url = ""
	return v.submit(webForm{address, values})
}
