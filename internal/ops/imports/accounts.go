package imports

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/ledger"
	"github.com/payloom/payloom/internal/files/statement"
)

// Accounts is the kind that opens an account for each row, by the rules of the API.
type Accounts struct{ Actor access.Actor }

// Layout implements [Kind].
func (Accounts) Layout() Layout {
	return Layout{
		Name: "accounts", Key: "reference", Required: []string{"reference", "owner", "currency"},
		Optional: []string{
			"type", "name", "description", "gl_code", "email", "phone", "overdraft_limit", "withdrawable", "fee_plan",
			"settlement_plan",
		},
		Prefixes: []string{"metadata."},
	}
}

// Read implements [Kind].
func (k Accounts) Read(record statement.Record, row *Row[ledger.Unopened]) {
	row.Key = record.RequiredName("reference")
	currency := record.Currency("currency")
	request := wire.NewAccount{
		Reference: row.Key, Owner: record.Name("owner"), Currency: string(currency),
		Type: wire.AccountType(cmp.Or(strings.ToLower(record.Text("type")), string(wire.AccountTypeWallet))),
		Name: record.Text("name"), Description: record.Text("description"), GLCode: record.Name("gl_code"),
		Contact:        wire.Contact{Email: record.Text("email"), Phone: record.Name("phone")},
		FeePlan:        id.FeePlan(record.Text("fee_plan")),
		SettlementPlan: id.SettlementPlan(record.Text("settlement_plan")),
		Metadata:       record.Prefixed("metadata."),
	}
	if record.Text("overdraft_limit") != "" {
		if limit := record.Amount("overdraft_limit", currency); limit.Minor != 0 {
			request.OverdraftLimit = wire.Decimal(limit.Decimal())
		}
	}
	var credit string
	if !yesOrNo(record, "withdrawable", true) {
		request.Withdrawable, credit = new(false), "credit"
	}
	var err error
	if row.Value, err = ledger.ReadUnopened(k.Actor, request); err != nil {
		Blame(record, err)
	}
	row.Content = append([]string{
		request.Owner, request.Currency, string(request.Type), request.Name, request.Description, request.GLCode,
		request.Contact.Email, request.Contact.Phone, string(request.OverdraftLimit), credit, string(request.FeePlan),
		string(request.SettlementPlan),
	}, ContentOf(request.Metadata)...)
}

func yesOrNo(record statement.Record, column string, ifEmpty bool) bool {
	switch strings.ToLower(record.Text(column)) {
	case "":
		return ifEmpty
	case "true", "t", "yes", "y", "1":
		return true
	case "false", "f", "no", "n", "0":
	default:
		record.Blame(column, errors.New("must be true or false"))
	}
	return false
}

// Check implements [Kind].
func (k Accounts) Check(ctx context.Context, tx pgx.Tx, rows []*Row[ledger.Unopened]) error {
	findings, err := ledger.CheckImported(ctx, tx, k.Actor, valuesOf(rows))
	for n, finding := range findings {
		rows[n].Present = finding.Present
		err = cmp.Or(err, rows[n].RefuseFor(finding.Refused))
	}
	return err
}

// Load implements [Kind].
func (Accounts) Load(ctx context.Context, tx pgx.Tx, _ id.Import, rows []*Row[ledger.Unopened]) error {
	for _, row := range rows {
		row.Object = row.Value.ID().String()
	}
	return ledger.OpenImported(ctx, tx, valuesOf(rows))
}

func valuesOf[V any](rows []*Row[V]) []V {
	return slicex.Map(rows, func(row *Row[V]) V { return row.Value })
}
