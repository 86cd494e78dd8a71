// Package verifytest checks the books that a test has written.
package verifytest

import (
	"context"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/books/verify"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// AssertSound checks every rule. It also works in a cleanup, when the test's context has ended.
func AssertSound(t assert.TestingT, db *postgres.DB) bool {
	if t, ok := t.(interface{ Helper() }); ok {
		t.Helper()
	}
	report, err := verify.BooksWith(context.Background(), db, verify.Options{KeepPlans: true})
	return assert.NoError(t, err) && assert.Empty(t, report.Violations)
}

// RequireSound is [AssertSound], but ends a test that fails it.
func RequireSound(t require.TestingT, db *postgres.DB) {
	if t, ok := t.(interface{ Helper() }); ok {
		t.Helper()
	}
	if !AssertSound(t, db) {
		t.FailNow()
	}
}
