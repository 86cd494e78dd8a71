package checkoutpage

import (
	"bytes"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"html/template"
	"net/http"
	"strconv"
	"strings"

	"github.com/nicksnyder/go-i18n/v2/i18n"

	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/files/qrcode"
	"github.com/payloom/payloom/internal/payments/provider"
)

var (
	//go:embed page.html
	markup string
	//go:embed page.css
	style string
	//go:embed page.js
	script string

	page = template.Must(template.New("").Funcs(template.FuncMap{
		"style":  func() template.CSS { return template.CSS(style) },
		"script": func() template.JS { return template.JS(script) },
		"figure": figure, "draw": qrcode.Draw,
	}).Parse(markup))

	// A browser holds a form's redirects against form-action, and those lead to channels' pages.
	policy = "default-src 'none'; style-src " + digest(style) + "; script-src " + digest(script) +
		"; connect-src 'self'; img-src data:; base-uri 'none'; frame-ancestors 'none'"
)

func digest(source string) string {
	sum := sha256.Sum256([]byte(source))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

// figure writes an amount with commas between its thousands, as both languages do.
func figure(amount money.Money) string {
	digits := amount.Decimal()
	whole, _, _ := strings.Cut(digits, ".")
	for at := len(whole) - 3; at > 0; at -= 3 {
		digits = digits[:at] + "," + digits[at:]
	}
	return digits
}

// view is a screen in one language.
type view struct {
	screen
	Tongue    tongue
	Tongues   []tongue
	localizer *i18n.Localizer
}

// Say returns a text, which may name the merchant and the way that the buyer has chosen.
func (v view) Say(text message) (string, error) {
	names := struct{ Merchant, Way string }{Merchant: v.Merchant}
	if v.Brand != "" {
		names.Way = v.NameOf(v.Brand)
	}
	return v.localizer.Localize(&i18n.LocalizeConfig{MessageID: string(text), TemplateData: names})
}

// Heading returns the screen's.
func (v view) Heading() (string, error) { return v.Say(message(v.Name + ".heading")) }

// Text returns what follows the heading.
func (v view) Text() (string, error) { return v.Say(message(v.Name + ".text")) }

// NameOf returns what buyers call a brand. One that an adapter has brought along goes by its own name.
func (v view) NameOf(brand provider.Brand) string {
	if name, err := v.localizer.Localize(&i18n.LocalizeConfig{MessageID: "brand." + string(brand)}); err == nil {
		return name
	}
	return string(brand)
}

func render(w http.ResponseWriter, r *http.Request, status int, shown screen) Reply {
	spoken := tongueOf(w, r)
	var body bytes.Buffer
	err := page.Execute(&body, view{shown, spoken, tongues, i18n.NewLocalizer(bundle, spoken.Tag.String())})
	if err != nil && shown.Name != outOfOrder {
		return Reply{render(w, r, http.StatusInternalServerError, screen{Name: outOfOrder}).Status, err}
	}
	w.Header().Set("Content-Language", spoken.Tag.String())
	return write(w, status, "text/html; charset=utf-8", body.Bytes())
}

func redirect(w http.ResponseWriter, address string) Reply {
	w.Header().Set("Location", address)
	return write(w, http.StatusSeeOther, "text/plain; charset=utf-8", nil)
}

func write(w http.ResponseWriter, status int, contentType string, body []byte) Reply {
	for name, value := range map[string]string{
		"Content-Type": contentType, "Content-Length": strconv.Itoa(len(body)), "Content-Security-Policy": policy,
		"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff", "X-Frame-Options": "DENY",
		"X-Robots-Tag": "noindex",
		// The path is the secret. WeChat Pay's page for phones opens only if it is told the origin.
		"Referrer-Policy": "strict-origin",
	} {
		w.Header().Set(name, value)
	}
	w.WriteHeader(status)
	_, _ = w.Write(body) // A buyer who has gone opens the link again.
	return Reply{Status: status}
}
