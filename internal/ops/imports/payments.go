package imports

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/files/statement"
	"github.com/payloom/payloom/internal/payments/orders"
)

// maxSplits is how many pairs of columns a file may have for its payments' splits.
const maxSplits = 10

// Payments is the kind that stores a payment from before the move for each row, so that it can be refunded and
// disputed.
type Payments struct {
	Actor  access.Actor
	Orders *orders.Service
}

// PastPayment is a row of payments, whose accounts are found when it is checked.
type PastPayment struct {
	orders.PastPayment
	// accounts are its payee and then those of its splits, as the file names them.
	accounts []accountCell
}

func splitColumns(number int) (to, amount string) {
	prefix := "split" + strconv.Itoa(number)
	return prefix + "_to", prefix + "_amount"
}

// Layout implements [Kind].
func (Payments) Layout() Layout {
	layout := Layout{
		Name: wire.ImportKindPayments, Key: "channel_ref",
		Required: []string{"channel", "channel_ref", "amount", "currency", "paid_at", "to"},
		Optional: []string{"order_no", "refunded", "reference", "owner", "method", "description"},
		Prefixes: []string{"metadata."}, Amounts: []string{"amount", "refunded"},
	}
	for n := range maxSplits {
		to, amount := splitColumns(n + 1)
		layout.Optional, layout.Amounts = append(layout.Optional, to, amount), append(layout.Amounts, amount)
	}
	return layout
}

// Read implements [Kind].
func (Payments) Read(record statement.Record, row *Row[PastPayment]) {
	p := &row.Value
	p.Channel, p.ChannelRef = record.RequiredName("channel"), record.RequiredName("channel_ref")
	p.Amount, p.PaidAt = record.Amount("amount", record.Currency("currency")), record.Time("paid_at")
	p.OrderNo, p.Owner, p.Method = id.OrderNo(record.Name("order_no")), record.Name("owner"), record.Text("method")
	p.Notes = validate.Notes{
		Reference: record.Name("reference"), Description: record.Text("description"),
		Metadata: record.Prefixed("metadata."),
	}
	if record.Text("refunded") != "" {
		p.Refunded = record.Amount("refunded", p.Amount.Currency).Minor
	}
	p.accounts = []accountCell{{"to", record.RequiredName("to")}}
	splits := p.readSplits(record)

	row.Key, row.Amount, row.Unique = p.Channel+"/"+p.ChannelRef, p.Amount, map[string]string{}
	if p.OrderNo != "" {
		row.Unique["order_no"] = p.Channel + "/" + string(p.OrderNo)
	}
	if p.Reference != "" {
		row.Unique["reference"] = p.Reference
	}
	row.Content = slices.Concat([]string{
		p.Amount.String(), strconv.FormatInt(p.Refunded, 10), p.PaidAt.UTC().Format(time.RFC3339Nano),
		p.accounts[0].name, string(p.OrderNo), p.Reference, p.Owner, p.Method, p.Description, strconv.Itoa(len(splits)),
	}, ContentOf(splits), ContentOf(p.Metadata))
}

// readSplits returns each split's amount by its account's name. A pair of cells that gives nothing is no split.
func (p *PastPayment) readSplits(record statement.Record) map[string]string {
	amounts := map[string]string{}
	for n := range maxSplits {
		toColumn, amountColumn := splitColumns(n + 1)
		to := record.Name(toColumn)
		if record.Text(amountColumn) == "" {
			if to != "" {
				record.Blame(toColumn, fmt.Errorf("needs an amount in %s", amountColumn))
			}
			continue
		}
		switch amount := record.Amount(amountColumn, p.Amount.Currency); {
		case amount.Minor == 0:
		case to == "":
			record.Blame(amountColumn, fmt.Errorf("needs an account in %s", toColumn))
		case amount.Minor < 0:
			record.Blame(amountColumn, errors.New("must not be negative"))
		default:
			amounts[to] = amount.Decimal()
			p.accounts = append(p.accounts, accountCell{toColumn, to})
			p.Splits = append(p.Splits, wire.NewSplit{Amount: wire.Decimal(amount.Decimal())})
		}
	}
	return amounts
}

// Check implements [Kind].
func (k Payments) Check(ctx context.Context, tx pgx.Tx, rows []*Row[PastPayment]) error {
	var cells []accountCell
	for _, row := range rows {
		cells = append(cells, row.Value.accounts...)
	}
	accounts, err := findAccounts(ctx, tx, k.Actor.Tenant, cells)
	if err != nil {
		return err
	}
	for _, row := range rows {
		p := &row.Value
		p.To, p.Splits = accountIn(row, accounts, p.accounts[0]), slices.Clone(p.Splits)
		for n, cell := range p.accounts[1:] {
			p.Splits[n].To = accountIn(row, accounts, cell)
		}
	}
	return k.judge(ctx, tx, newRows(rows), k.Orders.CheckPast)
}

// Load implements [Kind].
func (k Payments) Load(ctx context.Context, tx pgx.Tx, _ id.Import, rows []*Row[PastPayment]) error {
	return k.judge(ctx, tx, rows, k.Orders.ImportPast)
}

func (k Payments) judge(
	ctx context.Context, tx pgx.Tx, rows []*Row[PastPayment],
	by func(context.Context, pgx.Tx, access.Actor, []orders.PastPayment) ([]orders.PastVerdict, error),
) error {
	past := make([]orders.PastPayment, len(rows))
	for n, row := range rows {
		past[n] = row.Value.PastPayment
	}
	verdicts, err := by(ctx, tx, k.Actor, past)
	for n, verdict := range verdicts {
		if row := rows[n]; verdict.Refusal != nil {
			row.Refuse(row.Value.columnOf(verdict.Refusal.Field), "%s", verdict.Refusal.Detail)
		} else {
			row.Object = verdict.Payment.String()
		}
	}
	return err
}

// columnOf returns the column that a field of the API's payment is read from.
func (p *PastPayment) columnOf(field string) string {
	for n, cell := range p.accounts[1:] {
		if strings.HasPrefix(field, fmt.Sprintf("splits[%d]", n)) {
			return cell.column
		}
	}
	return field
}
