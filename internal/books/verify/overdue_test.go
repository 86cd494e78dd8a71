package verify_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAPaymentThatAwaitsAnOverdueStatementNeedsNoDueTime(t *testing.T) {
	t.Parallel()
	b := soundBooks(t)
	tx := unguarded(t, b)
	flagged := func(reason string) string {
		return b.expand(`UPDATE orders SET due_at = NULL, attention = jsonb_build_object('reason', '` + reason + `')
			WHERE id = '{paying payment}'`)
	}
	assert.Empty(t, details(afterRunning(t, tx, flagged("overdue")), "order_due", b.names["paying payment"]))
	assert.NotEmpty(t, details(afterRunning(t, tx, flagged("other")), "order_due", b.names["paying payment"]))
}
