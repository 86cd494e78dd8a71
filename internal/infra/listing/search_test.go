package listing_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/dev/pgtest"
	"github.com/payloom/payloom/internal/infra/listing"
	"github.com/payloom/payloom/internal/payments/orders/ordertest"
)

func TestASearchStopsEarlyAndItsCursorsMissNothing(t *testing.T) {
	t.Parallel()
	b := ordertest.OpenUnverified(t)
	const rows, lookups = 300, 7
	seed(t, b.DB, 1, rows, "accounts", "transactions", "entries")
	pgtest.Exec(t, b.DB, `
		BEGIN; SET LOCAL session_replication_role = replica;
		UPDATE transactions SET type = 'payment' WHERE type = 'direct' AND extract(minute FROM created_at) <> 10;
		UPDATE entries SET account_id = '`+nth("acc", 2)+`' WHERE extract(minute FROM created_at) BETWEEN 11 AND 58;
		UPDATE accounts a SET sequence = (SELECT count(*) FROM entries WHERE account_id = a.id); COMMIT`)
	busy := id.Account(busyAccount)
	for name, c := range map[string]struct {
		filter listing.Filter
		stops  bool
	}{
		"direct":                 {listing.Filter{Type: "direct"}, true},
		"direct, oldest first":   {listing.Filter{Type: "direct", OldestFirst: true}, true},
		"direct and an account":  {listing.Filter{Type: "direct", Account: busy}, true},
		"a busy account":         {listing.Filter{Type: "payment", Account: busy}, true},
		"a busy owner, a period": {listing.Filter{Type: "payment", Owner: "owner10", Before: minute(200)}, true},
		"a rare type":            {listing.Filter{Type: "reversal", Account: id.Account(nth("acc", 2))}, false},
		"a quiet account":        {listing.Filter{Type: "reversal", Account: id.Account(rareAccount)}, false},
		"a type with an index":   {listing.Filter{Type: "reversal"}, false},
	} {
		want, err := b.Ledger.ListTransactions(t.Context(), ordertest.Actor, c.filter)
		require.NoError(t, err)
		found, stopped := []wire.Transaction{}, false
		for c.filter.Limit = pageSize; ; {
			page, searchedTo, err := b.Ledger.SearchTransactions(t.Context(), ordertest.Actor, c.filter, lookups)
			require.NoError(t, err)
			assert.Equal(t, page.HasMore && len(page.Data) < pageSize,
				!searchedTo.IsZero() && len(page.Data) < pageSize, "%s: a short page says where it stopped", name)
			found, stopped = slices.Concat(found, page.Data), stopped || !searchedTo.IsZero()
			if !page.HasMore {
				break
			}
			c.filter.Cursor = *page.NextCursor
		}
		assert.Equal(t, want.Data, append([]wire.Transaction{}, found...), name)
		assert.Equal(t, c.stops, stopped, name)
	}
}

func TestASearchReadsNoMoreFromTenTimesTheRows(t *testing.T) {
	t.Parallel()
	pgtest.WantUnused(t)
	b := ordertest.OpenUnverified(t)
	seed(t, b.DB, 1, 10, "accounts")
	pgtest.Exec(t, b.DB, `UPDATE accounts SET sequence = 1000`)
	reads := func(first, last int) int {
		seed(t, b.DB, first, last, "transactions", "entries")
		return pgtest.Reads(t, b.DB, func() {
			page, _, err := b.Ledger.SearchTransactions(t.Context(), ordertest.Actor,
				listing.Filter{Type: "direct", Account: id.Account(rareAccount)}, 10)
			require.NoError(t, err)
			assert.True(t, page.HasMore)
		})
	}
	before := reads(1, 200)
	assert.Less(t, reads(201, 2000), 2*before)
}
