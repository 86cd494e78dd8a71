package wechatpaytest

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"net/http"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/channels/channeltest"
)

// WeChat Pay makes as many attempts, and waits as long for each, but spreads them over a day.
const (
	attempts       = 16
	attemptTimeout = 5 * time.Second
)

type event struct {
	ID           string `json:"id"`
	CreatedAt    string `json:"create_time"`
	Type         string `json:"event_type"`
	ResourceType string `json:"resource_type"`
	Resource     sealed `json:"resource"`
}

// Event returns a callback's body, with the resource encrypted. [Key.Sign] makes its headers.
func Event(eventType, resourceType string, resource []byte) []byte {
	return must(json.Marshal(event{
		ID: rand.Text(), CreatedAt: time.Now().In(beijing).Format(time.RFC3339), Type: eventType,
		ResourceType: "encrypt-resource", Resource: seal(resource, resourceType),
	}))
}

// SignCallbacksWith sets the key for the callbacks of later events. At first it is [PublicKey].
func (s *Simulator) SignCallbacksWith(key Key) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.callbackKey = key
}

func notify[Resource any](s *Simulator, notifyURL, eventType, resourceType string, resource Resource) {
	if s.stopped {
		return
	}
	ctx, address, key := s.t.Context(), cmp.Or(s.callbackURL, notifyURL), s.callbackKey
	body := Event(eventType, resourceType, must(json.Marshal(resource)))
	s.deliveries.Go(func() {
		channeltest.Redeliver(ctx, attempts, func() bool { return deliver(ctx, address, key, body) })
	})
}

func deliver(ctx context.Context, address string, key Key, body []byte) (acknowledged bool) {
	ctx, cancel := context.WithTimeout(ctx, attemptTimeout)
	defer cancel()
	request := must(http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body)))
	request.Header, request.Close = key.Sign(body, time.Now()), true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode == http.StatusOK || response.StatusCode == http.StatusNoContent
}

// Backdate implements [channeltest.Backdater].
func (*Simulator) Backdate(callback channeltest.Delivery, age time.Duration) channeltest.Delivery {
	key := Key(callback.Header.Get("Wechatpay-Serial"))
	return channeltest.Delivery{Header: key.Sign(callback.Body, time.Now().Add(-age)), Body: callback.Body}
}

// Misaddress implements [channeltest.Provider]. The other merchant has the same APIv3 key, as two of one company may.
func (s *Simulator) Misaddress(callback channeltest.Delivery) channeltest.Delivery {
	var genuine event
	require.NoError(s.t, json.Unmarshal(callback.Body, &genuine))
	resource := bytes.ReplaceAll(genuine.Resource.open(), []byte(`"`+MerchantID+`"`), []byte(`"1900000001"`))
	callback.Body = Event(genuine.Type, genuine.Resource.OriginalType, resource)
	return s.Backdate(callback, 0)
}
