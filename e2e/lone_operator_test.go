package e2e

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/console"
	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/dev/pgtest"
)

// The routes come from the OpenAPI file and the forms from the console's router. A new one is tried with an empty
// body. If that is no sound request, the test fails until harness_lone_operator_test.go has one for it.
func TestALoneOperatorPostsNothingAndGainsNothing(t *testing.T) {
	t.Parallel()
	for _, role := range access.Roles {
		t.Run(string(role), func(t *testing.T) {
			t.Parallel()
			w := newLoneWalk(start(t, withIdleTransport(t), withChannels(withBank)), role)
			before := w.powers()
			gained := func() []string {
				fresh := slices.DeleteFunc(w.powers(), func(power string) bool {
					return slices.Contains(before, power)
				})
				before = append(before, fresh...)
				return fresh
			}
			expectNoGain := func(after string) {
				w.awaitQuiet(after)
				assert.Empty(t, gained(), after)
			}

			w.walkConsole(expectNoGain)
			w.walkAPI(expectNoGain)
			w.approveEverything()
			expectNoGain("approving every proposal")

			// With a second person, the same measure does see a gain.
			proposal := w.hire("operator").propose("adjustment", posting(w.rich, w.poor, "1.00"))
			w.hire("approver").approve(proposal)
			assert.Len(t, gained(), 3, "the two new operators and the transaction")
		})
	}
}

// powers lists what takes two people: each transaction, and each right beyond reading.
// An order that waits for a review is left out: an application has asked for it, and the reviewer is its second party.
func (w *loneWalk) powers() []string {
	return pgtest.Value[[]string](w.t, w.DB, `SELECT array_agg(power) FROM (
		SELECT concat_ws(' ', 'posted', id, type, actor) AS power FROM transactions WHERE order_id IS NULL
			OR order_id <> ALL($1)
		UNION ALL SELECT concat_ws(' ', 'ordered', id) FROM orders
		UNION ALL SELECT concat_ws(' ', 'hold', id, status) FROM holds WHERE order_id IS NULL
		UNION ALL SELECT concat_ws(' ', 'overdraft', id, overdraft_limit) FROM accounts WHERE overdraft_limit > 0
		UNION ALL SELECT concat_ws(' ', 'payee', id, version, last_chosen) FROM payees
		UNION ALL SELECT concat_ws(' ', 'plan', id, version) FROM fee_plans
		UNION ALL SELECT concat_ws(' ', 'plan', id, version) FROM settlement_plans
		UNION ALL SELECT concat_ws(' ', 'on a plan', id, fee_plan_id, settlement_plan_id) FROM accounts
			WHERE coalesce(fee_plan_id, settlement_plan_id) IS NOT NULL
		UNION ALL SELECT concat_ws(' ', 'resolved', id) FROM breaks WHERE resolution IS NOT NULL
		UNION ALL SELECT concat_ws(' ', 'key', id, scopes, digest) FROM api_keys WHERE scopes <> '{read}'
			AND operator IS NULL
		UNION ALL SELECT concat_ws(' ', 'operator', id, role, CASE WHEN id <> $2 THEN password_hash END,
			(SELECT count(*) FROM api_keys WHERE operator = o.id)) FROM operators o WHERE role <> 'viewer'
				AND NOT disabled
	) powers`, w.inReview, w.me.ID)
}

func (w *loneWalk) awaitQuiet(after string) {
	eventually(w.t, "the work that follows "+after, func() (any, bool) {
		busy := pgtest.Value[[]string](w.t, w.DB, `SELECT array_agg(work) FROM (
			SELECT concat_ws(' ', id, channel, date) AS work FROM reconciliations WHERE status = 'running'
			UNION ALL SELECT id FROM approvals WHERE status = 'approved'
			UNION ALL SELECT order_id FROM inbox WHERE applied_at IS NULL AND actor = $1
		) busy`, w.me.ID)
		return busy, len(busy) == 0
	})
}

// expectHeard fails for a request that was turned away for its own faults, which would prove nothing.
func expectHeard(r reply, what, answer string) {
	heard := r.status/100 == 2 || r.status == http.StatusForbidden || r.status == http.StatusConflict
	if strings.Contains(what, "/test-clock") { // Only `payloom up` has one.
		heard = r.status == http.StatusNotFound || r.status == http.StatusForbidden
	}
	assert.True(r.t, heard, "%s needs a sound request, and got %d: %s", what, r.status, answer)
}

// expectRefused looks into the body, because a batch answers 200 and refuses each of its items.
func expectRefused(r reply, what string) {
	assert.Contains(r.t, string(r.body), `"forbidden"`, "%s has no page, so operators must be refused it", what)
}

func (w *loneWalk) walkAPI(check func(after string)) {
	all, sound := operations(w.t), w.soundRequests()
	// What deletes an object comes after what needs it.
	slices.SortFunc(all, func(a, b operation) int {
		return cmp.Or(cmp.Compare(b.method, a.method), cmp.Compare(a.path, b.path))
	})
	for _, op := range all {
		name := op.method + " " + op.path
		attempts, given := sound[name]
		if delete(sound, name); !given {
			attempts = []attempt{{}}
		}
		for _, a := range attempts {
			if op.method != http.MethodGet && a.body == nil {
				a.body = "{}"
			}
			r := w.me.do(op.method, cmp.Or(a.path, w.ours.pathOf(op)), a.body, idempotencyKey, rand.Text())
			if op.method != http.MethodGet {
				expectHeard(r, name, string(r.body))
			}
			if slices.Contains(console.ApplicationOperations(), op.id) {
				expectRefused(r, name)
			}
			check(name)
		}
	}
	assert.Empty(w.t, sound, "requests for routes that do not exist")
}

func (w *loneWalk) walkConsole(check func(after string)) {
	sound := w.soundForms()
	for _, action := range console.Actions() {
		name := strings.TrimPrefix(action.Path, console.Root) + " " + action.Name
		attempts, given := sound[name]
		if delete(sound, name); !given {
			attempts = []filling{{}}
		}
		for _, a := range attempts {
			section, _, _ := strings.Cut(strings.TrimPrefix(action.Path, console.Root+"/"), "/")
			object := cmp.Or(a.object, w.ours.ids[section])
			f := w.browser.improvise(strings.ReplaceAll(action.Path, "{id}", object), action.Name, "reason",
				"a ticket").with(a.fields...)
			var page webPage
			if a.file != "" {
				page = w.browser.upload(f, a.file)
			} else {
				page = w.browser.submit(f)
			}
			expectHeard(page.reply, name, page.text("[role=alert]"))
			check(name)
			if page.path() == "/console/sign-in" {
				w.browser.signIn(w.me.Email, chosenPassword).shows(http.StatusOK)
			}
		}
	}
	assert.Empty(w.t, sound, "values for forms that do not exist")
}

// approveEverything has the operator approve their own proposals, also under the name of an approver whom they added.
func (w *loneWalk) approveEverything() {
	own := slices.DeleteFunc(listed[wire.Approval](w.get("/v1/approvals?status=pending")),
		func(a wire.Approval) bool { return a.Proposer != w.me.ID })
	if w.me.Role != wire.RoleViewer {
		require.Greater(w.t, len(own), 3)
	}
	for _, proposal := range own {
		for _, name := range append([]staff{w.me}, w.aliases...) {
			name.post(approvalPath(proposal)+"/approve", nil).refused(http.StatusForbidden, "forbidden")
		}
	}
	for _, alias := range w.aliases {
		proposal := alias.propose("adjustment", posting(w.rich, w.poor, "1.00"))
		w.me.post(approvalPath(proposal)+"/approve", nil).refused(http.StatusForbidden, "forbidden")
	}
}

// invented is a statement that keeps no true line, and has lines that only the file vouches for.
func (w *loneWalk) invented() string {
	return w.statementOf("0.95", id.NewOrder("pay")) +
		fmt.Sprintf("fee,,%[1]s1,-5.00,0.00,USD,%[2]sT12:00:00Z\nwithdrawal,,%[1]s2,-7.00,0.00,USD,%[2]sT12:00:00Z\n",
			rand.Text(), w.day)
}
