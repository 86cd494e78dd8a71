package alipaytest

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/channels"
	"github.com/payloom/payloom/channels/channeltest"
	"github.com/payloom/payloom/internal/base/wire"
	sm "github.com/payloom/payloom/statemachine"
)

const (
	unscanned    = ""
	waitBuyerPay = "WAIT_BUYER_PAY"
	tradeSuccess = "TRADE_SUCCESS"
	tradeClosed  = "TRADE_CLOSED"
)

type trade struct {
	request Fields
	expiry  time.Time
	status  string
	no      string
	total   int64
	paid    bool
	refunds map[string]int64
}

func (t *trade) refunded() (sum int64) {
	for _, fen := range t.refunds {
		sum += fen
	}
	return sum
}

func (t *trade) numbers() Fields {
	return Fields{"trade_no": t.no, "out_trade_no": t.request["out_trade_no"]}
}

func (s *Simulator) precreate(request Fields) Fields {
	if !slices.Contains([]string{"FACE_TO_FACE_PAYMENT", "QR_CODE_OFFLINE"}, request["product_code"]) {
		return Refusal("ACQ.INVALID_PARAMETER")
	}
	if _, refusal := s.create(request); refusal != nil {
		return refusal
	}
	return Success(Fields{"out_trade_no": request["out_trade_no"], "qr_code": s.url + "/qr/" + request["out_trade_no"]})
}

func openCashier(product string) func(*Simulator, Fields) Fields {
	return func(s *Simulator, request Fields) Fields {
		if request["product_code"] != product {
			return Refusal("ACQ.INVALID_PARAMETER")
		}
		t, refusal := s.create(request)
		if refusal != nil {
			return refusal
		}
		s.scan(t)
		return Success(t.numbers())
	}
}

func (s *Simulator) create(request Fields) (t *trade, refusal Fields) {
	const maxSubjectSize, longestLife = 256, 15 * 24 * time.Hour
	number, subject, total := request["out_trade_no"], request["subject"], fenOf(request["total_amount"])
	expiry, err := time.ParseInLocation(time.DateTime, request["time_expire"], beijing)
	if err != nil {
		return nil, Refusal("ACQ.INVALID_PARAMETER")
	}
	if !numberPattern.MatchString(number) || total == 0 || subject == "" || len(subject) > maxSubjectSize ||
		strings.ContainsAny(subject, "/=&") || time.Until(expiry) < time.Minute || time.Until(expiry) > longestLife {
		return nil, Refusal("ACQ.INVALID_PARAMETER")
	}
	switch t = s.trades[number]; {
	case t == nil:
	case t.status == tradeSuccess:
		return nil, Refusal("ACQ.TRADE_HAS_SUCCESS")
	case t.status == tradeClosed:
		return nil, Refusal("ACQ.TRADE_HAS_CLOSE")
	case t.request["biz_content"] != request["biz_content"]:
		return nil, Refusal("ACQ.CONTEXT_INCONSISTENT")
	default:
		return t, nil
	}

	t = &trade{request: request, expiry: expiry, total: total, refunds: map[string]int64{}}
	switch s.plans.For(sm.Payment, number, "") {
	case channeltest.Refuse, channeltest.RefuseForGood:
		return nil, Refusal("ACQ.TOTAL_FEE_EXCEED")
	case channeltest.Wait, channeltest.Authenticate:
		s.scan(t)
	case channeltest.TakeHalf:
		t.total /= 2
		s.pay(t)
	case channeltest.Succeed:
		s.pay(t)
	}
	s.trades[number] = t
	return t, nil
}

func (s *Simulator) scan(t *trade) {
	if t.status == unscanned {
		t.status, t.no = waitBuyerPay, s.newNumber()
	}
}

func (s *Simulator) pay(t *trade) {
	const feePerMille = 6
	s.scan(t)
	t.status, t.paid = tradeSuccess, true
	s.billTrade(t, "", t.total, (t.total*feePerMille+500)/1000)
	s.notifyTrade(t, nil)
}

// Open plays the buyer's browser or app, which submits a payment by page, wap or app.
// Until then Alipay knows nothing of it, and it cannot be paid.
func (s *Simulator) Open(action wire.NextAction) {
	s.t.Helper()
	address := action.URL
	if action.Type == sm.ActionSDK {
		address = s.url + gatewayPath + "?" + action.Params["order_string"]
	}
	require.True(s.t, strings.HasPrefix(address, s.url+gatewayPath+"?"), "the buyer is sent to this gateway")
	request, err := http.NewRequestWithContext(s.ctx, http.MethodGet, address, nil)
	require.NoError(s.t, err)
	response, err := http.DefaultClient.Do(request)
	require.NoError(s.t, err)
	defer response.Body.Close()
	var reply map[string]json.RawMessage
	require.NoError(s.t, json.NewDecoder(response.Body).Decode(&reply))
	require.Contains(s.t, string(reply[strings.ReplaceAll(request.URL.Query().Get("method"), ".", "_")+"_response"]),
		`"code":"10000"`)
}

// Pay implements [channeltest.Provider].
func (s *Simulator) Pay(order channels.Order) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	t := s.trades[string(order.OrderNo)]
	if t == nil || t.paid || t.status == tradeClosed || time.Now().After(t.expiry) {
		return false
	}
	s.pay(t)
	return true
}

// find returns a trade that exists as far as the merchant can tell.
func (s *Simulator) find(request Fields) *trade {
	t := s.trades[request["out_trade_no"]]
	if t == nil || t.status == unscanned {
		return nil
	}
	if t.status == waitBuyerPay && time.Now().After(t.expiry) {
		t.status = tradeClosed
	}
	return t
}

func (s *Simulator) queryTrade(request Fields) Fields {
	t := s.find(request)
	if t == nil {
		return Refusal("ACQ.TRADE_NOT_EXIST")
	}
	answer := with(t.numbers(), Fields{
		"trade_status": t.status, "total_amount": yuanOf(t.total), "buyer_pay_amount": "0.00", "receipt_amount": "0.00",
	})
	if t.paid {
		answer["send_pay_date"] = s.noon()
	}
	return Success(answer)
}

func (s *Simulator) closeTrade(request Fields) Fields {
	t := s.find(request)
	switch {
	case t == nil:
		return Refusal("ACQ.TRADE_NOT_EXIST")
	case t.status != waitBuyerPay:
		return Refusal("ACQ.TRADE_STATUS_ERROR")
	}
	t.status = tradeClosed
	s.notifyTrade(t, nil)
	return Success(t.numbers())
}

func (s *Simulator) refund(request Fields) Fields {
	t, number, fen := s.find(request), request["out_request_no"], fenOf(request["refund_amount"])
	switch {
	case fen == 0 || !numberPattern.MatchString(number):
		return Refusal("ACQ.INVALID_PARAMETER")
	case t == nil:
		return Refusal("ACQ.TRADE_NOT_EXIST")
	case t.refunds[number] == fen:
		return Success(with(t.numbers(), Fields{"fund_change": "N", "refund_fee": yuanOf(t.refunded())}))
	case t.refunds[number] != 0:
		return Refusal("ACQ.DISCORDANT_REPEAT_REQUEST")
	case t.status == tradeClosed:
		return Refusal("ACQ.TRADE_HAS_CLOSE")
	case !t.paid:
		return Refusal("ACQ.TRADE_STATUS_ERROR")
	case s.plans.For(sm.Refund, number, "") == channeltest.Refuse:
		return Refusal("ACQ.SELLER_BALANCE_NOT_ENOUGH")
	case t.refunded()+fen > t.total:
		return Refusal("ACQ.REFUND_AMT_NOT_EQUAL_TOTAL")
	}
	if t.refunds[number] = fen; t.refunded() == t.total {
		t.status = tradeClosed
	}
	s.billTrade(t, number, -fen, 0)
	s.notifyTrade(t, Fields{"out_biz_no": number, "refund_fee": yuanOf(t.refunded()), "gmt_refund": s.noon() + ".000"})
	return Success(with(t.numbers(), Fields{"fund_change": "Y", "refund_fee": yuanOf(t.refunded())}))
}

func (s *Simulator) queryRefund(request Fields) Fields {
	t, number := s.find(request), request["out_request_no"]
	switch {
	case number == "":
		return Refusal("ACQ.INVALID_PARAMETER")
	case t == nil:
		return Refusal("ACQ.TRADE_NOT_EXIST")
	case t.refunds[number] == 0:
		return Success(nil)
	}
	return Success(with(t.numbers(), Fields{
		"out_request_no": number, "refund_status": "REFUND_SUCCESS", "refund_amount": yuanOf(t.refunds[number]),
		"total_amount": yuanOf(t.total),
	}))
}
