package imports_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/ledger"
	"github.com/payloom/payloom/internal/dev/pgtest"
	"github.com/payloom/payloom/internal/infra/listing"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/ops/imports"
	"github.com/payloom/payloom/internal/payments/orders"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

var commandLine = access.CommandLine(pgtest.Tenant)

const (
	accountsHeader = "reference,owner,currency,type,overdraft_limit\n"
	balancesHeader = "reference,amount,currency\n"
)

// mover imports files into books that have the asset account "opening", in dollars.
type mover struct {
	t      *testing.T
	ctx    context.Context
	db     *postgres.DB
	ledger *ledger.Service

	request imports.Request
	from    []string
	date    calendar.Date
}

func newMover(t *testing.T) mover {
	t.Helper()
	db := pgtest.Open(t)
	committer := ledger.NewCommitter(db, ledger.DefaultBatching)
	t.Cleanup(committer.Close)
	m := mover{
		t: t, ctx: t.Context(), db: db, ledger: ledger.NewService(db, committer, orders.FindOpen),
		request: imports.Request{Actor: commandLine, FileName: "old.csv"}, from: []string{"opening"},
	}
	m.open(wire.NewAccount{Reference: "opening", Currency: "USD", Type: wire.AccountTypeAsset})
	return m
}

func (m mover) open(request wire.NewAccount) {
	m.t.Helper()
	_, err := m.ledger.OpenAccount(m.ctx, commandLine, nil, request)
	require.NoError(m.t, err)
}

func (m mover) accounts(file string) (imports.Report, error) {
	m.request.File = strings.NewReader(file)
	return imports.Run(m.ctx, m.db, imports.Accounts{Actor: m.request.Actor}, m.request)
}

func (m mover) balances(file string) (imports.Report, error) {
	kind, err := imports.NewBalances(m.ctx, m.db, m.request.Actor, m.from, m.date)
	if err != nil {
		return imports.Report{}, err
	}
	m.request.File = strings.NewReader(file)
	return imports.Run(m.ctx, m.db, kind, m.request)
}

func (m mover) must(report imports.Report, err error) imports.Report {
	m.t.Helper()
	require.NoError(m.t, err)
	return report
}

// afterFirstCommit returns a mover whose next import is disturbed once it has loaded its first rows.
func (m mover) afterFirstCommit(disturb func()) mover {
	disturbed := false
	m.request.Progress = func(stage imports.Stage, _, _ int) {
		if stage == imports.Loading && !disturbed {
			disturbed = true
			disturb()
		}
	}
	return m
}

// killed returns a mover whose next import ends after its first commit.
func (m mover) killed() mover {
	ctx, kill := context.WithCancel(m.ctx)
	m.t.Cleanup(kill)
	m.ctx = ctx
	return m.afterFirstCommit(kill)
}

func (m mover) account(reference string) wire.Account {
	m.t.Helper()
	page, err := m.ledger.ListAccounts(m.ctx, commandLine, listing.Filter{Reference: reference})
	require.NoError(m.t, err)
	require.Len(m.t, page.Data, 1, reference)
	return page.Data[0]
}

func (m mover) count(table string) int {
	return pgtest.Value[int](m.t, m.db, `SELECT count(*) FROM `+table)
}

// statuses tells each import of a kind, oldest first, with how many rows it has loaded.
func (m mover) statuses(kind wire.ImportKind) (all []string) {
	page, err := imports.Service{DB: m.db}.List(m.ctx, commandLine, listing.Filter{OldestFirst: true})
	require.NoError(m.t, err)
	for _, each := range page.Data {
		if each.Kind == kind {
			all = append(all, fmt.Sprint(each.Status, " ", each.Loaded))
		}
	}
	return all
}

// overAChunk is a number of rows that takes two commits.
const overAChunk = imports.ChunkSize + 5

// rows repeats a format for the numbers from 1.
func rows(count int, format string) string {
	var text strings.Builder
	for n := range count {
		fmt.Fprintf(&text, format+"\n", n+1)
	}
	return text.String()
}
