package channels

import (
	"cmp"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"

	"github.com/payloom/payloom/internal/payments/payees"
)

// Errors of the HTTP client quote the whole URL, whose query may be signed or carry a token.
var urlQuery = regexp.MustCompile(`(https?://[^\s"?]*)\?[^\s"]*`)

// Redact takes the channel's secrets, and the queries of URLs, out of a text.
func (c *Configured) Redact(text string) string {
	return urlQuery.ReplaceAllString(c.hideSecrets(text), "$1")
}

// withoutPayee masks each detail of a payout's destination, in any case and however a URL or a quotation escapes it.
func withoutPayee(text string, order Order) string {
	masks := map[string]string{}
	for _, detail := range order.Destination {
		// One letter would be found everywhere, and is nobody's name.
		if len(detail) > 1 {
			for _, form := range []string{
				detail, url.PathEscape(detail), url.QueryEscape(detail), unquoted(strconv.Quote(detail)),
				unquoted(strconv.QuoteToASCII(detail)),
			} {
				masks[form] = payees.Mask(detail)
			}
		}
	}
	// Longest first: masking a name that is part of an address would leave the rest of the address.
	for _, form := range slices.SortedFunc(maps.Keys(masks), func(a, b string) int {
		return cmp.Or(len(b)-len(a), cmp.Compare(a, b))
	}) {
		text = regexp.MustCompile("(?i)"+regexp.QuoteMeta(form)).ReplaceAllLiteralString(text, masks[form])
	}
	return text
}

func unquoted(quoted string) string { return quoted[1 : len(quoted)-1] }
