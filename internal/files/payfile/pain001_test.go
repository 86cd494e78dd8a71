package payfile_test

import (
	"bytes"
	"encoding/xml"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/files/payfile"
)

var (
	sepaFormats = []payfile.Format{payfile.Pain03, payfile.Pain09}
	sepaText    = regexp.MustCompile(`^[A-Za-z0-9/?:().,'+ -]+$`)
)

type (
	sepaFile struct {
		MessageID string         `xml:"CstmrCdtTrfInitn>GrpHdr>MsgId"`
		CreatedAt string         `xml:"CstmrCdtTrfInitn>GrpHdr>CreDtTm"`
		Count     int            `xml:"CstmrCdtTrfInitn>GrpHdr>NbOfTxs"`
		Sum       string         `xml:"CstmrCdtTrfInitn>GrpHdr>CtrlSum"`
		BatchID   string         `xml:"CstmrCdtTrfInitn>PmtInf>PmtInfId"`
		BatchSum  string         `xml:"CstmrCdtTrfInitn>PmtInf>CtrlSum"`
		Debtor    string         `xml:"CstmrCdtTrfInitn>PmtInf>Dbtr>Nm"`
		Account   string         `xml:"CstmrCdtTrfInitn>PmtInf>DbtrAcct>Id>IBAN"`
		Agent     string         `xml:"CstmrCdtTrfInitn>PmtInf>DbtrAgt>FinInstnId>Othr>Id"`
		Transfers []sepaTransfer `xml:"CstmrCdtTrfInitn>PmtInf>CdtTrfTxInf"`
	}
	sepaTransfer struct {
		Number  id.OrderNo `xml:"PmtId>EndToEndId"`
		Amount  string     `xml:"Amt>InstdAmt"`
		Name    string     `xml:"Cdtr>Nm"`
		Account string     `xml:"CdtrAcct>Id>IBAN"`
		Text    string     `xml:"RmtInf>Ustrd"`
	}
)

func readSEPA(t require.TestingT, document []byte) (read sepaFile) {
	require.NoError(t, xml.Unmarshal(document, &read))
	return read
}

func TestPain001ValidatesAgainstThePublicSchema(t *testing.T) {
	t.Parallel()
	for _, format := range sepaFormats {
		t.Run(string(format), func(t *testing.T) {
			t.Parallel()
			complaints := validator(t, format)
			file := fileTo(format, destination(format), destination(format, "bic", "ABNANL2A"),
				destination(format, "name", strings.Repeat("商", 70), "bic", "abna nl2a xxx"),
				destination(format, "name", "</Nm><Nm> O'Neill & Søn"))
			file.Transfers[0].Amount.Minor, file.Transfers[1].Amount.Minor = 1, 999_999_999_99
			file.Transfers[2].Description, file.Transfers[3].Description = strings.Repeat("ß", 1000), ""

			bank := bankOf(t, format)
			plain := write(t, bank, file)
			assert.Empty(t, complaints(plain))
			assert.Contains(t, complaints(bytes.ReplaceAll(plain, []byte("SLEV"), []byte("FREE"))), "ChrgBr")

			bank.Account.BankCode = "COBADEFFXXX"
			bank.SEPA = payfile.SEPATerms{BatchBooking: new(false), Address: &payfile.Address{
				Street: "Große Straße", Building: "1", Postcode: "50667", Town: "Köln", Country: "DE",
			}}
			full := write(t, bank, file)
			assert.Empty(t, complaints(full))
			for _, want := range []string{">false</Btch", ">Koln</TwnNm>", ">COBADEFFXXX</BIC", ">ABNANL2A</BIC"} {
				assert.Contains(t, string(full), want)
			}
		})
	}
}

func TestPain001SaysWhoIsPaidWhatAndWhen(t *testing.T) {
	t.Parallel()
	for format, date := range map[payfile.Format]string{
		payfile.Pain03: "<ReqdExctnDt>2026-03-31<", payfile.Pain09: "<ReqdExctnDt><Dt>2026-03-31<",
	} {
		file := fileTo(format, destination(format), destination(format, "iban", "gb82 west 1234 5698 7654 32"))
		first, second := id.NumberOf(file.Transfers[0].Order), id.NumberOf(file.Transfers[1].Order)
		file.Transfers[1].Description = "in place of " + string(first)
		document := write(t, bankOf(t, format), file)
		message := "rmt" + string(file.ID[len("rmt_"):])
		assert.Equal(t, sepaFile{
			MessageID: message, CreatedAt: "2026-03-30T09:15:00+02:00", Count: 2, Sum: "30.03",
			BatchID: message, BatchSum: "30.03", Debtor: "Laden + Sohne GmbH", Account: iban, Agent: "NOTPROVIDED",
			Transfers: []sepaTransfer{
				{first, "10.01", "Erika Beispiel", "NL91ABNA0417164300", string(first) + " Marz earnings + 'tips'"},
				{second, "20.02", "Erika Beispiel", "GB82WEST12345698765432", string(second)},
			},
		}, readSEPA(t, document))
		assert.Contains(t, strings.Join(strings.Fields(string(document)), ""), date)
	}
}

func TestANameIsTransliterated(t *testing.T) {
	t.Parallel()
	for given, want := range map[string]string{
		"Jürgen Groß":            "Jurgen Gross",
		"Jose\u0301 Nuñez":       "Jose Nunez",
		"Łukasz Żółć":            "Lukasz Zolc",
		"Søren Æbelø":            "Soren AEbelo",
		"Şükrü Çağlayan":         "Sukru Caglayan",
		"Nguyễn Đức":             "Nguyen Duc",
		"Иван Петров":            "Ivan Petrov",
		"Νίκος":                  "Nikos",
		"王小明":                    "Wang Xiao Ming",
		"𝐁𝐨𝐥𝐝 Ｓｈｏｐ 🌻":            "Bold Shop",
		"O’Neill & Co_op\r\nLtd": "O'Neill + Co-op Ltd",
	} {
		file := fileTo(payfile.Pain09, destination(payfile.Pain09, "name", given))
		assert.Equal(t, want, readSEPA(t, write(t, bankOf(t, payfile.Pain09), file)).Transfers[0].Name)
	}
}

// anyTransfer draws a file whose name and description are any text that a payout is accepted with.
func anyTransfer(t *rapid.T, bank payfile.Bank) (payfile.File, wire.Pairs) {
	details := destination(bank.Format, "name", rapid.StringN(0, 30, -1).Draw(t, "name")+"x"+
		rapid.StringN(0, 39, -1).Draw(t, "surname"))
	file := fileTo(bank.Format, details)
	file.Transfers[0].Description = rapid.StringN(0, 300, -1).Draw(t, "description")
	if bank.CheckTransfer("to", details, file.Transfers[0].Amount) != nil {
		t.Skip("the payout is refused")
	}
	return file, details
}

func TestAnyAcceptedTextFitsSEPA(t *testing.T) {
	t.Parallel()
	bank := bankOf(t, payfile.Pain09)
	rapid.Check(t, func(t *rapid.T) {
		file, details := anyTransfer(t, bank)
		read := readSEPA(t, write(t, bank, file)).Transfers
		require.Len(t, read, 1)
		assert.Equal(t, details["iban"], read[0].Account)
		assert.Regexp(t, sepaText, read[0].Name)
		assert.Regexp(t, sepaText, read[0].Text)
		assert.LessOrEqual(t, len(read[0].Name), 70)
		assert.LessOrEqual(t, len(read[0].Text), 140)
	})
}
