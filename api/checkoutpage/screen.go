package checkoutpage

import (
	"net/url"
	"time"

	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/payments/cashier"
	"github.com/payloom/payloom/internal/payments/orders"
	"github.com/payloom/payloom/internal/payments/provider"
	sm "github.com/payloom/payloom/statemachine"
)

// screenName picks a screen's heading and text.
type screenName string

const (
	choosing     screenName = "choose"
	noWays       screenName = "no_ways"
	preparing    screenName = "preparing"
	checking     screenName = "checking"
	atChannel    screenName = "redirect"
	scanning     screenName = "scan"
	transferring screenName = "transfer"
	closing      screenName = "closing"
	paid         screenName = "paid"
	authorized   screenName = "authorized"
	calledOff    screenName = "called_off"
	expired      screenName = "expired"
	unknownLink  screenName = "unknown"
	outOfOrder   screenName = "trouble"
)

// screen is all that a buyer is shown. Templates see nothing else, so nothing of the books can reach a page.
type screen struct {
	Name   screenName
	Notice message
	// Path is the checkout's own, and Stamp says how it stood.
	Path, Stamp string

	Merchant, Description, ReturnURL string
	Amount, FromSources, Rest        money.Money
	PayBy                            time.Time
	SavesMethod, ChargedLater        bool

	Ways []provider.Brand
	// Transfer is the number of a bank transfer that is under way, which its buyer may have sent days ago.
	Transfer int
	// These are of the attempt that is shown.
	Brand    provider.Brand
	Redirect string
	Code     string // what its QR code says
	Details  []detail
}

// detail is one line of a bank transfer.
type detail struct {
	Label message
	Value string
}

var transferDetails = []string{"name", "iban", "bic", "number", "bank_code", "reference"}

// pathOf leaves out the host, so that the buyer stays on the one by which the page was reached.
func pathOf(v cashier.Visit) string {
	link, _ := url.Parse(v.URL) // It is our own.
	return link.Path
}

// screenOf returns what to show of a checkout, to a buyer who asks for that attempt, or with 0 for none.
func screenOf(v cashier.Visit, attempt int) screen {
	s := screen{
		Path: pathOf(v), Merchant: v.Merchant, Description: v.Terms.Description, ReturnURL: v.ReturnURL,
		Amount: v.Amount, Stamp: v.Stamp,
	}
	switch {
	case v.Status == wire.CheckoutStatusComplete:
		s.showWinner(v.Payments[v.NumberOf(v.Payment)-1])
		return s
	case v.Status == wire.CheckoutStatusExpired, !v.TakesAttempts(v.Now) && !anyOpen(v.Payments):
		s.Name = expired
		return s
	case !v.TakesAttempts(v.Now):
		s.Name = closing
		return s
	}
	s.SavesMethod, s.ChargedLater = v.Terms.SaveMethod, v.Terms.Capture == wire.CaptureModeManual
	if attempt < 1 || attempt > len(v.Payments) {
		s.showWays(v, len(v.Payments))
		return s
	}
	payment := v.Payments[attempt-1]
	if !isLive(payment.State, v.Now) {
		s.showWays(v, attempt)
		return s
	}
	s.Brand = v.Attempts[attempt-1].Brand
	s.showAttempt(payment)
	return s
}

// isLive reports whether the buyer can go on with an attempt.
func isLive(attempt sm.State, now time.Time) bool {
	return sm.IsOpen(attempt.Status) && !attempt.CancelRequested && now.Before(attempt.Payment.ExpiresAt)
}

func anyOpen(payments []*orders.Order) bool {
	for _, payment := range payments {
		if sm.IsOpen(payment.Status) {
			return true
		}
	}
	return false
}

func (s *screen) divide(fromSources int64) {
	s.FromSources, s.Rest = s.Amount.Currency.Of(fromSources), s.Amount.Currency.Of(s.Amount.Minor-fromSources)
}

func (s *screen) showWinner(payment *orders.Order) {
	switch {
	case payment.Credited():
		s.Name, s.Amount = paid, payment.Amount
	case sm.IsOpen(payment.Status):
		s.Name = authorized
	default:
		s.Name = calledOff
	}
}

// showWays also tells what became of that attempt, if it has ended.
func (s *screen) showWays(v cashier.Visit, after int) {
	s.Name, s.PayBy = choosing, v.ExpiresAt
	s.divide(v.FromSources.Minor)
	for _, way := range v.Ways {
		s.Ways = append(s.Ways, way.Brand)
	}
	if len(s.Ways) == 0 {
		s.Name = noWays
	}
	for n, attempt := range v.Attempts {
		if attempt.Brand == provider.BankTransfer && isLive(v.Payments[n].State, v.Now) {
			s.Transfer = n + 1
		}
	}
	if after > 0 {
		s.Notice = noticeOf(v.Payments[after-1].State, v.Now)
	}
}

func (s *screen) showAttempt(payment *orders.Order) {
	s.Name, s.PayBy = preparing, payment.Payment.ExpiresAt
	if payment.Status == sm.Paying {
		s.divide(payment.Amount.Minor - payment.ChannelAmount().Minor)
	}
	action := wire.OrZero(payment.Route).NextAction
	switch {
	case payment.Awaiting() != "", payment.WasAuthorized() && action == nil:
		s.Name = checking
	case action == nil:
	case pageOf(action) != "":
		s.Name, s.Redirect = atChannel, pageOf(action)
	case action.Type == sm.ActionQRCode:
		s.Name, s.Code = scanning, action.URL
	case action.Type == sm.ActionBankTransfer:
		s.Name, s.Details = transferring, []detail{{"transfer.amount", payment.ChannelAmount().String()}}
		for _, key := range transferDetails {
			if value := action.Params[key]; value != "" {
				s.Details = append(s.Details, detail{message("transfer." + key), value})
			}
		}
	}
}

// noticeOf says in the buyer's words why an attempt has ended. Risk's and the ledger's reasons all read alike.
func noticeOf(attempt sm.State, now time.Time) message {
	switch {
	case isLive(attempt, now):
		return ""
	case attempt.FailureCode == sm.AmountMismatch:
		return "notice.other_amount"
	case attempt.FailureCode == sm.ChannelDeclined && attempt.Advice == sm.DoNotRetry:
		return "notice.declined_for_good"
	case attempt.FailureCode == sm.ChannelDeclined:
		return "notice.declined"
	case attempt.Status == sm.Failed:
		return "notice.failed"
	}
	return "notice.ended"
}

// Waits reports whether the screen is one that news will replace.
func (s screen) Waits() bool {
	switch s.Name {
	case preparing, checking, atChannel, scanning, transferring, closing:
		return true
	default:
		return false
	}
}

// Live reports whether anything can still happen to the checkout.
func (s screen) Live() bool { return s.Waits() || s.Name == choosing || s.Name == noWays }

// Succeeded reports whether the buyer has done all there is to do, and is to go back to the shop.
func (s screen) Succeeded() bool { return s.Name == paid || s.Name == authorized }
