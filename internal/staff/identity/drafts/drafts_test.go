package drafts_test

import (
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/dev/pgtest"
	"github.com/payloom/payloom/internal/staff/identity/drafts"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func TestADraftGoesOnceToItsAuthorOnItsPage(t *testing.T) {
	db, author := pgtest.Open(t), id.New[id.Operator]()
	store, fields := drafts.NewStore(db), url.Values{"details": {"iban: DE89370400440532013000"}, "box": {"a", "b"}}
	keep := func() drafts.Key {
		key, err := store.Keep(t.Context(), drafts.Draft{Author: author, Page: "/payees", Fields: fields})
		require.NoError(t, err)
		return key
	}
	take := func(key drafts.Key, who id.Operator, page string) url.Values {
		taken, err := store.Take(t.Context(), key, who, page)
		require.NoError(t, err)
		return taken
	}

	key := keep()
	stored := pgtest.Value[string](t, db, `SELECT d::text FROM form_drafts d`)
	assert.NotContains(t, stored, "DE8937")
	assert.NotContains(t, stored, string(key))
	assert.Empty(t, take(key, id.New[id.Operator](), "/payees"))
	assert.Empty(t, take(key, author, "/keys"))
	assert.Empty(t, take("short", author, "/payees"))
	assert.Equal(t, fields, take(key, author, "/payees"))
	assert.Empty(t, take(key, author, "/payees"))

	oldest := keep()
	for range drafts.MaxKept {
		key = keep()
	}
	assert.Equal(t, drafts.MaxKept, pgtest.Value[int](t, db, `SELECT count(*) FROM form_drafts`))
	assert.Empty(t, take(oldest, author, "/payees"))

	_, err := db.Exec(t.Context(), `UPDATE form_drafts SET expires_at = now()`)
	require.NoError(t, err)
	assert.Empty(t, take(key, author, "/payees"))
	require.NoError(t, store.Register(t.Context(), "token", author))
	assert.Zero(t, pgtest.Value[int](t, db, `SELECT count(*) FROM form_drafts`))

	fields.Set("details", strings.Repeat("x", drafts.MaxSize))
	_, err = store.Keep(t.Context(), drafts.Draft{Author: author, Fields: fields})
	assert.ErrorIs(t, err, drafts.ErrTooLarge)
}

func TestATokenNamesItsOperatorUntilItExpires(t *testing.T) {
	db, author := pgtest.Open(t), id.New[id.Operator]()
	store := drafts.NewStore(db)
	authorOf := func(token string) id.Operator {
		found, err := store.AuthorOf(t.Context(), token)
		require.NoError(t, err)
		return found
	}
	require.NoError(t, store.Register(t.Context(), "token", author))
	assert.Equal(t, author, authorOf("token"))
	assert.Empty(t, authorOf("another"))
	_, err := db.Exec(t.Context(), `UPDATE form_tokens SET expires_at = now()`)
	require.NoError(t, err)
	assert.Empty(t, authorOf("token"))
}
