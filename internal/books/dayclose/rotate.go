package dayclose

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/seals"
	"github.com/payloom/payloom/internal/books/verify"
	"github.com/payloom/payloom/internal/infra/audit"
	"github.com/payloom/payloom/internal/infra/postgres"
)

const daysSignedAtOnce = 1000

// Rotation asks for a new seal key.
type Rotation struct {
	Key seals.PrivateKey
	// Vouch is why the seals are to be signed as they stand, even if the present key did not sign them.
	Vouch string
}

// Rotated is a new key, and the number of days that it has signed.
type Rotated struct {
	Key  wire.SealKey
	Days int
}

// ErrNotSigned means that a rotation would sign what the present key has not.
var ErrNotSigned = errors.New("not every seal is signed with the installation's key")

// Rotate replaces the key, and signs every closed day with the new one, so that one key checks all of history and an
// old one need never be trusted again. Earlier signatures stay, for those who hold an earlier public key.
func (s *Service) Rotate(ctx context.Context, rotation Rotation) (rotated Rotated, err error) {
	err = s.db.InTxWith(ctx, longWork, func(tx pgx.Tx) (err error) {
		if _, err := tx.Exec(ctx, lockKey); err != nil {
			return err
		}
		if err := s.mayRotate(ctx, tx, rotation); err != nil {
			return err
		}
		if rotated, err = s.install(ctx, tx, rotation.Key); err != nil {
			return err
		}
		return recordRotation(ctx, tx, rotated.Key, rotation.Vouch)
	})
	return rotated, err
}

func (s *Service) mayRotate(ctx context.Context, tx pgx.Tx, rotation Rotation) error {
	var used bool
	err := tx.QueryRow(ctx, `
		SELECT EXISTS (SELECT FROM seal_key WHERE id = $1) OR EXISTS (SELECT FROM seal_signatures WHERE key_id = $1)`,
		rotation.Key.Public().ID()).Scan(&used)
	if err != nil {
		return err
	}
	if used {
		return problem.New(problem.InvalidState, "this installation has had that key already: make a new one")
	}
	if rotation.Vouch != "" {
		return nil
	}
	ofKey, err := s.checkKey(ctx, tx)
	if err != nil {
		return err
	}
	ofDays, err := verify.Signatures(ctx, tx)
	if err != nil {
		return err
	}
	if found := slices.Concat(ofKey, ofDays); len(found) > 0 {
		return fmt.Errorf("%w: %s", ErrNotSigned, found[0])
	}
	return nil
}

// install stores a key in place of the present one, and signs every closed day. The caller holds [lockKey].
func (s *Service) install(ctx context.Context, tx pgx.Tx, private seals.PrivateKey) (Rotated, error) {
	key, public := signingKey{PrivateKey: private, createdAt: s.now()}, private.Public()
	encrypted, err := s.keyring.Seal(public.ID().String(), private.PEM())
	if err != nil {
		return Rotated{}, err
	}
	_, err = tx.Exec(ctx, `
		INSERT INTO seal_key (id, public_key, private_key, created_at) VALUES ($1, $2, $3, $4)
		ON CONFLICT (only_row) DO UPDATE SET id = $1, public_key = $2, private_key = $3, created_at = $4`,
		public.ID(), public[:], encrypted, key.createdAt)
	if err != nil {
		return Rotated{}, err
	}
	rotated := Rotated{Key: key.wire()}
	for last := (seals.Claim{}); ; {
		claims, err := postgres.All(ctx, tx, pgx.RowToStructByPos[seals.Claim], `
			SELECT tenant, date, hash FROM closed_days WHERE (tenant, date) > ($1, coalesce($2::date, '-infinity'))
			ORDER BY tenant, date LIMIT $3`, string(last.Tenant), last.Date, daysSignedAtOnce)
		if err != nil {
			return Rotated{}, err
		}
		if len(claims) == 0 {
			return rotated, nil
		}
		if err := storeSignatures(ctx, tx, private, claims); err != nil {
			return Rotated{}, err
		}
		rotated.Days, last = rotated.Days+len(claims), claims[len(claims)-1]
	}
}

// recordRotation writes to every tenant's audit log, since the key is that of them all.
func recordRotation(ctx context.Context, tx pgx.Tx, key wire.SealKey, vouch string) error {
	tenants, err := postgres.All(ctx, tx, pgx.RowTo[id.Tenant], `SELECT name FROM tenants`)
	if err != nil {
		return err
	}
	for _, tenant := range tenants {
		act := audit.Act[wire.SealKey]{Action: "seal_key.rotated", Object: seals.KeyID(key.ID), Reason: vouch, After: key}
		if err := audit.Record(ctx, tx, access.CommandLine(tenant), act); err != nil {
			return err
		}
	}
	return nil
}
