package main

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/files/statement"
)

// statementPrinter prints a file's statements page by page.
type statementPrinter interface {
	print(statement.Page) error
	end() error
}

type printedLine struct {
	Type            statement.Type `json:"type"`
	OrderNo         id.OrderNo     `json:"order_no"`
	ChannelRef      string         `json:"channel_ref"`
	Amount          string         `json:"amount"`
	Fee             string         `json:"fee"`
	Currency        money.Currency `json:"currency"`
	Time            time.Time      `json:"time"`
	SettledAmount   string         `json:"settled_amount,omitempty"`
	SettledCurrency money.Currency `json:"settled_currency,omitempty"`
	Text            string         `json:"text,omitempty"`

	PartyName    string `json:"party_name,omitempty"`
	PartyAccount string `json:"party_account,omitempty"`
	PartyBank    string `json:"party_bank,omitempty"`
	Returned     bool   `json:"returned,omitzero"`
	ReturnReason string `json:"return_reason,omitempty"`
}

type statementJSON struct{ out *jsontext.Encoder }

func (j statementJSON) print(page statement.Page) error {
	if err := j.begin(); err != nil {
		return err
	}
	if page.Before == 0 {
		if err := j.write(openingTokens(page.Statement)...); err != nil {
			return err
		}
	}
	for _, l := range page.Lines {
		line := printedLine{
			Type: l.Type, OrderNo: l.OrderNo, ChannelRef: l.ChannelRef, Amount: l.Amount.Decimal(),
			Fee: l.Fee.Decimal(), Currency: l.Amount.Currency, Time: l.Time, SettledCurrency: l.Settled.Currency,
			Text: l.Text,
		}
		if line.SettledCurrency != "" {
			line.SettledAmount = l.Settled.Decimal()
		}
		if bank := l.Bank; bank != nil {
			line.PartyName, line.PartyAccount, line.PartyBank = bank.Party.Name, bank.Party.Account, bank.Party.BankCode
			line.Returned, line.ReturnReason = bank.Returned, cmp.Or(bank.Reason.Code, bank.Reason.Text)
		}
		if err := json.MarshalEncode(j.out, line); err != nil {
			return err
		}
	}
	if !page.IsLast() {
		return nil
	}
	return j.write(jsontext.EndArray, jsontext.EndObject)
}

// openingTokens has a statement's object up to its first line.
func openingTokens(s statement.Statement) []jsontext.Token {
	tokens := []jsontext.Token{jsontext.BeginObject}
	add := func(name string, value jsontext.Token) { tokens = append(tokens, jsontext.String(name), value) }
	if s.Account != "" {
		add("account", jsontext.String(s.Account))
	}
	add("currency", jsontext.String(string(s.Currency)))
	if s.From != "" {
		add("from", jsontext.String(string(s.From)))
		add("through", jsontext.String(string(s.Through)))
	}
	if s.Interim {
		add("interim", jsontext.True)
	}
	if s.Opening != nil {
		add("opening", jsontext.String(s.Opening.Decimal()))
	}
	if s.Closing != nil {
		add("closing", jsontext.String(s.Closing.Decimal()))
	}
	if s.Checked {
		add("balanced", jsontext.Bool(s.Imbalance == nil))
	}
	add("lines", jsontext.BeginArray)
	return tokens
}

func (j statementJSON) begin() error {
	if j.out.StackDepth() > 0 {
		return nil
	}
	return j.write(jsontext.BeginObject, jsontext.String("statements"), jsontext.BeginArray)
}

func (j statementJSON) end() error {
	if err := j.begin(); err != nil {
		return err
	}
	return j.write(jsontext.EndArray, jsontext.EndObject)
}

func (j statementJSON) write(tokens ...jsontext.Token) error {
	for _, token := range tokens {
		if err := j.out.WriteToken(token); err != nil {
			return err
		}
	}
	return nil
}

// statementTables aligns the columns of each page.
type statementTables struct {
	out   io.Writer
	begun bool
}

func (t *statementTables) print(page statement.Page) error {
	table := tabwriter.NewWriter(t.out, 0, 0, 2, ' ', 0)
	if page.Before == 0 {
		if t.begun {
			fmt.Fprintln(table)
		}
		fmt.Fprintf(table, "%s\nTIME\tTYPE\tORDER\tREFERENCE\tAMOUNT\tFEE\tTEXT\n", headline(page))
	}
	t.begun = true
	amountWidth, feeWidth := 0, 0
	for _, l := range page.Lines {
		amountWidth, feeWidth = max(amountWidth, len(l.Amount.String())), max(feeWidth, len(l.Fee.Decimal()))
	}
	for _, l := range page.Lines {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%*s\t%*s\t%.60s\n", l.Time.Format(time.RFC3339), printable(string(l.Type)),
			printable(cmp.Or(string(l.OrderNo), "-")), printable(l.ChannelRef), amountWidth, l.Amount, feeWidth,
			l.Fee.Decimal(), printable(l.Text))
	}
	return table.Flush()
}

func (*statementTables) end() error { return nil }

func headline(s statement.Page) string {
	facts := []string{fmt.Sprintf("Lines: %d", s.Total)}
	if s.Account != "" {
		facts = append(facts, "Account: "+printable(s.Account))
	}
	if s.From != "" {
		facts = append(facts, fmt.Sprintf("Days: %s to %s", s.From, s.Through))
	}
	if s.Interim {
		facts = append(facts, "Interim")
	}
	if s.Opening != nil {
		facts = append(facts, "Opening: "+s.Opening.String())
	}
	if s.Closing != nil {
		facts = append(facts, "Closing: "+s.Closing.String())
	}
	verdict := "No totals to check"
	if s.Imbalance != nil {
		verdict = "NOT BALANCED"
	} else if s.Checked {
		verdict = "Balanced"
	}
	return strings.Join(append(facts, verdict), "   ")
}

// printable keeps a file's text from steering the terminal or the table.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsGraphic(r) {
			return r
		}
		return ' '
	}, text)
}
