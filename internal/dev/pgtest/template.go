package pgtest

import (
	"context"
	"crypto/sha256"
	_ "embed" // for preparation
	"encoding/hex"
	"io/fs"

	"github.com/payloom/payloom/internal/dev/devstack"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// template is the database that has the schema and no rows, of which tests get copies.
const template = "migrated"

func prepareTemplate(ctx context.Context, server *devstack.Postgres) error {
	if err := server.EnsureDatabase(ctx, template); err != nil {
		return err
	}
	db, err := postgres.Open(ctx, server.URL(template), 1)
	if err != nil {
		return err
	}
	defer db.Close()
	if _, err := db.Migrate(ctx); err != nil {
		return err
	}
	// The first account with a plan would raise the floor, and so keep its database from being used again.
	const raiseFloor = `UPDATE schema_floor SET version = (SELECT max(version_id) FROM goose_db_version)`
	if _, err := db.Exec(ctx, raiseFloor); err != nil {
		return err
	}
	// The migrations leave dead rows in the catalogs, which each copy would have to clear away.
	_, err = db.Exec(ctx, `VACUUM pg_class, pg_attribute, pg_type, pg_depend, pg_index, pg_constraint, pg_trigger`)
	return err
}

// preparation is this file, whose steps are a part of the template.
//
//go:embed template.go
var preparation []byte

// templateVersion is a digest of what decides the template's contents. It reads what was compiled in, as the template
// does, since the files on disk may have changed meanwhile.
func templateVersion() (string, error) {
	digest := sha256.New()
	digest.Write(preparation)
	names, err := fs.Glob(postgres.Migrations(), "*.sql")
	if err != nil {
		return "", err
	}
	for _, name := range names {
		content, err := fs.ReadFile(postgres.Migrations(), name)
		if err != nil {
			return "", err
		}
		digest.Write(append([]byte(name), content...))
	}
	return hex.EncodeToString(digest.Sum(nil)), nil
}
