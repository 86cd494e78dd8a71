package console

import (
	"cmp"
	"html/template"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/shopspring/decimal"

	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/staff/views"
)

// functions returns what templates can call. None makes markup: every result is escaped.
func functions(zone *time.Location) template.FuncMap {
	return template.FuncMap{
		"moment": func(t time.Time) string { return moment(t, zone, "2 Jan 2006, 15:04:05") },
		"exact":  func(t time.Time) string { return t.UTC().Format(time.RFC3339Nano) },
		"money":  amount, "side": side, "figure": grouped, "percent": percent, "count": count, "backlog": backlog,
		"words": words, "label": label, "sentence": sentence, "complaint": complaint, "capital": capital, "tone": tone,
		"indent":  indent,
		"nonzero": nonzero, "href": href, "link": linkTo, "linked": linked, "version": assetVersion,
		"list":    func(items ...string) []string { return items },
		"primary": toned("primary"), "danger": toned("danger"), "forms": func(forms ...*form) []*form { return forms },
		"behind": behind, "periodFiles": periodFiles,
		"hint": withHint, "required": required, "options": withOptions, "preset": preset,
		"shade": shade, "about": about, "successCaption": successCaption, "choices": withChoices,
	}
}

// moment names the zone by its offset, because an abbreviation such as CST stands for several.
func moment(t time.Time, zone *time.Location, layout string) string {
	return strings.TrimSuffix(t.In(zone).Format(layout+" UTC-07:00"), "+00:00")
}

// amount always names the currency by its code: a dollar sign stands for many.
func amount(figure string, currency money.Currency) string {
	return grouped(figure) + " " + string(currency)
}

// grouped puts commas between a decimal's thousands. Any other text stays as it is.
func grouped(figure string) string {
	digits, negative := strings.CutPrefix(figure, "-")
	whole, _, _ := strings.Cut(digits, ".")
	if strings.Trim(whole, "0123456789") != "" {
		return figure
	}
	for at := len(whole) - 3; at > 0; at -= 3 {
		digits = digits[:at] + "," + digits[at:]
	}
	if negative {
		return "−" + digits
	}
	return digits
}

func nonzero(figure string) bool { return strings.ContainsAny(figure, "123456789") }

// percent rounds down, so that only a rate with no failure reads as 100%.
func percent(rate *string) string {
	if rate == nil {
		return "–"
	}
	return decimal.RequireFromString(*rate).Shift(2).Truncate(1).String() + "%"
}

func count(n int) string { return grouped(strconv.Itoa(n)) }

func backlog(n int) string {
	if n >= views.MaxCount {
		return count(n) + "+"
	}
	return count(n)
}

// words turns a name such as amount_mismatch into what a person would write.
func words(name string) string { return strings.ReplaceAll(name, "_", " ") }

func label(name string) string { return capital(words(name)) }

func capital(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	if size == 0 {
		return ""
	}
	return string(unicode.ToUpper(first)) + text[size:]
}

func sentence(text string) string { return strings.TrimSuffix(capital(text), ".") + "." }

func complaint(p *problem.Problem) string {
	if p.Field == "" {
		return sentence(p.Detail)
	}
	return sentence(words(inputOf(p)) + ": " + p.Detail)
}

// inputOf names the input that a problem is about. A form knows nothing of a proposal's payload.
func inputOf(p *problem.Problem) string { return p.Field[strings.LastIndex(p.Field, ".")+1:] }

var tones = map[string]string{
	"good": "paid settled won executed approved completed delivered resolved captured normal enabled healthy " +
		"live allow active done complete",
	"bad":  "failed lost rejected dead down deny returned blocked",
	"wait": "paying pending proposed open held frozen paused degraded review challenge unknown handed_over unfinished",
	"info": "created running refunded partly_won shadow ready",
}

// tone returns the colour of a status. The word is always shown with it.
func tone(status string) string {
	var found string
	for name, statuses := range tones {
		if strings.Contains(" "+statuses+" ", " "+status+" ") {
			found = name
		}
	}
	return cmp.Or(found, "plain")
}

func indent(value jsontext.Value) (string, error) {
	if len(value) == 0 {
		return "", nil
	}
	value = value.Clone()
	err := value.Indent(jsontext.WithIndent("  "))
	return string(value), err
}
