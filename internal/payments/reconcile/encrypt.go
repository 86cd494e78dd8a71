package reconcile

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/infra/secrets"
)

// SealedKeys is where the keys of statements' files are kept.
var SealedKeys = secrets.Column{Table: "statement_keys", Name: "key"}

// block is a stored piece of a statement's file. One with no tag is in the clear.
type block struct {
	Statement id.Statement
	secrets.Place
	Content, Tag []byte
}

const selectBlocks = `SELECT statement_id, file, start, content, tag FROM statement_blocks`

var scanBlock = pgx.RowToStructByPos[block]

// keyOf returns the key of a statement that has one.
func keyOf(ctx context.Context, q postgres.Querier, keyring secrets.Keyring, of id.Statement) (secrets.FileKey, error) {
	sealed, err := postgres.One(ctx, q, pgx.RowTo[secrets.Sealed], problem.Missing("key of statement", of),
		`SELECT key FROM statement_keys WHERE id = $1`, of)
	if err != nil {
		return secrets.FileKey{}, err
	}
	return keyring.OpenFileKey(of.String(), sealed)
}

// ensureKey returns a statement's key, and makes one if it has none.
func ensureKey(ctx context.Context, tx pgx.Tx, keyring secrets.Keyring, of id.Statement) (secrets.FileKey, error) {
	fresh, err := keyring.NewFileKey(of.String())
	if errors.Is(err, secrets.ErrNoKey) {
		return secrets.FileKey{}, problem.New(problem.InvalidRequest, "a statement cannot be stored, because %v", err)
	}
	if err != nil {
		return secrets.FileKey{}, err
	}
	_, err = tx.Exec(ctx, `INSERT INTO statement_keys (id, key) VALUES ($1, $2) ON CONFLICT DO NOTHING`, of, fresh)
	if err != nil {
		return secrets.FileKey{}, err
	}
	return keyOf(ctx, tx, keyring, of)
}

// EncryptOriginals encrypts up to limit blocks that an earlier release stored in the clear, and returns how many.
// Each has a transaction of its own, and the files can be read meanwhile.
func EncryptOriginals(ctx context.Context, db *postgres.DB, keyring secrets.Keyring, limit int) (done int, err error) {
	for ; done < limit; done++ {
		var plain block
		err := db.InTx(ctx, func(tx pgx.Tx) (err error) {
			plain, err = postgres.One(ctx, tx, scanBlock, nil,
				selectBlocks+` WHERE tag IS NULL LIMIT 1 FOR NO KEY UPDATE SKIP LOCKED`)
			if err != nil {
				return err
			}
			if plain.Statement == "" {
				return nil
			}
			key, err := ensureKey(ctx, tx, keyring, plain.Statement)
			if err != nil {
				return err
			}
			content, tag := key.Encrypt(plain.Place, plain.Content)
			_, err = tx.Exec(ctx, `
				UPDATE statement_blocks SET content = $4, tag = $5
				WHERE statement_id = $1 AND file = $2 AND start = $3`,
				plain.Statement, plain.File, plain.Start, content, tag)
			return err
		})
		if err != nil {
			return done, err
		}
		if plain.Statement == "" {
			break
		}
	}
	return done, nil
}

// EncryptSomeOriginals is one round of [EncryptOriginals] for a worker, short enough to leave the database to others.
func (s *Service) EncryptSomeOriginals(ctx context.Context) (done int, err error) {
	const blocksAtOnce = 64
	return EncryptOriginals(ctx, s.db, s.orders.Keyring(), blocksAtOnce)
}
