package reconcile_test

import (
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/dev/pgtest"
	"github.com/payloom/payloom/internal/infra/secrets"
	"github.com/payloom/payloom/internal/payments/orders/ordertest"
	"github.com/payloom/payloom/internal/payments/reconcile"
)

const payer = "ErikaBeispiel"

// twoBlocks is a statement that names a payer in each of its blocks.
var twoBlocks = header + strings.Repeat(line{ref: payer, time: "2024-03-14T12:00:00Z"}.String(), 20_000)

func (d *desk) useKeys(keys ...string) secrets.Keyring {
	keyring, err := secrets.NewKeyring(keys...)
	require.NoError(d.T, err)
	d.Keyring = keyring
	d.Configure(ordertest.Routes{}, ordertest.OpenGate)
	d.service = reconcile.NewService(d.DB, d.Orders, d, wire.Links{})
	return keyring
}

func (d *desk) original(of id.Statement) (string, error) {
	var out strings.Builder
	err := d.service.WriteOriginal(d.T.Context(), ordertest.Actor, of, 1, func(wire.StatementFile) io.Writer {
		return &out
	})
	return out.String(), err
}

func (d *desk) assertOriginal(of id.Statement, readableBlocks int) {
	d.T.Helper()
	read, err := d.original(of)
	require.NoError(d.T, err)
	assert.Zero(d.T, strings.Compare(twoBlocks, read), "it comes back as it came")
	assert.Equal(d.T, []int{readableBlocks}, ordertest.Column[int](d.Books,
		`SELECT count(*) FROM statement_blocks WHERE position('`+payer+`'::bytea IN content) > 0`))
}

func TestAnOriginalIsStoredEncryptedAndOutlastsARotation(t *testing.T) {
	d := openDesk(t)
	kept, err := d.upload(twoBlocks)
	require.NoError(t, err)
	d.assertOriginal(kept.ID, 0)

	fresh := strings.Repeat("n", 32)
	d.useKeys(fresh)
	_, err = d.original(kept.ID)
	assert.ErrorContains(t, err, "put that key back")

	_, err = d.useKeys(fresh, ordertest.EncryptionKey).Reseal(t.Context(), d.DB, reconcile.SealedKeys)
	require.NoError(t, err)
	d.useKeys(fresh)
	d.assertOriginal(kept.ID, 0)

	for _, change := range []string{
		`UPDATE statement_blocks SET content = ''`, `DELETE FROM statement_blocks`, `DELETE FROM statement_keys`,
	} {
		_, err = d.DB.Exec(t.Context(), change)
		assert.ErrorContains(t, err, "append-only", change)
	}
}

func TestNoOriginalIsStoredWithoutAKey(t *testing.T) {
	d := openDesk(t)
	d.useKeys()
	_, err := d.upload(csv())
	assert.ErrorContains(t, err, "encryption_keys")
	err = d.download(d.accept(today), csv())
	assert.True(t, problem.Is(err, problem.InvalidRequest), "trying again would not help: %v", err)
	assert.Zero(t, pgtest.Value[int](t, d.DB, `SELECT count(*) FROM statements`))
}

func TestAnOriginalFromAnEarlierReleaseIsEncryptedAndReadableThroughout(t *testing.T) {
	d := openDesk(t)
	model, err := d.upload(twoBlocks)
	require.NoError(t, err)
	old := id.New[id.Statement]()
	pgtest.Exec(t, d.DB, `
		INSERT INTO statements SELECT $1, tenant, channel, date, source, files, lines, fault, actor, created_at
		FROM statements WHERE id = $2`, old, model.ID)
	pgtest.Exec(t, d.DB, `
		INSERT INTO statement_blocks (statement_id, file, start, content)
		SELECT $1, 0, start, substr($2::bytea, start + 1, 1 << 20) FROM unnest(ARRAY[0, 1 << 20]) AS start`, old,
		[]byte(twoBlocks))
	d.assertOriginal(old, 2)

	done, err := reconcile.EncryptOriginals(t.Context(), d.DB, d.Keyring, 1)
	require.NoError(t, err)
	assert.Equal(t, 1, done)
	d.assertOriginal(old, 1)

	done, err = d.service.EncryptSomeOriginals(t.Context())
	require.NoError(t, err)
	assert.Equal(t, 1, done)
	d.assertOriginal(old, 0)
}
