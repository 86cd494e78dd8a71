package imports

import (
	"context"
	"encoding/hex"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// record is what is kept of an import.
type record struct {
	ID        id.Import
	Tenant    id.Tenant
	Kind      string
	FileName  string
	SHA256    string
	Rows      int
	CreatedAt time.Time
}

func (r *run[V]) findRecord(_ context.Context, sum []byte) (record, error) {
	return record{
		ID: id.New[id.Import](), Tenant: r.Actor.Tenant, Kind: r.layout.Name, FileName: r.FileName,
		SHA256: hex.EncodeToString(sum), Rows: r.report.Rows, CreatedAt: postgres.Now(),
	}, nil
}

func (r record) advance(ctx context.Context, tx pgx.Tx, _ access.Actor, rows int) error {
	_, err := tx.Exec(ctx, `
		INSERT INTO imports (id, tenant, kind, status, file_name, sha256, rows, loaded, totals, created_at)
		VALUES ($1, $2, $3, 'unfinished', $4, $5, $6, $7, '[]', $8)
		ON CONFLICT (id) DO UPDATE SET loaded = imports.loaded + excluded.loaded`,
		r.ID, r.Tenant, r.Kind, r.FileName, r.SHA256, r.Rows, rows, r.CreatedAt)
	return err
}

func (r *run[V]) finish(ctx context.Context) error {
	covered, err := r.turn.covered(ctx, r.Actor.Tenant, r.layout.Name)
	if err != nil {
		return err
	}
	_, err = r.db.Exec(ctx, `UPDATE imports SET status = 'completed', finished_at = $2 WHERE id = ANY($1)`,
		covered, postgres.Now())
	return err
}
