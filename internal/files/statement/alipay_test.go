package statement_test

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/unicode"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/files/statement"
)

const (
	alipayYuan money.Currency = "CNY"

	alipayTrades = "#支付宝业务明细查询\n#账号：[20880000000000010156]\n#起始日期：[2024年03月14日 00:00:00]   终止日期：[2024年03月15日 00:00:00]\n#----业务明细列表----\n" +
		"支付宝交易号,商户订单号,业务类型,商品名称,创建时间,完成时间,订单金额（元）,商家实收（元）,商家优惠（元）,退款批次号/请求号,服务费（元）,备注\n" +
		"2024031422001\t,pay1\t,交易\t,龙井,2024-03-14 19:59:00,2024-03-14 20:00:00,19.90,18.90,1.00\t,\t,-0.12,\n" +
		"2024031422001\t,pay1\t,退款\t,龙井,2024-03-14 19:59:00,2024-03-14 20:00:00,-2.68,-2.68,0.00\t,ref1\t,0.02,太淡\n" +
		"#----业务明细列表结束----\n#交易合计：1笔，商家实收共18.90元，商家优惠共1.00元\n#退款合计：1笔，商家实收退款共-2.68元，商家优惠退款共0.00元\n"
)

var alipayLines = []statement.Line{
	{
		Type: statement.Payment, OrderNo: "pay1", ChannelRef: "2024031422001", Amount: alipayYuan.Of(19_90),
		Fee: alipayYuan.Of(12), Time: noon,
	},
	{
		Type: statement.Refund, OrderNo: "ref1", ChannelRef: "2024031422001/ref1", Amount: alipayYuan.Of(-2_68),
		Fee: alipayYuan.Of(-2), Time: noon,
	},
}

func gb18030(t *testing.T, text string) string {
	encoded, err := simplifiedchinese.GB18030.NewEncoder().String(text)
	require.NoError(t, err)
	return encoded
}

// alipayZip takes each member's name and then its content.
func alipayZip(t *testing.T, members ...string) string {
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	for n := 0; n < len(members); n += 2 {
		content, err := archive.CreateHeader(&zip.FileHeader{Name: gb18030(t, members[n]), NonUTF8: true})
		require.NoError(t, err)
		_, err = io.WriteString(content, gb18030(t, members[n+1]))
		require.NoError(t, err)
	}
	require.NoError(t, archive.Close())
	return file.String()
}

func readAlipay(file string) ([]statement.Line, error) {
	return read(strings.NewReader(file), statement.Alipay)
}

func alipayFault(t *testing.T, file string) error {
	t.Helper()
	_, err := readAlipay(file)
	var fault *statement.Error
	require.ErrorAs(t, err, &fault)
	return fault
}

func TestAnAlipayBillReadsTheSameHoweverItIsSaved(t *testing.T) {
	t.Parallel()
	edited := func(pairs ...string) string { return gb18030(t, strings.NewReplacer(pairs...).Replace(alipayTrades)) }
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(alipayTrades)
	require.NoError(t, err)
	for name, file := range map[string]string{
		"as downloaded":         alipayZip(t, "1_业务明细(汇总).csv", "#汇总\n", "1_业务明细.csv", alipayTrades),
		"zipped again on a Mac": alipayZip(t, "账单/业务明细.CSV", alipayTrades, "__MACOSX/账单/._业务明细.CSV", "\x00"),
		"unzipped":              edited(),
		"UTF-8 with a mark":     "\uFEFF" + alipayTrades,
		"UTF-16":                utf16,
		"CRLF and empty rows":   edited("\n", "\r\n,,,\r\n\r\n"),
		"semicolons":            edited(",", ";"),
		"no tabs":               edited("\t", ""),
		"narrow brackets":       edited("（", "(", "）", ")"),
		"an older header":       edited("退款批次号/请求号", "退款批次号"),
		"another column":        edited("业务类型,", "业务类型,门店,", "交易\t,", "交易\t,一,", "退款\t,", "退款\t,二,"),
		"columns in another order": edited("商户订单号,业务类型", "业务类型,商户订单号", "pay1\t,交易\t", "交易,pay1",
			"pay1\t,退款\t", "退款,pay1"),
		"quoted cells":               edited("龙井", "\"龙井,\n\"\"特级\"\"\"", "19.90", `"19.90"`),
		"commas that are not quoted": edited("龙井", `龙井,5" 罐,特级`, "太淡", "太淡,太贵"),
		"other signs":                edited("-0.12", "0.12", "0.02", "-0.02", "-2.68", "2.68"),
		"a spreadsheet's own forms": edited("2024-03-14 20:00:00", "2024/3/14 20:00", "19.90,", "19.9,",
			"元\n", "元,,,,\n"),
	} {
		lines, err := readAlipay(file)
		require.NoError(t, err, name)
		assert.Equal(t, alipayLines, lines, name)
	}
}

func TestAFaultInAnAlipayBillIsLocated(t *testing.T) {
	t.Parallel()
	for cause, edit := range map[string][2]string{
		"row 5, column 服务费（元）: the header has no such column":               {"服务费", "费用"},
		"row 5, column 商户订单号: the header has it twice":                      {"备注", "商户订单号"},
		"row 6, column 支付宝交易号: a spreadsheet has turned":                    {"2024031422001\t", "2.02403E+27"},
		"row 6, column 支付宝交易号: is empty":                                    {"2024031422001", ""},
		"row 6, column 订单金额（元）: 19.901 is finer":                            {"19.90", "19.901"},
		`row 6, column 完成时间: "03/04/2024 20:00:00" is ambiguous`:            {"2024-03-14 20", "03/04/2024 20"},
		"row 6, column 备注: the row has 11 cells":                            {"-0.12,", "-0.12"},
		"row 6: a row may have at most 65536 bytes":                         {"龙井", `"` + strings.Repeat("x", 80<<10)},
		"row 9, column 交易合计: it counts 2 lines, but the file has 1":         {"1笔", "2笔"},
		"row 9, column 交易合计: it states 18.90, but the lines add up to 8.90": {"18.90", "8.90"},
		"row 9, column 交易合计: it states 1.00, but the lines add up to 2.00":  {"1.00\t", "2.00"},
		"row 10, column 退款合计: it states 2.69":                               {"共-2.68", "共-2.69"},
		"row 10: a line follows the totals":                                 {"#退款合计", "1,2\n#退款合计"},
	} {
		assert.ErrorContains(t, alipayFault(t, gb18030(t, strings.Replace(alipayTrades, edit[0], edit[1], 1))), cause)
	}
	assert.ErrorContains(t, alipayFault(t, alipayTrades), "Unicode with a byte order mark")
}

func TestAnAlipayBillThatIsCutAnywhereIsRefused(t *testing.T) {
	t.Parallel()
	for _, whole := range []string{
		gb18030(t, strings.TrimSpace(alipayTrades)), alipayZip(t, "业务明细.csv", alipayTrades),
	} {
		for size := range len(whole) {
			assert.Error(t, alipayFault(t, whole[:size]))
		}
	}
}

func TestEachDetailOfAnAlipayBillIsReadAndChecked(t *testing.T) {
	t.Parallel()
	lines, err := readAlipay(alipayZip(t, "明细_1.csv", alipayTrades, "明细_2.csv", alipayTrades))
	require.NoError(t, err)
	assert.Len(t, lines, 4)

	cut, _, _ := strings.Cut(alipayTrades, "#退款合计")
	assert.ErrorContains(t, alipayFault(t, alipayZip(t, "明细_1.csv", alipayTrades, "明细_2.csv", cut)),
		`in "明细_2.csv": the file ends without this total`)

	for line, err := range stream(strings.NewReader(alipayZip(t, "明细.csv", cut)), statement.Alipay) {
		require.NoError(t, err, "a line comes before the rest is read")
		assert.Equal(t, alipayLines[0], line)
		break
	}
}

func TestAnAlipayArchiveHasLimits(t *testing.T) {
	t.Parallel()
	declaring := func(members int, size uint64) string {
		var file bytes.Buffer
		archive := zip.NewWriter(&file)
		for n := range members {
			content, err := archive.CreateRaw(&zip.FileHeader{
				Name: fmt.Sprintf("%d.csv", n), UncompressedSize64: size, CompressedSize64: 2,
			})
			require.NoError(t, err)
			_, err = io.WriteString(content, "#\n")
			require.NoError(t, err)
		}
		require.NoError(t, archive.Close())
		return file.String()
	}
	for _, wrong := range [][2]string{
		{"at most 4096 MiB once unzipped", declaring(2, statement.MaxSize/2+1)},
		{"at most 1000 members", declaring(1001, 2)},
		{"damaged", declaring(1, 1)},
		{"damaged", strings.Replace(alipayZip(t, "明细.csv", alipayTrades), "19.90", "19.80", 1)},
		{"no detail CSV", alipayZip(t, "明细(汇总).csv", alipayTrades)},
	} {
		assert.ErrorContains(t, alipayFault(t, wrong[1]), wrong[0])
	}

	crowded := &meteredFile{Reader: strings.NewReader(declaring(50_000, 2)), left: 1 << 20}
	_, err := read(crowded, statement.Alipay)
	assert.ErrorContains(t, err, "at most 1000 members", "a huge directory is not read to its end")
}

var errMeterRanOut = errors.New("the disk has failed")

// meteredFile fails once it has given that many bytes.
type meteredFile struct {
	*strings.Reader
	left int
}

func (f *meteredFile) ReadAt(p []byte, offset int64) (int, error) {
	if f.left -= len(p); f.left < 0 {
		return 0, errMeterRanOut
	}
	return f.Reader.ReadAt(p, offset)
}

func TestAFailingDiskIsNotBlamedOnAnAlipayBill(t *testing.T) {
	t.Parallel()
	_, err := read(&meteredFile{Reader: strings.NewReader(alipayZip(t, "明细.csv", alipayTrades)), left: 10},
		statement.Alipay)
	assert.Equal(t, errMeterRanOut, err)
}

func TestARowOfAnAlipayAccountBillIsKnownByItsWordAndNumber(t *testing.T) {
	t.Parallel()
	paid, out := id.NumberOf(id.NewOrder("pay")), id.NumberOf(id.NewOrder("out"))
	for _, entry := range []struct {
		word   string
		number id.OrderNo
		fen    int64
		want   statement.Type
	}{
		{"转账", out, -1_00, statement.Payout},
		{"其它", out, 1_00, statement.Return},
		{"收费", out, -1_00, statement.Fee},
		{"退费", out, 1_00, statement.Fee},
		{"收费", "", -1_00, statement.Fee},
		{"提现", "", -1_00, statement.Withdrawal},
		// The trade bill has these.
		{"在线支付", paid, 1_00, "在线支付"},
		{"交易付款", "theirs", 1_00, "交易付款"},
		{"交易退款", paid, -1_00, "交易退款"},
		{"收费", paid, -1_00, "收费"},
		// It may not have these, so they must not be passed over.
		{"其它", paid, -1_00, statement.AlipayOther},
		{"收费", "theirs", -1_00, statement.AlipayOtherFee},
		{"在线支付", "theirs", -1_00, statement.AlipayOther},
		{"转账", "theirs", -1_00, statement.AlipayOther},
		{"转账", "", 1_00, statement.AlipayOther},
	} {
		income, expense := max(entry.fen, 0)/100, min(entry.fen, 0)/100
		lines, err := readAlipay(gb18030(t, fmt.Sprintf("账务流水号,商户订单号,发生时间,收入金额（+元）,支出金额（-元）,业务类型\n"+
			"77\t,%s\t,2024-03-14 20:00:00,%d.00,%d.00,%s\n#支出合计：%d笔，共%[3]d.00元\n#收入合计：%[2]d笔，共%[2]d.00元\n",
			entry.number, income, expense, entry.word, -expense)))
		require.NoError(t, err)
		assert.Equal(t, []statement.Line{
			{
				Type: entry.want, OrderNo: entry.number, ChannelRef: "77", Amount: alipayYuan.Of(entry.fen),
				Fee: alipayYuan.Of(0), Time: noon,
			},
		}, lines, entry.word)
	}
}
