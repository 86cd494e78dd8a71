package paypal

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/payloom/payloom/channels"
	"github.com/payloom/payloom/internal/payments/provider"
)

const (
	payoutsPath = "/v1/payments/payouts"
	maxNote     = 1000
)

var payoutRefusals = []string{
	"INSUFFICIENT_FUNDS", "VALIDATION_ERROR", "AUTHORIZATION_ERROR", "SENDER_RESTRICTED", "SENDER_LOCKED",
	"SENDER_EMAIL_UNCONFIRMED", "NON_HOLDING_CURRENCY",
}

type (
	newBatch struct {
		Header senderHeader `json:"sender_batch_header"`
		Items  [1]newItem   `json:"items"`
	}
	senderHeader struct {
		BatchID string `json:"sender_batch_id"`
	}
	newItem struct {
		ItemID        string `json:"sender_item_id"`
		RecipientType string `json:"recipient_type"`
		Receiver      string `json:"receiver"`
		Amount        amount `json:"amount"`
		Note          string `json:"note,omitempty"`
	}
	// batch is one payout, which has a batch of its own because only a batch is refused as a repeat.
	batch struct {
		Header struct {
			ID     string       `json:"payout_batch_id"`
			Status string       `json:"batch_status"`
			Sender senderHeader `json:"sender_batch_header"`
		} `json:"batch_header"`
		Items []struct {
			Status string   `json:"transaction_status"`
			Item   newItem  `json:"payout_item"`
			Errors apiError `json:"errors"`
		} `json:"items"`
	}
)

func (c *channel) sendPayout(ctx context.Context, payout channels.Order) (channels.Outcome, error) {
	outcome, err := c.postPayout(ctx, payout)
	if refusalIn(err).says(payoutRefusals...) {
		return failed("", err.Error()), nil
	}
	return outcome, err
}

func (c *channel) postPayout(ctx context.Context, payout channels.Order) (channels.Outcome, error) {
	if outcome, lapsed := keyLapsed(payout, payoutKeyLife); lapsed {
		return outcome, nil
	}
	sum, err := theirAmount(payout.Amount)
	if err != nil {
		return failed("", err.Error()), nil //nolint:nilerr // It can never be sent.
	}
	number := string(payout.OrderNo)
	item := newItem{
		ItemID: number, RecipientType: "EMAIL", Receiver: payout.Destination[emailField],
		Amount: amount{Currency: sum.CurrencyCode, Value: sum.Value}, Note: oneLine(payout.Description, maxNote),
	}
	if account := payout.Destination[accountField]; account != "" {
		item.RecipientType, item.Receiver = "PAYPAL_ID", account
	}
	made, err := post[batch](ctx, c, payoutsPath, number, newBatch{senderHeader{number}, [1]newItem{item}})
	if first, repeated := firstBatch(refusalIn(err)); repeated {
		if first == "" {
			return needsPerson("", "PayPal has a batch under "+number+" already, and does not say which"), nil
		}
		return channels.Outcome{State: provider.Pending, ChannelRef: first}, nil
	}
	if err != nil {
		return channels.Outcome{}, err
	}
	if made.Header.ID == "" {
		return channels.Outcome{}, errors.New("PayPal's answer is no batch")
	}
	return channels.Outcome{State: provider.Pending, ChannelRef: made.Header.ID}, nil
}

// firstBatch reads the refusal of a repeat. Its link is not followed: only the ID is taken from it.
func firstBatch(refused *apiError) (ref string, repeated bool) {
	for _, detail := range refused.Details {
		if !strings.EqualFold(detail.Field, "sender_batch_id") {
			continue
		}
		for _, each := range slices.Concat(detail.Links, refused.Links) {
			if folder, ref := path.Split(each.Href); strings.HasSuffix(folder, payoutsPath+"/") {
				return ref, true
			}
		}
		return "", true
	}
	return "", false
}

func (c *channel) queryPayout(ctx context.Context, payout channels.Order) (channels.Outcome, error) {
	if payout.ChannelRef != "" {
		made, err := fetch[batch](ctx, c, payoutsPath, payout.ChannelRef)
		if err != nil {
			return channels.Outcome{}, err
		}
		if made.Header.Sender.BatchID != string(payout.OrderNo) {
			return channels.Outcome{}, errors.New("PayPal's answer is not this payout's batch")
		}
		return made.outcome()
	}
	if !payout.Unanswered || !payout.MayRepeat {
		return notFound(payout), nil
	}
	outcome, err := c.postPayout(ctx, payout)
	if refusalIn(err).says(payoutRefusals...) {
		// The first send may be what has emptied the balance.
		return needsPerson("", fmt.Sprintf("the first answer was lost, and to a repeat %v: look for %s in the PayPal "+
			"account", err, payout.OrderNo)), nil
	}
	return outcome, err
}

// outcome goes by the item, since a batch succeeds once it has been worked through, whatever came of that.
func (b batch) outcome() (channels.Outcome, error) {
	ref := b.Header.ID
	pending := channels.Outcome{State: provider.Pending, ChannelRef: ref}
	if len(b.Items) > 1 {
		return channels.Outcome{}, errors.New("PayPal's batch has more than one payout")
	}
	var status string
	if len(b.Items) == 1 {
		status = b.Items[0].Status
	}
	switch status {
	case "SUCCESS":
		return withAmount(provider.Succeeded, ref, b.Items[0].Item.Amount)
	case "RETURNED", "REFUNDED", "REVERSED":
		return withAmount(provider.Returned, ref, b.Items[0].Item.Amount)
	case "FAILED", "BLOCKED", "DENIED":
		return failed(ref, strings.TrimSpace("PayPal reports the payout as "+status+" "+b.Items[0].Errors.Name)), nil
	case "UNCLAIMED":
		return needsPerson(ref, "the payee has yet to claim the payout at PayPal, which returns it after 30 days"), nil
	case "ONHOLD":
		return pending, nil
	case "", "PENDING":
		if b.Header.Status == "DENIED" || b.Header.Status == "CANCELED" {
			return failed(ref, "PayPal reports the payout's batch as "+b.Header.Status), nil
		}
		return pending, nil
	}
	return channels.Outcome{}, fmt.Errorf("PayPal's payout is %.40q", status)
}
