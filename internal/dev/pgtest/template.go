package pgtest

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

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

// templateVersion is a digest of the source files that decide what the template holds.
func templateVersion() (string, error) {
	root, err := moduleRoot()
	if err != nil {
		return "", err
	}
	digest, module := sha256.New(), os.DirFS(root)
	for _, pattern := range []string{
		"internal/infra/postgres/migrations/*.sql", "internal/infra/postgres/*.go", "internal/dev/pgtest/template.go",
		"internal/dev/devstack/cluster.go",
	} {
		names, _ := fs.Glob(module, pattern) // It fails only for a malformed pattern.
		if len(names) == 0 {
			return "", errors.New("the template's sources have moved: nothing matches " + pattern)
		}
		for _, name := range names {
			if strings.HasSuffix(name, "_test.go") {
				continue
			}
			content, err := fs.ReadFile(module, name)
			if err != nil {
				return "", err
			}
			digest.Write(append([]byte(name), content...))
		}
	}
	return hex.EncodeToString(digest.Sum(nil)), nil
}

// packageDir is read before any test can leave it.
var packageDir, errPackageDir = os.Getwd()

func moduleRoot() (string, error) {
	if errPackageDir != nil {
		return "", errPackageDir
	}
	for dir := packageDir; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir, nil
		}
	}
	return "", errors.New("run the tests in their package's folder, as `go test` does")
}
