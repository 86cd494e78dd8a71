package e2e

import (
	"context"
	"flag"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/device"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/wire"
)

var checkoutPictures = flag.String("checkout-pictures", "", "a folder for pictures of the checkout's page")

// wording is what the checkout's page says in one language.
type wording struct{ name, choose, card, wallet, scan, declined, paid, expired string }

var wordings = map[string]wording{
	"en": {
		"English", "Choose how to pay", "Card", "Wallet", "Scan to pay", "was declined", "Payment received",
		"This link has expired",
	},
	"zh": {
		"中文", "选择支付方式", "银行卡", "电子钱包", "扫码支付", "支付被拒绝",
		"支付成功", "链接已过期",
	},
}

// shopper is a buyer with one device, one language and two tabs.
type shopper struct {
	*system
	phone         bool
	says          wording
	label         string
	first, second tab
	// holding is shared by all buyers, as one at a time can hold the sandbox's callbacks.
	holding *sync.Mutex
}

// newTab returns one that has been switched to the buyer's language.
func (b shopper) newTab(chromium browser) tab {
	b.t.Helper()
	p := chromium.newTab(b.client)
	if b.phone {
		p.do(chromedp.Emulate(device.Info{
			UserAgent: "Mozilla/5.0 (iPhone) Mobile", Width: phoneWidth, Height: windowHeight, Scale: 1, Mobile: true,
		}))
	}
	p.open("/checkout/unknown")
	p.follow(b.says.name)
	return p
}

// opens tries again if the page before was a paid one, whose own return to the shop can cut the way short.
func (b shopper) opens(p tab, checkout wire.Checkout) tab {
	b.t.Helper()
	eventually(b.t, "the checkout's page", func() (any, bool) {
		ctx, cancel := context.WithTimeout(p.ctx, patience)
		defer cancel()
		_, err := chromedp.RunResponse(ctx, chromedp.Navigate(checkout.URL))
		return err, err == nil
	})
	return p
}

// sees also checks that the page fits the screen.
func (b shopper) sees(p tab, picture string, words ...string) {
	b.t.Helper()
	p.sees(words...)
	assert.True(b.t, perform(p, chromedp.Evaluate[bool](
		`document.documentElement.scrollWidth <= document.documentElement.clientWidth`)), picture)
	if *checkoutPictures != "" {
		require.NoError(b.t, os.WriteFile(filepath.Join(*checkoutPictures, b.label+"-"+picture+".png"),
			perform(p, chromedp.FullScreenshot(100)), 0o600))
	}
}

const sandboxPay = "Pay 24.00 USD"

// payByKeyboard also sees the buyer go back to the shop unasked.
func (b shopper) payByKeyboard() {
	till := b.wallet()
	request := b.newCheckout(till)
	request.ReturnURL = b.url + "/healthz?back"
	checkout := b.checkOut(request)
	p := b.opens(b.first, checkout)
	b.sees(p, "choose", "Ledger Books", "24.00", bookTitle, b.says.choose, b.says.card, b.says.wallet)
	p.do(chromedp.KeyEvent("\t"))
	p.load(chromedp.KeyEvent("\r"))
	b.goesOn(p)
	p.follow(sandboxPay)
	eventually(b.t, "the buyer to be back at the shop", func() (any, bool) {
		at, err := chromedp.Run(p.ctx, chromedp.Location())
		return at, err == nil && at == checkout.ReturnURL
	})
	b.expectBalance(till, "24.00")
}

// goesOn reaches the sandbox's page. If the channel was slow to answer, that takes one more click.
func (b shopper) goesOn(p tab) {
	b.t.Helper()
	if strings.HasPrefix(p.path(), "/checkout/") {
		eventually(b.t, "the way to the channel's page", func() (any, bool) {
			return nil, perform(p, chromedp.Evaluate[bool](`document.querySelector("a.button") !== null`))
		})
		p.follow(p.offers()[0])
	}
	p.sees(sandboxPay)
}

func (b shopper) payAfterADecline() {
	till := b.wallet()
	p := b.opens(b.first, b.checkOut(b.newCheckout(till)))
	p.follow(b.says.card)
	b.goesOn(p)
	p.follow("Decline")
	b.sees(p, "declined", b.says.declined, b.says.choose)
	p.follow(b.says.card)
	b.goesOn(p)
	p.follow(sandboxPay)
	b.sees(p, "paid", b.says.paid)
	b.expectBalance(till, "24.00")
}

func (b shopper) payInTwoTabs() {
	till := b.wallet()
	checkout := b.checkOut(b.newCheckout(till))
	first, second := b.opens(b.first, checkout), b.opens(b.second, checkout)
	first.follow(b.says.wallet)
	byWallet := b.attempt(checkout, 1)
	if b.phone {
		b.opens(first, checkout)
	} else {
		b.sees(first, "scan", b.says.scan)
	}
	second.follow(b.says.card)
	byCard := b.attempt(checkout, 2)

	b.payUnheard(byWallet, byCard)
	first.sees(b.says.paid)
	loser := byCard
	if *b.awaitCheckout(checkout, "complete").Payment == byCard.ID {
		loser = byWallet
	}
	eventually(b.t, "the second payment to be refunded", func() (any, bool) {
		theirs := b.sandbox.view(loser)
		return theirs, theirs.AmountRefunded == "24.00"
	})
	b.expectBalance(till, "24.00")
}

// payUnheard has the sandbox take them all before Payloom has heard of any.
func (b shopper) payUnheard(payments ...wire.Order) {
	b.holding.Lock()
	defer b.holding.Unlock()
	defer b.inbound.holdRequests(b.t, callbacks).release()
	for _, payment := range payments {
		b.sandbox.decide(payment, "pay")
	}
}

func (b shopper) payTooLate() {
	request := b.newCheckout(b.wallet())
	request.ExpiresIn = new(int64(2))
	checkout := b.checkOut(request)
	p := b.opens(b.first, checkout)
	b.sees(p, "expired", b.says.expired)
	assert.NotContains(b.t, p.offers(), b.says.card)
	b.awaitCheckout(checkout, "expired")
}

func TestBuyersPayACheckoutInABrowser(t *testing.T) {
	t.Parallel()
	chromium, s := startBrowser(t), start(t, namingTheMerchant)
	// A browser stays where it is after this answer, so a page of success can be read at leisure.
	s.inbound.divert("GET "+shopPath, func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusNoContent)
	})
	// The buyers mostly wait, so they go at once however few tests may run in parallel.
	var buyers sync.WaitGroup
	var holding sync.Mutex
	for size, phone := range map[string]bool{"desktop": false, "phone": true} {
		for language, says := range wordings {
			label := size + "-" + language
			buyers.Go(func() {
				t.Run(label, func(t *testing.T) {
					b := shopper{system: s.in(t), phone: phone, says: says, label: label, holding: &holding}
					b.first, b.second = b.newTab(chromium), b.newTab(chromium)
					b.payByKeyboard()
					b.payAfterADecline()
					b.payInTwoTabs()
					b.payTooLate()
				})
			})
		}
	}
	buyers.Wait()
}
