// Package filename owns the names of downloads, which say what a file is, whose it is and which period it covers.
package filename

import (
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/clock"
)

// Limits in bytes. File systems take 255.
const maxPart, maxName = 48, 200

// Of joins the parts that are not empty. A part may be anybody's text: only its letters, digits and underscores
// are kept, so that it cannot give a file a folder or an extension.
func Of(parts ...string) string {
	var kept []string
	for _, part := range parts {
		words := strings.FieldsFunc(part, func(r rune) bool { return !isPlain(r) })
		kept = append(kept, cut(strings.Join(words, "-"), maxPart))
	}
	return cut(strings.Join(slices.DeleteFunc(kept, func(part string) bool { return part == "" }), "-"), maxName)
}

func isPlain(r rune) bool {
	return r == '_' || unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark)
}

func cut(text string, bytes int) string {
	return strings.TrimRight(strings.ToValidUTF8(text[:min(len(text), bytes)], ""), "-")
}

// Days names the days from one to another, both included. The first may be empty.
func Days[D ~string](from, to D) string {
	switch from {
	case "":
		return "through-" + string(to)
	case to:
		return string(to)
	}
	return string(from) + "-to-" + string(to)
}

// Between is [Days] for the time from one moment until just before another. A zero end is now.
func Between(since, before time.Time, zone *time.Location) string {
	var from calendar.Date
	if !since.IsZero() {
		from = calendar.DateOf(since, zone)
	}
	last := clock.Now()
	if !before.IsZero() {
		last = before.Add(-time.Nanosecond)
	}
	return Days(from, calendar.DateOf(last, zone))
}

// Disposition returns the Content-Disposition of a file to be saved. A name that is not ASCII is given twice, as
// RFC 6266 has it: whole for browsers, and reduced for programs that read only the plain parameter.
func Disposition(name string) string {
	keep := func(most rune) func(rune) rune {
		return func(r rune) rune {
			if r <= most && (isPlain(r) || r == '-' || r == '.') {
				return r
			}
			return '_'
		}
	}
	whole, ascii := strings.Map(keep(unicode.MaxRune), name), strings.Map(keep(unicode.MaxASCII), name)
	header := `attachment; filename="` + ascii + `"`
	if whole != ascii {
		header += "; filename*=UTF-8''" + url.PathEscape(whole)
	}
	return header
}
