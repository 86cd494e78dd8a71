package events

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/payloom/payloom/internal/base/problem"
)

var anyOrder = []string{
	"created", "paying", "paid", "settled", "failed", "canceled", "updated", "review_requested", "challenge_requested",
}

var viaChannel = []string{"paid_late", "needs_attention", "unsettled"}

// happenings lists what can happen to each object. Nobody can subscribe to a type that is missing here.
var happenings = map[string][]string{
	"payment": slices.Concat(anyOrder, viaChannel,
		[]string{"refunded", "released", "authorized", "authorization_expiring"}),
	"payment_method": {"created", "active", "updated", "removed"},
	"checkout":       {"created", "completed", "expired"},
	"refund":         slices.Concat(anyOrder, viaChannel, []string{"returned"}),
	"payout":         slices.Concat(anyOrder, viaChannel, []string{"returned"}),
	"transfer":       anyOrder,
	"approval":       {"requested", "approved", "rejected", "withdrawn", "expired", "executed", "failed"},
	"dispute": {
		"opened", "updated", "evidence_due", "evidence_submitted", "response_failed", "won", "partly_won", "lost",
	},
	"account":         {"created", "updated", "frozen", "unfrozen", "closed", "low_balance", "top_up_skipped", "expired"},
	"transaction":     {"posted"},
	"hold":            {"held", "captured", "released", "expired"},
	"reconciliation":  {"completed", "failed"},
	"remittance":      {"created", "handed_over", "accepted", "voided"},
	"payee":           {"created", "updated", "blocked", "removed"},
	"fee_plan":        {"created", "updated"},
	"settlement_plan": {"created", "updated"},
	"payout_run":      {"completed", "failed"},
	"import":          {"completed", "superseded", "abandoned"},
	"close":           {"completed", "failed"},
	"break":           {"opened", "resolved", "reopened"},
}

// Types returns every type of event, in no order.
func Types() (types []string) {
	for object := range happenings {
		types = append(types, typesOf(object)...)
	}
	return types
}

// typesOf returns the types of an object's events.
func typesOf(object string) (types []string) {
	for _, what := range happenings[object] {
		types = append(types, object+"."+what)
	}
	return types
}

// CheckFilter refuses a filter on a type that no event has, which could never match.
func CheckFilter(name string) error {
	if name == "" {
		return nil
	}
	if err := checkType(name); err != nil {
		return problem.Invalid("type", "%v", err)
	}
	return nil
}

func checkType(name string) error {
	object, _, _ := strings.Cut(name, ".")
	switch known := typesOf(object); {
	case slices.Contains(known, name):
		return nil
	case len(known) > 0:
		return fmt.Errorf("no event has the type %.100q: there are %s", name, strings.Join(known, ", "))
	}
	objects := strings.Join(slices.Sorted(maps.Keys(happenings)), ", ")
	return fmt.Errorf("no event has the type %.100q: a type such as payment.paid begins with one of %s", name, objects)
}

// CheckPattern refuses a pattern, such as refund.* or *.failed, that no event's type fits.
func CheckPattern(pattern string) error {
	for _, name := range Types() {
		if fits, _ := path.Match(pattern, name); fits { // A malformed pattern fits nothing.
			return nil
		}
	}
	return checkType(pattern)
}
