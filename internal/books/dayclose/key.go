package dayclose

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/seals"
	"github.com/payloom/payloom/internal/books/verify"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/infra/secrets"
)

// SealedKey is where the private half of the seal key is kept.
var SealedKey = secrets.Column{Table: "seal_key", Name: "private_key"}

// lockKey waits for days that are being stored, and keeps further ones waiting until the key has been replaced.
// A day is stored before the key is read to sign it, so no day misses the new key.
const lockKey = `LOCK TABLE closed_days, seal_key IN SHARE ROW EXCLUSIVE MODE`

// A key in the clear would be the database's as much as the installation's, so its signatures would prove nothing.
var errNoKey = problem.New(problem.NotFound,
	"seals are not signed, because the configuration has no encryption_keys to protect a seal key: add one")

// signingKey is the installation's key. Only an encryption key opens it, so the database cannot put another there.
type signingKey struct {
	seals.PrivateKey
	createdAt time.Time
}

func (k signingKey) wire() wire.SealKey {
	public := k.Public()
	return wire.SealKey{
		ID: public.ID().String(), Algorithm: seals.Algorithm, PublicKey: public.PEM(), CreatedAt: k.createdAt,
	}
}

type storedKey struct {
	ID        seals.KeyID
	Public    []byte
	Private   secrets.Sealed
	CreatedAt time.Time
}

// openKey returns errNoKey if none is stored, and an invalid state if the stored one is not the installation's.
func (s *Service) openKey(ctx context.Context, q postgres.Querier) (signingKey, error) {
	stored, err := postgres.One(ctx, q, pgx.RowToStructByPos[storedKey], errNoKey,
		`SELECT id, public_key, private_key, created_at FROM seal_key`)
	if err != nil {
		return signingKey{}, err
	}
	secret, err := s.keyring.Open(stored.ID.String(), stored.Private)
	if err != nil {
		return signingKey{}, problem.New(problem.InvalidState, "the seal key cannot be opened: %v", err)
	}
	replaced := problem.New(problem.InvalidState, "the stored seal key is not one that this installation made")
	key, err := seals.ParsePrivateKey(secret)
	if err != nil {
		return signingKey{}, replaced
	}
	if public := key.Public(); public.ID() != stored.ID || string(public[:]) != string(stored.Public) {
		return signingKey{}, replaced
	}
	return signingKey{PrivateKey: key, createdAt: stored.CreatedAt}, nil
}

// Key returns the public key that checks every seal of the installation. The first call makes it.
func (s *Service) Key(ctx context.Context) (wire.SealKey, error) {
	if err := s.ensureKey(ctx); err != nil {
		return wire.SealKey{}, err
	}
	key, err := s.openKey(ctx, s.db)
	if err != nil {
		return wire.SealKey{}, err
	}
	return key.wire(), nil
}

// ensureKey makes the first key, if it can be stored encrypted, and signs the days that were closed without one.
// That waits until a key is needed, since a process of the previous release may still be sealing days.
func (s *Service) ensureKey(ctx context.Context) error {
	if s.keyring.IsEmpty() {
		return nil
	}
	const isFirst = `SELECT NOT EXISTS (SELECT FROM seal_key) AND NOT EXISTS (SELECT FROM seal_signatures)`
	var first bool
	if err := s.db.QueryRow(ctx, isFirst).Scan(&first); err != nil {
		return err
	}
	if !first {
		return nil
	}
	return s.db.InTxWith(ctx, longWork, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, lockKey); err != nil {
			return err
		}
		if err := tx.QueryRow(ctx, isFirst).Scan(&first); err != nil {
			return err
		}
		if !first {
			return nil
		}
		_, err := s.install(ctx, tx, seals.NewPrivateKey())
		return err
	})
}

// checkKey adds what verify cannot know without the encryption keys: whether the stored key is the installation's.
func (s *Service) checkKey(ctx context.Context, q postgres.Querier) ([]verify.Violation, error) {
	switch _, err := s.openKey(ctx, q); {
	case problem.Is(err, problem.InvalidState):
		return []verify.Violation{{Rule: verify.SignatureRule, Detail: err.Error()}}, nil
	case errors.Is(err, errNoKey):
		return nil, nil
	default:
		return nil, err
	}
}

// sign signs a day that has just been stored, unless the installation has no key.
func (s *Service) sign(ctx context.Context, tx pgx.Tx, seal seals.Seal) error {
	key, err := s.openKey(ctx, tx)
	if errors.Is(err, errNoKey) {
		return nil
	}
	if err != nil {
		return err
	}
	if err := checkDayBefore(ctx, tx, key.Public(), seal); err != nil {
		return err
	}
	return storeSignatures(ctx, tx, key.PrivateKey, []seals.Claim{seal.Claim()})
}

// checkDayBefore keeps a signature from vouching, through the chain, for a day that changed after it was verified.
func checkDayBefore(ctx context.Context, tx pgx.Tx, key seals.PublicKey, seal seals.Seal) error {
	if seal.PreviousHash == nil {
		return nil
	}
	before := seals.Claim{Tenant: seal.Tenant, Date: seal.Date.AddDays(-1), Hash: *seal.PreviousHash}
	var signature []byte
	err := tx.QueryRow(ctx, `SELECT (SELECT signature FROM seal_signatures WHERE (tenant, date, key_id) = ($1, $2, $3))`,
		before.Tenant, before.Date, key.ID()).Scan(&signature)
	if err != nil {
		return err
	}
	if !key.Verifies(before, signature) {
		return problem.New(problem.InvalidState, "the seal of %s is not signed with the installation's key", before.Date)
	}
	return nil
}

func storeSignatures(ctx context.Context, tx pgx.Tx, key seals.PrivateKey, claims []seals.Claim) error {
	keyID := key.Public().ID()
	_, err := tx.CopyFrom(ctx, pgx.Identifier{"seal_signatures"}, []string{"tenant", "date", "key_id", "signature"},
		pgx.CopyFromSlice(len(claims), func(n int) ([]any, error) {
			return []any{claims[n].Tenant, claims[n].Date, keyID, key.Sign(claims[n])}, nil
		}))
	return err
}
