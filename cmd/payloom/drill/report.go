package drill

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/payloom/payloom/cmd/payloom/drill/audit"
	"github.com/payloom/payloom/internal/base/id"
)

// Exit statuses.
const (
	exitWrong      = 1
	exitUnfinished = 2
)

const maxPrinted = 8 // findings of one rule

// report is what a drill has to tell, however far it got.
type report struct {
	seed       uint64
	faults     []incident
	operations []*operation
	records    map[id.Tenant]audit.Records // empty if there was no audit
	atRest     bool
	findings   []string
	hurried    int

	slowestAnswer, slowestOrder wait
}

// wait is the longest that any operation had to.
type wait struct {
	op   *operation
	took time.Duration
}

func (w *wait) consider(op *operation, until time.Time) {
	if took := until.Sub(op.began); took > w.took {
		w.op, w.took = op, took
	}
}

// describe names the kills and the wipe whose recoveries the wait overlapped, as the other faults never stop for long.
func (w wait) describe(faults []incident) string {
	if w.op == nil {
		return "none"
	}
	text := fmt.Sprintf("%.1f s, for the %s %s", w.took.Seconds(), w.op.Kind, w.op.Key)
	var met []string
	for _, f := range faults {
		if f.crash && f.ended.After(w.op.began) && f.began.Before(w.op.began.Add(w.took)) &&
			!slices.Contains(met, f.kind) {
			met = append(met, f.kind)
		}
	}
	if len(met) > 0 {
		text += " (during: " + strings.Join(met, ", ") + ")"
	}
	return text
}

func (r *report) longestRecovery() string {
	text, longest := "none", time.Duration(0)
	for _, f := range r.faults {
		if took := f.ended.Sub(f.began); f.crash && took > longest {
			text, longest = fmt.Sprintf("%.1f s (%s)", took.Seconds(), f.kind), took
		}
	}
	return text
}

func (r *report) print(out io.Writer) {
	if len(r.records) == 0 {
		return
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	r.printFaults(table)
	r.printOperations(table)
	_ = table.Flush() // The exit status still tells.

	fmt.Fprintf(out, "\nLongest recovery, from a kill until orders reached the sandbox again: %s\n",
		r.longestRecovery())
	fmt.Fprintf(out, "Longest wait\n  for an answer:       %s\n  for an order's end:  %s\n",
		r.slowestAnswer.describe(r.faults), r.slowestOrder.describe(r.faults))
	r.printAudited(table)
	_ = table.Flush()
	fmt.Fprintf(out, "Events that the drill has resent: %d\n", r.hurried)
	r.printFindings(out)
	if len(r.findings) == 0 && r.atRest {
		fmt.Fprintf(out, "\nSeed %d: the clients, the sandbox, the banks and the books agree.\n", r.seed)
	}
}

func (r *report) printAudited(table io.Writer) {
	fmt.Fprintln(table,
		"\nTenant\tTransactions\tOrders\tDisputes\tProposals\tRemittances\tClosed days\tOpen breaks\tEvents")
	for _, name := range slices.Sorted(maps.Keys(r.records)) {
		b := r.records[name].Books
		fmt.Fprintf(table, "%s\t%d\t%d\t%d\t%d\t%d\t%d\t%d\t%d\n", name, len(b.Transactions), len(b.Orders),
			len(b.Disputes), len(b.Proposals), len(b.Remittances), len(b.Seals), len(b.Breaks), len(b.Events))
	}
}

func (r *report) printFaults(table io.Writer) {
	counts := map[string]int{}
	for _, f := range r.faults {
		counts[f.kind] += f.count
	}
	fmt.Fprintln(table, "\nFault\tTimes")
	for _, kind := range slices.Sorted(maps.Keys(counts)) {
		fmt.Fprintf(table, "%s\t%d\n", kind, counts[kind])
	}
}

func (r *report) printOperations(table io.Writer) {
	type row struct{ asked, acknowledged, refused, retried, repeated int }
	rows := map[string]row{}
	count := func(n *int, holds bool) {
		if holds {
			*n++
		}
	}
	for _, op := range r.operations {
		name := string(op.Kind)
		if op.Batched {
			name += " in a batch"
		}
		if op.Proposed {
			name += ", proposed"
		}
		sum := rows[name]
		_, acknowledged := op.Acknowledged()
		sum.asked++
		count(&sum.acknowledged, acknowledged)
		count(&sum.refused, !acknowledged && len(op.Answers) > 0)
		count(&sum.retried, op.retries > 0)
		count(&sum.repeated, len(op.Answers) > 1)
		rows[name] = sum
	}
	fmt.Fprintln(table, "\nOperation\tAsked\tAcknowledged\tRefused\tRetried\tAnswered twice")
	for _, name := range slices.Sorted(maps.Keys(rows)) {
		sum := rows[name]
		fmt.Fprintf(table, "%s\t%d\t%d\t%d\t%d\t%d\n", name, sum.asked, sum.acknowledged, sum.refused,
			sum.retried, sum.repeated)
	}
}

func (r *report) printFindings(out io.Writer) {
	byRule := map[string][]string{}
	for _, finding := range r.findings {
		rule, detail, _ := strings.Cut(finding, ": ")
		byRule[rule] = append(byRule[rule], detail)
	}
	for _, rule := range slices.Sorted(maps.Keys(byRule)) {
		found := byRule[rule]
		fmt.Fprintf(out, "\nBroken: %s (%d)\n", rule, len(found))
		for _, detail := range found[:min(len(found), maxPrinted)] {
			fmt.Fprintln(out, " ", detail)
		}
	}
}

// exitError is an error with an exit status, which kong passes on.
type exitError struct {
	error
	status int
}

func (e exitError) ExitCode() int { return e.status }

// verdict keeps wrong money apart from a drill that could not finish. If both are so, the money comes first.
func (r *report) verdict(unfinished error) error {
	switch {
	case len(r.findings) > 0 && unfinished != nil:
		return exitError{fmt.Errorf("seed %d: money is wrong, in %d findings; nor could the drill finish: %w", r.seed,
			len(r.findings), unfinished), exitWrong}
	case len(r.findings) > 0:
		return exitError{fmt.Errorf("seed %d: money is wrong, in %d findings", r.seed, len(r.findings)), exitWrong}
	case unfinished != nil:
		return exitError{
			fmt.Errorf("seed %d: the drill could not finish, so it proves nothing: %w", r.seed, unfinished),
			exitUnfinished,
		}
	}
	return nil
}
