package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/dev/pgtest"
)

// staff is an operator, and as a client their own key.
type staff struct {
	client
	wire.Operator
}

func (s *system) hire(role wire.Role) staff {
	s.t.Helper()
	return s.withOwnKey(s.employ(role).Operator)
}

func (s *system) withOwnKey(hired wire.Operator) staff {
	s.t.Helper()
	secret, err := s.Keys.CreateForOperator(s.t.Context(), access.CommandLine(pgtest.Tenant), hired.ID)
	require.NoError(s.t, err)
	return staff{client{t: s.t, url: s.url, key: string(secret)}, hired}
}

func (c client) proposal(kind wire.ApprovalKind, payload any) reply {
	c.t.Helper()
	raw, err := json.Marshal(payload)
	require.NoError(c.t, err)
	return c.post("/v1/approvals", wire.NewApproval{Kind: kind, Payload: raw, Reason: "a ticket"})
}

func (c client) propose(kind wire.ApprovalKind, payload any) wire.Approval {
	c.t.Helper()
	return created[wire.Approval](c.proposal(kind, payload))
}

func approvalPath(proposal wire.Approval) string { return "/v1/approvals/" + proposal.ID.String() }

// approve returns the proposal once it has been carried out.
func (c client) approve(proposal wire.Approval) wire.Approval {
	c.t.Helper()
	return c.awaitApproval(ok[wire.Approval](c.post(approvalPath(proposal)+"/approve", nil)), "executed")
}

func (c client) awaitApproval(proposal wire.Approval, status wire.ApprovalStatus) wire.Approval {
	c.t.Helper()
	eventually(c.t, "the proposal to be "+string(status), func() (any, bool) {
		proposal = ok[wire.Approval](c.get(approvalPath(proposal)))
		return proposal, proposal.Status == status
	})
	return proposal
}

func (c client) addRule(decision wire.Decision, expression string) wire.RiskRule {
	c.t.Helper()
	return created[wire.RiskRule](c.post("/v1/risk/rules",
		wire.NewRiskRule{Name: "the " + string(decision) + " rule", Expression: expression, Decision: decision}))
}

func (c client) block(by wire.RiskDimension, value string) wire.RiskListEntry {
	c.t.Helper()
	return created[wire.RiskListEntry](c.post("/v1/risk/lists",
		wire.NewRiskListEntry{List: "block", By: by, Value: value}))
}

// awaitHold returns the order once it waits for a review or a challenge.
func (c client) awaitHold(order wire.Order) wire.Order {
	c.t.Helper()
	eventually(c.t, "risk to hold "+order.ID.String(), func() (any, bool) {
		order = c.reload(order)
		return order, order.DecideBy != nil
	})
	return order
}

var (
	yes, no            = wire.Verdict{Approve: new(true)}, wire.Verdict{Approve: new(false)}
	controlCollections = []string{"risk/rules", "risk/lists", "risk/events", "risk/decisions", "approvals", "operators"}
)

type controls struct {
	rule     wire.RiskRule
	entry    wire.RiskListEntry
	event    wire.RiskEvent
	reviewed wire.Order
	clerk    staff
	proposal wire.Approval
}

func (s *system) oneOfEachControl() controls {
	c := controls{
		rule: s.addRule("review", `description == "review me"`), entry: s.block("device", "stolen"),
		clerk: s.hire("operator"),
	}
	transfer := s.newTransfer()
	transfer.Description = "review me"
	c.reviewed = s.awaitHold(s.transfer(transfer))
	c.event = created[wire.RiskEvent](s.post("/v1/risk/events",
		wire.NewRiskEvent{Type: "login", Account: transfer.From}))
	c.proposal = c.clerk.propose("overdraft", wire.OverdraftChange{Account: transfer.From, OverdraftLimit: "1"})
	return c
}

// addControlLists adds to what [system.filterable] returns.
func (s *system) addControlLists(objects map[string]fmt.Stringer, filters map[string][]filterCase) {
	c := s.oneOfEachControl()
	add := func(list string, object fmt.Stringer, cases ...filterCase) {
		objects[list], filters[list] = object, cases
	}
	add("/v1/risk/rules", c.rule.ID)
	add("/v1/operators", c.clerk.ID)
	add("/v1/risk/lists", c.entry.ID, filterCase{"list", "block", "allow"}, filterCase{"value", "stolen", "other"})
	add("/v1/risk/events", c.event.ID, filterCase{"type", "login", "transfer"},
		filterCase{"account", c.reviewed.From.String(), c.reviewed.To.String()})
	add("/v1/risk/decisions", listed[wire.RiskDecision](s.get("/v1/risk/decisions"))[0].ID,
		filterCase{"order", c.reviewed.ID.String(), id.NewOrder("pay").String()},
		filterCase{"rule", c.rule.ID.String(), id.New[id.RiskRule]().String()})
	add("/v1/approvals", c.proposal.ID, filterCase{"status", "pending", "executed"},
		filterCase{"kind", "overdraft", "refund"})
	add("/v1/audit", listed[wire.AuditRecord](s.get("/v1/audit?type=approval.requested"))[0].ID,
		filterCase{"type", "approval.requested", "key.created"},
		filterCase{"actor", c.clerk.ID.String(), "system"},
		filterCase{"type_contains", "REQUEST", "creat"}, filterCase{"actor_contains", c.clerk.Email[2:], "sys"},
		filterCase{"object", c.proposal.ID.String(), c.rule.ID.String()})
	for _, list := range []string{"/v1/payments", "/v1/refunds", "/v1/transfers", "/v1/payouts"} {
		filters[list] = append(filters[list], filterCase{"review", "", "pending"})
	}
}

func (s *system) controlForms() []form {
	c := s.oneOfEachControl()
	const post, patch = http.MethodPost, http.MethodPatch
	reason, badRole := bad("reason", badTexts(1000)...), bad("role", `"king"`, `7`)
	badExpression := bad("expression", `""`, `"kind =="`, `"amount_minor"`, `7`,
		quoted(strings.Repeat("true && ", 300)+"true"))
	ruleFlaws := []flaw{
		badExpression, bad("name", badTexts(255)...), bad("name", `" "`), bad("decision", `"maybe"`),
		bad("mode", `"loud"`),
		bad("wait", `-1`, `2592001`, `"1"`), bad("description", badTexts(1000)...),
	}
	return []form{
		{
			post, "/v1/risk/rules",
			fields{"name": `"r"`, "expression": `"false"`, "decision": `"deny"`},
			append(slices.Clone(ruleFlaws), bad("decision", absent), bad("wait", `0`, `60`)),
		},
		{patch, "/v1/risk/rules/" + c.rule.ID.String(), fields{}, append(slices.Clone(ruleFlaws), reason)},
		{post, "/v1/risk/lists", fields{"list": `"allow"`, "by": `"ip"`, "value": `"192.0.2.1"`}, []flaw{
			reason, bad("list", absent, `"V.I.P."`, `"blok"`), bad("by", absent, `"colour"`),
			bad("value", badTexts(500)...), bad("value", absent, `"10.0.0.*"`),
		}},
		{post, "/v1/risk/events", fields{"type": `"login"`, "context": `{"user": "u"}`}, append(pairFlaws("context"),
			bad("type", absent, `"payment"`, `"any"`, `"Log in"`), bad("context", absent, `{"colour": "red"}`),
			bad("account", `"acc_short"`))},
		{
			post, pathOf(c.reviewed) + "/review",
			fields{"approve": "true"},
			[]flaw{reason, bad("approve", absent, `"yes"`, `null`)},
		},
		{post, "/v1/operators", fields{"email": `"new@shop.example"`, "role": `"viewer"`}, []flaw{
			badRole, bad("role", absent), bad("email", absent, `"nobody"`, `"A <a@shop.example>"`),
			bad("name", badTexts(255)...),
		}},
		{patch, "/v1/operators/" + c.clerk.ID.String(), fields{}, []flaw{badRole, reason, bad("disabled", `"yes"`)}},
		{
			post, "/v1/keys", fields{"scopes": `["read"]`}, []flaw{
				bad("scopes", absent, `[]`, `["root"]`), bad("label", badTexts(255)...), bad("recipient", `"nobody"`),
			},
		},
	}
}
