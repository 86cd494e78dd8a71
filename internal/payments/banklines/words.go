package banklines

import (
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// wordsOf returns a text's runs of letters and digits, in lower case and without accents, as banks drop those.
func wordsOf(text string) []string {
	return strings.Fields(strings.Map(func(letter rune) rune {
		switch {
		case unicode.Is(unicode.Mn, letter):
			return -1
		case unicode.IsLetter(letter) || unicode.IsDigit(letter):
			return unicode.ToLower(letter)
		}
		return ' '
	}, norm.NFKD.String(text)))
}

// spells reports whether some words in a row make up exactly the wanted text. So 1042 is not found in 10425.
func spells(words []string, wanted string) bool {
	for start := range words {
		rest := wanted
		for _, word := range words[start:] {
			var goesOn bool
			if rest, goesOn = strings.CutPrefix(rest, word); !goesOn {
				break
			}
			if rest == "" {
				return true
			}
		}
	}
	return false
}

// typosWithin returns the fewest letters to add, drop, change or swap for the wanted text to stand somewhere in text.
// It is the edit distance in which a match may start and end anywhere, which libraries for whole strings do not give.
func typosWithin(text, wanted []rune) int {
	// Each row has, for a start of the wanted text, the typos of its best match that ends at each place.
	older, last, row := make([]int, len(text)+1), make([]int, len(text)+1), make([]int, len(text)+1)
	for w, letter := range wanted {
		row[0] = w + 1
		for t, written := range text {
			changed := last[t]
			if written != letter {
				changed++
			}
			row[t+1] = min(changed, last[t+1]+1, row[t]+1)
			if w > 0 && t > 0 && letter == text[t-1] && written == wanted[w-1] {
				row[t+1] = min(row[t+1], older[t-1]+1)
			}
		}
		older, last, row = last, row, older
	}
	return slices.Min(last)
}
