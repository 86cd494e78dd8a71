package statement

import (
	"io"
	"regexp"
	"strings"

	"golang.org/x/text/encoding"
)

const mt942 = "an MT942 interim report"

// unreadFormats tells the files that banks hand out and that have no reader. A name may quote the pattern's groups.
var unreadFormats = []struct {
	name    string
	pattern *regexp.Regexp
}{
	{mt942, regexp.MustCompile(
		`\{2:[IO]942|(?m)^:942:|^:28C?:.*[\r\n]+:(?:34F|13D?):.*[\r\n]+:(?:34F|13D?|61|90[CD]):`,
	)},
	{"an MT$1 message", regexp.MustCompile(`^\W*(?:\{1:[^}]*\})?\{2:[IO]([0-8][0-9]{2}|9[0-36-9][0-9]|941)`)},
	{"a $1 message", regexp.MustCompile(
		`(?s)^\s*<.*?xsd:((?:pacs|acmt|remt)\.[0-9]{3}|pain\.0(?:0[13-9]|[1-9][0-9])|camt\.0(?:5[05-9]|[0-46-9][0-9]))`,
	)},
	{"a PDF document", regexp.MustCompile(`^%PDF-`)},
	{"an encrypted PGP message", regexp.MustCompile(`^\s*-----BEGIN PGP MESSAGE`)},
	{"a QIF export", regexp.MustCompile(`(?i)^\s*!(?:Type:|Account\s)`)},
	{"an EDIFACT message", regexp.MustCompile(`^\s*(?:UNA:\+|UNB\+)`)},
	{"a CODA statement", regexp.MustCompile(`^00000[0-9]{9}05.{111}2[\r\n]`)},
	{"a CFONB 120 statement", regexp.MustCompile(`^01[0-9]{5}.{4}[0-9]{5}[A-Z]{3}.{101}[\r\n]`)},
	{"a Norma 43 statement", regexp.MustCompile(`^11[0-9]{30}[12][0-9]{17}.{30}[\r\n]`)},
}

// refuseByName names the format of a file that could not be read, if it is a known one.
func refuseByName(file *io.SectionReader) error {
	// The file has been read before, and whatever can be read again is enough.
	head, _ := io.ReadAll(decoded(io.NewSectionReader(file, 0, maxRowSize), encoding.Nop))
	text := strings.ReplaceAll(string(head), "\r", "\n")
	for _, format := range unreadFormats {
		if at := format.pattern.FindStringSubmatchIndex(text); at != nil {
			return notRead(1, string(format.pattern.ExpandString(nil, format.name, text, at)))
		}
	}
	return nil
}

func notRead(row int, name string) error {
	return faultAt(row, "this is %s, which is not read; ask the bank for camt.053, MT940, BAI2, OFX or CSV", name)
}
