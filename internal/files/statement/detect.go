package statement

import (
	"archive/zip"
	"cmp"
	"io"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/unicode"
)

var (
	camtStart   = regexp.MustCompile(`(?s)^\s*<.*(BkToCstmr|camt\.05)`)
	camtMessage = regexp.MustCompile(`BkToCstmr\w+`)
	bai2Start   = regexp.MustCompile(`^\s*01,[^,\n]*,[^,\n]*,[0-9]{6},[0-9]{0,4},.*(?:[\r\n]|/ *(?:02|88),|$)`)
	ofxStart    = regexp.MustCompile(`(?is)^\s*(?:OFXHEADER\s*:|<OFX>|<.*<(?:\?OFX\s|OFX>))`)
	mt940Start  = regexp.MustCompile(`(?s)[\r\n]:25P?:.*[\r\n]:(28C?|60[FM]):`)
)

// Detect tells a file's format from its content. Text of no other format is [CSV].
func Detect(file File) (format Format, err error) {
	err = examine(file, func(file *io.SectionReader) error {
		if !startsWith(file, zipMagic) {
			head, err := io.ReadAll(io.LimitReader(file, maxRowSize))
			format = detectText(string(head))
			return err
		}
		archive, err := openArchive(file, MaxSize)
		if err != nil {
			return err
		}
		if format = Alipay; slices.ContainsFunc(archive.File, func(member *zip.File) bool {
			return member.Name == "[Content_Types].xml"
		}) {
			format = XLSX
		}
		return nil
	})
	if err != nil {
		return "", err
	}
	return format, nil
}

func detectText(head string) Format {
	// Decoders replace what they cannot read, and a string never fails.
	text, _ := io.ReadAll(decoded(strings.NewReader(head), unicode.UTF8))
	chinese, _ := io.ReadAll(decoded(strings.NewReader(head), simplifiedchinese.GB18030))
	if format := detectReport(text); format != "" {
		return format
	}
	if camtStart.Match(text) {
		return cmp.Or(camtMessages[string(camtMessage.Find(text))].format, Camt053)
	}
	// A provider's own file may share a few names with a bill, so it takes those that only the bill has.
	has := func(names ...string) bool {
		return findHeader(string(text), names).known == len(names) ||
			findHeader(string(chinese), names).known == len(names)
	}
	switch {
	case has(csvColumns...):
		return CSV
	case has(wechatTradedAt, wechatTradeID), has(wechatBookedAt, wechatBusinessID):
		return WeChatPay
	case has(alipayTradeNo, alipayKind), has(alipayEntryNo, alipayKind):
		return Alipay
	case has(stripeID, stripeCategory), has(stripeID, stripeGross):
		return Stripe
	case has(paypalDate, paypalZone, paypalGross, paypalFee, paypalID), paypalSearchStart.Match(text):
		return PayPal
	case bai2Start.Match(text):
		return BAI2
	case ofxStart.Match(text):
		return OFX
	case mt940Start.Match(text):
		return MT940
	}
	return CSV
}
