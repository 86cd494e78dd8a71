package statement

import (
	"bufio"
	"bytes"
	"errors"
	"html"
	"io"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
)

var (
	ofxWestern = regexp.MustCompile(`(?i)CHARSET\s*:\s*(?:1252|(?:ISO-)?8859-1)|encoding=.(?:windows-1252|ISO-8859-1)`)
	ofxUnicode = regexp.MustCompile(`(?i)ENCODING\s*:\s*(?:UTF-?8|UNICODE)`)
	// Banks write a bare ampersand too, so only a whole entity is one.
	ofxEntity = regexp.MustCompile(`&#?\w+;`)
	// ofxTag is a tag with its value, which runs to the next tag. A "<" that begins none is text.
	ofxTag = regexp.MustCompile(`(?s)<!--.*?-->|<!\[CDATA\[.*?\]\]>|<(?:\?[^>]*|/?[A-Za-z][\w.]*\s*/?)>`)
)

// ofxTags streams the tags of either version. Version 1 is SGML, in which a value needs no end tag.
type ofxTags struct {
	scanner *bufio.Scanner
	// row is the current line, and ahead the tag at which the last value ended.
	row   int
	ahead string
	// western is whether the header declares Windows-1252. Many banks do so, and write UTF-8 all the same.
	western bool
}

func newOFXTags(file *io.SectionReader, unmarked encoding.Encoding) (*ofxTags, error) {
	head, err := io.ReadAll(io.NewSectionReader(file, 0, 1<<10))
	if err != nil {
		return nil, err
	}
	western := ofxWestern.Match(head) && !ofxUnicode.Match(head)
	if western {
		unmarked = encoding.Nop
	}
	scanner := bufio.NewScanner(decoded(file, unmarked))
	scanner.Buffer(nil, maxRowSize)
	scanner.Split(splitOFX)
	return &ofxTags{scanner: scanner, row: 1, western: western}, nil
}

// splitOFX cuts a text into markup and what stands between.
func splitOFX(text []byte, atEOF bool) (advance int, piece []byte, err error) {
	at := ofxTag.FindIndex(text)
	switch {
	case at == nil && atEOF && len(text) > 0:
		return len(text), text, nil
	case at == nil:
		return 0, nil, nil
	case !atEOF && (bytes.Contains(text[:at[0]], []byte("<!--")) || bytes.Contains(text[:at[0]], []byte("<!["))):
		return 0, nil, nil // The tag may be within a comment whose end is yet to come.
	case at[0] > 0:
		return at[0], text[:at[0]], nil
	}
	return at[1], text[:at[1]], nil
}

// next returns a tag's name in capitals, with the slash of an end tag, and its value. It ends with [io.EOF].
func (t *ofxTags) next() (name, value string, row int, err error) {
	var text strings.Builder
	name, row, t.ahead = t.ahead, t.row, ""
	for t.ahead == "" && t.scanner.Scan() {
		piece := t.scanner.Text()
		if t.western && !utf8.ValidString(piece) {
			piece, _ = charmap.Windows1252.NewDecoder().String(piece) // It takes every byte.
		}
		t.row += strings.Count(piece, "\n")
		switch {
		case !strings.HasPrefix(piece, "<") || ofxTag.FindString(piece) != piece:
			text.WriteString(ofxEntity.ReplaceAllStringFunc(piece, html.UnescapeString))
		case strings.HasPrefix(piece, "<!["):
			text.WriteString(piece[len("<![CDATA[") : len(piece)-len("]]>")])
		case piece[1] != '!' && piece[1] != '?':
			t.ahead = strings.ToUpper(strings.TrimRight(piece[1:], "/> \t\r\n"))
		}
		if text.Len() > maxRowSize {
			break
		}
	}
	switch err := t.scanner.Err(); {
	case errors.Is(err, bufio.ErrTooLong) || text.Len() > maxRowSize:
		return "", "", row, faultAt(row, "a value may have at most %d bytes", maxRowSize)
	case err != nil:
		return "", "", row, err
	case name == "" && t.ahead == "":
		return "", "", t.row, io.EOF
	}
	return name, strings.TrimSpace(text.String()), row, nil
}
