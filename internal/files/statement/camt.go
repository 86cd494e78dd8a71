package statement

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/payloom/payloom/internal/base/money"
)

type camtReader struct {
	*bankFile
	tokens *xmlTokens
	// inMessage is whether the document is known to be a camt.053, and paged whether it is part of a longer one.
	inMessage, paged bool
	current          *camtStatement
}

// camtStatement is what a Stmt has said so far.
type camtStatement struct {
	depth    int
	identity string
	paged    bool
	// balances has the first of each code. The last interim one is under camtLastInterim.
	balances map[string]money.Money
	date     string // of the last booked balance, for entries that have none
	summary  camtSummary
	// Banks differ on whether a summary counts entries that are not booked.
	booked, listed camtTally
}

const camtLastInterim = "last ITBD"

type camtTally struct{ credits, debits, creditSum, debitSum int64 }

func (t *camtTally) add(amount money.Money, direction string) {
	if strings.TrimSpace(direction) == "DBIT" {
		t.debits, t.debitSum = t.debits+1, min(t.debitSum-amount.Minor, money.MaxTotal)
	} else {
		t.credits, t.creditSum = t.credits+1, min(t.creditSum+amount.Minor, money.MaxTotal)
	}
}

func readCamt(r *reading, file *io.SectionReader) error {
	c := camtReader{bankFile: newBankFile(r), tokens: newXML(file)}
	defer c.close()
	for {
		token, err := c.tokens.next()
		row, element := c.tokens.line(), ""
		switch token := token.(type) {
		case xml.StartElement:
			element, err = token.Name.Local, c.start(row, token)
		case xml.EndElement:
			if c.current != nil && c.tokens.depth < c.current.depth {
				element, err = token.Name.Local, c.finish(row)
			}
		}
		_, located := errors.AsType[*Error](err)
		syntax, malformed := errors.AsType[*xml.SyntaxError](err)
		switch {
		case err == nil:
		case errors.Is(err, io.EOF) && c.statements > 0:
			return nil
		case errors.Is(err, io.EOF):
			return faultAt(1, "the file has no camt.053 statement, which is a Stmt in a BkToCstmrStmt")
		case located || errors.Is(err, errUnwanted):
			return err
		case malformed:
			return faultAt(syntax.Line, "the XML is damaged or cut short: %.100s", syntax.Msg)
		default:
			return &Error{Row: row, Column: fmt.Sprintf("%.40s", element), Cause: err}
		}
	}
}

func (c *camtReader) start(row int, start xml.StartElement) error {
	switch name := start.Name.Local; {
	case name == "BkToCstmrStmt":
		c.inMessage, c.paged = true, false
	case name == "MsgPgntn":
		page, err := decodeElement[camtPage](c.tokens, start)
		c.paged = !page.whole()
		return err
	case c.current == nil && c.inMessage && name == "Stmt":
		c.current = &camtStatement{depth: c.tokens.depth, paged: c.paged, balances: map[string]money.Money{}}
	case c.current != nil && c.tokens.depth == c.current.depth+1:
		return c.readPart(row, start)
	}
	return nil
}

func (c *camtReader) readPart(row int, start xml.StartElement) (err error) {
	switch start.Name.Local {
	case "Id":
		c.current.identity, err = decodeElement[string](c.tokens, start)
	case "StmtPgntn":
		var page camtPage
		page, err = decodeElement[camtPage](c.tokens, start)
		c.current.paged = c.current.paged || !page.whole()
	case "TxsSummry":
		c.current.summary, err = decodeElement[camtSummary](c.tokens, start)
	case "Acct":
		return withElement(c.tokens, start, c.readAccount)
	case "Bal":
		return withElement(c.tokens, start, c.readBalance)
	case "Ntry":
		return withElement(c.tokens, start, func(entry camtEntry) error { return c.readEntry(row, entry) })
	}
	return err
}

func withElement[T any](tokens *xmlTokens, start xml.StartElement, use func(T) error) error {
	element, err := decodeElement[T](tokens, start)
	if err != nil {
		return err
	}
	return use(element)
}

func (c *camtReader) readAccount(account camtAccount) (err error) {
	if code := strings.TrimSpace(account.Currency); code != "" {
		if c.statement.Currency, err = money.ParseCurrency(code); err != nil {
			return err
		}
	}
	c.statement.Account, err = plain(strings.TrimSpace(cmp.Or(account.IBAN, account.Other)))
	return err
}

// readBalance passes over available and expected balances, which the entries do not add up to.
func (c *camtReader) readBalance(balance camtBalance) error {
	code := strings.TrimSpace(balance.Code)
	if code != "OPBD" && code != "PRCD" && code != "CLBD" && code != "ITBD" {
		return nil
	}
	amount, err := balance.Amount.signed(balance.Direction)
	if _, again := c.current.balances[code]; again && code == "ITBD" {
		code = camtLastInterim
	}
	c.current.balances[code], c.current.date = amount, balance.Date.text()
	c.statement.Currency = cmp.Or(c.statement.Currency, amount.Currency)
	return err
}

func (c *camtReader) readEntry(row int, entry camtEntry) error {
	amount, err := entry.Amount.signed(entry.Direction)
	if err != nil {
		return err
	}
	c.current.listed.add(amount, entry.Direction)
	switch status := strings.TrimSpace(cmp.Or(entry.Status.Code, entry.Status.Text)); status {
	case "BOOK":
		c.current.booked.add(amount, entry.Direction)
	case "PDNG", "INFO", "FUTR":
		return nil
	default:
		return fmt.Errorf("Sts: %.20q is not BOOK, PDNG, INFO or FUTR", status)
	}
	text := cmp.Or(entry.Booked.text(), entry.Value.text(), c.current.date)
	booked, err := (&dates{zone: c.Zone}).parse(text)
	if err != nil {
		return fmt.Errorf("BookgDt: %w", err)
	}
	whole := bankEntry{row: row, amount: amount, booked: booked.In(c.Zone), bankRef: entry.BankRef}
	if isNoReference(whole.bankRef) {
		whole.bankRef = entry.Reference
	}
	for _, part := range entry.split(whole) {
		if err := c.add(part); err != nil {
			return err
		}
	}
	return nil
}

func (c *camtReader) finish(row int) error {
	current := c.current
	c.current = nil
	// take returns the first of the balances that is there, and uses it up.
	take := func(codes ...string) *money.Money {
		for _, code := range codes {
			if balance, found := current.balances[code]; found {
				delete(current.balances, code)
				return &balance
			}
		}
		return nil
	}
	c.statement.Opening = take("OPBD", "PRCD", "ITBD")
	c.statement.Closing = take("CLBD", camtLastInterim, "ITBD")
	if c.statement.Opening != nil && c.statement.Closing != nil {
		c.checkBalance(row, "Bal", *c.statement.Closing)
	}
	// A page's summary may be that of all the pages.
	if current.summary != (camtSummary{}) && !current.paged {
		c.statement.Checked = true
		if err := current.summary.check(current.booked, c.statement.Currency); err != nil &&
			current.summary.check(current.listed, c.statement.Currency) != nil {
			c.statement.disagree(row, "TxsSummry", "%w", err)
		}
	}
	return c.endStatement(row, current.identity)
}

func (s camtSummary) check(tally camtTally, currency money.Currency) error {
	return cmp.Or(
		s.All.check("entries", tally.credits+tally.debits, currency.Of(tally.creditSum+tally.debitSum)),
		s.Credits.check("credits", tally.credits, currency.Of(tally.creditSum)),
		s.Debits.check("debits", tally.debits, currency.Of(tally.debitSum)))
}

func (t camtTotal) check(what string, count int64, sum money.Money) error {
	if stated := strings.TrimSpace(t.Count); stated != "" && int64(integer(stated)) != count {
		return fmt.Errorf("it counts %.20s %s, but the statement has %d", stated, what, count)
	}
	if t.Sum == "" {
		return nil
	}
	stated, err := camtDecimal(t.Sum, sum.Currency)
	if agrees := err == nil && stated == sum; !agrees {
		return fmt.Errorf("it sums the %s to %.40s, but they come to %s", what, t.Sum, sum.Decimal())
	}
	return nil
}
