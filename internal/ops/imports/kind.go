// Package imports owns the loading of another system's records from a file. Every row is checked before any is
// loaded, and each is loaded once for all time, however often its file is brought.
package imports

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"
	"golang.org/x/text/unicode/norm"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/files/statement"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// Kind is one kind of record, whose rows it reads into values of the type V.
type Kind[V any] interface {
	// Layout names the kind and its columns.
	Layout() Layout
	// Read fills in a row's Key, Content, Amount and Value. It asks no database, and blames faults on the record.
	Read(record statement.Record, row *Row[V])
	// Check holds rows that were never loaded against the database, and refuses those that cannot be. It writes
	// nothing. It runs once for the whole file, and again for each chunk in the transaction that loads it.
	Check(ctx context.Context, tx pgx.Tx, rows []*Row[V]) error
	// Load stores rows that have just passed Check in tx, and sets each one's Object. If it refuses one, the chunk is
	// undone. The transaction may be tried again, with fresh copies of the rows.
	Load(ctx context.Context, tx pgx.Tx, from id.Import, rows []*Row[V]) error
}

// Surveyor is a [Kind] that also has a rule about all the new rows of a file together.
type Surveyor[V any] interface {
	// Note is called once for each row that is to be loaded, before any is.
	Note(row *Row[V])
	// Verdict says why the rows cannot all be loaded, or returns nil.
	Verdict(ctx context.Context, q postgres.Querier) error
}

// Comparer is a [Kind] whose rows have a secret, which their content leaves out.
type Comparer[V any] interface {
	// CheckLoaded refuses those of the rows that were loaded before whose secret is not that of their Object.
	CheckLoaded(ctx context.Context, tx pgx.Tx, rows []*Row[V]) error
}

// Layout is a kind's name and columns.
type Layout struct {
	// Name is the kind as the command and the API call it, such as accounts.
	Name               wire.ImportKind
	Required, Optional []string
	// Prefixes begin the names of any number of further columns, as metadata. does.
	Prefixes []string
	// Key is the column that is blamed for a row that comes twice.
	Key string
	// Amounts are the columns that a row of totals may add up, in the currency of the column named currency.
	Amounts []string
}

// Row is one record of a file.
type Row[V any] struct {
	Line int
	// Key is the row's natural key within its tenant and kind. It is stored and shown, so it holds no secret.
	Key string
	// Content is all else that the row says, in a spelling that does not depend on the file's. Its hash is stored, and
	// the same key with other content is refused.
	Content []string
	// Unique has further values that no two rows of a file may share, by column.
	Unique map[string]string
	// Amount counts towards the control totals, if it has a currency.
	Amount money.Money
	Value  V

	// Present is set by Check for a row that is in the books already, though no import brought it.
	Present bool
	// Last is set by Check for a row that is to be loaded after all those that are not.
	Last bool
	// Object is the ID of what Load has made, if anything.
	Object string

	fault *statement.Error
}

// Refuse marks the row as bad. Its first fault is the one that is reported.
func (r *Row[V]) Refuse(column, format string, args ...any) {
	if r.fault == nil {
		r.fault = &statement.Error{Row: r.Line, Column: column, Cause: fmt.Errorf(format, args...)}
	}
}

// RefuseFor refuses the row if err is a problem, whose field is taken for the column. Any other error is returned.
func (r *Row[V]) RefuseFor(err error) error {
	if refusal := problem.From(err); refusal != nil {
		r.Refuse(refusal.Field, "%s", refusal.Detail)
		return nil
	}
	return err
}

// Refused reports whether the row is bad.
func (r *Row[V]) Refused() bool { return r.fault != nil }

// Blame records a use case's refusal as a fault of the record, in the column that has its field's name.
func Blame(record statement.Record, err error) {
	if refusal := problem.From(err); refusal != nil {
		record.Blame(refusal.Field, errors.New(refusal.Detail))
	} else {
		record.Blame("", err)
	}
}

// ContentOf spells pairs, such as metadata, for a row's Content.
func ContentOf(pairs map[string]string) (content []string) {
	for _, key := range slices.Sorted(maps.Keys(pairs)) {
		content = append(content, key, pairs[key])
	}
	return content
}

func (r *Row[V]) isNew() bool { return !r.Refused() && !r.Present }

// digest is the same for two rows of the same content, however their accents are encoded.
func (r *Row[V]) digest() []byte { return hashOf(slicex.Map(r.Content, norm.NFC.String)...) }

func hashOf(parts ...string) []byte {
	const kept = 16
	var text []byte
	for _, part := range parts {
		text = append(append(text, part...), 0) // No cell holds a NUL.
	}
	sum := sha256.Sum256(text)
	return sum[:kept]
}
