package reconcile

import (
	"context"
	"regexp"
	"slices"
	"strconv"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/files/statement"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// A reader sees one file, so it can give two entries one reference, and one entry two. The stored lines tell which.

// references says under which ones a bank's lines are stored. The zero value leaves all as they were read.
type references struct {
	// beside has those of the day's other statements and pages.
	beside map[string]bool
	// stored has, by a line's own, the one under which another file has brought the same transaction.
	stored map[string]string
}

func (r references) apply(read statement.Line) statement.Line {
	read.ChannelRef = r.numberedOn(read.ChannelRef)
	if ref, known := r.stored[read.ChannelRef]; known {
		read.ChannelRef = ref
	}
	if len(r.beside) > 0 && read.Bank != nil && read.Bank.Entry != nil {
		read.Bank = new(*read.Bank)
		read.Bank.Entry = &statement.Entry{Ref: r.numberedOn(read.Bank.Entry.Ref), Amount: read.Bank.Entry.Amount}
	}
	return read
}

// digestRef is that of an entry to which the bank gave none: an arrival's sender, a digest, and a number if it repeats.
var digestRef = regexp.MustCompile(`^((?:[^:]+:)?[0-9a-f]{16})(?:/([0-9]{1,8}))?$`)

// numberedOn passes over the numbers that alike entries have in the day's other statements.
func (r references) numberedOn(ref string) string {
	if len(r.beside) == 0 {
		return ref
	}
	found := digestRef.FindStringSubmatch(ref)
	if found == nil {
		return ref
	}
	digest := found[1]
	place, _ := strconv.Atoi(found[2]) // The first has no number.
	ref = digest
	for n := 2; r.beside[ref] || place > 1; n++ {
		if !r.beside[ref] {
			place--
		}
		ref = digest + "/" + strconv.Itoa(n)
	}
	return ref
}

// planReferences sets a bank's file against the lines of its days. It writes nothing.
func (im *importer) planReferences(ctx context.Context, parts []statement.Part) error {
	im.refs.beside = map[string]bool{}
	for key, replaced := range im.replaced {
		if len(replaced.Beside) == 0 {
			continue
		}
		taken, err := postgres.All(ctx, im.db, pgx.RowTo[string], `
			SELECT ref FROM statement_lines, unnest(ARRAY[channel_ref, part_of]) AS ref
			WHERE channel = $1 AND date = $2 AND statement_id = ANY($3) AND ref IS NOT NULL`,
			planAnew, im.run.Channel, key.Date, replaced.Beside)
		if err != nil {
			return err
		}
		for _, ref := range taken {
			im.refs.beside[ref] = true
		}
	}
	var err error
	im.refs.stored, err = im.pairWithStored(ctx, parts)
	return err
}

// transfer is what a statement and a notification agree on, whatever references they give it.
type transfer struct {
	date   calendar.Date
	kind   statement.Type
	order  id.Order
	amount money.Money
}

func (l line) transfer() transfer { return transfer{l.date, l.Type, l.order, l.Amount} }

// pairWithStored finds the lines that a statement and a notification both list, each under a reference of its own.
func (im importer) pairWithStored(ctx context.Context, parts []statement.Part) (map[string]string, error) {
	others, err := im.listedElsewhere(ctx, isNotice(parts))
	if err != nil {
		return nil, err
	}
	if len(others) == 0 {
		return nil, nil
	}
	free := make(map[string]bool, len(others))
	alike := map[transfer][]string{}
	for _, was := range others {
		free[was.ChannelRef], alike[was.transfer()] = true, append(alike[was.transfer()], was.ChannelRef)
	}
	var unknown []line
	for chunk, err := range im.chunksOf(ctx, parts, im.chunkSize) {
		if err != nil {
			return nil, err
		}
		for _, l := range chunk {
			if _, known := free[l.ChannelRef]; known {
				free[l.ChannelRef] = false
			} else if alike[l.transfer()] != nil {
				unknown = append(unknown, l)
			}
		}
	}
	paired := map[string]string{}
	for _, l := range unknown {
		refs := alike[l.transfer()]
		if n := slices.IndexFunc(refs, func(ref string) bool { return free[ref] }); n >= 0 {
			paired[l.ChannelRef], alike[l.transfer()] = refs[n], refs[n+1:]
		}
	}
	return paired, nil
}

// listedElsewhere returns the stored lines that the file may have under other references: for a notification those of
// days that have their statement, and for a statement the listed ones that it replaces.
// Lines that nothing explains are too much alike to be paired, and the parts of a summed line have their own way.
func (im importer) listedElsewhere(ctx context.Context, forNotice bool) ([]line, error) {
	found, err := postgres.All(ctx, im.db, scanLine, `
		SELECT `+lineColumns+` FROM statement_lines l
		WHERE channel = $1 AND date BETWEEN $2 AND $3 AND type NOT IN ('credit', 'debit')
			AND (channel_ref ^@ (part_of || '#')) IS NOT TRUE
			AND CASE WHEN $4 THEN (date, settled_currency) IN (
				SELECT date, currency FROM stated_days WHERE channel = $1 AND date BETWEEN $2 AND $3
			) ELSE part_of IS NOT NULL END
		ORDER BY id`, planAnew, im.run.Channel, im.file.From, im.file.Through, forNotice)
	return slices.DeleteFunc(found, func(was line) bool {
		return !forNotice && !im.replaces(was) && was.statement != im.run.Statement
	}), err
}
