package statement_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/files/statement"
)

func readReport(t *testing.T, content string) (statement.Report, error) {
	t.Helper()
	part := statement.Part{Content: strings.NewReader(content)}
	part.Bank = &statement.Bank{Account: "DE89370400440532013000"}
	format, err := statement.Detect(part.Content)
	require.NoError(t, err)
	require.True(t, format.IsReport(), "it is taken for %s", format)
	part.Format = format
	return statement.ReadReport(t.Context(), part)
}

func statusReport(group, batch string) string {
	if batch != "" {
		batch = "<OrgnlPmtInfAndSts><OrgnlPmtInfId>B</OrgnlPmtInfId>" + batch + "</OrgnlPmtInfAndSts>"
	}
	return `<?xml version="1.0"?><Document xmlns="urn:iso:std:iso:20022:tech:xsd:pain.002.001.10"><CstmrPmtStsRpt>
<GrpHdr><MsgId>S1</MsgId><CreDtTm>2026-03-31T09:00:00+02:00</CreDtTm></GrpHdr>
<OrgnlGrpInfAndSts><OrgnlMsgId>M</OrgnlMsgId>` + group + "</OrgnlGrpInfAndSts>" + batch + "</CstmrPmtStsRpt></Document>"
}

func because(code string) string { return "<StsRsnInf><Rsn><Cd>" + code + "</Cd></Rsn></StsRsnInf>" }

func transferIs(name, status, rest string) string {
	return fmt.Sprintf("<TxInfAndSts><OrgnlEndToEndId>%s</OrgnlEndToEndId><TxSts>%s</TxSts>%s</TxInfAndSts>",
		name, status, rest)
}

func TestAStatusReportIsReadAtEveryLevel(t *testing.T) {
	t.Parallel()
	const rejected, part = "<GrpSts>RJCT</GrpSts>", "<GrpSts>PART</GrpSts>"
	const twoRejected = "<NbOfTxsPerSts><DtldNbOfTxs>2</DtldNbOfTxs><DtldSts>RJCT</DtldSts></NbOfTxsPerSts>"
	closed := transferIs("a", "RJCT", because("AC04"))
	for name, each := range map[string]struct {
		group, batch string
		taken        bool
		notices      []string
	}{
		"accepted":   {"<GrpSts>ACTC</GrpSts>", "", true, []string{"acceptance M "}},
		"pending":    {"", transferIs("a", "PDNG", ""), true, []string{"acceptance M "}},
		"a transfer": {part, closed + transferIs("b", "ACSP", ""), true, []string{"rejection a AC04"}},
		"the file":   {rejected + because("FF01"), "", false, []string{"rejection M FF01"}},
		"the batch":  {"", "<PmtInfSts>RJCT</PmtInfSts>" + because("AM04"), false, []string{"rejection B AM04"}},
		"the file, for its batch's reason": {
			rejected, "<PmtInfSts>RJCT</PmtInfSts>" + because("DT01"), false, []string{"rejection M DT01"},
		},
		"the file, with one transfer's reason": {rejected, closed, false, []string{"rejection a AC04", "rejection M "}},
		"a second copy": {
			rejected + because("DU01"), closed, false, []string{"duplicate a DU01", "duplicate M DU01"},
		},
		"a second copy, as a transfer tells": {
			rejected, transferIs("a", "RJCT", because("AM05")), false, []string{"duplicate a AM05", "duplicate M AM05"},
		},
		"a second copy, in the bank's words": {
			rejected + "<StsRsnInf><Rsn><Cd>NARR</Cd></Rsn><AddtlInf>Doppeleinreichung</AddtlInf></StsRsnInf>", "",
			false,
			[]string{"duplicate M NARR"},
		},
		"a part that is not named": {part, "", true, []string{"partial_rejection M "}},
		"more than are named": {
			part + twoRejected, closed, true, []string{"rejection a AC04", "partial_rejection M "},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			report, err := readReport(t, statusReport(each.group, each.batch))
			require.NoError(t, err)
			assert.Equal(t, calendar.Date("2026-03-31"), report.Date)
			assert.Equal(t, each.taken, report.Taken)
			assert.Equal(t, each.notices, slicex.Map(report.Notices, func(n statement.Notice) string {
				return fmt.Sprintf("%s %s %s", n.Kind, report.Ref(n), n.Reason.Code)
			}))
		})
	}
}

// achFile fills each record to its 94 characters.
func achFile(records ...string) string {
	return strings.Join(slicex.Map(records, func(record string) string { return fmt.Sprintf("%-94s", record) }), "\r\n")
}

func achReport(class, entry, addenda string, cents int) string {
	return achFile(
		"101 091000019 0910000192603310900A094101SHOP                   FIRST BANK",
		"5220SHOP                                1234567890"+class+"PAYOUT          260330   1021000020000001",
		fmt.Sprintf("6%s091000019%-17s%010d%-15s%-22s  1021000020000077",
			entry, "44556677", cents, "ABCDEFGHJKMNPQR", "ERIKA"),
		fmt.Sprintf("%-79s021000020000077", addenda),
		fmt.Sprintf("82200000020009100001%012d%012d1234567890%25s021000020000001", 0, cents, ""),
		fmt.Sprintf("9000001000001000000020009100001%012d%012d", 0, cents))
}

var achReturn = achReport("PPD", "21", "799R02091000010000012      02100002", 3000)

func TestANACHAFileTellsOfReturnsAndChanges(t *testing.T) {
	t.Parallel()
	for _, content := range []string{achReturn, strings.ReplaceAll(achReturn, "\r\n", "")} {
		report, err := readReport(t, content)
		require.NoError(t, err)
		assert.Equal(t, calendar.Date("2026-03-31"), report.Date)
		assert.Equal(t, []statement.Notice{{
			Kind: statement.Returned, Reason: statement.Reason{Code: "R02"}, Trace: "091000010000012",
			Identification: "ABCDEFGHJKMNPQR", Account: "44556677", Amount: money.Currency("USD").Of(3000),
		}}, report.Notices)
	}

	report, err := readReport(t, strings.Replace(achReturn, "R02", "R24", 1))
	require.NoError(t, err)
	assert.Equal(t, statement.Duplicate, report.Notices[0].Kind)

	report, err = readReport(t, achReport("COR", "21", "798C01091000010000012      0210000299887766", 0))
	require.NoError(t, err)
	assert.Equal(t, statement.Changed, report.Notices[0].Kind)
	assert.Equal(t, statement.Reason{Code: "C01", Text: "use 99887766"}, report.Notices[0].Reason)
}

func TestAFaultyReportIsRefusedWithItsCause(t *testing.T) {
	t.Parallel()
	whole := statusReport("<GrpSts>RJCT</GrpSts>", "")
	const otherAccount = "<OrgnlTxRef><DbtrAcct><Id><IBAN>GB82WEST12345698765432</IBAN></Id></DbtrAcct></OrgnlTxRef>"
	for content, cause := range map[string]string{
		whole[:len(whole)-40]:                                              "cut short",
		strings.TrimSuffix(whole, "</Document>"):                           "cut short",
		strings.Replace(whole, ">M<", "><", 1):                             "names no payment file",
		strings.Replace(whole, "RJCT", "NOPE", 1):                          `"NOPE" is not a payment status`,
		statusReport("<GrpSts>RJCT</GrpSts>", transferIs("a", "ACSC", "")): "ACSC within a file or batch that is RJCT",
		statusReport("", transferIs("a", "RJCT", otherAccount)):            "is on the account",
		achReturn[:4*96]: "cut short",
		achReturn[:5*96]: "cut short",
		strings.Replace(achReturn, "0000003000", "0000003001", 1): "3001",
	} {
		_, err := readReport(t, content)
		assert.ErrorContains(t, err, cause)
	}
}

func TestOnlyACodeLeavesAReport(t *testing.T) {
	t.Parallel()
	assert.Equal(t, "the account is closed", statement.Reason{Code: " ac04"}.Meaning())
	assert.Equal(t, "X-17", statement.Reason{Code: "X-17"}.PlainCode())
	assert.Empty(t, statement.Reason{Code: "Erika Beispiel has moved"}.PlainCode())
	assert.Empty(t, statement.Reason{Code: "GB82WEST12345698765432"}.PlainCode())
}
