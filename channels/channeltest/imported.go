package channeltest

import (
	"slices"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/channels"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/files/statement"
	"github.com/payloom/payloom/internal/payments/provider"
	sm "github.com/payloom/payloom/statemachine"
)

// importedPayment has the provider take a payment under a number of other software's. It returns that as it was sent,
// and as the platform has it after an import.
func (f *fixture) importedPayment() (sent, imported channels.Order) {
	f.t.Helper()
	importer, imports := f.Channel.(channels.PaymentImporter)
	if !imports {
		f.t.Skip("the channel cannot refund what other software has made")
	}
	sent = f.blankPayment()
	sent.OrderNo = "shop_1001"
	sent = f.arrange(sent, Wait)
	f.send(&sent)
	require.True(f.t, f.Provider.Pay(sent))
	paid := f.verdict(sent)
	f.requireMoved(paid, price)
	sent.ChannelRef = paid.ChannelRef

	imported = channels.Order{
		Kind: sm.Payment, OrderNo: sent.OrderNo, ChannelRef: paid.ChannelRef, Amount: sent.Amount,
		CreatedAt: time.Now(), Imported: true, Booked: true,
	}
	if f.ImportsByLine {
		imported.ChannelRef = f.lines(f.Provider.Day())[0].ChannelRef
	}
	require.NoError(f.t, importer.CheckImportedPayment(imported))
	return sent, imported
}

// names reports whether the platform would find the imported payment by what a callback or a line says.
func names(imported channels.Order, number id.OrderNo, ref string) bool {
	return number == imported.OrderNo || string(number) == imported.ChannelRef || ref == imported.ChannelRef
}

func importedPaymentIsRefunded(f *fixture) {
	_, imported := f.importedPayment()
	f.requireMoved(f.verdict(imported), price)
	own := f.lines(f.Provider.Day())[0]
	assert.True(f.t, names(imported, own.OrderNo, own.ChannelRef), "its own line: %+v", own)

	refund := f.newRefund(imported, 5_00, Succeed)
	f.requireMoved(f.conclude(&refund), 5_00)
	f.requireMoved(f.verdict(refund), 5_00)
	assert.Empty(f.t, f.verdict(imported).OutsideRefunds)

	f.awaitRefundGap()
	excessive := f.newRefund(imported, price, Succeed)
	assert.Equal(f.t, provider.Failed, f.conclude(&excessive).State)
	var moved []int64
	for _, l := range f.lines(f.Provider.Day()) {
		if l.Type != statement.AlipayOtherFee || !names(imported, l.OrderNo, "") { // Reconciliation passes over those.
			moved = append(moved, l.Amount.Minor)
		}
	}
	assert.ElementsMatch(f.t, []int64{price, -5_00}, moved)
}

func importedPaymentIsDisputed(f *fixture) {
	disputer, hasDisputes := f.Provider.(Disputer)
	if !hasDisputes {
		f.t.Skip("the provider has no disputes")
	}
	sent, imported := f.importedPayment()
	disputer.Dispute(sent)

	var told []provider.DisputeReport
	require.EventuallyWithT(f.t, func(c *assert.CollectT) {
		f.deliveriesMu.Lock()
		deliveries := slices.Clone(f.deliveries)
		f.deliveriesMu.Unlock()
		for _, each := range deliveries {
			heard, err := f.Channel.ReadCallback(f.t.Context(), each.Header, each.Body)
			said := heard.Outcome
			if err == nil && len(said.Disputes) > 0 && names(imported, heard.OrderNo, said.ChannelRef) {
				told = said.Disputes
			}
		}
		assert.Len(c, told, 1)
	}, patience, poll)
	assert.Equal(f.t, told, f.verdict(imported).Disputes)
	assert.True(f.t, slices.ContainsFunc(f.lines(f.Provider.Day()), func(l statement.Line) bool {
		return l.Type == statement.Dispute && l.ChannelRef == told[0].ChannelRef && names(imported, l.OrderNo, "")
	}), "the dispute's line names the payment")
}
