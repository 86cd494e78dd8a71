package imports_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/verify/verifytest"
	"github.com/payloom/payloom/internal/dev/pgtest"
	"github.com/payloom/payloom/internal/ops/imports"
)

func TestAccountsAreOpenedOnceAndQuietly(t *testing.T) {
	t.Parallel()
	m := newMover(t)
	m.open(wire.NewAccount{Reference: "by-api", Owner: "cy", Currency: "USD", Name: "Cy"})
	const header = "Customer list\n\n" +
		"Number;Owner;Currency;Name;Email;Overdraft limit;Withdrawable;metadata.tier;Colour\n"
	const ada, bo = "007;ada;usd;Ada Lové;ada@example.com;1.200,50;;gold;red\n", "b;bo;JPY;;;;no;;\n"
	m.request.Spelling.Columns = map[string]string{"reference": "Number"}

	dry := m
	dry.request.DryRun = true
	assert.Equal(t, 2, m.must(dry.accounts(header+ada+bo)).New)
	assert.Equal(t, 2, m.count("accounts"))

	first := m.must(m.accounts(header + ada + bo + "by-api;cy;USD;;;;;;\nTotal;3;;;;;;;\n"))
	assert.Equal(t, [3]int{3, 2, 2}, [3]int{first.Rows, first.New, first.Loaded})
	assert.Equal(t, []string{"Colour"}, first.Unread)
	opened := m.account("007")
	assert.Equal(t, []string{"ada", "Ada Lové", "ada@example.com", "1200.50", "gold"},
		[]string{opened.Owner, opened.Name, opened.Contact.Email, opened.OverdraftLimit, opened.Metadata["tier"]})
	assert.False(t, m.account("b").Withdrawable)

	_, err := m.ledger.UpdateAccount(m.ctx, commandLine, nil, opened.ID, wire.AccountPatch{Name: new("Ada L.")})
	require.NoError(t, err)
	assert.Empty(t, m.must(m.accounts(header+bo+ada)).Import, "in another order, and after a change")
	assert.Zero(t, m.must(m.accounts(header+strings.Replace(ada, "é", "e\u0301", 1))).New, "as a Mac spells it")
	assert.Equal(t, 1, m.must(m.accounts(header+"d;di;EUR;;;;;;\n"+bo+ada)).Loaded)
	assert.Equal(t, []string{"completed 2", "completed 1"}, m.statuses("accounts"))
	assert.Equal(t, 2, m.count("events WHERE type = 'account.created'"), "those of the API")
	assert.Equal(t, 2, m.count("events WHERE type = 'import.completed'"))
	assert.Equal(t, 4, m.count("audit_log WHERE action IN ('import.started', 'import.completed')"))
	verifytest.AssertSound(t, m.db)
}

func TestEveryBadRowIsNamedAndNothingIsLoaded(t *testing.T) {
	t.Parallel()
	m := newMover(t)
	m.must(m.accounts(accountsHeader + "loaded,ann,USD,,\n"))

	_, err := m.accounts(accountsHeader + strings.Join([]string{
		"good,ann,USD,,", ",ann,USD,,", "a,ann,XXY,,", "b,ann,USD,purse,", "1.2E+11,ann,USD,,", "good,bob,USD,,",
		"loaded,bob,USD,,", "opening,,EUR,asset,", "c,ann,USD,,-1", "d,ann", "e,Ren\xe9,USD,,",
		"f," + strings.Repeat("x", 256) + ",USD,,",
	}, "\n") + "\n")
	for _, fault := range []string{
		"nothing was loaded: 11 rows are bad", "row 3, column reference: is empty", `row 4, column currency: "XXY"`,
		"row 5, column type: must be wallet",
		"row 6, column reference: a spreadsheet has turned this number into 1.2E+11",
		`row 7, column reference: "good" is in row 2 too`, `row 8, column reference: "loaded" was loaded by imp_`,
		"row 9, column currency: account acc_", "row 10, column overdraft_limit",
		"row 11, column currency: the row has 2",
		"row 12, column owner: is not UTF-8 text; set --encoding", "row 13, column owner: must be at most 255",
	} {
		assert.ErrorContains(t, err, fault)
	}

	_, err = m.accounts(accountsHeader + rows(overAChunk, "w%d,,USD,,") + rows(101, "w%d,,USD,,"))
	assert.ErrorContains(t, err, "101 rows are bad")
	assert.ErrorContains(t, err, "\"w100\" is in row 101 too\nand 1 more")

	for file, fault := range map[string]string{
		"": "the file is empty", accountsHeader: "no rows", "reference,currency\na,USD\n": "column owner",
		"reference,owner,currency,fee_plan\na,,USD,fpl_01kd7w3c9xe8tb5n2r6v4h0mqz\n": "column fee_plan: there is no",
	} {
		_, err = m.accounts(file)
		assert.ErrorContains(t, err, fault)
	}
	assert.Equal(t, 2, m.count("accounts"))
	assert.Equal(t, []string{"completed 1"}, m.statuses("accounts"))
}

func TestAnOperatorCannotImport(t *testing.T) {
	t.Parallel()
	m := newMover(t)
	m.request.Actor = access.Actor{Tenant: pgtest.Tenant, Role: wire.RoleAdmin, Scopes: access.AllScopes}
	_, err := m.accounts(accountsHeader + "a,,USD,,\n")
	assert.ErrorIs(t, err, access.ErrAlone)
}

// changingFile is another file from its second reading on.
type changingFile struct{ *strings.Reader }

func TestAFileThatChangesAfterItsCheckIsNotLoaded(t *testing.T) {
	t.Parallel()
	m := newMover(t)
	file := &changingFile{strings.NewReader(accountsHeader + "a,,USD,,\n")}
	m.request.File = file
	m.request.Progress = func(imports.Stage, int, int) {
		file.Reader = strings.NewReader(accountsHeader + "b,,USD,,\n")
	}

	_, err := imports.Run(m.ctx, m.db, imports.Accounts{Actor: commandLine}, m.request)
	assert.ErrorContains(t, err, "the file has changed")
	assert.Equal(t, 1, m.count("accounts"))
}
