package search_test

import (
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/dev/pgtest"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/payments/orders/ordertest"
	"github.com/payloom/payloom/internal/staff/views/search"
)

func customer(b *ordertest.Books, name, email string) string {
	return b.Account(wire.NewAccount{Currency: "USD", Name: name, Contact: wire.Contact{Email: email}}).String()
}

func TestACustomerIsFoundByAPartOfTheirNameOrEmail(t *testing.T) {
	b := ordertest.OpenUnverified(t)
	ann, joanna := customer(b, "Ann O'Lee", "Ann.Lee@Shop.example"), customer(b, "Joanna 100% Großmann", "")
	elodie, olga := customer(b, "Élodie Łuk", ""), customer(b, "Ольга Παππάς Արամ", "")
	wang, nameless := customer(b, "王小明", ""), customer(b, "", "billing@pots.example")
	customer(b, "abcd bcde", "")
	customer(b, strings.Repeat("ﷺ", 85), "") // Each of these stands for 18 letters.
	for text, want := range map[string][]string{
		"ann o’lee": {ann + " by name"}, "O'LEE, Ann": {ann + " by name"},
		"ANN":                  {joanna + " by name", ann + " by name"},
		"ann.lee@shop.EXAMPLE": {ann + " by email"}, "@pots": {nameless + " by email"},
		"jo gross": {joanna + " by name"}, "0%": {}, "00%": {joanna + " by name"},
		"ÉLODIE": {elodie + " by name"}, "elodie luk": {elodie + " by name"},
		"ОЛЬГ": {olga + " by name"}, "ΠΑΠΠΑΣ": {olga + " by name"}, "ԱՐԱՄ": {olga + " by name"},
		"小明": {wang + " by name"}, "王": {wang + " by name"},
		"abcde": {}, "ann elodie": {}, "%": {}, "a_n": {}, ",": {}, "tenant default": {},
	} {
		assert.Equal(t, want, find(t, b, ordertest.Actor, text), text)
		assert.Empty(t, find(t, b, access.CommandLine("other"), text), text)
	}

	pgtest.Exec(t, b.DB, `UPDATE accounts SET name = 'Ann Rivers', contact = NULL WHERE id = $1`, ann)
	assert.Equal(t, []string{ann + " by name"}, find(t, b, ordertest.Actor, "rivers"))
	assert.Empty(t, find(t, b, ordertest.Actor, "lee"))
}

func TestAWholeNameComesBeforeTheManyThatContainIt(t *testing.T) {
	b := ordertest.OpenUnverified(t)
	for range search.MaxHits {
		customer(b, "Joanna", "")
	}
	ann := customer(b, "Ann", "a@shop.example")
	customer(b, "Hannah", "")
	hits, err := finder(b).Find(t.Context(), ordertest.Actor, "ann")
	require.NoError(t, err)
	require.Len(t, hits, search.MaxHits)
	assert.Equal(t, []string{ann, "Ann", "a@shop.example"}, []string{hits[0].ID, hits[0].Title, hits[0].Email})
}

func TestNamesAreSearchedByTheirIndex(t *testing.T) {
	b := ordertest.OpenUnverified(t)
	pgtest.Exec(t, b.DB, `
		INSERT INTO account_names
		SELECT n, name, '', search_keys($1, name, '') FROM generate_series(1, 5000) n, left(md5(n::text), 12) name`,
		pgtest.Tenant)
	pgtest.Exec(t, b.DB, `VACUUM ANALYZE account_names`)
	plan, err := postgres.All(t.Context(), b.DB, pgx.RowTo[string], `EXPLAIN `+search.WithNames+
		`(SELECT * FROM same_name LIMIT 50) UNION ALL (SELECT * FROM similar_name LIMIT 50)`, pgtest.Tenant, "ann lee")
	require.NoError(t, err)
	assert.Equal(t, 2, strings.Count(strings.Join(plan, "\n"), "Index Scan on account_names_by_key"), plan)
}
