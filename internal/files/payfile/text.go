package payfile

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"github.com/gosimple/unidecode"
	"golang.org/x/text/unicode/norm"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/files/statement"
)

// maxText is the room that a transfer has for its remittance text.
const maxText = 140

var (
	outsideSEPA = regexp.MustCompile(`[^A-Za-z0-9/?:().,'+ -]`)
	// An addenda's readers part their fields by *, \ and ~, so NACHA is given little more than SEPA is.
	outsideACH = regexp.MustCompile(`[^A-Za-z0-9/?:().,'+& -]`)

	// lookAlikes stand in for the signs that neither scheme has. The transliteration writes [?] for what it lacks.
	lookAlikes = strings.NewReplacer("[?]", " ", `"`, "'", "`", "'", "_", "-", ";", ",", "!", ".", `\`, "/",
		"[", "(", "]", ")", "{", "(", "}", ")", "@", "(at)")
)

// spell writes a text in the characters that the format has.
func (f Format) spell(text string) string {
	switch f {
	case Pain03, Pain09:
		return oneLine(outsideSEPA.ReplaceAllString(strings.ReplaceAll(transliterate(text), "&", "+"), " "))
	case NACHA:
		return oneLine(outsideACH.ReplaceAllString(transliterate(text), " "))
	default:
		return oneLine(text)
	}
}

// transliterate first gives each letter its usual form, as the tables do not know those of formulas or typesetting.
func transliterate(text string) string {
	return lookAlikes.Replace(unidecode.Unidecode(norm.NFKC.String(oneLine(text))))
}

// fit spells a text, and ends it where its field does.
func (f Format) fit(text string, room int) string {
	return strings.TrimSpace(fmt.Sprintf("%.*s", room, f.spell(text)))
}

// checkName refuses a name of which the format's field would show no letter or digit.
func (f Format) checkName(in *validate.Checker, field, name string, room int) {
	in.Required(field, name, MaxName)
	isLegible := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
	if !strings.ContainsFunc(f.fit(name, room), isLegible) {
		in.Fail(field, "has nothing that can be written in Latin letters or digits, which the bank's %s files need", f)
	}
}

// text is what the payee's statement shows. Our own statement's line is matched by the order's number in it. So that
// comes first, where no bank cuts it off, and is the only one.
func (f Format) text(t Transfer, room int) string {
	number := id.NumberOf(t.Order)
	text := f.fit(string(number)+" "+t.Description, room)
	if statement.OrderIn(text) != number {
		return string(number)
	}
	return text
}

// oneLine keeps a user's text from making a row of its own in a bank's reader.
func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool {
		return unicode.IsSpace(r) || unicode.IsControl(r)
	}), " ")
}
