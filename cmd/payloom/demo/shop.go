package demo

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/payloom/payloom/client"
)

// bookshop takes its money in each way that a shop can.
type bookshop struct {
	*story
	till  client.AccountID
	buyer string
}

func (s *story) sellBooks(run string) {
	b := bookshop{story: s, till: s.open("Bookshop", client.AccountTypeWallet), buyer: "dana-" + run}

	s.chapter("Dana pays a bookshop 24.00 on its checkout page, and saves her card.")
	first := b.checkOut(run)
	s.chapter("The card is charged for her book club, while she is away.")
	renewal := b.order("9.00", "Book club")
	renewal.PaymentMethod = first.PaymentMethod
	s.follow(create(s, s.api.CreatePayment, renewal), client.OrderStatusPaid)

	s.chapter("Two orders are authorized. Of one, 50.00 of 80.00 ships and is captured. The other waits.")
	shipped, waiting := b.authorize("80.00", "Atlas and globe"), b.authorize("35.00", "Signed first edition")
	if s.err == nil {
		_, s.err = s.api.CapturePayment(s.ctx, shipped.ID, client.PaymentCapture{Amount: "50.00"})
	}
	s.follow(shipped, client.OrderStatusPaid)
	s.say("%s  %s, and awaits its capture", waiting.ID, waiting.Status)

	s.chapter("She pays 50.00 with 5.00 of credit, 15.00 from her wallet, and her card for the rest.")
	b.payFromSources(first.PaymentMethod)
	s.chapter("Her bank disputes the first order, and the shop has a week to answer.")
	b.leaveDisputed(first)
	s.expectBalance(b.till, "109.00")
}

func (b bookshop) order(amount client.Decimal, description string) client.NewPayment {
	return client.NewPayment{
		Amount: amount, Currency: currency, To: b.till, Channel: channel, Owner: b.buyer, Description: description,
	}
}

// checkOut returns the payment that has completed the checkout, once that has its saved method.
func (b bookshop) checkOut(run string) client.Order {
	checkout := create(b.story, b.api.CreateCheckout, client.NewCheckout{
		Amount: "24.00", Currency: currency, To: b.till, Channel: channel, Owner: b.buyer, SaveMethod: true,
		Description: "Double Entry for Beginners", Reference: run + "-cart", ReturnURL: "https://shop.example/thanks",
	})
	if b.err == nil {
		b.err = b.chooseCard(checkout)
	}
	checkout = get(b.story, b.api.GetCheckout, checkout.ID)
	if len(checkout.Attempts) == 0 {
		b.expect("the checkout's attempt", "missing", "begun")
		return client.Order{}
	}
	payment := get(b.story, b.api.GetPayment, checkout.Attempts[0])
	b.payAsBuyer(payment)
	b.follow(payment, client.OrderStatusPaid)
	checkout = get(b.story, b.api.GetCheckout, checkout.ID)
	b.say("%s  %s", checkout.ID, checkout.Status)
	b.expect(checkout.ID, string(checkout.Status), string(client.CheckoutStatusComplete))
	return await(b.story, b.api.GetPayment, payment.ID, func(now client.Order) bool { return now.PaymentMethod != "" })
}

// chooseCard presses the page's button. It goes to the demo's own API, as the buyers' address may not lead there.
func (b bookshop) chooseCard(checkout client.Checkout) error {
	page := b.apiURL + checkout.URL[max(0, strings.LastIndex(checkout.URL, "/checkout/")):]
	request, err := http.NewRequestWithContext(b.ctx, http.MethodPost, page,
		strings.NewReader(url.Values{"way": {"card"}}.Encode()))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response, err := http.DefaultTransport.RoundTrip(request) // It follows no redirect.
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusSeeOther {
		return fmt.Errorf("the page of %s answered %s to the choice of a card", checkout.ID, response.Status)
	}
	return nil
}

func (b bookshop) authorize(amount client.Decimal, description string) client.Order {
	order := b.order(amount, description)
	order.Capture, order.ChannelOptions = client.CaptureModeManual, playing("succeed")
	payment := await(b.story, b.api.GetPayment, create(b.story, b.api.CreatePayment, order).ID,
		func(now client.Order) bool { return now.AuthorizedAt != nil || ended(now) })
	b.expect(payment.ID, string(payment.Status), string(client.OrderStatusPaying))
	return payment
}

func (b bookshop) payFromSources(card client.PaymentMethodID) {
	promotions := b.open("Promotions", client.AccountTypeExpense)
	credit := create(b.story, b.api.OpenAccount, client.NewAccount{
		Currency: currency, Name: "Dana's credit", Owner: b.buyer, Withdrawable: new(false),
		ExpiresAt: new(b.now().AddDate(0, 1, 0)), ExpiresTo: promotions,
	}).ID
	create(b.story, b.api.PostTransaction, client.NewTransaction{
		Description: "Welcome credit",
		Postings:    []client.NewPosting{{From: promotions, To: credit, Amount: "5.00", Currency: currency}},
	})
	wallet := create(b.story, b.api.OpenAccount,
		client.NewAccount{Currency: currency, Name: "Dana's wallet", Owner: b.buyer}).ID
	deposit := b.order("20.00", "Deposit")
	deposit.To, deposit.PaymentMethod = wallet, card
	b.follow(create(b.story, b.api.CreatePayment, deposit), client.OrderStatusPaid)

	order := b.order("50.00", "Collected letters")
	order.PaymentMethod, order.Sources = card, []client.NewSource{{From: credit}, {From: wallet, Amount: "15.00"}}
	b.follow(create(b.story, b.api.CreatePayment, order), client.OrderStatusPaid)
	b.expectBalance(credit, "0.00")
	b.expectBalance(wallet, "5.00")
}

func (b bookshop) leaveDisputed(payment client.Order) {
	if b.err == nil {
		_, b.err = b.callSandbox(http.MethodPost, "/orders/"+payment.OrderNo+"/dispute")
	}
	found := await(b.story, b.api.ListDisputesPage, client.ListDisputesParams{Payment: payment.ID},
		func(found client.Page[client.Dispute]) bool { return len(found.Data) > 0 })
	for _, dispute := range found.Data {
		b.say("%s  %s", dispute.ID, dispute.Status)
		b.expect(dispute.ID, string(dispute.Status), string(client.DisputeStatusOpen))
	}
}
