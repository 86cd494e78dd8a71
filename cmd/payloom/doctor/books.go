package doctor

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/cmd/payloom/up"
	"github.com/payloom/payloom/internal/app"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/books/dayclose"
	"github.com/payloom/payloom/internal/books/seals"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/infra/secrets"
	"github.com/payloom/payloom/internal/staff/identity/operators"
)

// bookFacts is what Payloom's own tables say.
type bookFacts struct {
	restoring, uncompared bool
	markedAt              time.Time
	clockAhead            time.Duration
	madeByUp              bool

	tenants      int
	unpaired     []id.Tenant // in which no two people can approve for each other
	passwordOnly map[id.Tenant][]string
	broadKeys    []string

	unreadable, underOlderKey []string // tables
	sealKey                   seals.PublicKey
	sealKeyProblem            error
}

func readBooks(ctx context.Context, db *postgres.DB, keyring secrets.Keyring) (b bookFacts, err error) {
	// Asked about an empty database, the migrator would create its own table there.
	var migrated bool
	if err := db.QueryRow(ctx, `SELECT to_regclass('goose_db_version') IS NOT NULL`).Scan(&migrated); err != nil {
		return b, err
	}
	if !migrated {
		return b, errors.New("the database is empty")
	}
	if err := db.CheckSchema(ctx); err != nil {
		return b, err
	}
	err = pgx.BeginTxFunc(ctx, db, pgx.TxOptions{AccessMode: pgx.ReadOnly}, func(tx pgx.Tx) error {
		if err := b.readState(ctx, tx); err != nil {
			return err
		}
		if err := b.readAccess(ctx, tx); err != nil {
			return err
		}
		return b.readSecrets(ctx, tx, keyring)
	})
	return b, err
}

func (b *bookFacts) readState(ctx context.Context, tx pgx.Tx) (err error) {
	if b.clockAhead, err = postgres.ClockAhead(ctx, tx); err != nil {
		return err
	}
	return tx.QueryRow(ctx, `
		SELECT in_progress, unchecked, coalesce((SELECT marked_at FROM database_identity WHERE only_row), 'epoch'),
			EXISTS (SELECT FROM operators WHERE email LIKE '%@' || $1)
		FROM restore_status`, up.StaffDomain).Scan(&b.restoring, &b.uncompared, &b.markedAt, &b.madeByUp)
}

func (b *bookFacts) readAccess(ctx context.Context, tx pgx.Tx) error {
	tenants, err := postgres.All(ctx, tx, pgx.RowTo[id.Tenant], `SELECT name FROM tenants ORDER BY name`)
	if err != nil {
		return err
	}
	b.tenants, b.passwordOnly = len(tenants), map[id.Tenant][]string{}
	for _, tenant := range tenants {
		staffing, err := operators.StaffingOf(ctx, tx, tenant)
		if err != nil {
			return err
		}
		if !staffing.HasPair {
			b.unpaired = append(b.unpaired, tenant)
		}
		b.passwordOnly[tenant] = staffing.PasswordOnly
	}
	b.broadKeys, err = postgres.All(ctx, tx, pgx.RowTo[string], `
		SELECT id || ' of ' || tenant FROM api_keys
		WHERE revoked_at IS NULL AND operator IS NULL AND scopes @> '{write,admin}' ORDER BY id`)
	return err
}

func (b *bookFacts) readSecrets(ctx context.Context, tx pgx.Tx, keyring secrets.Keyring) error {
	for _, column := range app.SealedColumns {
		sample, err := keyring.Sample(ctx, tx, column)
		if err != nil {
			return err
		}
		if sample.Unreadable {
			b.unreadable = append(b.unreadable, column.Table)
		}
		if sample.UnderOlder {
			b.underOlderKey = append(b.underOlderKey, column.Table)
		}
	}
	var err error
	b.sealKey, err = dayclose.StoredKey(ctx, tx, keyring)
	if problem.Is(err, problem.NotFound) || problem.Is(err, problem.InvalidState) {
		b.sealKeyProblem, err = err, nil
	}
	return err
}
