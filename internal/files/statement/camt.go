package statement

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/money"
)

// camtKind is one of the messages that list an account's entries. Each of its statements is an element.
type camtKind struct {
	format  Format
	element string
}

var camtMessages = map[string]camtKind{
	"BkToCstmrAcctRpt": {Camt052, "Rpt"}, "BkToCstmrStmt": {Camt053, "Stmt"},
	"BkToCstmrDbtCdtNtfctn": {Camt054, "Ntfctn"},
}

type camtReader struct {
	*bankFile
	tokens *xmlTokens
	// message is the document's kind once that is known, and pages its place in a longer one.
	message camtKind
	pages   Pagination
	current *camtStatement
}

// camtStatement is what a Stmt has said so far.
type camtStatement struct {
	depth    int
	identity string
	// balances has the first of each code. The last interim one is under camtLastInterim.
	balances map[string]money.Money
	date     string // of the last booked balance, for entries that have none
	// days has the day of each of the balances, and stated the period that the statement names.
	days    map[string]calendar.Date
	stated  period
	summary camtSummary
	// Banks differ on whether a summary counts entries that are not booked.
	booked, listed camtTally
}

const camtLastInterim = "last ITBD"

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
			return faultAt(1, "the file has no camt.053 statement, camt.052 report or camt.054 notification")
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
	case camtMessages[name] != camtKind{}:
		c.message, c.pages = camtMessages[name], Pagination{}
	case name == "MsgPgntn":
		page, err := decodeElement[camtPage](c.tokens, start)
		page.addTo(&c.pages)
		return err
	case c.current == nil && name == c.message.element:
		c.current = &camtStatement{
			depth: c.tokens.depth, balances: map[string]money.Money{}, days: map[string]calendar.Date{},
		}
		c.statement.Interim, c.statement.Pagination = c.message.format != Camt053, c.pages
	case c.current != nil && c.tokens.depth == c.current.depth+1:
		return c.readPart(row, start)
	}
	return nil
}

func (c *camtReader) readPart(row int, start xml.StartElement) (err error) {
	switch start.Name.Local {
	case "Id":
		c.current.identity, err = decodeElement[string](c.tokens, start)
	case "StmtPgntn", "RptPgntn", "NtfctnPgntn":
		var page camtPage
		page, err = decodeElement[camtPage](c.tokens, start)
		page.addTo(&c.statement.Pagination)
	case "TxsSummry":
		c.current.summary, err = decodeElement[camtSummary](c.tokens, start)
	case "FrToDt":
		return withElement(c.tokens, start, c.readPeriod)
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

// booked reads a date or a time, and puts it on the bank's day in the channel's zone.
func (c *camtReader) booked(text string) (time.Time, error) {
	moment, err := (&dates{zone: c.Zone}).parse(text)
	if written, unzoned := time.Parse(time.RFC3339, text); unzoned == nil {
		return onBooksOf(written, c.Zone), err
	}
	return moment.In(c.Zone), err
}

// readPeriod passes over a time that cannot be read, since the balances and the entries tell the days too.
func (c *camtReader) readPeriod(stated camtPeriod) error {
	// Midnight on the bank's clocks parts two of its days, whatever the channel's zone.
	moment := func(text string) (time.Time, error) {
		day, _, _ := strings.Cut(strings.TrimSpace(text), "T00:00:00")
		return c.booked(day)
	}
	if from, err := moment(stated.From); err == nil {
		c.current.stated.start = startingAt(from)
	}
	if to, err := moment(stated.To); err == nil {
		c.current.stated.end = endingAt(to)
	}
	return nil
}

func (c *camtReader) readAccount(account camtAccount) (err error) {
	if c.Bank != nil && c.current.booked != (camtTally{}) {
		return errors.New("the account must come before its entries")
	}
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
	if day, err := calendar.ParseDate(fmt.Sprintf("%.10s", c.current.date)); err == nil {
		c.current.days[code] = day
	}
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
	booked, err := c.booked(text)
	if err != nil {
		return fmt.Errorf("BookgDt: %w", err)
	}
	whole := bankEntry{row: row, amount: amount, booked: booked, bankRef: entry.BankRef}
	if written, err := time.Parse(time.RFC3339, text); err == nil {
		whole.refDay = calendar.DateOf(written, c.Zone)
	}
	if isNoReference(whole.bankRef) {
		whole.bankRef = entry.Reference
	}
	if c.message.format == Camt054 && !c.statement.isPaged() && len(entry.Details) > 0 {
		c.statement.Checked = true
		if err := entry.checkDetails(whole); err != nil {
			c.statement.disagree(row, "NtryDtls", "%w", err)
		}
	}
	return c.addParts(entry.described(whole), entry.split(whole, c.statement.Account))
}

// addParts adds an entry's lines. If there are several, each names the line that the bare entry would have been.
func (c *camtReader) addParts(bare bankEntry, parts []bankEntry) error {
	var of *Entry
	if len(parts) > 1 && !c.passesOver(bare.row, c.statement.Account) {
		ref, err := bare.reference(c.statement.Account, bare.words()).numbered(&c.batches)
		if err != nil {
			return err
		}
		of = &Entry{Ref: ref, Amount: bare.amount}
	}
	for _, part := range parts {
		part.details.Entry = of
		if err := c.add(part); err != nil {
			return err
		}
	}
	return nil
}

func (c *camtReader) finish(row int) error {
	current := c.current
	c.current = nil
	_, closed := current.balances["CLBD"]
	// take returns the first of the balances that is there, with its day, and uses it up.
	take := func(codes ...string) (*money.Money, calendar.Date) {
		for _, code := range codes {
			if balance, found := current.balances[code]; found {
				delete(current.balances, code)
				return &balance, current.days[code]
			}
		}
		return nil, ""
	}
	var openedOn, closedOn calendar.Date
	c.statement.Opening, openedOn = take("OPBD", "PRCD", "ITBD")
	c.statement.Closing, closedOn = take("CLBD", camtLastInterim, "ITBD")
	c.period.start = cmp.Or(current.stated.start, after(openedOn))
	c.period.end = cmp.Or(exactly(closedOn), current.stated.end)
	// Only their balances tell a day's pages apart. A closing one that is not final ends a page, or else a report.
	unplaced := c.statement.isPaged() && c.statement.Opening == nil && c.statement.Closing == nil
	unfinished := c.statement.Closing != nil && !closed && !c.statement.PagesAfter
	c.statement.Interim = c.statement.Interim || unplaced || unfinished
	if c.statement.Opening != nil && c.statement.Closing != nil {
		c.checkBalance(row, "Bal", *c.statement.Closing)
	}
	// A page's summary may be that of all the pages.
	if current.summary != (camtSummary{}) && !c.statement.isPaged() {
		c.statement.Checked = true
		if err := current.summary.check(current.booked, c.statement.Currency); err != nil &&
			current.summary.check(current.listed, c.statement.Currency) != nil {
			c.statement.disagree(row, "TxsSummry", "%w", err)
		}
	}
	return c.endStatement(row, current.identity)
}
