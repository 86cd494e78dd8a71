package imports_test

import (
	"context"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/dayclose/dayclosetest"
	"github.com/payloom/payloom/internal/books/verify/verifytest"
	"github.com/payloom/payloom/internal/dev/pgtest"
	"github.com/payloom/payloom/internal/ops/imports"
)

var (
	manyAccounts = accountsHeader + rows(overAChunk, "w%d,,USD,,")
	manyBalances = balancesHeader + rows(overAChunk, "w%d,1.00,USD")
)

func TestAKilledImportStopsTheCloseUntilItIsRepeated(t *testing.T) {
	t.Parallel()
	m := newMover(t)
	m.must(m.accounts(manyAccounts))

	stopped, err := m.killed().balances(manyBalances)
	require.ErrorIs(t, err, context.Canceled)
	assert.ErrorContains(t, err, stopped.Import.String()+" is unfinished")
	assert.Equal(t, []string{"unfinished 1000"}, m.statuses("balances"))
	refused := dayclosetest.Close(t, m.db, pgtest.Tenant, today())
	require.Len(t, refused.Violations, 1)
	assert.Contains(t, refused.Violations[0], "import_finished: "+stopped.Import.String())

	var both sync.WaitGroup
	for range 2 {
		both.Go(func() {
			_, err := m.balances(manyBalances)
			assert.NoError(t, err)
		})
	}
	both.Wait()
	assert.Equal(t, []string{"completed 1005"}, m.statuses("balances"))
	assert.Equal(t, "1005.00", m.account("opening").Balance)
	assert.Empty(t, dayclosetest.Close(t, m.db, pgtest.Tenant, today()).Violations)
}

func TestARowThatTurnsBadLeavesAnImportThatAMendedFileEnds(t *testing.T) {
	t.Parallel()
	m := newMover(t)

	_, err := m.afterFirstCommit(func() { m.open(wire.NewAccount{Reference: "w1003", Currency: "EUR"}) }).
		accounts(manyAccounts)
	assert.ErrorContains(t, err, "is unfinished")
	assert.ErrorContains(t, err, "row 1004, column currency")

	assert.Empty(t, m.must(m.accounts(accountsHeader+"other,,USD,,\n")).Superseded)
	assert.Len(t, m.must(m.accounts(strings.Replace(manyAccounts, "w1003,,USD,,\n", "", 1))).Superseded, 1)
	assert.Equal(t, []string{"superseded 1000", "completed 1", "completed 4"}, m.statuses("accounts"))
	verifytest.AssertSound(t, m.db)
}

func TestAnImportThatIsAbandonedLoadsNoMore(t *testing.T) {
	t.Parallel()
	m := newMover(t)
	m.must(m.accounts(accountsHeader + "a,,USD,,\nb,,USD,,5\n"))

	// The second row takes from the source, so it has a commit of its own.
	_, err := m.afterFirstCommit(func() {
		service := imports.Service{DB: m.db}
		running := pgtest.Value[id.Import](t, m.db, `SELECT max(id) FROM imports`)
		_, err := service.Abandon(m.ctx, commandLine, running, " ")
		assert.ErrorContains(t, err, "--reason")
		_, err = service.Abandon(m.ctx, commandLine, running, "the wrong file")
		assert.NoError(t, err)
	}).balances(balancesHeader + "a,9,USD\nb,-1,USD\n")

	assert.ErrorContains(t, err, "abandoned")
	assert.NotContains(t, err.Error(), "unfinished")
	assert.Equal(t, []string{"abandoned 1"}, m.statuses("balances"))
	assert.Equal(t, "9.00", m.account("opening").Balance)
	verifytest.AssertSound(t, m.db)
}
