package statement

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/shopspring/decimal"

	"github.com/payloom/payloom/internal/base/id"
)

const (
	// paypalConversion is one side of an exchange of currencies. There is no rule for booking it by itself.
	paypalConversion Type = "conversion"
	// paypalPurchase is money that the account has paid to somebody, other than by a payout.
	paypalPurchase Type = "purchase"
)

// PayPalRow is one of PayPal's transactions, as a line from before any conversion.
type PayPalRow struct {
	Line
	// ID is the transaction's own, and RelatedID that of the one which it follows from.
	ID, RelatedID string
	// Hold marks the hold for a dispute, and its release.
	Hold bool
	// Void marks a row that leaves the account's total as it was: a denied one, an authorization or a reserve.
	Void bool
}

// paypalTypes goes by an event code, or else by its group, which is its first three characters.
var paypalTypes = map[string]Type{
	"T00": Payment, "T0001": Payout, "T01": Fee, "T02": paypalConversion,
	"T03": Withdrawal, "T04": Withdrawal, "T17": Withdrawal, "T1101": Withdrawal, "T1104": Withdrawal,
	"T1107": Refund, "T1108": Fee, "T1109": Fee, "T1114": Return, "T1115": Return,
	"T1106": Dispute, "T1110": Dispute, "T1201": Dispute, "T1207": Dispute,
	"T1111": DisputeWon, "T1202": DisputeWon, "T1205": DisputeWon, "T1208": DisputeWon,
}

// paypalVoid has the codes and groups of authorizations, and of money that is set aside within the account.
var paypalVoid = []string{"T13", "T15", "T21", "T1105"}

// classify gives a row its type and its order. A code that has no type is a type of its own.
func (r *PayPalRow) classify(code string, labels ...string) {
	group := code[:min(len(code), len("T00"))]
	r.Type, r.ChannelRef = cmp.Or(paypalTypes[code], paypalTypes[group], Type(code)), r.ID
	r.Hold = code == "T1110" || code == "T1111"
	r.Void = r.Void || slices.Contains(paypalVoid, code) || slices.Contains(paypalVoid, group)
	switch incoming := r.Amount.Minor > 0; {
	case r.Type == Payment && !incoming, r.Type == Refund && incoming:
		r.Type = paypalPurchase
	case r.Type == Payout && incoming:
		r.Type = Payment
	case r.Type == Dispute && incoming:
		r.Type = DisputeWon
	}
	if !slices.Contains([]Type{Payment, Refund, Payout, Return, Dispute, DisputeWon}, r.Type) {
		return
	}
	// A refund may have its payment's number in one label, and its own in the other.
	for _, label := range labels {
		if number := id.OrderNo(label); number.Order() != "" && (r.OrderNo == "" || strings.HasPrefix(label, "ref")) {
			r.OrderNo = number
		}
	}
	if r.OrderNo == "" && r.Type == Refund {
		r.OrderNo = id.OrderNo(clone(r.RelatedID)) // Its payment may have been imported under that ID.
	}
}

// PayPalConversions joins each transaction with its conversion, which PayPal lists as two more rows.
// Every row is noted before the first is turned into a line. The zero value is ready for use.
type PayPalConversions struct{ sides map[string][]Line }

// Note keeps a row if it is one side of a conversion.
func (c *PayPalConversions) Note(row PayPalRow) {
	if row.Type != paypalConversion || row.Void {
		return
	}
	if c.sides == nil {
		c.sides = map[string][]Line{}
	}
	row.ChannelRef += "/" + string(row.Amount.Currency) // The two sides may share an ID.
	related := clone(row.RelatedID)
	c.sides[related] = append(c.sides[related], row.detached())
}

// LineOf returns a row's line, unless it has none of its own.
func (c *PayPalConversions) LineOf(row PayPalRow) (line Line, counts bool) {
	if row.Void || row.Type == paypalConversion {
		return line, false
	}
	line, sides := row.Line, c.sides[row.ID]
	net := line.Amount.Currency.Of(line.Amount.Minor - line.Fee.Minor)
	at := slices.IndexFunc(sides, func(side Line) bool { return side.Amount == net.Neg() })
	if len(sides) != 2 || at < 0 || net.Minor == 0 || sides[1-at].Amount.Currency == net.Currency {
		return line, true
	}
	delete(c.sides, row.ID)
	// PayPal converts the net, so the fee is brought over at the same rate.
	settled := sides[1-at].Amount
	fee := decimal.NewFromInt(line.Fee.Minor).Mul(decimal.NewFromInt(settled.Minor)).
		DivRound(decimal.NewFromInt(net.Minor), 0).IntPart()
	line.Settled, line.Fee = settled.Currency.Of(settled.Minor+fee), settled.Currency.Of(fee)
	return line, true
}

// Left returns the sides of the conversions that belong to no line.
func (c *PayPalConversions) Left() (lines []Line) {
	for _, related := range slices.Sorted(maps.Keys(c.sides)) {
		lines = append(lines, c.sides[related]...)
	}
	return lines
}

// eachPayPalRow visits a file's rows with their numbers, and returns what the file says of itself.
type eachPayPalRow func(visit func(number int, row PayPalRow) error) (Statement, error)

// readPayPalRows reads a file twice, so that only its conversions are kept in memory.
func readPayPalRows(r *reading, each eachPayPalRow) error {
	const maxSides = 1_000_000
	var conversions PayPalConversions
	sides, last := 0, 1
	_, err := each(func(number int, row PayPalRow) error {
		if row.Type == paypalConversion {
			if sides++; sides > maxSides {
				return faultAt(number, "a file may have at most %d rows of conversions", maxSides)
			}
		}
		conversions.Note(row)
		return nil
	})
	if err != nil {
		return err
	}
	statement, err := each(func(number int, row PayPalRow) error {
		last = number
		if line, counts := conversions.LineOf(row); counts {
			return r.emit(number, line)
		}
		return nil
	})
	if err != nil {
		return err
	}
	for _, line := range conversions.Left() {
		if err := r.emit(last, line); err != nil {
			return err
		}
	}
	return r.end(last, statement)
}
