package verify

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/jackc/pgx/v5"
)

// rule is an invariant. Its query yields objects, each with what is wrong with it, or NULL if nothing is.
//
// A scope may narrow a table to some of its rows. To look a row up among all of them, a query puts any_ before the
// table's name.
type rule struct {
	name  string
	query string
	// sums is what the query reads under that name, if it compares with sums over all history.
	sums *sums
	// looksUp marks a query that joins an any_ table, which must not be read whole for the sake of a few changes.
	looksUp bool
	// carried marks a query that trusts figures from an earlier close, which may themselves be what is wrong.
	carried bool
	// inGo stands in for the query of a rule that SQL cannot decide.
	inGo func(context.Context, pgx.Tx, scope) ([]Violation, error)
}

// sums adds up items by tenant, object and part.
type sums struct {
	// items yields rows of tenant, source, object, part and amount. All the items of a source change together.
	items string
	// ofLines is set if the sources include days of statement lines, and not if lines are read for their orders.
	ofLines bool
	// objects is the kind of change that names the objects. It is empty if they are few, and all checked each time.
	objects string
}

var rules = slices.Concat(transactionRules, accountRules, sealRules, dayRules, orderRules, captureRules,
	creditRules, bookingRules, disputeRules,
	holdingRules, channelRules, bankRules, feeRules, payeeRules, checkoutRules, methodRules, itemRules,
	importedRules, sourceRules, importRules)

// scope narrows what rules read. The zero scope is everything.
type scope struct {
	// whole and narrowed give a table's rows, with and without any_ before its name. Each falls back on the one before.
	whole, narrowed map[string]string
	// storedSums gives a rule's sums, if they are not to be worked out from its items.
	storedSums func(rule) string
	// few is set if the narrowed rows are few among the whole.
	few bool
	// keepPlans is [Options.KeepPlans].
	keepPlans bool
}

// anyTable begins with a literal, which is searched for many times faster than a word's boundary.
var anyTable = regexp.MustCompile(`any_(\w+)`)

// with returns a query under a WITH clause that gives the tables' names to the scope's rows.
func (s scope) with(query string, more ...string) string {
	views := map[string]string{"chain": `SELECT *, false AS verified FROM (` + s.rowsOf("entries") + `) e`}
	maps.Copy(views, s.whole)
	maps.Copy(views, s.narrowed)
	text := query + strings.Join(more, " ")
	maps.DeleteFunc(views, func(table, _ string) bool { return !strings.Contains(text, table) })
	for _, at := range anyTable.FindAllStringSubmatchIndex(text, -1) {
		if before := text[:at[0]]; before == "" || !unicode.IsLetter(rune(before[len(before)-1])) { // Not company_id.
			views[text[at[0]:at[1]]] = s.rowsOf(text[at[2]:at[3]])
		}
	}
	// A name is hidden from the clause that defines it on, so those that must see the real tables come first.
	names := slices.Sorted(maps.Keys(views))
	slices.SortStableFunc(names, func(a, b string) int { return rank(a) - rank(b) })
	var clauses []string
	for _, name := range names {
		clauses = append(clauses, fmt.Sprintf(`%s AS NOT MATERIALIZED (%s)`, name, views[name]))
	}
	if clauses = append(clauses, more...); len(clauses) == 0 {
		return query
	}
	return `WITH ` + strings.Join(clauses, ", ") + ` ` + query
}

func rank(view string) int {
	if anyTable.MatchString(view) {
		return 0
	}
	return 1
}

func (s scope) rowsOf(table string) string {
	if rows, narrowed := s.whole[table]; narrowed {
		return rows
	}
	return `SELECT * FROM ` + table
}

func (s scope) check(ctx context.Context, tx pgx.Tx, rules []rule) (Report, error) {
	report := Report{Checks: len(rules)}
	for _, r := range rules {
		found, err := r.check(ctx, tx, s)
		if err != nil {
			return Report{}, err
		}
		report.Violations = append(report.Violations, found...)
	}
	return report, nil
}

func (r rule) check(ctx context.Context, tx pgx.Tx, within scope) (found []Violation, err error) {
	if r.looksUp && within.few {
		err = byLookup(ctx, tx, func() (err error) {
			found, err = r.violations(ctx, tx, within)
			return err
		})
	} else {
		found, err = r.violations(ctx, tx, within)
	}
	if err != nil {
		return nil, fmt.Errorf("check %s: %w", r.name, err)
	}
	return found, nil
}

// byLookup has the planner join by looking each row up. It would read a table whole when that seems cheaper,
// and the cost of that grows with the table.
func byLookup(ctx context.Context, tx pgx.Tx, work func() error) error {
	const set = `SET LOCAL enable_hashjoin = %[1]t; SET LOCAL enable_mergejoin = %[1]t; SET LOCAL enable_seqscan = %[1]t`
	if _, err := tx.Exec(ctx, fmt.Sprintf(set, false)); err != nil {
		return err
	}
	if err := work(); err != nil {
		return err
	}
	_, err := tx.Exec(ctx, fmt.Sprintf(set, true))
	return err
}

func (r rule) violations(ctx context.Context, tx pgx.Tx, within scope) (found []Violation, err error) {
	if r.inGo != nil {
		return r.inGo(ctx, tx, within)
	}
	var sums []string
	switch {
	case r.sums == nil:
	case within.storedSums != nil:
		sums = []string{`sums AS (` + within.storedSums(r) + `)`}
	default:
		sums = []string{`sums AS (SELECT tenant, object, part, sum(amount) AS amount FROM ` + r.sums.rows() +
			` GROUP BY 1, 2, 3)`}
	}
	mode := pgx.QueryExecModeExec // Unprepared, because a plan kept from smaller books would not suit these.
	if within.keepPlans {
		mode = pgx.QueryExecModeCacheStatement
	}
	// Materialized, because the limit would have it planned for its first rows, when it must read them all.
	rows, _ := tx.Query(ctx, within.with(`
		SELECT object, detail, count(*) OVER () FROM violations ORDER BY object, detail LIMIT `+strconv.Itoa(MaxListed),
		append(sums, `violations AS MATERIALIZED (
			SELECT * FROM (`+r.query+`) AS checked (object, detail) WHERE detail IS NOT NULL)`)...), mode)
	violation, total := Violation{Rule: r.name}, 0
	_, err = pgx.ForEachRow(rows, []any{&violation.Object, &violation.Detail, &total}, func() error {
		found = append(found, violation)
		return nil
	})
	if total > MaxListed {
		found = append(found,
			Violation{Rule: r.name, Detail: fmt.Sprintf("%d more violations are not listed", total-MaxListed)})
	}
	return found, err
}

func (s sums) rows() string {
	return `(` + s.items + `) AS items (tenant, source, object, part, amount)`
}

// quoted returns a text as an SQL literal. The statements that build a scope take no parameters.
func quoted[T ~string](text T) string {
	return `E'` + strings.NewReplacer(`\`, `\\`, `'`, `''`).Replace(string(text)) + `'`
}
