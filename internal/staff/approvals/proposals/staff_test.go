package proposals_test

import (
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/dev/pgtest"
	"github.com/payloom/payloom/internal/staff/approvals"
	"github.com/payloom/payloom/internal/staff/approvals/proposals"
	"github.com/payloom/payloom/internal/staff/identity/keys"
	"github.com/payloom/payloom/internal/staff/identity/operators"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func TestAProposedKeyGoesToNoMailboxThatItsDecidersChose(t *testing.T) {
	db, ctx := pgtest.Open(t), t.Context()
	staff := operators.NewService(db)
	subjects := proposals.Subjects(nil, nil, nil, nil, keys.NewService(db), staff)
	service := approvals.NewService(db, subjects, wire.Links{})
	hire := func(email string) access.Actor {
		request := wire.NewOperator{Email: email, Role: wire.RoleAdmin}
		added, err := staff.Create(ctx, access.CommandLine(pgtest.Tenant), request)
		require.NoError(t, err)
		return access.Operator(pgtest.Tenant, added.ID, added.Role)
	}
	proposer, approver, third := hire("ada@shop.example"), hire("bo@shop.example"), hire("cy@shop.example")
	addViewer := func(admin access.Actor, email string) {
		_, err := staff.Invite(ctx, admin, nil, wire.NewOperator{Email: email, Role: wire.RoleViewer})
		require.NoError(t, err)
	}
	propose := func(recipient string) (id.Approval, error) {
		payload, err := json.Marshal(wire.NewKey{Scopes: []wire.Scope{wire.ScopeWrite}, Recipient: recipient})
		require.NoError(t, err)
		request := wire.NewApproval{Kind: wire.ApprovalKindKey, Payload: payload, Reason: "a new shop"}
		proposed, err := service.Propose(ctx, proposer, nil, request)
		return proposed.ID, err
	}

	addViewer(proposer, "alias@home.example")
	for _, recipient := range []string{"ada@shop.example", "alias@home.example", "Alias+keys@home.example"} {
		_, err := propose(recipient)
		assert.ErrorContains(t, err, "proposer", recipient)
	}

	for _, c := range []struct {
		recipient string
		addedBy   access.Actor
		want      wire.ApprovalStatus
	}{
		{"proposers@home.example", proposer, wire.ApprovalStatusFailed},
		{"approvers@home.example", approver, wire.ApprovalStatusFailed},
		{"colleague@shop.example", third, wire.ApprovalStatusExecuted},
	} {
		proposal, err := propose(c.recipient)
		require.NoError(t, err)
		addViewer(c.addedBy, c.recipient)
		_, err = service.Approve(ctx, approver, nil, proposal, wire.Action{})
		require.NoError(t, err)
		progress, err := service.Execute(ctx, proposal)
		require.NoError(t, err)
		assert.Equal(t, c.want, progress.Status, c.recipient)
	}
	assert.Equal(t, 1, pgtest.Value[int](t, db, `SELECT count(*) FROM invitations WHERE purpose = 'key'`))
}
