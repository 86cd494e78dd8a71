package statement

import (
	"io"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
)

// chinaZone is that of every time in a bill of WeChat Pay or Alipay.
var chinaZone = time.FixedZone("UTC+8", 8*60*60)

// wechatBill is one kind of bill: a header, rows, the summary's header, and the summary.
type wechatBill struct {
	required, optional []string
	// freeText is the column in which a merchant's own words may look like the start of a cell.
	freeText string
	// count names the summary's first column.
	count string
	// totals names its other columns, by what they add up.
	totals map[string]wechatSum
	// line reads a row, and adds it to the sums.
	line func(*row, wechatSums) Line
}

func readWeChatPay(r *reading, file *io.SectionReader) error {
	names := slices.Concat(wechatTradeBill.required, wechatFundFlowBill.required)
	d := dialect{names: names, encoding: unicode.UTF8, quoting: backticks, zone: chinaZone, day: r.Day, point: true}
	return readTable(file, d, func(t *table) error {
		switch {
		case t.place(wechatBookedAt) >= 0:
			return wechatFundFlowBill.read(r, t)
		case t.place(wechatTradedAt) >= 0:
			return wechatTradeBill.read(r, t)
		case strings.ContainsRune(strings.Join(t.header, ""), '\uFFFD'):
			return faultAt(t.number,
				"the header is not UTF-8 text; use the bill as it was downloaded, and decompressed")
		}
		return faultAt(t.number, "a WeChat Pay bill begins with a header that has %s or %s among its columns",
			wechatTradedAt, wechatBookedAt)
	})
}

func (b wechatBill) read(r *reading, t *table) error {
	if err := t.findColumns(b.required, b.optional); err != nil {
		return err
	}
	t.spellAs(r.Mapping)
	free, sums := t.place(b.freeText), wechatSums{}
	for {
		switch more, err := t.next(); {
		case err != nil:
			return err
		case !more:
			return faultAt(t.number+1, "the file ends with no summary, so it may be cut short")
		case t.first() == b.count:
			return b.checkSummary(r, t, sums)
		}
		if surplus := len(t.cells) - t.named; surplus > 0 && free >= 0 && t.splitAtMarks() {
			// The summary proves that the rest are in their places.
			t.cells = slices.Delete(t.cells, free, free+surplus)
		}
		if err := t.fit(); err != nil {
			return err
		}
		line := b.line(&t.row, sums)
		if t.fault != nil {
			return t.fault
		}
		sums.count(wechatRows)
		if err := r.emit(t.number, line); err != nil {
			return err
		}
	}
}
