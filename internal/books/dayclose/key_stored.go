package dayclose

import (
	"context"

	"github.com/payloom/payloom/internal/books/seals"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/infra/secrets"
)

// StoredKey returns the public half of the seal key, and makes none. Its problem is "not found" if there is none yet,
// and an invalid state if the keyring does not open it or it is not the installation's.
func StoredKey(ctx context.Context, q postgres.Querier, keyring secrets.Keyring) (seals.PublicKey, error) {
	key, err := (&Service{keyring: keyring}).openKey(ctx, q)
	if err != nil {
		return seals.PublicKey{}, err
	}
	return key.Public(), nil
}
