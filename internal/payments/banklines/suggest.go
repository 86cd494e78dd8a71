package banklines

import (
	"cmp"
	"slices"
	"strings"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/wire"
)

const (
	maxSuggestions = 5
	// Twice what SEPA carries, which leaves room for the bank's own words.
	maxText      = 280
	maxNameWords = 8

	// Two numbers of the same millisecond differ in about 15 places.
	numberTypos = 4
	// A number that was cut is still told by this much of its start, or of its end.
	numberStart, numberEnd = 18, 10
	// Shorter references and words would be found by chance.
	shortestWord, shortestWithTypo = 3, 6
)

// What each sign counts. A number or a reference outweighs amount and name, which many payments share.
const (
	forNumber           = 10
	forReference        = 7
	forAmount           = 3
	forName             = 3
	forPartOfName       = 1
	forSimilarReference = 1
	worthSuggesting     = 3
)

// Candidate is an open payment.
type Candidate struct {
	Order     id.Order
	Amount    money.Money
	Reference string
	// About is where a payer's name may stand: its description, its metadata and the name of its account.
	About string
}

// Fit is a payment that a line may be for.
type Fit struct {
	Candidate
	Reasons []wire.SuggestionReason
	score   int
}

// Suggest returns the few payments that fit a credit best, the best first. Equal ones keep their order.
func Suggest(amount money.Money, line Details, open []Candidate) []Fit {
	credit := credit{amount: amount, words: wordsOf(cut(line.Text, maxText)), name: nameWords(line.Name)}
	credit.text = []rune(strings.Join(credit.words, ""))
	credit.asNumber = lookalikes.Replace(string(credit.text))
	var fits []Fit
	for _, payment := range open {
		if fit := credit.fit(payment); fit.score >= worthSuggesting {
			fits = append(fits, fit)
		}
	}
	slices.SortStableFunc(fits, func(a, b Fit) int { return cmp.Compare(b.score, a.score) })
	return fits[:min(len(fits), maxSuggestions)]
}

// credit is a line, prepared for many comparisons.
type credit struct {
	amount      money.Money
	words, name []string
	text        []rune // the words with nothing between them
	asNumber    string // the same, with the digits that its letters may stand for
}

var lookalikes = strings.NewReplacer("o", "0", "i", "1", "l", "1")

func (c credit) fit(payment Candidate) Fit {
	fit := Fit{Candidate: payment}
	if payment.Amount.Currency != c.amount.Currency {
		return fit
	}
	count := func(reason wire.SuggestionReason, score int) {
		fit.Reasons, fit.score = append(fit.Reasons, reason), fit.score+score
	}
	if payment.Amount == c.amount {
		count(wire.SuggestionReasonAmount, forAmount)
	}
	if score := c.scoreName(payment.About); score > 0 {
		count(wire.SuggestionReasonName, score)
	}
	switch reference := strings.Join(wordsOf(payment.Reference), ""); {
	case c.nearlyHas(id.NumberOf(payment.Order)):
		count(wire.SuggestionReasonSimilarNumber, forNumber)
	case len(reference) >= shortestWord && spells(c.words, reference):
		count(wire.SuggestionReasonReference, forReference)
	case len(reference) >= shortestWithTypo && typosWithin(c.text, []rune(reference)) <= 1:
		count(wire.SuggestionReasonSimilarReference, forSimilarReference)
	}
	return fit
}

func (c credit) nearlyHas(order id.OrderNo) bool {
	number := lookalikes.Replace(string(order))
	return strings.Contains(c.asNumber, number[:numberStart]) ||
		strings.Contains(c.asNumber, number[len(number)-numberEnd:]) ||
		typosWithin([]rune(c.asNumber), []rune(number)) <= numberTypos
}

// scoreName takes the words in any order, since banks often put the surname first.
func (c credit) scoreName(about string) int {
	if len(c.name) == 0 {
		return 0
	}
	known, found := wordsOf(about), 0
	for _, word := range c.name {
		if slices.ContainsFunc(known, func(other string) bool { return alike(word, other) }) {
			found++
		}
	}
	switch {
	case found >= min(len(c.name), 2):
		return forName
	case found > 0:
		return forPartOfName
	}
	return 0
}

// alike allows a long word one letter's difference, as between Müller and Mueller.
func alike(a, b string) bool {
	if len(a) < len(b) {
		a, b = b, a
	}
	return a == b || len(b) >= shortestWithTypo && len(a)-len(b) <= 1 && typosWithin([]rune(b), []rune(a)) <= 1
}

// commonInNames tell nobody apart.
var commonInNames = []string{
	"and", "corp", "frau", "gmbh", "herr", "inc", "limited", "llc", "ltd", "mrs", "plc", "sarl", "the", "und",
}

func nameWords(name string) []string {
	words := slices.DeleteFunc(wordsOf(name), func(word string) bool {
		return len(word) < shortestWord || slices.Contains(commonInNames, word)
	})
	return words[:min(len(words), maxNameWords)]
}
