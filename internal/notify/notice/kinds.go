package notice

import (
	"path"
	"slices"

	"github.com/payloom/payloom/internal/base/id"
)

// Name names a kind of notice, as in "order_paid".
type Name string

// Kind is one thing that people are told.
type Kind struct {
	Name    Name
	Wording Wording // until it is edited

	types   []string                   // of the events that cause it, as patterns
	fields  []string                   // of their data, which become variables
	holders func(subject) []id.Account // nil if it is for operators
}

// BalanceChanged is the one kind that comes from the ledger's transactions.
const BalanceChanged Name = "balance_changed"

var (
	orderFields = []string{
		"id", "kind", "status", "amount", "currency", "channel", "reference", "description", "failure_code",
	}
	disputeFields = []string{"id", "payment", "status", "amount", "currency", "channel", "reason"}
)

func orderTypes(status string) []string {
	return []string{"payment." + status, "refund." + status, "transfer." + status, "payout." + status}
}

// Kinds lists every kind. An event causes the first that it fits.
var Kinds = []Kind{
	{
		Name: BalanceChanged, types: []string{"transaction.posted"}, holders: subject.posted,
		fields: []string{"id", "type", "reference", "description", "change", "balance", "currency"},
		Wording: Wording{
			"Your balance changed by {{change}} {{currency}}",
			"Your balance changed by {{change}} {{currency}}, and is now {{balance}} {{currency}}.",
		},
	},
	{
		Name: "order_paid", types: orderTypes("paid"), fields: orderFields, holders: subject.newlyPaid,
		Wording: Wording{
			"A {{kind}} of {{amount}} {{currency}} is complete",
			"The {{kind}} {{id}} of {{amount}} {{currency}} is complete.",
		},
	},
	{
		Name: "order_failed", types: orderTypes("failed"), fields: orderFields, holders: subject.initiators,
		Wording: Wording{
			"A {{kind}} of {{amount}} {{currency}} failed",
			"The {{kind}} {{id}} of {{amount}} {{currency}} did not go through.",
		},
	},
	{
		Name: "order_canceled", types: orderTypes("canceled"), fields: orderFields, holders: subject.initiators,
		Wording: Wording{
			"A {{kind}} of {{amount}} {{currency}} was canceled",
			"The {{kind}} {{id}} of {{amount}} {{currency}} was canceled.",
		},
	},
	{
		Name: "order_returned", types: orderTypes("returned"), fields: orderFields, holders: subject.initiators,
		Wording: Wording{
			"A {{kind}} of {{amount}} {{currency}} came back",
			"The {{kind}} {{id}} of {{amount}} {{currency}} could not be delivered, and the money is back.",
		},
	},
	{
		Name: "order_stuck", types: []string{"*.needs_attention"},
		fields: append(slices.Clip(orderFields), "detail", "workflow_url"),
		Wording: Wording{
			"The {{kind}} {{id}} is stuck",
			"The {{kind}} {{id}} of {{amount}} {{currency}} needs attention: {{detail}}\n{{workflow_url}}",
		},
	},
	{
		Name: "review_requested", types: []string{"*.review_requested"},
		fields: append(slices.Clip(orderFields), "workflow_url"),
		Wording: Wording{
			"The {{kind}} {{id}} needs a review", "The {{kind}} {{id}} of {{amount}} {{currency}} waits for a review.",
		},
	},
	{
		Name: "approval_requested", types: []string{"approval.requested"}, fields: []string{"id", "kind", "reason"},
		Wording: Wording{
			"{{id}} needs an approval",
			"{{id}} waits for a second person's approval.\nKind: {{kind}}\nReason: {{reason}}",
		},
	},
	{
		Name: "break_opened", types: []string{"break.opened", "break.reopened"},
		fields: []string{"id", "kind", "channel", "date", "order", "expected", "actual", "currency", "detail"},
		Wording: Wording{
			"A break at {{channel}}: {{kind}}", "The break {{id}} is open at {{channel}} for {{date}}: {{detail}}",
		},
	},
	{
		Name: "reconciliation_failed", types: []string{"reconciliation.failed"},
		fields: []string{"id", "channel", "date", "failure_detail"},
		Wording: Wording{
			"{{channel}} is not reconciled for {{date}}",
			"The reconciliation {{id}} of {{channel}} for {{date}} failed: {{failure_detail}}",
		},
	},
	{
		Name: "close_failed", types: []string{"close.failed"}, fields: []string{"id", "date", "failure_detail"},
		Wording: Wording{
			"The books are not closed for {{date}}", "The close {{id}} for {{date}} failed: {{failure_detail}}",
		},
	},
	{
		Name: "dispute_opened", types: []string{"dispute.opened"}, fields: disputeFields,
		Wording: Wording{
			"{{amount}} {{currency}} is disputed",
			"The dispute {{id}} over {{amount}} {{currency}} of the payment {{payment}} is open.",
		},
	},
	{
		Name: "dispute_closed", types: []string{"dispute.won", "dispute.partly_won", "dispute.lost"},
		fields: disputeFields,
		Wording: Wording{
			"A dispute over {{amount}} {{currency}} is {{status}}",
			"The dispute {{id}} over {{amount}} {{currency}} of the payment {{payment}} is {{status}}.",
		},
	},
	{
		Name: "dispute_evidence_due", types: []string{"dispute.evidence_due"},
		fields: append(slices.Clip(disputeFields), "evidence_due_by"),
		Wording: Wording{
			"Evidence is due for a dispute over {{amount}} {{currency}}",
			"The dispute {{id}} of the payment {{payment}} has no evidence, and takes none after {{evidence_due_by}}.",
		},
	},
	{
		Name: "dispute_response_failed", types: []string{"dispute.response_failed"}, fields: disputeFields,
		Wording: Wording{
			"The response to a dispute over {{amount}} {{currency}} has failed",
			"{{channel}} did not take the response to the dispute {{id}}. Its page in the console says why.",
		},
	},
	{
		Name: "dispute_updated", types: []string{"dispute.*"}, fields: disputeFields,
		Wording: Wording{
			"A dispute over {{amount}} {{currency}} has changed",
			"The dispute {{id}} of the payment {{payment}} has changed, and is {{status}}.",
		},
	},
}

// Named returns the kind with that name, or one that nothing causes.
func Named(name Name) Kind {
	return find(func(k Kind) bool { return k.Name == name })
}

// CausedBy returns the kind of notice that an event of that type causes, or one with no name.
func CausedBy(eventType string) Kind {
	return find(func(k Kind) bool { return Matches(k.types, eventType) })
}

func find(wanted func(Kind) bool) Kind {
	if n := slices.IndexFunc(Kinds, wanted); n >= 0 {
		return Kinds[n]
	}
	return Kind{}
}

// Matches reports whether an event's type fits any of the patterns, in which * stands for any text.
func Matches(patterns []string, eventType string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		fits, _ := path.Match(pattern, eventType) // A malformed pattern fits nothing.
		return fits
	})
}

// ForOperators reports whether the kind goes to operators, and not to account holders.
func (k Kind) ForOperators() bool { return k.holders == nil }

// Variables returns what the kind's wording may name.
func (k Kind) Variables() []string {
	if k.ForOperators() {
		return append(slices.Clip(k.fields), "time")
	}
	return append(slices.Clip(k.fields), "time", "account", "name")
}
