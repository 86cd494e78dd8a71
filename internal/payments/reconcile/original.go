package reconcile

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/files/statement"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/infra/secrets"
)

const blockSize = 1 << 20

// original is one file of a statement, with what it takes to read the same lines from it again.
type original struct {
	Format  statement.Format   `json:"format"`
	Only    []statement.Type   `json:"only,omitempty"`
	Mapping *statement.Mapping `json:"mapping,omitempty"`
	Bank    *statement.Bank    `json:"bank,omitempty"`
	Size    int64              `json:"size"`
	SHA256  string             `json:"sha256"`
}

func originalOf(part statement.Part) (original, error) {
	digest := sha256.New()
	size, err := io.Copy(digest, io.NewSectionReader(part.Content, 0, part.Content.Size()))
	return original{
		Format: part.Format, Only: part.Only, Mapping: part.Mapping, Bank: part.Bank, Size: size,
		SHA256: hex.EncodeToString(digest.Sum(nil)),
	}, err
}

func storeBlocks(
	ctx context.Context, tx pgx.Tx, key secrets.FileKey, of id.Statement, file int, content statement.File,
) error {
	buffer := make([]byte, min(blockSize, content.Size())+secrets.TagSize)
	for start := int64(0); start < content.Size(); start += blockSize {
		plain := buffer[:min(blockSize, content.Size()-start)]
		if n, err := content.ReadAt(plain, start); n < len(plain) {
			return err
		}
		encrypted, tag := key.Encrypt(secrets.Place{File: file, Start: start}, plain)
		_, err := tx.Exec(ctx,
			`INSERT INTO statement_blocks (statement_id, file, start, content, tag) VALUES ($1, $2, $3, $4, $5)`,
			of, file, start, encrypted, tag)
		if err != nil {
			return err
		}
	}
	return nil
}

// copyOriginal writes a stored file out. It holds back the last block unless the whole has its SHA-256.
func (s *Service) copyOriginal(ctx context.Context, out io.Writer, kept keptStatement, file int) error {
	want, digest := kept.Files[file], sha256.New()
	damaged := fmt.Errorf("file %d of statement %s no longer has its SHA-256: upload the statement again",
		file+1, kept.ID)
	// A file in the clear has no key until it is encrypted, which may be while it is read.
	loadKey := sync.OnceValues(func() (secrets.FileKey, error) { return keyOf(ctx, s.db, s.orders.Keyring(), kept.ID) })
	for start := int64(0); start < want.Size; start += blockSize {
		stored, err := postgres.One(ctx, s.db, scanBlock, damaged,
			selectBlocks+` WHERE statement_id = $1 AND file = $2 AND start = $3`, kept.ID, file, start)
		if err != nil {
			return err
		}
		plain := stored.Content
		if stored.Tag != nil {
			key, err := loadKey()
			if err != nil {
				return err
			}
			if plain, err = key.Decrypt(stored.Place, stored.Content, stored.Tag); err != nil {
				return damaged
			}
		}
		digest.Write(plain)
		if start+blockSize >= want.Size && hex.EncodeToString(digest.Sum(nil)) != want.SHA256 {
			return damaged
		}
		if _, err := out.Write(plain); err != nil {
			return err
		}
	}
	return nil
}

// unpack copies a statement's files into a spool.
func (s *Service) unpack(ctx context.Context, kept keptStatement, zone *time.Location, into *Spool) error {
	for n, file := range kept.Files {
		out, err := into.NewFile(statement.Layout{
			Format: file.Format, Only: file.Only, Mapping: file.Mapping, Bank: file.Bank, Zone: zone, Day: kept.Date,
		})
		if err != nil {
			return err
		}
		if err := s.copyOriginal(ctx, out, kept, n); err != nil {
			return err
		}
	}
	return nil
}
