package channeltest

import (
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/channels"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/payments/provider"
	sm "github.com/payloom/payloom/statemachine"
)

func missingAbilityIsRefused(f *fixture) {
	configured := &channels.Configured{Channel: f.Channel, Name: "test"}
	_, captures := f.Channel.(channels.Capturer)
	_, saves := f.Channel.(channels.MethodSaver)
	for field, ask := range map[string]struct {
		able bool
		set  func(*channels.Order)
	}{
		"capture":        {captures, func(o *channels.Order) { o.ManualCapture = true }},
		"save_method":    {saves, func(o *channels.Order) { o.SaveMethod = true }},
		"payment_method": {saves, func(o *channels.Order) { o.Saved = &provider.SavedMethod{} }},
	} {
		payment := f.blankPayment()
		ask.set(&payment)
		if err := configured.Check(f.Provider.Arrange(payment, Succeed)); ask.able {
			assert.NoError(f.t, err, field)
		} else {
			assert.ErrorContains(f.t, err, field+": the channel")
		}
	}
}

func offersNeedNoSDK(f *fixture) {
	offerer, offers := f.Channel.(channels.Offerer)
	if !offers {
		f.t.Skip("the adapter offers nothing to a checkout")
	}
	for _, offer := range offerer.Offers() {
		payment := f.blankPayment()
		payment.Method, payment.ReturnURL = offer.Method, returnURL
		if asker, asks := f.Channel.(channels.AddressAsker); asks && asker.AddressOption(offer.Method) != "" {
			payment.Options = wire.Pairs{asker.AddressOption(offer.Method): "127.0.0.1"}
		}
		payment = f.arrange(payment, Wait)
		next := f.send(&payment).NextAction
		require.NotNil(f.t, next, offer.Method)
		assert.NotEqual(f.t, sm.ActionSDK, next.Type, offer.Method)
	}
}
