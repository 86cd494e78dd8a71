package imports

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/files/statement"
	"github.com/payloom/payloom/internal/payments/methods"
	"github.com/payloom/payloom/internal/payments/provider"
)

// Methods is the kind that stores a channel's token for each row, as a saved method that can be charged.
type Methods struct {
	Actor   access.Actor
	Methods *methods.Service
}

// Layout implements [Kind].
func (Methods) Layout() Layout {
	return Layout{
		Name: wire.ImportKindMethods, Key: "token", Required: []string{"owner", "channel", "token"},
		Optional: []string{"customer", "brand", "last4", "exp_month", "exp_year", "description"},
		Prefixes: []string{"metadata."},
	}
}

// Read implements [Kind].
func (k Methods) Read(record statement.Record, row *Row[methods.Past]) {
	saved := provider.SavedMethod{
		Token: record.RequiredName("token"), Customer: record.Name("customer"),
		Brand: strings.ToLower(record.Text("brand")), Last4: digitsIn(record, "last4"),
		ExpMonth: wholeNumber(record, "exp_month"), ExpYear: wholeNumber(record, "exp_year"),
	}
	const digits, century = 4, 2000
	if lost := digits - len(saved.Last4); lost > 0 && lost < digits {
		saved.Last4 = strings.Repeat("0", lost) + saved.Last4 // A spreadsheet drops leading zeros.
	}
	if saved.ExpYear > 0 && saved.ExpYear < 100 {
		saved.ExpYear += century
	}
	past := methods.Past{
		Owner: record.RequiredName("owner"), Channel: record.RequiredName("channel"), Saved: saved,
		Description: record.Text("description"), Metadata: record.Prefixed("metadata."),
	}
	row.Key, row.Value = past.Key(), past
	row.Content = slices.Concat([]string{
		past.Owner, saved.Customer, saved.Brand, saved.Last4, strconv.Itoa(saved.ExpMonth), strconv.Itoa(saved.ExpYear),
		past.Description,
	}, ContentOf(past.Metadata))
	if err := k.Methods.CheckPast(k.Actor, past); err != nil {
		Blame(record, err)
	}
}

// digitsIn drops the point and zeros that some programs write after a whole number.
func digitsIn(record statement.Record, column string) string {
	return zeroFraction.ReplaceAllString(record.Text(column), "")
}

var zeroFraction = regexp.MustCompile(`[.,]0{1,2}$`)

// wholeNumber reads an empty cell as zero.
func wholeNumber(record statement.Record, column string) int {
	number, err := strconv.Atoi(cmp.Or(digitsIn(record, column), "0"))
	if err != nil {
		record.Blame(column, errors.New("must be a whole number"))
	}
	return number
}

// Check implements [Kind].
func (Methods) Check(ctx context.Context, tx pgx.Tx, rows []*Row[methods.Past]) error {
	verdicts, err := methods.FindPast(ctx, tx, valuesOf(rows))
	for n, verdict := range verdicts {
		rows[n].Present = verdict.Present
		err = cmp.Or(err, rows[n].RefuseFor(verdict.Refusal))
	}
	return err
}

// Load implements [Kind].
func (k Methods) Load(ctx context.Context, tx pgx.Tx, _ id.Import, rows []*Row[methods.Past]) error {
	made, err := k.Methods.ImportPast(ctx, tx, k.Actor, valuesOf(rows))
	for n, method := range made {
		rows[n].Object = method.String()
	}
	return err
}
