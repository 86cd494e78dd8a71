package statement_test

import (
	"bytes"
	"context"
	"iter"
	"os"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/payloom/payloom/internal/files/statement"
)

func stream(file statement.File, format statement.Format) iter.Seq2[statement.Line, error] {
	return statement.Lines(context.Background(), statement.Part{Layout: statement.Layout{Format: format}, Content: file})
}

func TestAFileTellsItsFormat(t *testing.T) {
	t.Parallel()
	for want, files := range map[statement.Format][]string{
		statement.CSV: {
			header + row, "", "交易时间,金额\n",
			header + strings.Replace(row, "ref1", "BkToCstmrStmt balance_transaction_id", 1),
		},
		statement.XLSX:      {workbook(t, 1, false, "Data")},
		statement.Camt053:   {camt, utf16(t, camt)},
		statement.MT940:     {mt940},
		statement.Stripe:    {stripeReport, "March\n" + strings.ToUpper(stripeReport)},
		statement.Alipay:    {gb18030(t, alipayTrades), alipayZip(t, "明细.csv", alipayTrades)},
		statement.WeChatPay: {wechatAllBill, wechatFlowBill},
	} {
		for n, file := range files {
			format, err := statement.Detect(strings.NewReader(file))
			assert.NoError(t, err)
			assert.Equal(t, want, format, n)
		}
	}
}

func TestAnUnbalancedBillStillGivesItsLines(t *testing.T) {
	t.Parallel()
	for _, bill := range []string{
		strings.Replace(wechatAllBill, "`2.0", "`3.0", 1), gb18030(t, strings.Replace(alipayTrades, "1笔", "2笔", 1)),
	} {
		all := readAll(t, bill)
		assert.Len(t, all[0].Lines, 2)
		assert.NotNil(t, all[0].Imbalance)
	}
}

// sampleLayout reads the mapping that lies beside a sample, if one does.
func sampleLayout(t *testing.T, path string) statement.Layout {
	t.Helper()
	text, err := os.ReadFile(path + ".yaml")
	if os.IsNotExist(err) {
		return statement.Layout{}
	}
	require.NoError(t, err)
	var config struct {
		Channels []struct{ Statement *statement.Mapping }
	}
	require.NoError(t, yaml.Unmarshal(text, &config))
	return statement.Layout{Mapping: config.Channels[0].Statement, OfBank: true}
}

func TestOutsideSamplesReadAsExpected(t *testing.T) {
	t.Parallel()
	const folder = "../../../../shared/statements/"
	expected, err := os.ReadFile(folder + "EXPECTED.tsv")
	if os.IsNotExist(err) {
		t.Skip("the samples are not here")
	}
	require.NoError(t, err)
	for _, sample := range strings.Split(strings.TrimSpace(string(expected)), "\n")[1:] {
		want := strings.Fields(sample)
		file, err := os.ReadFile(folder + want[0])
		require.NoError(t, err)
		layout := sampleLayout(t, folder+want[0])
		all, err := statement.ReadAll(statement.Part{Layout: layout, Content: bytes.NewReader(file)})
		if !assert.NoError(t, err, want[0]) {
			continue
		}
		count, sum, currency, balanced := 0, decimal.Zero, string(all[0].Currency), true
		for _, each := range all {
			count, balanced = count+len(each.Lines), balanced && each.Imbalance == nil
			if each.Currency != all[0].Currency {
				currency = "several"
			}
			for _, line := range each.Lines {
				sum = sum.Add(decimal.RequireFromString(line.Amount.Decimal()))
			}
		}
		want[2] = decimal.RequireFromString(want[2]).String()
		got := []string{strconv.Itoa(count), sum.String(), currency, strconv.FormatBool(balanced)}
		assert.Equal(t, want[1:], got,
			want[0])
		_, err = readWith(string(file), layout)
		assert.Equal(t, balanced, err == nil, want[0])
	}
}

// fuzzFormat holds that any file is refused with its row, or gives lines that can be stored and that add up as they are
// said to.
func fuzzFormat(f *testing.F, format statement.Format, seeds ...string) {
	for _, seed := range seeds {
		f.Add(seed)
		f.Add(seed[:len(seed)/2])
	}
	f.Fuzz(func(t *testing.T, text string) {
		all, err := statement.ReadAll(statement.Part{
			Layout: statement.Layout{Format: format}, Content: strings.NewReader(text),
		})
		if err != nil {
			var fault *statement.Error
			require.ErrorAs(t, err, &fault)
			require.Positive(t, fault.Row)
		}
		bankRefs := map[string]bool{}
		for _, each := range all {
			var sum int64
			for _, line := range each.Lines {
				stored := string(line.Type) + string(line.OrderNo) + line.ChannelRef + line.Text
				require.True(t, line.ChannelRef != "" && utf8.ValidString(stored) && !strings.Contains(stored, "\x00"),
					line)
				require.False(t, bankRefs[line.ChannelRef], line)
				bankRefs[line.ChannelRef], sum = format == statement.MT940 ||
					format == statement.Camt053, sum+line.Amount.Minor
			}
			if each.Opening != nil && each.Closing != nil && each.Imbalance == nil {
				require.Equal(t, each.Closing.Minor, each.Opening.Minor+sum)
			}
		}
	})
}

func FuzzMT940(f *testing.F)     { fuzzFormat(f, statement.MT940, mt940) }
func FuzzCamt053(f *testing.F)   { fuzzFormat(f, statement.Camt053, camt) }
func FuzzStripe(f *testing.F)    { fuzzFormat(f, statement.Stripe, stripeReport) }
func FuzzAlipay(f *testing.F)    { fuzzFormat(f, statement.Alipay, "\uFEFF"+alipayTrades) }
func FuzzWeChatPay(f *testing.F) { fuzzFormat(f, statement.WeChatPay, wechatAllBill, wechatFlowBill) }
func FuzzDetected(f *testing.F) {
	fuzzFormat(f, "", mt940, camt, stripeReport, header+row, "PK\x03\x04")
}
