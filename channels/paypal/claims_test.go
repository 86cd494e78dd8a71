package paypal_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/channels"
	"github.com/payloom/payloom/channels/channeltest"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/payments/provider"
	sm "github.com/payloom/payloom/statemachine"
)

func (a account) disputed() (channels.Order, provider.DisputeResponse) {
	payment := a.paid(usd.Of(100_00))
	a.paypal.Dispute(payment)
	ref := a.expect(provider.Succeeded, a.Query, &payment).Disputes[0].ChannelRef
	return payment, provider.DisputeResponse{ChannelRef: ref, CreatedAt: time.Now()}
}

func TestOnlyARefundMadeAtPayPalIsAnOutsideOne(t *testing.T) {
	a := open(t)
	payment := a.paid(usd.Of(10_00))
	a.expect(provider.Succeeded, a.Send, new(a.refundOf(payment)))
	a.paypal.RefundOutside(payment, 3_00)
	reports := a.expect(provider.Succeeded, a.Query, &payment).OutsideRefunds
	require.Len(t, reports, 1)
	assert.Equal(t, usd.Of(3_00), reports[0].Amount)

	lines, err := channeltest.Download(t.Context(), a, a.paypal.Day())
	require.NoError(t, err)
	require.Len(t, lines, 3)
	assert.Equal(t, reports[0].ChannelRef, lines[2].ChannelRef)
	assert.Equal(t, payment.OrderNo, lines[2].OrderNo)
}

func TestTheRefundThatSettlesADisputeIsNotCountedAgain(t *testing.T) {
	a := open(t)
	payment, acceptance := a.disputed()
	require.NoError(t, a.RespondToDispute(t.Context(), acceptance))
	outcome := a.expect(provider.Succeeded, a.Query, &payment)
	assert.Equal(t, sm.DisputeLost, outcome.Disputes[0].Status)
	assert.Empty(t, outcome.OutsideRefunds)
	// PayPal held 99.40, gave that back, and took 100.00.
	assert.Equal(t, []string{"payment 100.00 0.60", "dispute -100.00 -0.60", "fee 0.00 0.60"}, a.lines())
}

func TestARefundDuringADisputeWaitsForItsVerdict(t *testing.T) {
	a := open(t)
	payment, _ := a.disputed()
	a.paypal.RefundOutside(payment, 30_00)
	assert.Empty(t, a.expect(provider.Succeeded, a.Query, &payment).OutsideRefunds)
	a.paypal.Decide(payment, sm.DisputeWon)
	assert.Len(t, a.expect(provider.Succeeded, a.Query, &payment).OutsideRefunds, 1)
}

func TestADisputeIsPartlyWonByWhatItDidNotTake(t *testing.T) {
	a := open(t)
	payment, _ := a.disputed()
	a.paypal.Decide(payment, sm.DisputePartlyWon)
	report := a.expect(provider.Succeeded, a.Query, &payment).Disputes[0]
	assert.Equal(t, sm.DisputePartlyWon, report.Status)
	assert.EqualValues(t, 50_00, report.PartWon)
	assert.Equal(t, []string{"payment 100.00 0.60", "dispute -100.00 -0.60", "dispute_won 50.00 0.60"}, a.lines())
}

func TestALostDisputeIsWonOnlyIfSomebodyElseHasPaidItsBuyer(t *testing.T) {
	a := open(t)
	payment, response := a.disputed()
	for movement, want := range map[string]wire.DisputeStatus{
		`"affected_party": "SELLER", "reason": "CHARGEBACK_FEE"`:                sm.DisputeLost,
		`"affected_party": "SELLER"`:                                            sm.DisputeLost,
		`"affected_party": "PAYMENT_PROCESSOR", "reason": "DISPUTE_SETTLEMENT"`: sm.DisputeWon,
	} {
		a.paypal.Intercept(func(w http.ResponseWriter, r *http.Request, provider http.Handler) {
			if !strings.HasSuffix(r.URL.Path, response.ChannelRef) {
				provider.ServeHTTP(w, r)
				return
			}
			_, err := fmt.Fprintf(w, `{"dispute_id": %q, "status": "RESOLVED", "dispute_amount": %s,
				"dispute_outcome": {"outcome_code": "RESOLVED_BUYER_FAVOUR"},
				"money_movements": [{%s, "type": "DEBIT", "amount": %[2]s}]}`,
				response.ChannelRef, `{"currency_code": "USD", "value": "100.00"}`, movement)
			assert.NoError(t, err)
		})
		assert.Equal(t, want, a.expect(provider.Succeeded, a.Query, &payment).Disputes[0].Status, movement)
	}
}

func TestATrackingNumberNeedsItsCarrier(t *testing.T) {
	a := open(t)
	for carrier, want := range map[string]string{"FedEx": "FEDEX//123", "Owl Post": "OTHER/Owl Post/123"} {
		payment, response := a.disputed()
		response.Evidence = []provider.Evidence{{Kind: "tracking_number", Text: "123"}}
		var refused *provider.ResponseRefusedError
		require.ErrorAs(t, a.RespondToDispute(t.Context(), response), &refused)

		response.Evidence = append(response.Evidence, provider.Evidence{Kind: "carrier_name", Text: carrier})
		require.NoError(t, a.RespondToDispute(t.Context(), response))
		assert.Contains(t, a.paypal.Submitted(payment), want)
	}
}

func TestAConvertedPaymentIsOneLine(t *testing.T) {
	a := open(t)
	eur := money.Currency("EUR")
	a.paypal.Convert(a.paid(eur.Of(100_00)), "109.34", "USD")
	lines, err := channeltest.Download(t.Context(), a, a.paypal.Day())
	require.NoError(t, err)
	require.Len(t, lines, 1)
	assert.Equal(t, []money.Money{eur.Of(100_00), usd.Of(110_00), usd.Of(66)},
		[]money.Money{lines[0].Amount, lines[0].Settled, lines[0].Fee})
}

func TestABusyDayIsFetchedInPartsWithEachRowOnce(t *testing.T) {
	a := open(t)
	const rows = 2_401
	a.paypal.Crowd(rows, 700)
	lines, err := channeltest.Download(t.Context(), a, a.paypal.Day())
	require.NoError(t, err)
	distinct := map[string]bool{}
	for _, line := range lines {
		distinct[line.ChannelRef] = true
	}
	assert.Len(t, lines, rows)
	assert.Len(t, distinct, rows)
}
