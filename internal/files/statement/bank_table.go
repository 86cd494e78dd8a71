package statement

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/money"
)

// balanceLabel begins the rows that banks put above and below the entries, which move no money.
var balanceLabel = regexp.MustCompile(
	`(?i)^((opening|beginning|starting|closing|ending) balance|balance (brought|carried) forward|` +
		`(letzter |alter |neuer )?kontostand|(anfangs|end)saldo)\b`,
)

// bankTable is a bank's CSV or XLSX export, which may have no type and no reference.
type bankTable struct {
	*mappedTable
	reading *reading
	repeats tally
	// account is that of the latest rows, if a column tells it, and ledgers has those rows by their currency.
	account string
	ledgers []*tableLedger
}

// tableLedger follows the rows of one account in one currency.
type tableLedger struct {
	currency money.Currency
	period   period
	// topDay and bottomDay are those of the first row and of the last.
	topDay, bottomDay calendar.Date
	balance           runningBalance
}

func readBankTable(r *reading, m *mappedTable) error {
	b := &bankTable{mappedTable: m, reading: r}
	defer b.repeats.close()
	if err := m.totals.eachRow(m.table, m.names.time, m.names.currency, b.readRow); err != nil {
		return err
	}
	if len(b.ledgers) == 0 && r.statements == 0 && r.accounts.refusal == nil {
		return r.end(m.number, m.totals.statement)
	}
	if err := b.endLedgers(); err != nil {
		return err
	}
	return m.totals.doubts.refusal()
}

func (b *bankTable) readRow() error {
	if b.isBalanceRow() {
		return nil
	}
	if err := b.fit(); err != nil {
		return err
	}
	line, wanted := b.line()
	account := cell(&b.row, b.mapping.name(columnAccount), intact)
	if !wanted || b.fault != nil || b.reading.passesOver(b.number, account) {
		return nil
	}
	if account != "" && account != b.account {
		if err := b.endLedgers(); err != nil {
			return err
		}
		b.account = clone(account)
	}
	line.Bank = b.details()
	entry := bankEntry{amount: line.Amount, booked: line.Time.In(b.reading.Zone)}
	if b.follow(line, dayOf(entry.booked)); b.fault != nil {
		return nil
	}
	if line.ChannelRef == "" {
		var err error
		if line.ChannelRef, err = entry.reference("", identifyingText(line)).numbered(&b.repeats); err != nil {
			return err
		}
	}
	return b.reading.emit(b.number, line)
}

// identifyingText tells apart rows of one day and amount, so that each keeps its reference in either order of rows.
func identifyingText(line Line) string {
	party := cmp.Or(line.Bank, &BankDetails{}).Party
	return norm.NFC.String(strings.Join([]string{line.Text, string(line.OrderNo), party.Name, party.Account}, "|"))
}

// isBalanceRow requires that the row has no date or no amount, as a payer's words may read like a label.
func (b *bankTable) isBalanceRow() bool {
	n := &b.names
	return (balanceLabel.MatchString(b.first()) || balanceLabel.MatchString(b.text(n.text))) &&
		(b.text(n.amount)+b.text(n.credit)+b.text(n.debit) == "" || !looksLikeDate(b.text(n.time)))
}

func (b *bankTable) details() *BankDetails {
	text := func(column string) string { return b.text(b.mapping.name(column)) }
	details := BankDetails{Party: Party{
		Name: text(columnPartyName), Account: text(columnPartyAccount), BankCode: text(columnPartyBank),
	}}
	if _, err := intact(details.Party.Account); err != nil {
		details.Party.Account = "" // Money sent back to what is left of the number would go astray.
	}
	if reason := text(columnReturnReason); reason != "" {
		code := cmp.Or(isoReason.FindString(reason), achReason.FindString(reason))
		details.Returned = true
		details.Reason = Reason{Code: code, Text: strings.TrimLeft(strings.TrimPrefix(reason, code), " :-")}
	}
	return details.tidied(b.account)
}

func (b *bankTable) follow(line Line, day calendar.Date) {
	moved := line.AsSettled()
	at := slices.IndexFunc(b.ledgers, func(l *tableLedger) bool { return l.currency == moved.Currency })
	if at < 0 {
		at, b.ledgers = len(b.ledgers), append(b.ledgers, &tableLedger{currency: clone(moved.Currency), topDay: day})
	}
	ledger := b.ledgers[at]
	ledger.bottomDay = day
	ledger.period.include(day)
	var stated *money.Money
	if column := b.mapping.name(columnBalance); b.text(column) != "" {
		stated = new(b.amount(column, moved.Currency))
	}
	ledger.balance.add(b.number, moved.Minor-line.Fee.Minor, stated, b.totals.doubts.inRow(b.number))
}

func (b *bankTable) endLedgers() error {
	for _, ledger := range b.ledgers {
		s := b.totals.statement
		s.Account, s.Currency, s.Export, s.interleaved = b.account, ledger.currency, true, true
		ledger.period.describe(&s)
		order := cmp.Compare(ledger.topDay, ledger.bottomDay)
		for _, row := range ledger.balance.describe(&s, b.mapping.name(columnBalance), order) {
			b.totals.doubts.proveRow(row)
		}
		if s.Imbalance != nil && len(b.totals.doubts) > 0 {
			return b.totals.doubts.refusal() // It is the likelier cause.
		}
		if err := b.reading.end(b.number, s); err != nil {
			return err
		}
	}
	b.ledgers = nil
	return nil
}
