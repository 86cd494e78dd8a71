package ledger

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// OpenOrderFinder returns an unfinished order that names the account, or none.
// The ledger knows nothing of orders, but must not close an account under one.
type OpenOrderFinder func(ctx context.Context, tx pgx.Tx, account id.Account) (id.Order, error)

// Service holds the ledger's use cases.
type Service struct {
	// ChoosePayee is asked before an account names another payee, of which the ledger knows nothing.
	ChoosePayee PayeeChooser
	// CheckTopUp is asked before an account gets a top-up, since the ledger knows nothing of saved methods either.
	CheckTopUp TopUpChecker

	db        *postgres.DB
	committer *Committer
	openOrder OpenOrderFinder
	guardOf   func(id.Tenant) Guard
}

// NewService returns a service whose transactions and holds go through committer.
func NewService(db *postgres.DB, committer *Committer, openOrder OpenOrderFinder) *Service {
	return &Service{db: db, committer: committer, openOrder: openOrder}
}

// ReferenceInUse returns the decline for a reference that another object of the same kind has.
func ReferenceInUse(noun, reference string) *problem.Problem {
	return problem.New(problem.ReferenceInUse, "another %s has the reference %q", noun, reference).At("reference")
}
