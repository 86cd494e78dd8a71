package imports

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/files/statement"
	"github.com/payloom/payloom/internal/payments/payees"
)

const destinationPrefix = "destination."

// Payees is the kind that saves a destination for each row, by the rules of the API: one for an account at a channel.
type Payees struct {
	Actor  access.Actor
	Payees *payees.Service
}

// PastPayee is a row of payees, whose account is found when it is checked.
type PastPayee struct {
	payees.Past
	account accountCell
}

// Layout implements [Kind].
func (Payees) Layout() Layout {
	return Layout{
		Name: wire.ImportKindPayees, Key: "account", Required: []string{"account", "channel"},
		Optional: []string{"for_payout_runs", "description"}, Prefixes: []string{destinationPrefix, "metadata."},
	}
}

// Read implements [Kind]. The content leaves the destination out, since an account's number could be found from a hash.
func (Payees) Read(record statement.Record, row *Row[PastPayee]) {
	p := &row.Value
	p.account, p.Channel = accountCell{"account", record.RequiredName("account")}, record.RequiredName("channel")
	p.Description, p.Metadata = record.Text("description"), record.Prefixed("metadata.")
	p.ForRuns, p.Destination = yesOrNo(record, "for_payout_runs", false), wire.Pairs{}
	for key, detail := range record.Prefixed(destinationPrefix) {
		p.Destination[strings.ToLower(key)] = detail
	}
	if len(p.Destination) == 0 {
		record.Blame("", errors.New("the row has no destination; give it in columns such as destination.iban"))
	}
	row.Key = p.Channel + "/" + p.account.name
	row.Content = slices.Concat([]string{strconv.FormatBool(p.ForRuns), p.Description}, ContentOf(p.Metadata))
	if p.ForRuns {
		row.Unique = map[string]string{"for_payout_runs": p.account.name}
	}
}

// Check implements [Kind].
func (k Payees) Check(ctx context.Context, tx pgx.Tx, rows []*Row[PastPayee]) error {
	accounts, err := findAccounts(ctx, tx, k.Actor.Tenant,
		slicex.Map(rows, func(row *Row[PastPayee]) accountCell { return row.Value.account }))
	if err != nil {
		return err
	}
	for _, row := range rows {
		row.Value.Account = accountIn(row, accounts, row.Value.account)
	}
	rows = newRows(rows)
	verdicts, err := k.Payees.CheckPast(ctx, tx, k.Actor, pastPayees(rows))
	notePayees(rows, verdicts)
	return err
}

// CheckLoaded implements [Comparer].
func (k Payees) CheckLoaded(ctx context.Context, tx pgx.Tx, rows []*Row[PastPayee]) error {
	payeeOf := func(row *Row[PastPayee]) id.Payee { return id.Payee(row.Object) }
	stored, err := payees.Read(ctx, tx, slicex.Map(rows, payeeOf))
	for _, row := range rows {
		err = cmp.Or(err, row.RefuseFor(k.Payees.CheckRepeat(stored[payeeOf(row)], row.Value.Past)))
	}
	return err
}

// Load implements [Kind].
func (k Payees) Load(ctx context.Context, tx pgx.Tx, _ id.Import, rows []*Row[PastPayee]) error {
	verdicts, err := k.Payees.ImportPast(ctx, tx, k.Actor, pastPayees(rows))
	notePayees(rows, verdicts)
	return err
}

func pastPayees(rows []*Row[PastPayee]) []payees.Past {
	return slicex.Map(rows, func(row *Row[PastPayee]) payees.Past { return row.Value.Past })
}

func notePayees(rows []*Row[PastPayee], verdicts []payees.PastVerdict) {
	for n, verdict := range verdicts {
		if row := rows[n]; verdict.Refusal != nil {
			row.Refuse(verdict.Refusal.Field, "%s", verdict.Refusal.Detail)
		} else {
			row.Object, row.Present = verdict.Payee.String(), verdict.Present
		}
	}
}
