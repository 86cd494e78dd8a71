package bench

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/cmd/payloom/up"
	"github.com/payloom/payloom/internal/app"
	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/ledger"
	"github.com/payloom/payloom/internal/dev/devstack"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/staff/identity/keys"
)

const (
	currency money.Currency = "USD"
	// More than any run can spend, so that no deduction is declined.
	openingBalance = 100_000_000_000

	template = "fresh_books"
)

// openWallets opens funded wallets. The empty accounts are inserted at once, and the ledger funds them.
func openWallets(ctx context.Context, db *postgres.DB, count int) ([]id.Account, error) {
	accounts := make([]id.Account, count+1)
	for n := range accounts {
		accounts[n] = id.New[id.Account]()
	}
	bank, wallets := accounts[0], accounts[1:]
	_, err := db.Exec(ctx, `
		INSERT INTO accounts (id, tenant, type, currency, status, name, gl_code, description, version,
			posted_at, created_at)
		SELECT id, $2, CASE id WHEN $3 THEN 'asset' ELSE 'wallet' END, $4, 'normal', '', '', '', 1, now(), now()
			FROM unnest($1::text[]) id`,
		accounts, up.Tenant, bank, currency)
	if err != nil {
		return nil, err
	}
	for some := range slices.Chunk(wallets, ledger.MaxPostings) {
		draft := &ledger.Draft{ID: id.New[id.Transaction](), Type: wire.TransactionTypeDirect}
		for _, wallet := range some {
			draft.Postings = append(draft.Postings,
				ledger.Posting{From: bank, To: wallet, Amount: currency.Of(openingBalance)})
		}
		err := db.InTx(ctx, func(tx pgx.Tx) error {
			_, err := ledger.PostOne(ctx, tx, ledger.Change{Actor: access.CommandLine(up.Tenant), Post: draft})
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return wallets, nil
}

// library hands out copies of one set of fresh books, so that no measurement inherits another's rows.
type library struct {
	server  *devstack.Postgres
	key     keys.Secret
	wallets []id.Account
	copies  int
}

func newLibrary(ctx context.Context, stack *devstack.Stack, wallets int) (*library, error) {
	server, err := stack.StartPostgres(ctx, 0)
	if err != nil {
		return nil, err
	}
	if err := server.EnsureDatabase(ctx, template); err != nil {
		return nil, err
	}
	db, err := postgres.Open(ctx, server.URL(template), 1)
	if err != nil {
		return nil, err
	}
	defer db.Close()
	if _, err := db.Migrate(ctx); err != nil {
		return nil, err
	}
	l, service := &library{server: server}, keys.NewService(db)
	if err := service.EnsureTenant(ctx, up.Tenant, ""); err != nil {
		return nil, err
	}
	if l.key, err = service.Create(ctx, access.CommandLine(up.Tenant), "",
		[]wire.Scope{wire.ScopeRead, wire.ScopeWrite}); err != nil {
		return nil, err
	}
	say("Opening and funding %d wallets.", wallets)
	if l.wallets, err = openWallets(ctx, db, wallets); err != nil {
		return nil, err
	}
	_, err = db.Exec(ctx, `VACUUM ANALYZE`)
	return l, err
}

// books is one copy.
type books struct {
	*library
	db  *postgres.DB
	url string
}

// withFreshBooks runs work on a new copy, verifies the copy, and drops it.
func (l *library) withFreshBooks(ctx context.Context, work func(books) error) error {
	l.copies++
	name := fmt.Sprintf("books_%d", l.copies)
	if err := l.administer(ctx, `CREATE DATABASE `+name+` TEMPLATE `+template); err != nil {
		return err
	}
	b := books{library: l, url: l.server.URL(name)}
	var err error
	if b.db, err = app.OpenDatabase(ctx, b.url, 2); err != nil {
		return err
	}
	defer b.db.Close()
	if err := work(b); err != nil {
		return err
	}
	if err := verifyBooks(ctx, b.db); err != nil {
		return err
	}
	b.db.Close()
	return l.administer(ctx, `DROP DATABASE `+name+` WITH (FORCE)`)
}

func (l *library) administer(ctx context.Context, statement string) error {
	conn, err := pgx.Connect(ctx, l.server.URL("postgres"))
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close(ctx) }()
	_, err = conn.Exec(ctx, statement)
	return err
}

// confirmed runs a measurement, and refuses it unless the database has gained exactly one transaction for each success.
func (b books) confirmed(ctx context.Context, measure func() (sample, error)) (sample, error) {
	var last id.Transaction
	if err := b.db.QueryRow(ctx, `SELECT max(id) FROM transactions WHERE tenant = $1`,
		up.Tenant).Scan(&last); err != nil {
		return sample{}, err
	}
	measured, err := measure()
	if err != nil {
		return sample{}, err
	}
	var stored int
	err = b.db.QueryRow(ctx, `SELECT count(*) FROM transactions WHERE tenant = $1 AND id > $2`, up.Tenant,
		last).Scan(&stored)
	if err == nil && stored != len(measured.latencies) {
		err = fmt.Errorf("%d transactions were acknowledged, but %d are stored", len(measured.latencies), stored)
	}
	return measured, err
}

func (b books) size(ctx context.Context) (bytes int, err error) {
	err = b.db.QueryRow(ctx, `SELECT pg_database_size(current_database())`).Scan(&bytes)
	return bytes, err
}
