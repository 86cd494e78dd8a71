package ledger_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/dev/pgtest"
)

func TestAnOperatorCannotChangeWhoseAnAccountIs(t *testing.T) {
	t.Parallel()
	b := newBooks(t)
	operator := access.Operator(clerk.Tenant, id.New[id.Operator](), wire.RoleAdmin)
	give := func(actor access.Actor, account id.Account, owner string) error {
		return failure(b.UpdateAccount(b.ctx, actor, nil, account, wire.AccountPatch{Owner: &owner}))
	}
	anns, nobodys := b.open(wire.NewAccount{Owner: "ann"}), b.open(wire.NewAccount{})

	assertRefused(t, give(operator, anns, "bob"), problem.Forbidden, "owner")
	assertRefused(t, give(operator, anns, ""), problem.Forbidden, "owner")
	assertRefused(t, give(operator, nobodys, "bob"), problem.Forbidden, "owner")
	assert.NoError(t, give(operator, anns, "ann"))
	assert.NoError(t, give(clerk, anns, "bob"))
}

func TestAnOperatorsNewWalletIsAudited(t *testing.T) {
	t.Parallel()
	b := newBooks(t)
	operator := access.Operator(clerk.Tenant, id.New[id.Operator](), wire.RoleOperator)
	must(b.OpenAccount(b.ctx, operator, nil, wire.NewAccount{Currency: "USD", Owner: "ann"}))
	assert.Equal(t, 1, pgtest.Value[int](t, b.db,
		`SELECT count(*) FROM audit_log WHERE action = 'account.created' AND actor = $1`, operator.Name))
}
