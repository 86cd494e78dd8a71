package validate

import (
	"net/url"
	"strings"
	"unicode"
)

// MaxURL is the most characters of an address.
const MaxURL = 2000

// ReturnURL checks an optional address that a buyer's browser is sent to.
func (c *Checker) ReturnURL(field, text string) string {
	if c.Text(field, text, MaxURL) == "" {
		return ""
	}
	// A browser drops or mends these, and could end up at another host than the one that was checked.
	misread := func(r rune) bool { return r == '\\' || unicode.IsSpace(r) || unicode.IsControl(r) }
	switch address, err := url.Parse(text); {
	case strings.ContainsFunc(text, misread):
		c.Fail(field, "must not contain spaces, backslashes or control characters: percent-encode them")
	case err != nil || address.Scheme != "http" && address.Scheme != "https" || address.Hostname() == "":
		c.Fail(field, "must be an http or https address, such as https://shop.example/thanks")
	case address.User != nil:
		c.Fail(field, "must not contain a user name or a password")
	}
	return text
}
