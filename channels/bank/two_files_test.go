package bank_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
	sm "github.com/payloom/payloom/statemachine"
)

// camtPage is one of two pages of the statement of days 1 to 5.
func (d *desk) camtPage(number, opening int, fees ...feeOn) string {
	const balance = `<Bal><Tp><CdOrPrtry><Cd>%s</Cd></CdOrPrtry></Tp>%s<Dt><Dt>%s</Dt></Dt></Bal>`
	codes, closing, entries := []string{"OPBD", "ITBD", "CLBD"}, opening, ""
	for _, fee := range fees {
		closing -= fee.dollars
		entries += fmt.Sprintf(`<Ntry>%s<Sts>BOOK</Sts><BookgDt><Dt>%s</Dt></BookgDt>
			<AddtlNtryInf>account fee</AddtlNtryInf></Ntry>`, camtMoney(-fee.dollars), d.day(fee.day))
	}
	return fmt.Sprintf(`<Document xmlns="urn:iso:std:iso:20022:tech:xsd:camt.053.001.04"><BkToCstmrStmt><Stmt><Id>s</Id>
		<StmtPgntn><PgNb>%d</PgNb><LastPgInd>%t</LastPgInd></StmtPgntn>
		<FrToDt><FrDtTm>%sT00:00:00</FrDtTm><ToDtTm>%sT23:59:59</ToDtTm></FrToDt>`+camtOurAccount+balance+balance+
		`%s</Stmt></BkToCstmrStmt></Document>`, number, number == 2, d.day(1), d.day(5),
		codes[number-1], camtMoney(opening), d.day(1), codes[number], camtMoney(closing), d.day(5), entries)
}

func TestPagesOfSeveralDaysStateOnlyTheirOwn(t *testing.T) {
	for name, c := range map[string]struct {
		next   int // the day on which the second page begins
		booked []string
		alone  []int
	}{
		"within a day":     {2, []string{"1: -1", "2: -4", "5: -4"}, []int{3, 4, 5}},
		"between two days": {4, []string{"1: -1", "2: -2", "4: -2", "5: -4"}, []int{5}},
	} {
		t.Run(name, func(t *testing.T) {
			d := openDesk(t)
			first, last := d.camtPage(1, 0, feeOn{1, 1}, feeOn{2, 2}), d.camtPage(2, -3, feeOn{c.next, 2}, feeOn{5, 4})
			d.countsOf(last)
			assert.Equal(t, c.alone, d.completeDays())
			for _, page := range []string{first, last} {
				d.countsOf(page)
				assert.Equal(t, c.booked, d.bookedByDay())
				assert.Equal(t, []int{1, 2, 3, 4, 5}, d.completeDays())
				assert.Empty(t, d.OpenBreaks())
			}
		})
	}
}

func TestAlikeEntriesInTwoStatementsOfADayAreEachBookedOnce(t *testing.T) {
	d := openDesk(t)
	fee, unreferenced := feeOn{1, 1}, strings.NewReplacer("//F1", "").Replace
	morning, evening := d.swiftOf(1, 0, fee), d.swiftOf(1, -1, fee, fee)
	d.countsOf(unreferenced(morning))
	for _, file := range []string{evening, morning, evening, d.swiftOf(1, 0, fee, fee, fee)} {
		counts := d.countsOf(unreferenced(file))
		assert.Equal(t, [3]int{counts[0], counts[0], 0}, counts)
		assert.Equal(t, []string{"1: -3"}, d.bookedByDay())
	}
	assert.Zero(t, d.corrections())
}

func TestTheEndOfADayIsNotBookedAgainAfterTheWholeOfIt(t *testing.T) {
	d := openDesk(t)
	d.reconfigure("channel_ref: ref, ", "balance: balance, ")
	const header = "day,text,out,in,balance\n"
	in, out := fmt.Sprintf("%s,unknown,,5.00,5.00\n", d.day(1)), fmt.Sprintf("%s,account fee,5.00,,0.00\n", d.day(1))
	next := fmt.Sprintf("%s,account fee,1.00,,-1.00\n", d.day(2))
	d.countsOf(header + in + out + next)
	d.countsOf(header + out + next)
	assert.Equal(t, []string{"1: -5", "2: -1"}, d.bookedByDay())
}

func TestAWholeExportTakesThePlaceOfItsCutCopy(t *testing.T) {
	d := openDesk(t)
	d.reconfigure("channel_ref: ref, ", "")
	whole := fmt.Sprintf("day,text,in,out\n%s,account fee,,1\n%s,account fee,,125\n", d.day(1), d.day(2))
	d.countsOf(strings.TrimSuffix(whole, "5\n"))
	require.Equal(t, []string{"1: -1", "2: -12"}, d.bookedByDay())
	assert.Equal(t, [3]int{2, 2, 0}, d.countsOf(whole))
	assert.Equal(t, []string{"1: -1", "2: -125"}, d.bookedByDay())
}

func TestTransactionsThatBothFilesListUnderOtherReferencesAreBookedOnce(t *testing.T) {
	for _, separate := range []bool{false, true} {
		for first := range 2 {
			t.Run(fmt.Sprint("separate: ", separate, " ", first), func(t *testing.T) {
				d := openDesk(t)
				paid := []id.Order{d.payment(d.Wallet()), d.payment(d.Wallet())}
				listing := func(ref string) string {
					one, two := camtTransfer(paid[0], 100), camtTransfer(paid[1], 100)
					if separate {
						return d.camtEntry(ref+"1", 100, one) + d.camtEntry(ref+"2", 100, two)
					}
					return d.camtEntry(ref, 200, one, two)
				}
				files := []string{d.camtStatement(200, listing("b")), camtNotification(listing("n"))}
				for n := range 4 {
					matched, err := d.bringAsIs(files[(first+n)%2])
					require.NoError(t, err)
					assert.Equal(t, 2, matched)
					d.requireBookedOnce(200, paid...)
				}
			})
		}
	}
}

func TestASummedCreditKeepsPaymentsOpenUntilItsNotificationComes(t *testing.T) {
	d := openTill(t)
	hundred := wire.NewPayment{Amount: "100"}
	one, two, unpaid := d.ask(hundred), d.ask(hundred), d.ask(hundred)
	d.noonOf(5)
	d.countsOf(d.swiftOf(1, 0) + d.swiftOf(3, 200))
	d.countsOf(d.camtStatement(200, d.camtEntry("b1", 200, camtBatchOf(2))))
	require.Equal(t, []int{1, 2, 3}, d.completeDays())
	require.Equal(t, []sm.Status{sm.Paying, sm.Paying, sm.Paying}, d.statuses(one, two, unpaid))

	d.countsOf(camtNotification(d.camtEntry("b1", 200, camtTransfer(one, 100), camtTransfer(two, 100))))
	assert.Equal(t, []sm.Status{sm.Settled, sm.Settled, sm.Canceled}, d.statuses(one, two, unpaid))
}

func TestAFirstDayThatIsInDoubtIsWaitedFor(t *testing.T) {
	d := openTill(t)
	payment := d.ask(wire.NewPayment{Amount: "100"})
	d.noonOf(6)
	d.countsOf(d.camtPage(2, 100, feeOn{2, 1}))
	assert.Equal(t, []sm.Status{sm.Paying}, d.statuses(payment))
}
