// Package banklines owns what a bank tells of a line besides its money: who is on the other side, and what they wrote.
// It keeps that encrypted, makes a refund's destination of it, and ranks the payments that a line may be for.
package banklines

import (
	"context"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/files/statement"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/infra/secrets"
)

// SealedDetails is where the details are kept.
var SealedDetails = secrets.Column{Table: "bank_line_details", Name: "details"}

// Details are the other party of a line, and its text. Any of them may be missing.
type Details struct {
	Name     string `json:"name,omitempty"`
	Account  string `json:"account,omitempty"`
	BankCode string `json:"bank_code,omitempty"`
	Text     string `json:"text,omitempty"`
}

// DetailsOf returns those of a line that has been read from a file.
func DetailsOf(line statement.Line) Details {
	details := Details{Text: validate.Clip(line.Text)}
	if line.Bank != nil {
		party := line.Bank.Party
		details.Name, details.Account = validate.Clip(party.Name), validate.Clip(party.Account)
		details.BankCode = validate.Clip(party.BankCode)
	}
	return details
}

// Store keeps the details of stored lines, by their IDs. A later file replaces them, unless it would lose the account.
func Store(ctx context.Context, tx pgx.Tx, keyring secrets.Keyring, byLine map[int64]Details) error {
	var lines []int64
	var hasAccount []bool
	var sealed []secrets.Sealed
	for line, details := range byLine {
		if details == (Details{}) {
			continue
		}
		plain, err := json.Marshal(details)
		if err != nil {
			return err
		}
		each, err := keyring.Seal(strconv.FormatInt(line, 10), plain)
		if err != nil {
			return err
		}
		lines, hasAccount, sealed = append(lines, line), append(hasAccount, details.Account != ""), append(sealed, each)
	}
	if len(lines) == 0 {
		return nil
	}
	_, err := tx.Exec(ctx, `
		INSERT INTO bank_line_details AS kept (id, line_id, has_account, details)
		SELECT line::text, * FROM unnest($1::bigint[], $2::boolean[], $3::text[]) AS told (line, has_account, details)
		ON CONFLICT (id) DO UPDATE SET (has_account, details) = (excluded.has_account, excluded.details)
		WHERE excluded.has_account OR NOT kept.has_account`, lines, hasAccount, sealed)
	return err
}

// Kept is a row of [SealedDetails]. The zero value stands for a line that has none.
type Kept struct {
	Owner  string
	Sealed secrets.Sealed
}

// Open returns the details in clear.
func (k Kept) Open(keyring secrets.Keyring) (details Details, err error) {
	if k.Sealed == "" {
		return details, nil
	}
	plain, err := keyring.Open(k.Owner, k.Sealed)
	if err != nil {
		return details, err
	}
	err = json.Unmarshal(plain, &details)
	return details, err
}

// OfPayment returns the details of the line that paid a payment: the booked one, or else the one that has confirmed it
// under that reference. A second transfer with the payment's number is somebody else's money.
func OfPayment(ctx context.Context, q postgres.Querier, payment id.Order, channel, channelRef string) (Kept, error) {
	return postgres.One(ctx, q, pgx.RowToStructByPos[Kept], nil, `
		SELECT coalesce(d.id, ''), coalesce(d.details, '')
		FROM statement_lines l LEFT JOIN bank_line_details d ON d.line_id = l.id
		WHERE l.order_id = $1
			AND (l.channel = $2 AND l.type = 'payment' AND (l.transaction_id IS NOT NULL OR l.channel_ref = $3)) IS TRUE
		ORDER BY l.transaction_id IS NULL LIMIT 1`, payment, channel, channelRef)
}
