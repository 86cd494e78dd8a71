package postgres

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/jackc/pgx/v5/pgtype"
)

// Columns lists columns with their types, as in "id text, amount bigint", so that one statement can write many rows.
type Columns string

func (c Columns) split() (names, types []string) {
	for column := range strings.SplitSeq(string(c), ",") {
		name, kind, _ := strings.Cut(strings.TrimSpace(column), " ")
		names, types = append(names, name), append(types, kind)
	}
	return names, types
}

// Names lists the columns' names, each after a prefix such as "new.".
func (c Columns) Names(prefix string) string {
	names, _ := c.split()
	return prefix + strings.Join(names, ", "+prefix)
}

// Unnest returns a table of the given name, whose rows come from the arguments that [Arrays] makes.
func (c Columns) Unnest(table string) string {
	_, types := c.split()
	for n, kind := range types {
		types[n] = fmt.Sprintf("$%d::%s[]", n+1, kind)
	}
	return fmt.Sprintf("unnest(%s) AS %s (%s)", strings.Join(types, ", "), table, c.Names(""))
}

// Arrays turns one or more rows into an array for each column. Fields returns a pointer to each of a row's values,
// so that the list by which a row is scanned also writes it.
func Arrays[Row any](rows []Row, fields func(Row) []any) []any {
	var columns []any
	for n, row := range rows {
		pointers := fields(row)
		for len(columns) < len(pointers) {
			columns = append(columns, make(pgtype.FlatArray[any], len(rows)))
		}
		for column, pointer := range pointers {
			columns[column].(pgtype.FlatArray[any])[n] = reflect.ValueOf(pointer).Elem().Interface()
		}
	}
	return columns
}
