package sandbox

import (
	"cmp"
	_ "embed"
	"html/template"
	"net/http"

	"go.uber.org/zap"
)

// The policy has no form-action, which browsers also apply to each redirect on the buyer's way back to the seller.
const payPagePolicy = "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; frame-ancestors 'none'"

//go:embed paypage.html
var payPageSource string

var payPageTemplate = template.Must(template.New("pay").Parse(payPageSource))

// payPage is what the template shows. A page with no Notice offers the two buttons.
type payPage struct {
	Payment     *orderView
	Description string
	PayBy       string
	Notice      *notice
	IsSetup     bool
	SavesMethod bool
	ReturnURL   string
}

// notice tells the buyer why there is nothing to do.
type notice struct {
	Title string
	Text  string
	Good  bool
}

var (
	noticePaid     = notice{Title: "Payment complete", Text: "Thank you. You can close this page.", Good: true}
	noticeHeld     = notice{Title: "Payment authorized", Text: "The seller will take the money later.", Good: true}
	noticeSaved    = notice{Title: "Card saved", Text: "You have not been charged.", Good: true}
	noticeNotSaved = notice{Title: "Card not saved", Text: "You have not been charged."}
	noticeDeclined = notice{Title: "Payment declined", Text: "You have not been charged."}
	noticeClosed   = notice{Title: "Payment closed", Text: "The seller has closed this payment."}
	noticeExpired  = notice{Title: "Payment expired", Text: "The time to pay has run out. You have not been charged."}
	noticeNotFound = notice{Title: "Payment not found", Text: "Check the link, or ask the seller for a new one."}
	noticeTrouble  = notice{Title: "Something went wrong", Text: "Open the link again to see where the payment stands."}
)

func noticeFor(payment *order) *notice {
	switch {
	case payment.awaitsBuyer():
		return nil
	case payment.Type == typeSetup && payment.Status == statusSucceeded:
		return &noticeSaved
	case payment.Type == typeSetup:
		return &noticeNotSaved
	case payment.Status == statusAuthorized:
		return &noticeHeld
	case payment.Status == statusSucceeded:
		return &noticePaid
	case payment.Status == statusFailed:
		return &noticeDeclined
	case payment.Status == statusClosed:
		return &noticeClosed
	default:
		return &noticeExpired
	}
}

func (p *Provider) servePayPage(w http.ResponseWriter, r *http.Request) {
	payment, err := p.readPayment(orderNoOf(r))
	if err != nil {
		p.renderTrouble(w, p.refusalFor(err))
		return
	}
	page := payPage{
		Payment: new(p.viewOf(payment)), Description: payment.Description, Notice: noticeFor(payment),
		IsSetup: payment.Type == typeSetup, SavesMethod: payment.SaveMethod, ReturnURL: p.cfg.Forward(payment.ReturnURL),
	}
	if payment.awaitsBuyer() && !payment.ExpiresAt.IsZero() {
		page.PayBy = payment.ExpiresAt.Format("2 Jan 2006, 15:04 UTC")
	}
	p.render(w, http.StatusOK, page)
}

func (p *Provider) servePayForm(w http.ResponseWriter, r *http.Request) {
	payment, err := p.readPayment(orderNoOf(r))
	if err == nil {
		err = p.applyChoice(r, payment)
	}
	if err != nil {
		// A buyer who chose too late is sent back like any other: the page says what became of the payment.
		if refusal := p.refusalFor(err); refusal.httpStatus != http.StatusConflict {
			p.renderTrouble(w, refusal)
			return
		}
	}
	// A relative address keeps any path prefix that a proxy adds, which http.Redirect would drop.
	w.Header().Set("Location", cmp.Or(p.cfg.Forward(payment.ReturnURL), string(payment.No)))
	w.WriteHeader(http.StatusSeeOther)
}

func (p *Provider) applyChoice(r *http.Request, payment *order) (err error) {
	if err = r.ParseForm(); err != nil {
		return unreadableBody(err)
	}
	switch r.PostForm.Get("choice") {
	case "pay":
		_, err = p.pay(payment.No)
	case "decline":
		_, err = p.decline(payment.No)
	default:
		err = invalidRequest("choice must be pay or decline")
	}
	return err
}

// readPayment finds payments and setups only, since no other order has a buyer.
func (p *Provider) readPayment(no orderNo) (*order, error) {
	o, err := p.store.readOrder(no)
	if err == nil && !o.hasBuyer() {
		return nil, errOrderNotFound
	}
	return o, err
}

func (p *Provider) renderTrouble(w http.ResponseWriter, refusal *refusalError) {
	page := payPage{Notice: &noticeTrouble}
	if refusal.httpStatus == http.StatusNotFound {
		page.Notice = &noticeNotFound
	}
	p.render(w, refusal.httpStatus, page)
}

func (p *Provider) render(w http.ResponseWriter, httpStatus int, page payPage) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", payPagePolicy)
	w.WriteHeader(httpStatus)
	if err := payPageTemplate.Execute(w, page); err != nil {
		p.cfg.Logger.Warn("pay page cut short", zap.Error(err))
	}
}
