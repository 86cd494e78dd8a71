package main

import (
	"regexp"
	"slices"
	"strings"
)

const lineWidth = 120

var (
	keywords = strings.Fields(`False None True and as assert async await break class continue def del elif else except
		finally for from global if import in is lambda nonlocal not or pass raise return try while with yield`)
	identifier = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_]*$`)
	wordStart  = regexp.MustCompile(`([a-z0-9])([A-Z])`)
)

func isName(text string) bool {
	return identifier.MatchString(text) && !slices.Contains(keywords, text)
}

// pythonName writes createPayment as create_payment, and a keyword such as from as from_.
func pythonName(text string) string {
	name := strings.ToLower(wordStart.ReplaceAllString(text, "${1}_$2"))
	if slices.Contains(keywords, name) {
		return name + "_"
	}
	return name
}

// wrap breaks a text into lines that each begin with the prefix.
func wrap(prefix, text string) string {
	var lines []string
	for word := range strings.FieldsSeq(text) {
		if last := len(lines) - 1; last >= 0 && len(lines[last])+1+len(word) <= lineWidth {
			lines[last] += " " + word
		} else {
			lines = append(lines, prefix+word)
		}
	}
	if len(lines) == 0 {
		return ""
	}
	return strings.Join(lines, "\n") + "\n"
}

// docstring leaves out empty paragraphs, and is empty if they all are.
func docstring(indent string, paragraphs ...string) string {
	escape := strings.NewReplacer(`\`, `\\`, `"""`, `\"\"\"`)
	var wrapped []string
	for _, paragraph := range paragraphs {
		if text := wrap(indent, escape.Replace(paragraph)); text != "" {
			wrapped = append(wrapped, text)
		}
	}
	if len(wrapped) == 0 {
		return ""
	}
	text := strings.Join(wrapped, "\n")
	short := indent + `"""` + strings.TrimSpace(text) + `"""`
	if len(short) <= lineWidth && !strings.Contains(short, "\n") && !strings.HasSuffix(short, `""""`) {
		return short + "\n"
	}
	return indent + `"""` + "\n" + text + indent + `"""` + "\n"
}

// bracket puts items between an opening and a closing: on one line if they fit, and otherwise one a line.
func bracket(indent, opening string, items []string, closing string) string {
	if line := indent + opening + strings.Join(items, ", ") + closing; len(line) <= lineWidth {
		return line + "\n"
	}
	inner := "\n" + indent + "    "
	return indent + opening + inner + strings.Join(items, ","+inner) + ",\n" + indent + closing + "\n"
}
