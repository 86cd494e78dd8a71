package bankdays_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/files/statement"
	"github.com/payloom/payloom/internal/payments/bankdays"
)

func TestADayInPagesIsCompleteWithItsLastAndNoPageReplacesAnother(t *testing.T) {
	t.Parallel()
	const date calendar.Date = "2026-03-31"
	balance := func(code string, amount int) string {
		return fmt.Sprintf(`<Bal><Tp><CdOrPrtry><Cd>%s</Cd></CdOrPrtry></Tp><Amt Ccy="EUR">%d</Amt>
			<CdtDbtInd>CRDT</CdtDbtInd><Dt><Dt>%s</Dt></Dt></Bal>`, code, amount, date)
	}
	page := func(number int, opening, closing string) bankdays.Day {
		text := fmt.Sprintf(`<Document><BkToCstmrStmt><Stmt><StmtPgntn><PgNb>%d</PgNb><LastPgInd>%t</LastPgInd>
			</StmtPgntn>%s%s<Ntry><Amt Ccy="EUR">1</Amt><CdtDbtInd>CRDT</CdtDbtInd><Sts>BOOK</Sts></Ntry></Stmt>
			</BkToCstmrStmt></Document>`, number, closing == "CLBD", balance(opening, number),
			balance(closing, number+1))
		file, err := bankdays.Read(t.Context(), bankdays.Account{Zone: time.UTC},
			statement.Part{Content: strings.NewReader(text)})
		require.NoError(t, err)
		file.KeepAs("", date.AddDays(1))
		require.Len(t, file.Days, 1)
		return file.Days[bankdays.Key{Currency: "EUR", Date: date}]
	}
	complete := func(pages ...bankdays.Day) []calendar.Date {
		history := bankdays.History{Days: pages, Lines: []bankdays.Lines{{Date: date, Net: int64(len(pages)) * 1_00}}}
		return history.Complete(func(calendar.Date) bool { return true })
	}
	first, second, last := page(1, "OPBD", "ITBD"), page(2, "ITBD", "ITBD"), page(3, "ITBD", "CLBD")

	assert.Equal(t, bankdays.Replacement{News: true}, first.Replaces([]bankdays.Day{last}))
	assert.Empty(t, complete(first, second))
	assert.Empty(t, complete(first, last))
	assert.Equal(t, []calendar.Date{date}, complete(last, first, second))
}
