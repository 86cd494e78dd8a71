// Package demo owns `payloom demo`: a short story of real orders, told through the API, with the books checked.
package demo

import (
	"context"
	"crypto/rand"
	"io"
	"os"
	"strings"
	"time"

	"github.com/payloom/payloom/client"
	"github.com/payloom/payloom/cmd/payloom/remote"
)

const (
	patience = 2 * time.Minute
	currency = "USD"
	channel  = "sandbox"
)

// Command is `payloom demo`. Its flags are in the env file that `payloom up` writes.
type Command struct {
	URL        string `default:"http://127.0.0.1:8080" help:"The API."`
	APIKey     string `required:"" name:"api-key" placeholder:"KEY" help:"A key with the read, write and treasury scopes. With admin too, it also adds risk rules and webhooks."`
	SandboxURL string `default:"http://127.0.0.1:8090" help:"The sandbox provider, where the demo pays as the buyer."`

	OperatorKey string `placeholder:"KEY" help:"An operator's own key, with which the demo leaves a proposal to approve."`
}

// Run tells the story on standard output.
func (c *Command) Run(ctx context.Context) error { return c.Walk(ctx, os.Stdout) }

// Walk tells the story, and returns an error if an order or the books end other than they should.
func (c *Command) Walk(ctx context.Context, out io.Writer) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	api, err := remote.Connect(c.URL, c.APIKey)
	if err != nil {
		return err
	}
	s := &story{
		ctx: ctx, out: out, api: api,
		apiURL: strings.TrimSuffix(c.URL, "/"), sandboxURL: strings.TrimSuffix(c.SandboxURL, "/"),
	}
	if c.OperatorKey != "" {
		s.operator, s.err = remote.Connect(c.URL, c.OperatorKey)
	}
	s.readClock()
	reference, newBooks := "demo-"+strings.ToLower(rand.Text()[:8]), s.booksAreNew()

	alice, bob := s.open("Alice", client.AccountTypeWallet), s.open("Bob", client.AccountTypeWallet)
	shop, commission := s.open("Shop", client.AccountTypeWallet), s.open("Commission", client.AccountTypeRevenue)

	s.chapter("Alice tops up 100.00 USD through the sandbox channel.")
	topUp := create(s, api.CreatePayment,
		client.NewPayment{Amount: "100.00", Currency: currency, To: alice, Channel: channel, Reference: reference})
	s.payAsBuyer(topUp)
	s.follow(topUp, client.OrderStatusPaid)

	s.chapter("The day is reconciled against the channel's statement.")
	s.reconcile(topUp)
	s.expectBalance(alice, "100.00")
	s.expectSettlement(topUp, "0.60", "99.40")

	s.chapter("She pays the shop 40.00 from her balance, of which 10% is commission.")
	purchase := create(s, api.CreatePayment, client.NewPayment{
		Amount: "40.00", Currency: currency, From: alice, To: shop, Channel: "balance",
		Splits: []client.NewSplit{{To: commission, Percent: "10"}},
	})
	s.follow(purchase, client.OrderStatusSettled)

	s.chapter("She sends Bob 15.00.")
	gift := create(s, api.CreateTransfer, client.NewTransfer{Amount: "15.00", Currency: currency, From: alice, To: bob})
	s.follow(gift, client.OrderStatusSettled)

	s.chapter("The shop refunds 10.00, and the commission gives back its share.")
	refund := create(s, api.CreateRefund, client.NewRefund{Payment: purchase.ID, Amount: "10.00"})
	s.follow(refund, client.OrderStatusSettled)

	s.chapter("The books.")
	s.expectBalance(alice, "55.00")
	s.expectBalance(bob, "15.00")
	s.expectBalance(shop, "27.00")
	s.expectBalance(commission, "3.00")
	s.showChannelAccounts()

	s.paySeller(alice)
	s.sellBooks(reference)
	s.busyDay(reference)
	s.bankDay()
	if newBooks { // A closed day never reopens, so the demo closes one only in books that it began.
		s.closeTheDayBefore(topUp)
	}

	s.chapter("The books are right. The top-up's workflow has the reference " + reference + ":")
	s.say("%s", topUp.WorkflowURL)
	return s.err
}
