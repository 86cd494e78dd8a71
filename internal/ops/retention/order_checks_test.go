package retention_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/payloom/payloom/internal/dev/pgtest"
)

func TestOrderChecksGoWithAgeOrWhenTheirOwnActorHasTooMany(t *testing.T) {
	t.Parallel()
	db := pgtest.Open(t)
	pgtest.Exec(t, db, `
		INSERT INTO order_checks
		SELECT id, 'default', current_date, current_date, '', '', 0, 0, 1, 1, 0, actor, now() - age * interval '1 day'
		FROM (
			VALUES ('a-old', 'clerk', 401), ('a-young', 'clerk', 399)
			UNION ALL SELECT 'b' || (1000 + n), 'program', 0 FROM generate_series(1, 402) n
		) checks (id, actor, age);
		INSERT INTO order_findings SELECT id, 1, 'duplicate_order', '{}' FROM order_checks`)
	prune(t, db)

	assert.Equal(t, "a-young b1003", left(t, db, "id", "order_checks WHERE id < 'b1004'"))
	assert.Equal(t, 401, pgtest.Value[int](t, db, `SELECT count(*) FROM order_findings`))
}
