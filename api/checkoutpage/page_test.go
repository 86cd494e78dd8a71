package checkoutpage

import (
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/files/qrcode"
	"github.com/payloom/payloom/internal/payments/checkouts"
	"github.com/payloom/payloom/internal/payments/provider"
	sm "github.com/payloom/payloom/statemachine"
)

func request(target string, headers ...string) *http.Request {
	r := httptest.NewRequest(http.MethodGet, target, nil) //nolint:noctx // It is never sent.
	for pair := range slices.Chunk(headers, 2) {
		r.Header.Set(pair[0], pair[1])
	}
	return r
}

func TestEachLanguageHasEveryText(t *testing.T) {
	t.Parallel()
	var first []string
	for _, each := range tongues {
		file, err := locales.ReadFile("locales/" + each.Tag.String() + ".json")
		require.NoError(t, err)
		var texts map[string]string
		require.NoError(t, json.Unmarshal(file, &texts))
		if first == nil {
			first = slices.Sorted(maps.Keys(texts))
		}
		assert.Equal(t, first, slices.Sorted(maps.Keys(texts)), each.Name)
	}
}

func TestEveryScreenRendersAndKeepsTheShopsTextAsText(t *testing.T) {
	t.Parallel()
	for _, name := range []screenName{
		choosing, noWays, preparing, checking, atChannel, scanning, transferring, closing, paid, authorized, calledOff,
		expired, unknownLink, outOfOrder,
	} {
		for _, each := range tongues {
			w := httptest.NewRecorder()
			reply := render(w, request("/?lang="+each.Code), http.StatusOK, screen{
				Name: name, Merchant: "<b>{{.Way}}", Description: "<b>", Amount: money.Currency("USD").Of(1234567_89),
				Ways: []provider.Brand{provider.Card, "novel"}, Brand: provider.Alipay, Code: "https://qr.test/1",
			})
			require.NoError(t, reply.Fault, name)
			assert.NotContains(t, w.Body.String(), "<b>")
			assert.Contains(t, w.Body.String(), "1,234,567.89")
		}
	}
}

func TestTheLanguageIsTheSwitchesOrElseTheBrowsers(t *testing.T) {
	t.Parallel()
	for want, requests := range map[string][]*http.Request{
		"en": {
			request("/"), request("/?lang=xx", "Accept-Language", "fr"), request("/", "Accept-Language", ";;"),
			request("/?lang=en", "Cookie", languageCookie+"=zh"),
		},
		"zh": {
			request("/", "Accept-Language", "zh-CN,en;q=0.5"), request("/", "Accept-Language", "zh-TW,zh;q=0.9"),
			request("/", "Accept-Language", "en", "Cookie", languageCookie+"=zh"),
		},
	} {
		for _, r := range requests {
			assert.Equal(t, want, tongueOf(httptest.NewRecorder(), r).Code, r.Header)
		}
	}
}

func TestTheBuyerIsToldFromTheRequest(t *testing.T) {
	t.Parallel()
	for want, r := range map[checkouts.Buyer]*http.Request{
		{Device: provider.Desktop, Address: "192.0.2.1"}: request("/", "X-Forwarded-For", "unknown"),
		{Device: provider.Phone, Address: "192.0.2.7"}: request("/",
			"User-Agent", "iPhone Mobile/15", "X-Forwarded-For", "192.0.2.7, 192.0.2.8"),
		{Device: provider.InWeChat, Address: "192.0.2.1"}: request("/", "User-Agent", "Android MicroMessenger/8"),
	} {
		assert.Equal(t, want, buyerOf(r))
	}
}

func TestRisksRefusalReadsLikeAnyOtherFailure(t *testing.T) {
	t.Parallel()
	noticeFor := func(code sm.FailureCode) message {
		return noticeOf(sm.State{Status: sm.Failed, FailureCode: code}, time.Time{})
	}
	assert.Equal(t, noticeFor(sm.SourcesFallShort), noticeFor(sm.RiskDenied))
	assert.NotEqual(t, noticeFor(sm.ChannelDeclined), noticeFor(sm.RiskDenied))
}

func TestABuyerIsSentOnlyToAWebPage(t *testing.T) {
	t.Parallel()
	assert.Empty(t, pageOf(&sm.NextAction{Type: sm.ActionRedirect, URL: "data:text/html,hello"}))
	assert.NotEmpty(t, pageOf(&sm.NextAction{Type: sm.ActionRedirect, URL: "https://acme.test/pay"}))
}

func TestACodeIsDarkOnLightWithinItsMargin(t *testing.T) {
	t.Parallel()
	code, err := qrcode.Draw("x")
	require.NoError(t, err)
	assert.Equal(t, 21+2*qrcode.QuietZone, code.Size)
	// The first row begins with a finder's seven dark modules, and then a light one.
	assert.True(t, strings.HasPrefix(code.Path, "M4 4h"))
	assert.Contains(t, code.Path, "M10 4h")
	assert.NotContains(t, code.Path, "M11 4h")
}
