package paypaltest

import (
	"net/http"
	"slices"

	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/channels"
	"github.com/payloom/payloom/channels/channeltest"
	sm "github.com/payloom/payloom/statemachine"
)

type (
	senderHeader struct {
		BatchID string `json:"sender_batch_id"`
	}
	payoutItem struct {
		ItemID        string `json:"sender_item_id"`
		RecipientType string `json:"recipient_type"`
		Receiver      string `json:"receiver"`
		Note          string `json:"note,omitempty"`
		Amount        struct {
			Currency string `json:"currency"`
			Value    string `json:"value"`
		} `json:"amount"`
	}
	batchHeader struct {
		ID     string       `json:"payout_batch_id"`
		Status string       `json:"batch_status"`
		Sender senderHeader `json:"sender_batch_header"`
	}
	batchItem struct {
		TransactionID string     `json:"transaction_id"`
		Status        string     `json:"transaction_status"`
		Item          payoutItem `json:"payout_item"`
	}
	batch struct {
		Header batchHeader `json:"batch_header"`
		Items  []batchItem `json:"items,omitempty"`
	}
)

func (i payoutItem) isValid() bool {
	return sum(i.Amount).isValid() && slices.Contains([]string{"EMAIL", "PAYPAL_ID"}, i.RecipientType) &&
		i.Receiver != "" && len(i.Receiver) <= 127 && len(i.ItemID) <= 63 && len(i.Note) <= 4000
}

func (s *Simulator) batchOf(number string) *batch {
	return find(s.batches, func(b *batch) bool { return b.Header.Sender.BatchID == number })
}

func (s *Simulator) createBatch(c call) answer {
	request, ok := decode[struct {
		Header senderHeader `json:"sender_batch_header"`
		Items  []payoutItem `json:"items"`
	}](c.body)
	if !ok || len(request.Items) != 1 || !request.Items[0].isValid() || len(request.Header.BatchID) > 256 {
		return s.malformed(c)
	}
	if first := s.batchOf(request.Header.BatchID); first != nil {
		return refuse(http.StatusBadRequest, "USER_BUSINESS_ERROR", issue{
			Field: "SENDER_BATCH_ID", Issue: "Batch with given sender_batch_id already exists",
			Links: []link{{s.URL + "/v1/payments/payouts/" + first.Header.ID, "self"}},
		})
	}
	item := batchItem{newID(), "SUCCESS", request.Items[0]}
	switch s.plans.For(sm.Payout, request.Header.BatchID, channeltest.Succeed) {
	case channeltest.Refuse:
		item.Status = "FAILED"
	case channeltest.Wait:
		item.Status = "UNCLAIMED"
	default:
	}
	if paid := sum(item.Item.Amount); item.Status != "FAILED" {
		s.list("T0001", item.TransactionID, "", labels{CustomID: item.Item.ItemID}, paid.of(-paid.units()), 0)
	}
	made := &batch{batchHeader{newID(), "SUCCESS", request.Header}, []batchItem{item}}
	s.batches = append(s.batches, made)
	s.emit("PAYMENT.PAYOUTS-ITEM."+item.Status, resource{BatchID: made.Header.ID})
	return reply(http.StatusCreated, batch{Header: batchHeader{made.Header.ID, "PENDING", request.Header}})
}

func (s *Simulator) showBatch(c call) answer {
	if found := find(s.batches, func(b *batch) bool { return b.Header.ID == c.id() }); found != nil {
		return reply(http.StatusOK, found)
	}
	return refuse(http.StatusNotFound, "INVALID_RESOURCE_ID")
}

// Return implements [channeltest.Returner].
func (s *Simulator) Return(payout channels.Order) {
	s.change(func() {
		made := s.batchOf(string(payout.OrderNo))
		require.NotNil(s.t, made)
		item := &made.Items[0]
		item.Status = "RETURNED"
		s.list("T1115", newID(), item.TransactionID, labels{CustomID: item.Item.ItemID}, sum(item.Item.Amount), 0)
		s.emit("PAYMENT.PAYOUTS-ITEM.RETURNED", resource{BatchID: made.Header.ID})
	})
}
