package statement

import (
	"cmp"
	"slices"
	"strings"
)

// Arrival is a bank's line for money that came from one of our channels, or went to one if it is negative.
// Its reference is that channel's name, a colon, and the bank's reference.
const Arrival Type = "arrival"

// Sender returns the channel that an [Arrival] is from.
func (l Line) Sender() string {
	channel, _, _ := strings.Cut(l.ChannelRef, ":")
	return channel
}

// Bank says what the credits and debits of our own bank account are for. It is stored with each statement.
type Bank struct {
	// Account is what a statement's account must contain, in the formats that name one.
	Account string `json:"account"`
	// Senders has, for each channel that is paid out to the account, the words by which its lines are known.
	Senders map[string][]string `json:"senders,omitempty"`
	// Charges are the words of the bank's own fees.
	Charges []string `json:"charges,omitempty"`
}

// Says reports whether a text has one of the words. Banks change their case and break them across lines.
func Says(text string, words ...string) bool {
	text = strings.ToLower(squeezed(text))
	return slices.ContainsFunc(words, func(word string) bool {
		return strings.Contains(text, strings.ToLower(squeezed(word)))
	})
}

// orderLines has the type of a bank's line by the prefix of the order that it names.
var orderLines = map[Type]map[string]Type{
	Credit: {"pay": Payment, "out": Return, "ref": Return},
	Debit:  {"out": Payout, "ref": Refund},
}

// explain gives a credit or debit the type that its order number or its words tell. If nothing does, it keeps its own.
func (b *Bank) explain(line Line) Line {
	if b == nil || (line.Type != Credit && line.Type != Debit) {
		return line
	}
	// An order's number comes first, as the rest of the text is a user's.
	if number := OrderIn(string(line.OrderNo)); number != "" {
		line.OrderNo, line.Type = number, cmp.Or(orderLines[bankType(line.Amount.Minor < 0)][number.Order().Prefix()],
			line.Type)
		return line
	}
	var senders []string
	for channel, words := range b.Senders {
		if Says(line.Text, words...) {
			senders = append(senders, channel)
		}
	}
	switch {
	case NamesAnOrder(line.Text): // It is several orders'.
	case len(senders) == 1:
		line.Type, line.ChannelRef = Arrival, senders[0]+":"+line.ChannelRef
	case len(senders) == 0 && line.Amount.Minor < 0 && Says(line.Text, b.Charges...):
		line.Type = Fee
	}
	return line
}
