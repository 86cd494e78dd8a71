package statement

import (
	"cmp"
	"io"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
)

// The columns of an itemised report.
const (
	stripeID           = "balance_transaction_id"
	stripeCategory     = "reporting_category"
	stripeCurrency     = "currency"
	stripeGross        = "gross"
	stripeFee          = "fee"
	stripeNet          = "net"
	stripeCreatedUTC   = "created_utc"
	stripeCreated      = "created" // in the zone that the report was asked for in
	stripeSource       = "source_id"
	stripeIntent       = "payment_intent_id"
	stripeDescription  = "description"
	stripePaid         = "customer_facing_amount"
	stripePaidIn       = "customer_facing_currency"
	stripePaymentOrder = "payment_metadata[payloom_order_no]"
	stripeRefundOrder  = "refund_metadata[payloom_order_no]"
	stripePayoutOrder  = "transfer_metadata[payloom_order_no]"
)

var (
	stripeRequired = []string{stripeID, stripeCategory, stripeCurrency, stripeGross, stripeFee}
	stripeOptional = []string{
		stripeNet, stripeSource, stripeDescription, stripePaid, stripePaidIn, stripePaymentOrder, stripeRefundOrder,
		stripePayoutOrder, stripeIntent,
	}

	// What Stripe calls a payout goes to our bank.
	stripeTypes = map[string]Type{
		"charge": Payment, "refund": Refund, "transfer": Payout, "refund_failure": Return, "transfer_reversal": Return,
		"charge_failure": PaymentFailure, "dispute": Dispute, "dispute_reversal": DisputeWon, "fee": Fee,
		"payout": Withdrawal, "payout_reversal": Withdrawal, "topup": Withdrawal, "topup_reversal": Withdrawal,
	}
	// A refund's row has its payment's metadata too, so the category decides which column has the order.
	stripeOrderColumns = map[string]string{
		"charge": stripePaymentOrder, "dispute": stripePaymentOrder, "dispute_reversal": stripePaymentOrder,
		"charge_failure": stripePaymentOrder, "refund": stripeRefundOrder, "refund_failure": stripeRefundOrder,
		"transfer": stripePayoutOrder, "transfer_reversal": stripePayoutOrder,
	}
)

// StripeType returns the type of line for a reporting category. One that we do not know is a type of its own.
func StripeType(category string) Type { return cmp.Or(stripeTypes[category], Type(category)) }

func readStripe(r *reading, file *io.SectionReader) error {
	d := dialect{names: stripeRequired, encoding: unicode.UTF8, zone: r.Zone, day: r.Day, point: true}
	return readTable(file, d, func(t *table) error {
		created := stripeCreated
		if t.place(stripeCreatedUTC) >= 0 || t.place(stripeCreated) < 0 {
			created, t.dates.zone = stripeCreatedUTC, time.UTC
		}
		if err := t.findColumns(slices.Concat(stripeRequired, []string{created}), stripeOptional); err != nil {
			return err
		}
		t.spellAs(r.Mapping)
		sums := newTotals(stripeGross, stripeFee, stripeNet)
		return sums.readLines(r, t, created, stripeCurrency, func() (Line, bool) {
			return stripeLine(&t.row, sums, created), true
		})
	})
}

// stripeLine gives a line the reference that it has when it comes through the API, so that either can follow the other.
func stripeLine(r *row, sums *totals, created string) Line {
	category, currency := strings.ToLower(cell(r, stripeCategory, required)), cell(r, stripeCurrency,
		money.ParseCurrency)
	line := Line{
		Type:       StripeType(category),
		ChannelRef: cell(r, stripeID, reference),
		Amount:     sums.amount(r, stripeGross, currency),
		Fee:        sums.amount(r, stripeFee, currency),
		Time:       r.time(created),
		Text:       freeText(r.text(stripeDescription)),
	}
	sums.checkNet(r, stripeNet, line.Amount, line.Fee)
	orderColumn, isOrder := stripeOrderColumns[category]
	if !isOrder {
		return line
	}
	if line.Amount.Minor == 0 {
		line.Type = Fee // such as for contesting a dispute
		return line
	}
	line.OrderNo = id.OrderNo(cell(r, orderColumn, intact))
	if line.OrderNo == "" && orderColumn == stripeRefundOrder {
		line.OrderNo = id.OrderNo(cell(r, stripePaymentOrder, intact)) // The refund was made in the dashboard.
	}
	if line.OrderNo == "" {
		line.OrderNo = id.OrderNo(cell(r, stripeIntent, intact)) // The payment may have been imported under that ID.
	}
	source := cell(r, stripeSource, intact)
	if line.Type == Return && strings.HasPrefix(source, "tr_") {
		return line // A transfer may be reversed in several parts, each of which names the whole.
	}
	line.ChannelRef = cmp.Or(source, line.ChannelRef)
	if line.OrderNo != "" && r.text(stripePaidIn) != "" {
		if paidIn := cell(r, stripePaidIn, money.ParseCurrency); paidIn != currency {
			paid := magnitude(r.amount(stripePaid, paidIn))
			line.Settled, line.Amount = line.Amount, paidIn.Of(paid.Minor*int64(cmp.Compare(line.Amount.Minor, 0)))
		}
	}
	return line
}
