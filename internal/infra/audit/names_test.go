package audit_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/dev/pgtest"
	"github.com/payloom/payloom/internal/infra/audit"
	"github.com/payloom/payloom/internal/infra/listing"
)

func TestTheLogIsFilteredByAPartOfAName(t *testing.T) {
	db, object := pgtest.Open(t), id.New[id.Account]()
	pgtest.Exec(t, db, `INSERT INTO tenants (name, time_zone) VALUES ('other', 'UTC')`)
	const hire = `INSERT INTO operators (id, tenant, email, name, role, disabled, password_hash, created_at)`
	operator := func(tenant id.Tenant, name, email string) access.Actor {
		who := id.New[id.Operator]()
		pgtest.Exec(t, db, hire+` VALUES ($1, $2, $3, $4, 'admin', false, '', now())`, who, tenant, email, name)
		return access.Operator(tenant, who, wire.RoleAdmin)
	}
	did := func(actor access.Actor, action string) id.Audit {
		return record(t, db, actor, audit.Act[int]{Action: action, Object: object})
	}
	emile, ada := operator(pgtest.Tenant, "Émile Roy", "er@shop.example"), operator(pgtest.Tenant, "", "ada@shop.example")
	all := []id.Audit{
		did(emile, "risk_rule.saved"), did(ada, "risk_list.added"), did(emile, "key.created"),
		did(commandLine, "risk_rule.saved"), did(ada, "risk_list.added"),
	}
	did(operator("other", "Émile Roy", "er@shop.example"), "risk_rule.saved")

	for _, each := range []struct {
		filter listing.Filter
		want   []int
	}{
		{listing.Filter{TypeContains: "RISK"}, []int{4, 3, 1, 0}},
		{listing.Filter{TypeContains: "risk", OldestFirst: true}, []int{0, 1, 3, 4}},
		{listing.Filter{TypeContains: "risk rule"}, []int{3, 0}},
		{listing.Filter{TypeContains: "%"}, nil},
		{listing.Filter{TypeContains: "risk", Before: time.Now().Add(-time.Hour)}, nil},
		{listing.Filter{ActorContains: "émile"}, []int{2, 0}},
		{listing.Filter{ActorContains: "@shop"}, []int{4, 2, 1, 0}},
		{listing.Filter{ActorContains: "command line"}, []int{3}},
		{listing.Filter{ActorContains: "nobody"}, nil},
		{listing.Filter{ActorContains: "roy", TypeContains: "saved"}, []int{0}},
		{listing.Filter{ActorContains: "roy", TypeContains: "nothing"}, nil},
	} {
		var want, got []id.Audit
		for _, n := range each.want {
			want = append(want, all[n])
		}
		filter := each.filter
		filter.Limit = 3
		for more := true; more && len(got) <= len(all); {
			page, err := audit.NewLog(db).List(t.Context(), commandLine, filter)
			require.NoError(t, err)
			for _, found := range page.Data {
				got = append(got, found.ID)
			}
			more, filter.Cursor = page.HasMore, wire.OrZero(page.NextCursor)
		}
		assert.Equal(t, want, got, "%+v", each.filter)
	}

	pgtest.Exec(t, db, hire+` SELECT n, $1, n || '@crowd.example', '', 'viewer', false, '', now()
		FROM generate_series(0, $2::int) n`, pgtest.Tenant, listing.MaxOneOf)
	_, err := audit.NewLog(db).List(t.Context(), commandLine, listing.Filter{ActorContains: "crowd"})
	assert.ErrorContains(t, err, "give more of the name")
}
