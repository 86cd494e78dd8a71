package channeltest

import (
	"bytes"
	"net/http"
	"slices"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/payloom/payloom/channels"
)

func forgedCallbackIsRefused(f *fixture) {
	genuine, other := f.awaitCallbacks(f.paidPayment(), 1)[0], f.awaitCallbacks(f.paidPayment(), 1)[0]
	half := len(genuine.Body) / 2
	forgeries := map[string]Delivery{
		"empty":     {Header: http.Header{}},
		"cut short": {Header: genuine.Header, Body: genuine.Body[:half]},
		"made up of two": {
			Header: genuine.Header, Body: append(bytes.Clone(genuine.Body[:half]), other.Body[half:]...),
		},
	}
	// A provider that encrypts its callbacks does not show the number.
	if ours := []byte(genuine.OrderNo); bytes.Contains(genuine.Body, ours) {
		forgeries["for another order"] = Delivery{
			Header: genuine.Header, Body: bytes.ReplaceAll(genuine.Body, ours, []byte(other.OrderNo)),
		}
	}
	for name, forged := range forgeries {
		_, err := f.Channel.ReadCallback(f.t.Context(), forged.Header, forged.Body)
		assert.Error(f.t, err, name)
		assert.NotErrorIs(f.t, err, channels.ErrIrrelevant, name)
	}
	_, err := f.Impostor.ReadCallback(f.t.Context(), genuine.Header, genuine.Body)
	assert.Error(f.t, err, "signed with another key")
}

func staleCallbackIsRefused(f *fixture) {
	provider, signsTime := f.Provider.(Backdater)
	if !signsTime {
		f.t.Skip("the provider's callbacks do not go stale")
	}
	genuine := f.awaitCallbacks(f.paidPayment(), 1)[0]
	read := func(age time.Duration) error {
		aged := provider.Backdate(genuine.Delivery, age)
		_, err := f.Channel.ReadCallback(f.t.Context(), aged.Header, aged.Body)
		return err
	}
	assert.NoError(f.t, read(time.Minute), "clocks differ a little")
	assert.Error(f.t, read(time.Hour))
}

func duplicateKeepsItsID(f *fixture) {
	f.rejectNext.Store(true)
	payment := f.paidPayment()
	// A provider may send several events about one payment. The first to arrive is the one that comes again.
	all := f.awaitCallbacks(payment, 2)
	first := all[0]
	for !slices.ContainsFunc(all[1:], func(later heard) bool { return later.EventID == first.EventID }) {
		all = f.awaitCallbacks(payment, len(all)+1)
	}
	assert.NotEmpty(f.t, first.EventID)
	for _, later := range all[1:] {
		if later.EventID == first.EventID {
			assert.Equal(f.t, first.Callback, later.Callback)
		}
	}

	assert.NotEqual(f.t, first.EventID, f.awaitCallbacks(f.paidPayment(), 1)[0].EventID)
}

func misaddressedCallbackIsRefused(f *fixture) {
	foreign := f.Provider.Misaddress(f.awaitCallbacks(f.paidPayment(), 1)[0].Delivery)
	_, err := f.Channel.ReadCallback(f.t.Context(), foreign.Header, foreign.Body)
	assert.Error(f.t, err)
}
