package main

import (
	"crypto/rand"
	"fmt"
	"html/template"
	"net/http"
	"sync"

	"github.com/payloom/payloom/client"
)

const (
	title       = "Double Entry for Beginners"
	price       = "24.00"
	ordersShown = 20
)

var page = template.Must(template.New("").Parse(`<!doctype html>
<html lang="en"><meta charset="utf-8"><title>Bookshop</title>
<h1>` + title + `</h1>
<form method="post" action="/buy"><button name="cart" value="{{.Cart}}">Buy for ` + price + ` USD</button></form>
<h2>Latest orders</h2>
<ul>{{range .Orders}}<li>{{.Reference}}: {{.Status}}</li>{{end}}</ul>
`))

type shop struct {
	payloom     *client.Client
	till        client.AccountID
	url, secret string
	shipped     sync.Map // of payments' IDs; a real shop has a column for it
}

func (s *shop) routes() http.Handler {
	routes := http.NewServeMux()
	routes.HandleFunc("GET /{$}", s.show)
	routes.HandleFunc("POST /buy", s.buy)
	routes.HandleFunc("POST /webhook", s.ship)
	return routes
}

func (s *shop) show(w http.ResponseWriter, r *http.Request) {
	orders, err := s.payloom.ListCheckoutsPage(r.Context(), client.ListCheckoutsParams{Limit: ordersShown})
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	_ = page.Execute(w, struct { // It fails only if the visitor has gone.
		Cart   string
		Orders []client.Checkout
	}{rand.Text(), orders.Data})
}

// buy names the request after the cart, so that a double click or a reload makes one checkout.
func (s *shop) buy(w http.ResponseWriter, r *http.Request) {
	cart := r.PostFormValue("cart")
	checkout, err := s.payloom.CreateCheckout(r.Context(), client.IdempotencyKey("cart-"+cart), client.NewCheckout{
		Amount: price, Currency: "USD", To: s.till, Reference: cart, Description: title, ReturnURL: s.url,
	})
	if err != nil {
		http.Error(w, "Nothing was charged: "+err.Error(), http.StatusBadGateway)
		return
	}
	http.Redirect(w, r, checkout.URL, http.StatusSeeOther)
}

// ship trusts the signed webhook, and not the buyer's browser, to say that a payment is paid.
func (s *shop) ship(w http.ResponseWriter, r *http.Request) {
	event, err := client.ReadWebhook(r, s.secret)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	if payment, ok := event.Order(); ok && event.Type == "payment.paid" && payment.To == s.till {
		if _, repeat := s.shipped.LoadOrStore(payment.ID, true); !repeat {
			fmt.Println("Shipping cart", payment.Reference)
		}
	}
}
