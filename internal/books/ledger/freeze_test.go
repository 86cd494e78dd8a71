package ledger_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/dev/pgtest"
	"github.com/payloom/payloom/internal/infra/listing"
)

func TestAFrozenAccountTellsOfItsLatestFreeze(t *testing.T) {
	b, ctx := newBooks(t), t.Context()
	clerk := access.Operator(pgtest.Tenant, id.New[id.Operator](), wire.RoleOperator)
	wallet := b.wallet("1.00")
	must(b.FreezeAccount(ctx, access.CommandLine(pgtest.Tenant), nil, wallet, wire.Action{Reason: "First"}))
	assert.Nil(t, must(b.UnfreezeAccount(ctx, clerk, nil, wallet, wire.Action{})).Freeze)

	freeze := must(b.FreezeAccount(ctx, clerk, nil, wallet, wire.Action{Reason: "Second"})).Freeze
	require.NotNil(t, freeze)
	assert.NotZero(t, freeze.At)
	assert.Equal(t, wire.Freeze{Actor: clerk.Name.String(), ActorType: "operator", Reason: "Second", At: freeze.At}, *freeze)
	assert.Equal(t, freeze, must(b.UpdateAccount(ctx, clerk, nil, wallet, wire.AccountPatch{Name: new("Ann")})).Freeze)
	assert.Equal(t, freeze, must(b.ListAccounts(ctx, clerk, listing.Filter{Status: "frozen"})).Data[0].Freeze)
	assert.Equal(t, []string{"account.frozen First", "account.unfrozen", "account.frozen Second", "account.updated Second"},
		pgtest.Value[[]string](t, b.db, `
			SELECT array_agg(concat_ws(' ', type, data -> 'freeze' ->> 'reason') ORDER BY (data ->> 'version')::int)
			FROM events WHERE type LIKE 'account.%' AND type <> 'account.created'`))
}
