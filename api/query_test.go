package api_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/api/apitest"
	"github.com/payloom/payloom/internal/base/id"
)

var badParameters = map[string][]string{
	"date": {"today", "1969-12-31"}, "from": {"2026-02-30", "2999-01-01"}, "to": {"2026-1-1", "9999-12-31"},
	"format": {"pdf"}, "detail": {"all"}, "group_by": {"week", "day,hour", "day,"},
	"limit": {"0", "1001", "-1", "ten", "1.5", "99999999999999999999"}, "cursor": {"nonsense"}, "sort": {"sideways"},
	"since": {"yesterday", "2026-01-01", "0001-01-01T00:00:00Z"}, "before": {"1700000000"}, "status": {"happy"},
	"kind":    {"odd"},
	"account": {"acc_short"}, "order": {id.New[id.Account]().String()}, "payment": {"7"}, "currency": {"DOLLARS"},
	"fee_plan": {"7"}, "settlement_plan": {"7"},
	"payout_run": {"run_short"}, "skipped": {"idle"},
	"metadata": {"x"}, "surprise": {"1"},
	"awaits_capture":  {"maybe"},
	"awaits_evidence": {"maybe"},
	"needs_attention": {"maybe"}, "at": {"noon", "2026-01-01", "0001-01-01T00:00:00Z"},
	"destination": {"whe_short"}, "transport": {"sms"}, "event": {"7"}, "delivery": {"7"},
}

// owners has an ID for each collection, other than accounts, whose objects have lists of their own.
var owners = map[string]string{
	"/v1/risk/rules":       id.New[id.RiskRule]().String(),
	"/v1/fee-plans":        id.New[id.FeePlan]().String(),
	"/v1/settlement-plans": id.New[id.SettlementPlan]().String(),
	"/v1/payout-runs":      id.New[id.PayoutRun]().String(),
	"/v1/payouts/":         id.NewOrder("out").String(),
	"/v1/order-checks":     id.New[id.OrderCheck]().String(),
	"/v1/remittances":      id.New[id.Remittance]().String(),
}

func TestBadURLsAreRefused(t *testing.T) {
	t.Parallel()
	s := start(t)
	account := s.Wallet().String()
	for _, op := range operations(t) {
		t.Run(op.method+" "+op.path, func(t *testing.T) {
			call := func(object, query string) apitest.Reply {
				return s.in(t).Do(op.method, strings.NewReplacer("{id}", object, "{entry}", "none").Replace(op.path)+
					query, nil, idempotencyKey, "k")
			}
			owner := account
			for prefix, ofItsKind := range owners {
				if strings.HasPrefix(op.path, prefix) {
					owner = ofItsKind
				}
			}
			for _, name := range append(op.filters, "surprise") {
				for _, value := range append([]string{"%00", "%ff", "1&" + name + "=1", strings.Repeat("x", 1001)},
					badParameters[name]...) {
					call(owner, "?"+name+"="+value).ExpectInvalid(name, value)
				}
			}
			call(owner, "?%zz").ExpectInvalid("", "%zz")
			if strings.Contains(op.path, "{id}") {
				call("a%00", "").ExpectInvalid("", "NUL")
				for _, unknown := range []string{
					"nonsense", "%ff", id.New[id.Account]().String(), id.NewOrder("pay").String(),
				} {
					call(unknown, "").Refused(http.StatusNotFound, "not_found")
				}
			}
		})
	}
}

// guardedRoute is an operation that needs a key.
type guardedRoute struct {
	method, path string
	filters      []string
}

func operations(t *testing.T) (all []guardedRoute) {
	spec, err := apitest.Specification()
	require.NoError(t, err)
	for path, item := range spec.Paths.Map() {
		for method, described := range item.Operations() {
			route := guardedRoute{method: method, path: path}
			for _, parameter := range described.Parameters {
				if parameter.Value.In == "query" {
					route.filters = append(route.filters, parameter.Value.Name)
				}
			}
			if described.Extensions["x-scope"] != nil {
				all = append(all, route)
			}
		}
	}
	require.NotEmpty(t, all)
	return all
}
