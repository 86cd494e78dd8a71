package orderseed

import (
	"bytes"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/id"
)

// Story is the rows that some real orders left behind, ready to be told again at other times under other names.
// It knows no columns, so it follows the schema as that changes.
type Story struct {
	Orders       int
	began, ended time.Time
	tables       map[string]template
}

// Mark is a moment among IDs. What is made after it belongs to the story that follows.
type Mark struct {
	suffix string
	at     time.Time
}

// Begin marks the start of a story. Nothing else may happen in the books until it is recorded.
func Begin() Mark {
	_, suffix, _ := strings.Cut(id.New[id.Request]().String(), "_")
	return Mark{suffix, time.Now().UTC()}
}

// pace is how often a table's rows are repeated.
type pace int

const (
	eachTelling pace = iota
	eachDay
	lately // only in the last days, since retention prunes them
)

type table struct {
	name string
	pace pace
}

// storyTables has the largest first, so that they are loaded side by side.
var storyTables = []table{
	{"entries", eachTelling},
	{"orders", eachTelling},
	{"transactions", eachTelling},
	{"order_history", eachTelling},
	{"statement_lines", eachTelling},
	{"events", lately},
	{"exchanges", eachTelling},
	{"order_parties", eachTelling},
	{"holds", eachTelling},
	{"accounts", eachTelling},
	{"audit_log", eachTelling},
	{"risk_decisions", lately},
	{"disputes", eachTelling},
	{"breaks", eachTelling},
	{"statements", eachDay},
	{"statement_blocks", eachDay},
	{"reconciliations", eachDay},
}

// Record reads the story since a mark. The accounts of channels, and all that is older, are shared by its tellings.
func Record(ctx context.Context, conn *pgx.Conn, since Mark) (Story, error) {
	story := Story{began: since.at, tables: map[string]template{}}
	snapshot := pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}
	err := pgx.BeginTxFunc(ctx, conn, snapshot, func(tx pgx.Tx) error {
		own := ownership{since: since.suffix}
		err := tx.QueryRow(ctx, `
			SELECT ARRAY(SELECT right(id, 26) FROM accounts WHERE role IS NOT NULL),
				(SELECT count(*) FROM orders WHERE right(id, 26) > $1), now()`,
			since.suffix).Scan(&own.shared, &story.Orders, &story.ended)
		if err != nil {
			return err
		}
		for _, each := range storyTables {
			if story.tables[each.name], err = own.record(ctx, tx, each.name); err != nil {
				return fmt.Errorf("record %s: %w", each.name, err)
			}
		}
		return nil
	})
	return story, err
}

// ownership tells a story's own IDs, by their suffixes.
type ownership struct {
	since  string
	shared []string
}

func (o ownership) has(suffix string) bool {
	return suffix > o.since && !slices.Contains(o.shared, suffix)
}

func (o ownership) record(ctx context.Context, tx pgx.Tx, table string) (recorded template, err error) {
	// The database numbers or works out the other columns.
	err = tx.QueryRow(ctx, `
		SELECT string_agg(quote_ident(attname), ', ' ORDER BY attnum)
		FROM pg_attribute LEFT JOIN pg_attrdef ON adrelid = attrelid AND adnum = attnum
		WHERE attrelid = $1::regclass AND attnum > 0 AND NOT attisdropped AND attidentity = '' AND attgenerated = ''
			AND coalesce(pg_get_expr(adbin, adrelid), '') NOT LIKE 'nextval(%'`, table).Scan(&recorded.columns)
	if err != nil {
		return recorded, err
	}
	var rows bytes.Buffer
	_, err = tx.Conn().PgConn().CopyTo(ctx, &rows, `COPY (SELECT `+recorded.columns+` FROM `+table+`) TO STDOUT`)
	for row := range strings.Lines(rows.String()) {
		if pieces, own := o.cut(row); own {
			recorded.pieces = append(recorded.pieces, pieces...)
		}
	}
	return recorded, err
}

// template is rows in the text format of COPY, cut where one telling differs from the next.
type template struct {
	columns string
	pieces  []piece
}

type pieceKind int

const (
	fixed      pieceKind = iota
	ownID                // the suffix of an ID, or of an order number
	dailyID              // that of a statement or a run, which a day's tellings share
	foreignRef           // a number that the channel gave
	timestamp
	date
)

type piece struct {
	kind pieceKind
	text string
	at   time.Time
}

const (
	timeLayout  = "2006-01-02T15:04:05.999999Z"
	timeLetters = 10 // of an ID's suffix
)

var variable = regexp.MustCompile(`\b([a-z]{3})_?(0[0-9a-hjkmnp-tv-z]{25})\b|(\bsbx[a-z]*_[A-Z2-7]{26})|` +
	`(\d{4}-\d\d-\d\d)(?:[ T](\d\d:\d\d:\d\d(?:\.\d+)?)(?:\+00(?::00)?|Z))?`)

// cut also reports whether the row is the story's, which it is if it names one of the story's IDs.
func (o ownership) cut(row string) (pieces []piece, own bool) {
	done := 0
	for _, match := range variable.FindAllStringSubmatchIndex(row, -1) {
		group := func(n int) string { return row[max(0, match[2*n]):max(0, match[2*n+1])] }
		prefix, suffix, reference, day, clock := group(1), group(2), group(3), group(4), group(5)
		start, next := match[0], piece{kind: date}
		switch {
		case suffix != "" && !o.has(suffix):
			continue
		case suffix != "":
			own, start = true, match[1]-len(suffix)
			next = piece{kind: ownID, text: suffix[timeLetters:], at: id.TimeOf(id.Order("pay_" + suffix))}
			if prefix == "stm" || prefix == "rec" {
				next.kind = dailyID
			}
		case reference != "":
			next = piece{kind: foreignRef, text: reference}
		case clock != "":
			at, err := time.Parse(timeLayout, day+"T"+clock+"Z")
			if err != nil || at.Year() < 2000 { // It stands for "never".
				continue
			}
			next = piece{kind: timestamp, at: at}
		}
		pieces, done = append(pieces, piece{text: row[done:start]}, next), match[1]
	}
	return append(pieces, piece{text: row[done:]}), own
}

// telling is one repetition of a story.
type telling struct {
	story           *Story
	shift, dayShift time.Duration // whole milliseconds, so that IDs move as far as times do
	day             string
	lastOfDay       bool
}

func (t template) appendTo(rows []byte, told telling) []byte {
	for _, p := range t.pieces {
		switch p.kind {
		case fixed:
			rows = append(rows, p.text...)
		case ownID:
			rows = append(appendIDTime(rows, p.at.Add(told.shift)), p.text...)
		case dailyID:
			rows = append(appendIDTime(rows, p.at.Add(told.dayShift)), p.text...)
		case foreignRef:
			rows = appendIDTime(append(rows, p.text[:len(p.text)-timeLetters]...), told.story.began.Add(told.shift))
		case timestamp:
			rows = p.at.Add(told.shift).AppendFormat(rows, time.RFC3339Nano)
		case date:
			rows = append(rows, told.day...)
		}
	}
	return rows
}

// appendIDTime writes the start of [id.Floor], many times faster.
func appendIDTime(text []byte, at time.Time) []byte {
	const alphabet, bits = "0123456789abcdefghjkmnpqrstvwxyz", 5
	milliseconds := at.UnixMilli()
	for place := timeLetters - 1; place >= 0; place-- {
		text = append(text, alphabet[milliseconds>>(bits*place)%int64(len(alphabet))])
	}
	return text
}
