package wechatpay

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/payloom/payloom/channels"
	"github.com/payloom/payloom/internal/base/wire"
	sm "github.com/payloom/payloom/statemachine"
)

// method is how the buyer pays, and the last part of the path that creates the payment.
type method string

const (
	native method = "native"
	jsapi  method = "jsapi"
	h5     method = "h5"
	app    method = "app"
)

func methodOf(order channels.Order) method { return cmp.Or(method(order.Method), native) }

// DefaultMethod implements [channels.MethodDefaulter].
func (*channel) DefaultMethod() string { return string(native) }

// life is how long WeChat Pay honours the method's link, code or session.
func (m method) life() time.Duration {
	if m == h5 {
		return 5 * time.Minute
	}
	return 2 * time.Hour
}

// prepay is the answer to a new payment. It has the one field that its method needs.
type prepay struct {
	CodeURL string `json:"code_url"`
	H5URL   string `json:"h5_url"`
	ID      string `json:"prepay_id"`
}

func (c *channel) nextAction(ctx context.Context, order channels.Order, created prepay) (*wire.NextAction, error) {
	switch how := methodOf(order); {
	case how == native && created.CodeURL != "":
		return &wire.NextAction{Type: sm.ActionQRCode, URL: created.CodeURL}, nil
	case how == h5 && created.H5URL != "":
		address := created.H5URL // It has a query, which must stay as it is.
		if back := cmp.Or(order.ReturnURL, order.Options[returnURLKey]); back != "" {
			address += "&redirect_url=" + url.QueryEscape(back)
		}
		return &wire.NextAction{Type: sm.ActionRedirect, URL: address}, nil
	case (how == jsapi || how == app) && created.ID != "":
		params, err := c.clientParams(ctx, how, c.appOf(order), created.ID)
		return &wire.NextAction{Type: sm.ActionSDK, Params: params}, err
	}
	return nil, errors.New("WeChat Pay's answer gives the buyer no way to pay")
}

// clientParams returns what opens the cashier, under the names that the client's SDK uses.
func (c *channel) clientParams(ctx context.Context, how method, appID, prepayID string) (map[string]string, error) {
	timestamp, nonce, subject := strconv.FormatInt(time.Now().Unix(), 10), rand.Text(), prepayID
	if how == jsapi {
		subject = "prepay_id=" + prepayID
	}
	signed, err := c.credentials.Signer.Sign(ctx, strings.Join([]string{appID, timestamp, nonce, subject, ""}, "\n"))
	if err != nil {
		return nil, err
	}
	if how == jsapi {
		return map[string]string{
			"appId": appID, "timeStamp": timestamp, "nonceStr": nonce, "package": subject, "signType": "RSA",
			"paySign": signed.Signature,
		}, nil
	}
	return map[string]string{
		"appId": appID, "partnerId": c.MerchantID, "prepayId": prepayID, "package": "Sign=WXPay",
		"timeStamp": timestamp, "nonceStr": nonce, "sign": signed.Signature,
	}, nil
}
