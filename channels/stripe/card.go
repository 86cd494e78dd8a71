package stripe

import (
	"context"
	"errors"
	"net/http"

	sdk "github.com/stripe/stripe-go/v85"

	"github.com/payloom/payloom/channels"
	"github.com/payloom/payloom/internal/payments/provider"
)

const offSession = "off_session"

// cardsOnly keeps out the methods that need a mandate, or that can fail days after they were charged.
func cardsOnly() []*string { return []*string{new("card")} }

// createCustomer makes the customer to whom one card will be attached. With one each, no buyer's page can show
// another's card, and Payloom alone decides whose a method is.
func (c *channel) createCustomer(ctx context.Context, of label, email string) (string, error) {
	customer, err := c.api.V1Customers.Create(ctx, &sdk.CustomerCreateParams{
		Params: sdk.Params{IdempotencyKey: new(of.value + "-customer")},
		Email:  optional(email), Metadata: map[string]string{of.key: of.value},
	})
	if err != nil {
		return "", err
	}
	if customer.ID == "" {
		return "", errors.New("the answer is not a customer")
	}
	return customer.ID, nil
}

// savedBy returns the card that a payment was asked to save. It needs the intent's payment method expanded.
func savedBy(intent *sdk.PaymentIntent) *provider.SavedMethod {
	if intent.Metadata[saveKey] == "" {
		return nil
	}
	return savedOf(intent.PaymentMethod)
}

// savedOf returns nil for a method that is attached to no customer, which can never be charged again.
func savedOf(method *sdk.PaymentMethod) *provider.SavedMethod {
	if method == nil || method.Customer == nil {
		return nil
	}
	saved := &provider.SavedMethod{Token: method.ID, Customer: method.Customer.ID, Brand: string(method.Type)}
	if card := method.Card; card != nil {
		saved.Brand, saved.Last4 = string(card.Brand), card.Last4
		saved.ExpMonth, saved.ExpYear = int(card.ExpMonth), int(card.ExpYear)
	}
	return saved
}

// readCard never takes "no such method" for a removal: Stripe keeps a detached one, so the key would be another
// account's, and a wrong setting would remove every saved method.
func (c *channel) readCard(ctx context.Context, token string) (provider.MethodOutcome, error) {
	method, err := c.api.V1PaymentMethods.Retrieve(ctx, token, nil)
	if err != nil {
		return provider.MethodOutcome{}, err
	}
	return cardOutcome(method)
}

func cardOutcome(method *sdk.PaymentMethod) (provider.MethodOutcome, error) {
	if method == nil || method.ID == "" || method.Type == "" {
		return provider.MethodOutcome{}, errors.New("the answer has no payment method")
	}
	if saved := savedOf(method); saved != nil {
		return provider.MethodOutcome{State: provider.Succeeded, Saved: saved}, nil
	}
	return provider.MethodOutcome{State: provider.Closed, Reason: "the card has been removed at Stripe"}, nil
}

func (c *channel) detach(ctx context.Context, token string) error {
	method, refused := c.api.V1PaymentMethods.Detach(ctx, token, nil)
	var card provider.MethodOutcome
	var err error
	switch {
	case refused == nil:
		card, err = cardOutcome(method)
	case refusedWith(refused, http.StatusBadRequest): // It may be detached already.
		card, err = c.readCard(ctx, token)
	default:
		return refused
	}
	if err == nil && card.State != provider.Closed {
		return errors.Join(errors.New("the card is still saved at Stripe"), refused)
	}
	return err
}

// readCardHint reads an event about a card that was removed, or that its network has updated.
func readCardHint(e event) (channels.Callback, error) {
	if e.Type == "payment_method.attached" { // Its setup or its payment tells of that.
		return channels.Callback{}, channels.ErrIrrelevant
	}
	method, err := objectOf[struct{ ID string }](e)
	if err != nil {
		return channels.Callback{}, err
	}
	return channels.Callback{Method: &provider.MethodHint{Token: method.ID}}, nil
}
