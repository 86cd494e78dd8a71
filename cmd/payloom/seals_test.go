package main

import (
	"bytes"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/books/seals"
)

func TestSealsCheckFailsUnlessEveryFileAndTheirChainPass(t *testing.T) {
	t.Chdir(t.TempDir())
	key := seals.NewPrivateKey()
	write := func(name, text string) { require.NoError(t, os.WriteFile(name, []byte(text), 0o600)) }
	write("seal.pem", key.Public().PEM())
	write("other.pem", seals.NewPrivateKey().Public().PEM())
	var previous *string
	for _, date := range []calendar.Date{"2026-03-01", "2026-03-02", "2026-03-03"} {
		seal := seals.Seal{Tenant: "default", Date: date, PreviousHash: previous}
		_, seal.Digest = seals.NewDigest().Finish()
		seal.Hash, previous = seal.Sum(), &seal.Hash
		var file bytes.Buffer
		export, err := seals.NewWriter(&file, seal,
			[]seals.Signature{{Key: key.Public().ID(), Signature: key.Sign(seal.Claim())}})
		require.NoError(t, err)
		require.NoError(t, export.Finish())
		write(string(date), file.String())
	}
	check := func(key string, files ...string) (string, error) {
		var out bytes.Buffer
		err := (&sealsCheckCommand{Files: files, PublicKey: []string{key}}).check(&out)
		return out.String(), err
	}

	out, err := check("seal.pem", "2026-03-02", "2026-03-01")
	assert.NoError(t, err)
	assert.Contains(t, out, "All 2 files pass")
	out, err = check("seal.pem", "2026-03-01", "2026-03-03")
	assert.Error(t, err)
	assert.Contains(t, out, "are missing")
	out, err = check("other.pem", "2026-03-01")
	assert.Error(t, err)
	assert.Contains(t, out, "no signature of the given key")
	_, err = check("seal.pem", "seal.pem")
	assert.ErrorIs(t, err, seals.ErrNotAnExport)
	_, err = check(string(key.PEM()), "2026-03-01")
	assert.EqualError(t, err, "--public-key takes the path of a file, and not the key itself")
}
