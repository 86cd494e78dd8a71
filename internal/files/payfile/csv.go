package payfile

import (
	"io"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/files/tabular"
)

func checkCSVAccount(in *validate.Checker, field string, details wire.Pairs) {
	p := payeeOf(details)
	if account, bankCode := p.keys(); !hasOnly(details, "name", account, bankCode) {
		in.Fail(field, "takes name with iban and perhaps bic, or name with number and bank_code")
	}
	in.Required(field+".name", p.Name, MaxName)
	// A file would have to change such a name to keep it from being a formula.
	if tabular.AsText(p.Name) != p.Name {
		in.Fail(field+".name", "must not begin with =, +, - or @")
	}
}

func writeCSV(w io.Writer, file File) error {
	return tabular.Write(w, tabular.CSV, tabular.Table{
		Columns: []string{"reference", "name", "account", "bank_code", "amount", "currency", "text"},
		Rows: tabular.Each(file.Transfers, func(t Transfer) tabular.Row {
			payee := payeeOf(t.Destination)
			return tabular.Row{
				tabular.Text(id.NumberOf(t.Order)), tabular.Text(payee.Name), tabular.Text(payee.Account),
				tabular.Text(payee.BankCode), tabular.Number(t.Amount.Decimal()), tabular.Text(t.Amount.Currency),
				tabular.Text(CSV.text(t, maxText)),
			}
		}),
	})
}
