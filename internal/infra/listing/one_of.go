package listing

import (
	"fmt"
	"strings"
)

// MaxOneOf is the most values that [OneOf] should be given.
const MaxOneOf = 100

// OneOf keeps the rows whose column has one of some values, which must differ. A query takes it once.
//
// It merges a page for each value, so an index on the column bounds what is read. With = ANY, PostgreSQL would either
// sort all the rows that match, or read past all those that do not.
func OneOf(q *Query, column string, values []string) {
	if len(values) == 0 {
		Where(q, "false")
	}
	for _, value := range values {
		q.args = append(q.args, value)
		q.branches = append(q.branches, fmt.Sprintf("%s = $%d", column, len(q.args)))
	}
}

// statement returns the query for its first rows in an order.
func (q *Query) statement(order string, rows int) string {
	first := fmt.Sprintf(" ORDER BY %s LIMIT %d", order, rows)
	if len(q.branches) == 0 {
		return q.sql.String() + first
	}
	pages := make([]string, len(q.branches))
	for n, branch := range q.branches {
		pages[n] = "(" + q.sql.String() + " AND " + branch + first + ")"
	}
	return "SELECT * FROM (" + strings.Join(pages, " UNION ALL ") + ") " + q.alias + first
}
