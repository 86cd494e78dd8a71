package statement_test

import (
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/files/statement"
)

var erika = statement.Party{Name: "Erika Beispiel", Account: "GB82WEST12345698765432", BankCode: "WESTGB2L"}

func asNotification(text string) string {
	return changed(text, "BkToCstmrStmt", "BkToCstmrDbtCdtNtfctn", "<Stmt>", "<Ntfctn>", "</Stmt>", "</Ntfctn>")
}

func TestAnEntryIsTheSameInEveryCamtMessage(t *testing.T) {
	t.Parallel()
	want := readAll(t, camt)[0].Lines
	for format, text := range map[statement.Format]string{
		statement.Camt052: changed(camt, "BkToCstmrStmt", "BkToCstmrAcctRpt", "<Stmt>", "<Rpt>", "</Stmt>", "</Rpt>"),
		statement.Camt054: asNotification(camt),
		statement.Camt053: changed(camt, "CLBD", "ITBD"),
	} {
		got := readAll(t, text)[0]
		assert.Equal(t, want, got.Lines, format)
		assert.True(t, got.Interim, format)
		assert.Equal(t, format, detected(t, text))
	}
}

func TestABatchsTransactionsNameTheirEntry(t *testing.T) {
	t.Parallel()
	const batch = "<Btch><MsgId>M1</MsgId><PmtInfId>P1</PmtInfId><NbOfTxs>2</NbOfTxs></Btch>"
	listed := changed(camt, "<NtryDtls>", "<NtryDtls>"+batch)
	whole := readAll(t, regexp.MustCompile(`(?s)<TxDtls>.*</TxDtls>`).ReplaceAllString(listed, ""))[0].Lines[1]
	assert.Equal(t, statement.Batch{MessageID: "M1", PaymentInfoID: "P1", Count: 2}, whole.Bank.Batch)
	for _, part := range readAll(t, asNotification(listed))[0].Lines[1:] {
		assert.Equal(t, &statement.Entry{Ref: whole.ChannelRef, Amount: whole.Amount}, part.Bank.Entry)
	}
	for want, text := range map[string]string{
		"the batch counts 3 transactions, but lists 2": changed(listed, "Txs>2", "Txs>3"),
		"but its transactions come to -29.00 EUR":      changed(listed, ">20<", ">19<"),
	} {
		_, err := readWith(asNotification(text), statement.Layout{})
		assert.ErrorContains(t, err, want)
	}
}

func TestCamtTellsThePartyAndTheReason(t *testing.T) {
	t.Parallel()
	const (
		payer = `<RltdPties><Dbtr><Nm>Erika Beispiel</Nm></Dbtr><DbtrAcct><Id><IBAN>GB82WEST12345698765432</IBAN></Id>
			</DbtrAcct><Cdtr><Nm>Shop</Nm></Cdtr></RltdPties>
			<RltdAgts><DbtrAgt><FinInstnId><BIC>WESTGB2L</BIC></FinInstnId></DbtrAgt></RltdAgts>`
		payee = `<RltdPties><Dbtr><Pty><Nm>Shop</Nm></Pty></Dbtr><Cdtr><Pty><Nm>Erika Beispiel</Nm></Pty></Cdtr>
			<CdtrAcct><Id><IBAN>GB82WEST12345698765432</IBAN></Id></CdtrAcct></RltdPties>
			<RltdAgts><CdtrAgt><FinInstnId><BICFI>WESTGB2L</BICFI></FinInstnId></CdtrAgt></RltdAgts>`
		closed = `<RtrInf><Rsn><Cd>AC04</Cd></Rsn><AddtlInf>Closed</AddtlInf></RtrInf>`
	)
	reason := statement.Reason{Code: "AC04", Text: "Closed"}
	returned := statement.BankDetails{Party: erika, Returned: true, Reason: reason}
	for details, want := range map[string]statement.BankDetails{
		payer: {Party: erika}, payee + closed: returned, payer + closed: returned,
	} {
		text := changed(camt, "<RvslInd>true</RvslInd>", "<NtryDtls><TxDtls>"+details+"</TxDtls></NtryDtls>")
		assert.Equal(t, &want, readAll(t, text)[0].Lines[0].Bank, details)
	}
}

func TestMT940TellsThePartyAndTheReason(t *testing.T) {
	t.Parallel()
	const german = "?30WESTGB2L?31GB82WEST1234\n5698765432?32Erika Bei?33spiel"
	closed, named := statement.Reason{Code: "AC04"}, statement.Party{Name: "Erika"}
	for entry, want := range map[string]*statement.BankDetails{
		"NTRF\n:86:166?20SVWZ+AC04 ?32Other" + german: {Party: erika},
		"NTRF\n:86:159?20EREF+1" + german + "?34902":  {Party: erika, Returned: true, Reason: closed},
		"NTRF\n:86:191?20KREF+rmt01?21abc?22SVWZ+May": {Batch: statement.Batch{PaymentInfoID: "rmt01abc"}},
		"NTRF\n:86:/PREF/rmt01abc/NRTX/3":             {Batch: statement.Batch{PaymentInfoID: "rmt01abc", Count: 3}},

		"NTRF\n:86:/EREF/1//CNTP/GB82WEST12345698765432/WESTGB2L/Erika Beispiel///REMI/x": {Party: erika},

		"NTRF\n:86:/RTRN/AC04/BENM//NAME/Erika": {Party: named, Returned: true, Reason: closed},
		"NTRF\nGB82WEST12345698765432":          {Party: statement.Party{Account: erika.Account}},
		"NTRF\n:86:/EREF/1/REMI/x/RTRN/AC04":    {Reason: closed},
		"NRTI\n:86:Returned AC04":               {Returned: true, Reason: closed},
		"NTRF\n:86:Returned AC04":               nil,
	} {
		lines := readAll(t, mt940Of("260331", "260331", ":61:260331C1,"+entry))[0].Lines
		require.Len(t, lines, 1)
		assert.Equal(t, want, lines[0].Bank, entry)
	}
}
