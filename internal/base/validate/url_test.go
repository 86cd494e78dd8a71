package validate_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/payloom/payloom/internal/base/validate"
)

func TestAReturnURLIsAPlainWebAddress(t *testing.T) {
	for address, refusal := range map[string]string{
		"":                                  "",
		"http://localhost:8080":             "",
		"HTTPS://shop.example/谢谢?order=7#a": "",
		"javascript:alert(1)":               "http or https",
		"ftp://shop.example":                "http or https",
		"//shop.example":                    "http or https",
		"https:shop.example":                "http or https",
		"https://:443/":                     "http or https",
		"https://ada:secret@shop.example":   "password",
		`https://shop.example\.other`:       "backslashes",
		"https://shop.example/\r\nX:1":      "control characters",

		"https://shop.example/" + strings.Repeat("a", validate.MaxURL): "at most 2000",
	} {
		var in validate.Checker
		if in.ReturnURL("return_url", address); refusal == "" {
			assert.NoError(t, in.Err(), address)
		} else {
			assert.ErrorContains(t, in.Err(), refusal, address)
		}
	}
}
