package dayclose_test

import (
	"bytes"
	"crypto/ed25519"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/dayclose"
	"github.com/payloom/payloom/internal/books/dayclose/dayclosetest"
	"github.com/payloom/payloom/internal/books/ledger"
	"github.com/payloom/payloom/internal/books/seals"
	"github.com/payloom/payloom/internal/books/verify"
	"github.com/payloom/payloom/internal/dev/pgtest"
	"github.com/payloom/payloom/internal/infra/secrets"
	"github.com/payloom/payloom/internal/payments/orders/ordertest"
)

const otherEncryptionKey = "another thirty-two characters or so"

func (b books) publicKey() seals.PublicKey {
	b.t.Helper()
	shown, err := b.service.Key(b.t.Context())
	require.NoError(b.t, err)
	key, err := seals.ParsePublicKey([]byte(shown.PublicKey))
	require.NoError(b.t, err)
	return key
}

func (b books) checkExport(date calendar.Date, key seals.PublicKey) seals.Result {
	b.t.Helper()
	var file bytes.Buffer
	require.NoError(b.t, b.service.Export(b.t.Context(), actor, date, &file))
	result, err := seals.Check(&file, key)
	require.NoError(b.t, err)
	return result
}

func (b books) closeWith(service *dayclose.Service, date string) dayclose.Run {
	return dayclosetest.DriveWith(b.t, service, b.must(b.accept(date)).ID)
}

func (b books) rotate(vouch string) (dayclose.Rotated, error) {
	return b.service.Rotate(b.t.Context(), dayclose.Rotation{Key: seals.NewPrivateKey(), Vouch: vouch})
}

func (b books) stripSignatures() {
	pgtest.Exec(b.t, b.DB, `BEGIN; SET LOCAL session_replication_role = replica; DELETE FROM seal_signatures; COMMIT`)
}

func TestAnExportIsCheckedWithThePublicKeyAlone(t *testing.T) {
	b := open(t)
	change := dayclosetest.Change("2024-03-01", b.bank, b.wallet, ordertest.USD(1))
	change.Post.Notes = validate.Notes{Reference: "账单\\", Description: "two\nlines", Metadata: wire.Pairs{"é": `"`}}
	require.NoError(t, b.DB.InTx(t.Context(), func(tx pgx.Tx) error {
		_, err := ledger.PostOne(t.Context(), tx, change)
		return err
	}))
	b.post("2024-03-01")
	b.close("2024-03-02")
	key := b.publicKey()

	var chain []seals.Seal
	for _, day := range b.days() {
		result := b.checkExport(calendar.Date(day.Date), key)
		assert.Empty(t, result.Faults)
		assert.Equal(t, []string{day.Hash, day.SignedBy}, []string{result.Seal.Hash, result.SignedBy.String()})
		chain = append(chain, result.Seal)
	}
	assert.Equal(t, []int64{2, 0}, []int64{chain[0].Transactions, chain[1].Transactions})
	assert.Empty(t, seals.CheckChain(chain))
	assert.True(t, problem.Is(b.service.Export(t.Context(), actor, "2024-03-03", &bytes.Buffer{}), problem.NotFound))

	b.unseen("transactions", `actor = actor || 'x'`)
	assert.Contains(t, b.checkExport("2024-03-01", key).Faults[0], "not those that were sealed")
	b.unseen("transactions", `actor = left(actor, -1)`)
}

func TestDaysThatClosedWithNoKeyAreSignedByTheFirst(t *testing.T) {
	b := open(t)
	keyless := dayclosetest.ServiceWith(b.DB)
	b.post("2024-03-01")
	require.Equal(t, wire.DayCloseStatusCompleted, b.closeWith(keyless, "2024-03-02").Status)
	_, err := keyless.Key(t.Context())
	assert.ErrorContains(t, err, "no encryption_keys")
	unsigned := b.days()
	assert.Empty(t, unsigned[0].Signature)

	require.Equal(t, wire.DayCloseStatusCompleted, b.close("2024-03-03").Status)
	result := b.checkExport("2024-03-01", b.publicKey())
	assert.Empty(t, result.Faults)
	assert.Equal(t, unsigned[0].Hash, result.Seal.Hash)

	assert.Contains(t, strings.Join(b.closeWith(keyless, "2024-03-04").Violations, "\n"), "put that key back")
}

func TestProcessesAgreeOnTheFirstKey(t *testing.T) {
	b := open(t)
	keys := make([]wire.SealKey, 4)
	var asking sync.WaitGroup
	for n := range keys {
		asking.Go(func() {
			var err error
			keys[n], err = b.service.Key(t.Context())
			assert.NoError(t, err)
		})
	}
	asking.Wait()
	for _, key := range keys {
		assert.Equal(t, b.publicKey().ID().String(), key.ID)
	}
	assert.NotContains(t, pgtest.Value[string](t, b.DB, `SELECT private_key FROM seal_key`), "PRIVATE")
}

func TestStrippedSignaturesAreNotMadeAgainUnlessSomeoneVouches(t *testing.T) {
	b := open(t)
	b.close("2024-03-01")
	b.stripSignatures()

	assert.Equal(t, []string{"day_signature: default/2024-03-01: its seal has no signature of the seal key"},
		b.close("2024-03-02").Violations)
	assert.Equal(t, []string{"the seal has no signature"}, b.checkExport("2024-03-01", b.publicKey()).Faults)
	recheck := b.rechecker()
	recheck(0)
	assert.Equal(t, []string{"2024-03-01 open"}, b.sealBreaks())
	_, err := b.rotate("")
	assert.ErrorIs(t, err, dayclose.ErrNotSigned)

	_, err = b.rotate("the hash is the one that we kept")
	require.NoError(t, err)
	assert.Equal(t, "the hash is the one that we kept",
		pgtest.Value[string](t, b.DB, `SELECT reason FROM audit_log WHERE action = 'seal_key.rotated'`))
	recheck(dayclose.RecheckEvery)
	assert.Equal(t, []string{"2024-03-01 resolved"}, b.sealBreaks())
	assert.Equal(t, wire.DayCloseStatusCompleted, b.close("2024-03-02").Status)
}

func TestAKeyThatWasStoredWithoutTheEncryptionKeyIsNotTrusted(t *testing.T) {
	b := open(t)
	b.close("2024-03-01")
	kept := b.publicKey()
	ofKey := func() []verify.Violation {
		found, err := verify.SealKey(t.Context(), b.DB, ed25519.PublicKey(kept[:]))
		require.NoError(t, err)
		return found
	}
	assert.Empty(t, ofKey())
	_, err := dayclosetest.ServiceWith(b.DB, otherEncryptionKey).Rotate(t.Context(),
		dayclose.Rotation{Key: seals.NewPrivateKey(), Vouch: "from elsewhere"})
	require.NoError(t, err)

	assert.Len(t, ofKey(), 1)
	_, err = b.service.Key(t.Context())
	assert.ErrorContains(t, err, "the seal key cannot be opened")
	assert.Contains(t, strings.Join(b.close("2024-03-02").Violations, "\n"), "the seal key cannot be opened")
	b.rechecker()(0)
	assert.Equal(t, []string{"2024-03-01 open"}, b.sealBreaks())
	_, err = b.rotate("")
	assert.ErrorIs(t, err, dayclose.ErrNotSigned)
}

func TestAPublicKeyThatIsNotThePrivateOnesIsNotTrusted(t *testing.T) {
	b := open(t)
	b.publicKey()
	pgtest.Exec(t, b.DB, `UPDATE seal_key SET public_key = sha256(public_key)`)
	assert.Equal(t, []string{"day_signature: the stored seal key is not one that this installation made"},
		b.close("2024-03-01").Violations)
}

func TestADayIsNotSignedOnTopOfOneThatChangedAfterVerifying(t *testing.T) {
	b := open(t)
	b.close("2024-03-01")
	run := b.must(b.accept("2024-03-02")).ID
	b.must(b.service.Shut(t.Context(), run))
	b.must(b.service.Verify(t.Context(), run))

	b.unseen("closed_days", `hash = reverse(hash)`)
	_, err := b.service.SealNext(t.Context(), run)
	assert.ErrorContains(t, err, "the seal of 2024-03-01 is not signed")
	b.unseen("closed_days", `hash = reverse(hash)`)
}

func TestANewKeySignsAllOfHistoryAndTheOldOneNothingMore(t *testing.T) {
	b := open(t)
	b.close("2024-03-01")
	b.close("2024-03-02")
	old, own := b.publicKey(), dayclose.Rotation{Key: seals.NewPrivateKey()}
	rotated, err := b.service.Rotate(t.Context(), own)
	require.NoError(t, err)
	assert.Equal(t, 2, rotated.Days)
	assert.Equal(t, own.Key.Public(), b.publicKey())
	b.close("2024-03-03")

	for _, date := range []calendar.Date{"2024-03-01", "2024-03-03"} {
		assert.Empty(t, b.checkExport(date, own.Key.Public()).Faults)
	}
	assert.Empty(t, b.checkExport("2024-03-01", old).Faults)
	assert.NotEmpty(t, b.checkExport("2024-03-03", old).Faults)
	assert.Len(t, b.days(), 3)
	_, err = b.service.Rotate(t.Context(), own)
	assert.ErrorContains(t, err, "has had that key already")
}

// The end of the test verifies that every day has a signature of the last key.
func TestNoDayMissesARotation(t *testing.T) {
	b := open(t)
	b.close("2024-03-01")
	var rotating sync.WaitGroup
	defer rotating.Wait()
	run := b.must(b.accept("2024-03-20")).ID
	b.must(b.service.Shut(t.Context(), run))
	b.must(b.service.Verify(t.Context(), run))
	rotating.Go(func() {
		for range 5 {
			_, err := b.rotate("")
			assert.NoError(t, err)
		}
	})
	assert.Equal(t, wire.DayCloseStatusCompleted, dayclosetest.Drive(t, b.DB, run).Status)
}

func TestTheSealKeyOutlastsARotationOfEncryptionKeys(t *testing.T) {
	b := open(t)
	before := b.publicKey()
	both, err := secrets.NewKeyring(otherEncryptionKey, dayclosetest.EncryptionKey)
	require.NoError(t, err)
	_, err = both.Reseal(t.Context(), b.DB, dayclose.SealedKey)
	require.NoError(t, err)

	b.service = dayclosetest.ServiceWith(b.DB, otherEncryptionKey)
	assert.Equal(t, before, b.publicKey())
}
