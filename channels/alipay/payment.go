package alipay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"time"

	sdk "github.com/smartwalle/alipay/v3"

	"github.com/payloom/payloom/channels"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/payments/provider"
	sm "github.com/payloom/payloom/statemachine"
)

type method string

const (
	byQR   method = "qr"
	byPage method = "page"
	byWAP  method = "wap"
	byApp  method = "app"

	returnURLOption = "return_url"
	quitURLOption   = "quit_url"

	// Alipay wants a minute when the request reaches it, so we leave another for getting there.
	shortestLife = 2 * time.Minute
	qrCodeLife   = 2 * time.Hour
	tradeLife    = 15 * 24 * time.Hour
	// expiryMargin allows for a difference between Alipay's clock and ours, and for a payment under way.
	expiryMargin = 2 * time.Minute

	noSuchTrade = "ACQ.TRADE_NOT_EXIST"
)

var methods = map[method]struct {
	longestLife time.Duration
	options     []string
}{
	byQR:   {qrCodeLife, nil},
	byPage: {tradeLife, []string{returnURLOption}},
	byWAP:  {tradeLife, []string{returnURLOption, quitURLOption}},
	byApp:  {tradeLife, nil},
}

var paymentCodes = sendCodes{
	rejected: []string{
		"ACQ.INVALID_PARAMETER", "ACQ.ACCESS_FORBIDDEN", "ACQ.EXIST_FORBIDDEN_WORD", "ACQ.TOTAL_FEE_EXCEED",
		"ACQ.SELLER_BEEN_BLOCKED", "ACQ.BEYOND_PER_RECEIPT_SINGLE_RESTRICTION",
		"ACQ.BEYOND_PER_RECEIPT_DAY_RESTRICTION",
		"ACQ.PARTNER_ERROR", "ACQ.SELLER_NOT_EXIST", "ACQ.MERCHANT_PERM_RECEIPT_SUSPEND_LIMIT",
		"ACQ.MERCHANT_PERM_RECEIPT_SINGLE_LIMIT", "ACQ.MERCHANT_PERM_RECEIPT_DAY_LIMIT",
	},
	repeated: []string{
		"ACQ.TRADE_HAS_SUCCESS", "ACQ.TRADE_HAS_CLOSE", "ACQ.CONTEXT_INCONSISTENT", "ACQ.TRADE_STATUS_ERROR",
	},
}

func methodOf(order channels.Order) method { return cmp.Or(method(order.Method), byQR) }

// DefaultMethod implements [channels.MethodDefaulter].
func (*channel) DefaultMethod() string { return string(byQR) }

// expiryOf returns a payment's time_expire. It depends on the order alone, so that every send
// names the same moment and a query knows it.
func expiryOf(order channels.Order) time.Time {
	expiry := order.CreatedAt.Add(methods[methodOf(order)].longestLife)
	if order.ExpiresAt != nil {
		expiry = *order.ExpiresAt
	}
	if earliest := order.CreatedAt.Add(shortestLife); expiry.Before(earliest) {
		return earliest
	}
	return expiry
}

func (c *channel) sendPayment(ctx context.Context, order channels.Order) (channels.Outcome, error) {
	trade := sdk.Trade{
		OutTradeNo: string(order.OrderNo), TotalAmount: order.Amount.Decimal(), Subject: titleOf(order),
		TimeExpire: expiryOf(order).In(shanghai).Format(time.DateTime), NotifyURL: c.callbackURL,
	}
	// Only a QR code needs a call to Alipay. The other methods sign a request, which the buyer's device submits.
	switch methodOf(order) {
	case byPage:
		trade.ProductCode = "FAST_INSTANT_TRADE_PAY"
		trade.ReturnURL = cmp.Or(order.ReturnURL, order.Options[returnURLOption])
		return redirect(c.signer.TradePagePay(sdk.TradePagePay{Trade: trade}))
	case byWAP:
		trade.ProductCode = "QUICK_WAP_WAY"
		trade.ReturnURL = cmp.Or(order.ReturnURL, order.Options[returnURLOption])
		// The SDK's own TimeExpire here hides the trade's.
		return redirect(c.signer.TradeWapPay(sdk.TradeWapPay{
			Trade: trade, TimeExpire: trade.TimeExpire, QuitURL: cmp.Or(order.Options[quitURLOption], order.ReturnURL),
		}))
	case byApp:
		trade.ProductCode = "QUICK_MSECURITY_PAY"
		signed, err := c.signer.TradeAppPay(sdk.TradeAppPay{Trade: trade})
		if err != nil {
			return channels.Outcome{}, err
		}
		return awaiting(wire.NextAction{Type: sm.ActionSDK, Params: map[string]string{"order_string": signed}}), nil
	default:
		trade.ProductCode = c.settings.QRProductCode
		return c.makeQRCode(ctx, order, trade)
	}
}

func awaiting(action wire.NextAction) channels.Outcome {
	return channels.Outcome{State: provider.Pending, NextAction: &action}
}

func redirect(address *url.URL, err error) (channels.Outcome, error) {
	if err != nil {
		return channels.Outcome{}, err
	}
	return awaiting(wire.NextAction{Type: sm.ActionRedirect, URL: address.String()}), nil
}

func (c *channel) makeQRCode(ctx context.Context, order channels.Order, trade sdk.Trade) (channels.Outcome, error) {
	said, err := c.call(ctx, sdk.TradePreCreate{Trade: trade})
	switch {
	case err != nil:
		return c.afterRefusal(ctx, order, err, paymentCodes)
	case said.OutTradeNo != order.OrderNo:
		return channels.Outcome{}, errOtherOrder
	case said.QRCode == "":
		return channels.Outcome{}, errors.New("Alipay's answer has no QR code")
	}
	return awaiting(wire.NextAction{Type: sm.ActionQRCode, URL: said.QRCode}), nil
}

func (c *channel) queryPayment(ctx context.Context, order channels.Order) (channels.Outcome, error) {
	askedAt := c.now()
	said, err := c.call(ctx, sdk.TradeQuery{OutTradeNo: string(order.OrderNo)})
	switch {
	case refusedWith(err, noSuchTrade):
		return unscanned(order, askedAt)
	case err != nil:
		return channels.Outcome{}, err
	case said.OutTradeNo != order.OrderNo:
		return channels.Outcome{}, errOtherOrder
	}
	switch said.TradeStatus {
	case sdk.TradeStatusWaitBuyerPay:
		return channels.Outcome{State: provider.Pending, ChannelRef: said.TradeNo}, nil
	case sdk.TradeStatusSuccess, sdk.TradeStatusFinished:
		return moved(provider.Succeeded, said.TotalAmount, said.TradeNo)
	case sdk.TradeStatusClosed:
		return closedTrade(order, said)
	}
	return channels.Outcome{}, fmt.Errorf("Alipay's trade_status %.40q is unknown", said.TradeStatus)
}

// closedTrade is the outcome of a trade that has expired, or was paid and refunded in full. Payloom refunds only
// what it has booked, so the money of any other closed trade has never come, or has left again without us.
func closedTrade(order channels.Order, said answer) (channels.Outcome, error) {
	switch {
	case said.SendPayDate == "":
		return channels.Outcome{State: provider.Closed, ChannelRef: said.TradeNo}, nil
	case order.Booked:
		return moved(provider.Succeeded, said.TotalAmount, said.TradeNo)
	}
	return channels.Outcome{
		State: provider.Pending, ChannelRef: said.TradeNo, NeedsPerson: true,
		Reason: "Alipay has closed the trade, which seems to have been paid and then refunded in full " +
			"outside Payloom; " +
			"look it up in Alipay's console, and fail the payment if its money is gone",
	}, nil
}

// unscanned is the outcome of a payment that has no trade. Alipay makes one only when the buyer scans
// the code or opens the link, and until that expires nothing can stop them.
func unscanned(order channels.Order, askedAt time.Time) (channels.Outcome, error) {
	switch {
	case order.ChannelRef != "":
		return channels.Outcome{}, fmt.Errorf("Alipay denies the trade %s, which it has reported before",
			order.ChannelRef)
	case !order.Acknowledged:
		return channels.Outcome{State: provider.Absent}, nil
	case askedAt.Before(expiryOf(order).Add(expiryMargin)):
		return channels.Outcome{State: provider.Pending}, nil
	}
	return channels.Outcome{State: provider.Closed}, nil
}

// Close never uses alipay.trade.cancel, which would refund a trade that has just been paid.
func (c *channel) Close(ctx context.Context, order channels.Order) (channels.Outcome, error) {
	if order.Kind != sm.Payment {
		return c.Query(ctx, order)
	}
	askedAt := c.now()
	said, err := c.call(ctx, sdk.TradeClose{OutTradeNo: string(order.OrderNo)})
	switch {
	case refusedWith(err, noSuchTrade):
		return unscanned(order, askedAt)
	case refusedWith(err, "ACQ.TRADE_STATUS_ERROR", "ACQ.REASON_TRADE_STATUS_INVALID", "ACQ.REASON_ILLEGAL_STATUS"):
		return c.queryPayment(ctx, order)
	case err != nil:
		return channels.Outcome{}, err
	case said.OutTradeNo != order.OrderNo: // The field is optional here.
		return c.queryPayment(ctx, order)
	}
	return channels.Outcome{State: provider.Closed, ChannelRef: said.TradeNo}, nil
}
