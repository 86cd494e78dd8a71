package statement

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/payloom/payloom/internal/base/money"
)

// maxSearchSize is far more than the 10,000 transactions that one search can give.
const maxSearchSize = 64 << 20

var paypalSearchStart = regexp.MustCompile(`(?s)^\s*\{.*"transaction_details"\s*:`)

// PayPalTime is a time of PayPal's transaction search, whose offset may have no colon.
type PayPalTime struct{ time.Time }

// UnmarshalJSON implements [json.Unmarshaler].
func (t *PayPalTime) UnmarshalJSON(quoted []byte) (err error) {
	if t.Time, err = time.Parse(`"2006-01-02T15:04:05Z0700"`, string(quoted)); err != nil {
		return t.Time.UnmarshalJSON(quoted)
	}
	return nil
}

type paypalAmount struct {
	Currency string `json:"currency_code"`
	Value    string `json:"value"`
}

func (a paypalAmount) parse() (money.Money, error) {
	currency, err := money.ParseCurrency(a.Currency)
	if err != nil {
		return money.Money{}, err
	}
	return money.ParseSigned(a.Value, currency)
}

// PayPalTransaction is one of those that PayPal's transaction search answers with.
type PayPalTransaction struct {
	Info struct {
		ID        string        `json:"transaction_id"`
		RelatedID string        `json:"paypal_reference_id"`
		Code      string        `json:"transaction_event_code"`
		Status    string        `json:"transaction_status"`
		Began     PayPalTime    `json:"transaction_initiation_date"`
		Amount    paypalAmount  `json:"transaction_amount"`
		Fee       *paypalAmount `json:"fee_amount"`
		InvoiceID string        `json:"invoice_id"`
		CustomID  string        `json:"custom_field"`
		Subject   string        `json:"transaction_subject"`
	} `json:"transaction_info"`
}

// Row reads the transaction.
func (t PayPalTransaction) Row() (row PayPalRow, err error) {
	info := t.Info
	_, badID := required(info.ID)
	_, badCode := required(info.Code)
	if badID != nil || badCode != nil || info.Began.Year() < firstYear || info.Began.Year() > lastYear {
		return row, errors.New("it needs a transaction_id, a transaction_event_code and a transaction_initiation_date")
	}
	row = PayPalRow{ID: info.ID, RelatedID: info.RelatedID, Void: info.Status == "D"}
	row.Time, row.Text = info.Began.UTC(), freeText(info.Subject)
	if row.Amount, err = info.Amount.parse(); err != nil {
		return row, fmt.Errorf("transaction_amount: %w", err)
	}
	charged, err := cmp.Or(info.Fee, &paypalAmount{info.Amount.Currency, "0"}).parse()
	if err != nil {
		return row, fmt.Errorf("fee_amount: %w", err)
	}
	if charged.Currency != row.Amount.Currency {
		return row, errors.New("its fee is in another currency than its amount")
	}
	row.Fee = charged.Neg()
	row.classify(info.Code, info.InvoiceID, info.CustomID)
	return row, nil
}

// readPayPalSearch reads an answer of the transaction search. A row's number is its place in the list.
func readPayPalSearch(r *reading, file *io.SectionReader) error {
	if file.Size() > maxSearchSize {
		return faultAt(1, "a file of PayPal's transactions in JSON may have at most %d MiB", maxSearchSize>>20)
	}
	content, err := io.ReadAll(decoded(file, unicode.UTF8))
	if err != nil {
		return err
	}
	var answer struct {
		Total        *int                `json:"total_items"`
		Transactions []PayPalTransaction `json:"transaction_details"`
	}
	if err := json.Unmarshal(content, &answer); err != nil {
		return err
	}
	return readPayPalRows(r, func(visit func(int, PayPalRow) error) (statement Statement, err error) {
		for n, each := range answer.Transactions {
			row, err := each.Row()
			if err != nil {
				return statement, &Error{Row: n + 1, Cause: err}
			}
			if err := visit(n+1, row); err != nil {
				return statement, err
			}
		}
		count := len(answer.Transactions)
		if statement.Checked = answer.Total != nil; statement.Checked && *answer.Total != count {
			statement.disagree(max(count, 1), "total_items", "it counts %d transactions, but the file has %d",
				*answer.Total, count)
		}
		return statement, nil
	})
}
