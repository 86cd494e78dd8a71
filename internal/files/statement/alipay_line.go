package statement

import (
	"errors"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
)

const (
	alipayCurrency money.Currency = "CNY"

	alipayOrderNo = "商户订单号"
	alipayKind    = "业务类型"

	alipayTradeNo    = "支付宝交易号"
	alipayRefundNo   = "退款批次号/请求号"
	alipayFinishedAt = "完成时间"
	alipayGross      = "订单金额（元）"
	alipayReceived   = "商家实收（元）"
	alipayDiscount   = "商家优惠（元）"
	alipayServiceFee = "服务费（元）"

	alipayEntryNo    = "账务流水号"
	alipayOccurredAt = "发生时间"
	alipayIncome     = "收入金额（+元）"
	alipayExpense    = "支出金额（-元）"
)

// alipayBill is a kind of bill, which is known by the first of its columns.
type alipayBill struct {
	columns []string
	line    func(*row) Line
	in, out alipayTotal
}

// alipayTotal is a line of the footer, with the columns that it sums.
type alipayTotal struct {
	name    string
	columns []string
}

var alipayBills = []*alipayBill{
	{
		columns: []string{
			alipayTradeNo, alipayOrderNo, alipayKind, alipayRefundNo, alipayFinishedAt, alipayGross, alipayReceived,
			alipayDiscount, alipayServiceFee,
		},
		line: alipayTradeLine,
		in:   alipayTotal{"交易合计", []string{alipayReceived, alipayDiscount}},
		out:  alipayTotal{"退款合计", []string{alipayReceived, alipayDiscount}},
	},
	{
		columns: []string{alipayEntryNo, alipayOrderNo, alipayKind, alipayOccurredAt, alipayIncome, alipayExpense},
		line:    alipayAccountLine,
		in:      alipayTotal{"收入合计", []string{alipayIncome}},
		out:     alipayTotal{"支出合计", []string{alipayExpense}},
	},
}

// alipayTradeLine takes a fee's sign from the kind of line, because bills have been seen with either.
func alipayTradeLine(r *row) Line {
	line := Line{
		Type:       Type(cell(r, alipayKind, required)),
		OrderNo:    id.OrderNo(cell(r, alipayOrderNo, intact)),
		ChannelRef: cell(r, alipayTradeNo, reference),
		Amount:     r.amount(alipayGross, alipayCurrency),
		Fee:        alipayMagnitude(r, alipayServiceFee),
		Time:       r.time(alipayFinishedAt),
	}
	request := cell(r, alipayRefundNo, intact)
	switch line.Type {
	case "交易":
		line.Type = Payment
	case "退款":
		// The row repeats its payment's two numbers. A refund that was made in full elsewhere may have none of its own.
		line.Type, line.OrderNo, line.Amount = Refund, id.OrderNo(request), alipayMagnitude(r, alipayGross).Neg()
		line.ChannelRef += "/" + request
	default:
	}
	if line.Amount.Minor < 0 {
		line.Fee = line.Fee.Neg()
	}
	return line
}

func alipayAccountLine(r *row) Line {
	line := Line{
		OrderNo:    id.OrderNo(cell(r, alipayOrderNo, intact)),
		ChannelRef: cell(r, alipayEntryNo, reference),
		Amount:     alipayMagnitude(r, alipayIncome),
		Fee:        alipayCurrency.Of(0),
		Time:       r.time(alipayOccurredAt),
	}
	expense := alipayMagnitude(r, alipayExpense)
	if expense.Minor != 0 && line.Amount.Minor != 0 {
		r.blame(alipayExpense, errors.New("the row has an income too"))
	}
	line.Amount.Minor -= expense.Minor
	line.Type = alipayAccountType(cell(r, alipayKind, required), line.OrderNo, line.Amount.Minor < 0)
	return line
}

// alipayAccountType leaves Alipay's own word only on rows that the trade bill is known to have too.
// One word serves for a trade's fee, which is there, and for a payout's, which is not: the number tells them apart.
func alipayAccountType(word string, number id.OrderNo, outgoing bool) Type {
	ours := number.Order().Prefix()
	isFee := word == "收费" || word == "退费"
	switch {
	case isFee && (ours == "out" || number == ""):
		return Fee
	case ours == "out" && outgoing:
		return Payout
	case ours == "out":
		return Return
	case word == "提现":
		return Withdrawal
	case isFee && (ours == "pay" || ours == "ref"),
		!outgoing && (word == "在线支付" || word == "交易付款"),
		outgoing && (word == "交易退款" || word == "退款"):
		return Type(word)
	case isFee && ours == "":
		return AlipayOtherFee
	}
	return AlipayOther
}

func alipayMagnitude(r *row, column string) money.Money {
	return magnitude(r.amount(column, alipayCurrency))
}
