package sandbox

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/payloom/payloom/channels"
)

const (
	callbackTolerance = 5 * time.Minute
	// ourMerchant is the name by which every sandbox knows its one merchant.
	ourMerchant = "payloom"
)

var (
	errSignature = errors.New("the signature does not match")
	errTimestamp = errors.New("the timestamp is more than five minutes from our clock")
)

func (c *channel) ReadCallback(_ context.Context, header http.Header, body []byte) (channels.Callback, error) {
	if err := c.verify(header.Get("Sandbox-Timestamp"), header.Get("Sandbox-Signature"), body); err != nil {
		return channels.Callback{}, err
	}
	var event struct {
		ID       string     `json:"id"`
		Merchant string     `json:"merchant"`
		Order    theirOrder `json:"order"`
		Topic    string     `json:"topic"`
	}
	if err := json.Unmarshal(body, &event); err != nil {
		return channels.Callback{}, err
	}
	if event.Merchant != ourMerchant {
		return channels.Callback{}, fmt.Errorf("the callback is for the merchant %.64q, not %q",
			event.Merchant, ourMerchant)
	}
	if event.Topic == "saved_method" {
		return channels.Callback{EventID: event.ID, Method: event.Order.methodHint()}, nil
	}
	outcome, err := event.Order.outcome()
	return channels.Callback{
		EventID: event.ID, OrderNo: event.Order.OrderNo, Outcome: outcome, HasToken: event.Order.Saved != nil,
	}, err
}

func (c *channel) verify(timestamp, signature string, body []byte) error {
	mac := hmac.New(sha256.New, []byte(c.secret.Reveal()))
	mac.Write([]byte(timestamp + "."))
	mac.Write(body)
	given, err := hex.DecodeString(signature)
	if err != nil {
		return errSignature
	}
	if !hmac.Equal(given, mac.Sum(nil)) {
		return errSignature
	}
	seconds, err := strconv.ParseInt(timestamp, 10, 64)
	if err != nil {
		return errTimestamp
	}
	if time.Since(time.Unix(seconds, 0)).Abs() > callbackTolerance {
		return errTimestamp
	}
	return nil
}

func (*channel) Acknowledgement() channels.Reply {
	return channels.Reply{Status: http.StatusOK, ContentType: "text/plain", Body: []byte("ok")}
}
