package statement

import (
	"encoding/binary"
	"encoding/xml"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	maxSharedStringSize = 128 << 10
	// A string's place is its offset and its length.
	placeSize = 8 + 4
)

// sharedStrings has the texts that a workbook's cells refer to by number. Each order number and reference is one.
type sharedStrings struct {
	texts, places tape
	buffer        []byte
}

// readOne adds the string whose element has just started.
func (s *sharedStrings) readOne(x *xmlTokens) (err error) {
	end := x.offset() + maxSharedStringSize
	s.buffer, err = appendText(s.buffer[:0], x, func() error {
		if x.offset() > end {
			return overLimit(maxSharedStringSize>>10, "KiB in a shared string")
		}
		return nil
	})
	if err != nil {
		return err
	}
	if s.texts.size()+s.places.size()+int64(len(s.buffer)+placeSize) > MaxSize {
		return overLimit(MaxSize>>30, "GiB of shared strings")
	}
	var place [placeSize]byte
	binary.BigEndian.PutUint64(place[:], uint64(s.texts.size()))
	binary.BigEndian.PutUint32(place[8:], uint32(len(s.buffer)))
	if err := s.places.add(place[:]); err != nil {
		return err
	}
	return s.texts.add(s.buffer)
}

func (s *sharedStrings) count() int64 { return s.places.size() / placeSize }

func (s *sharedStrings) at(number string) (string, error) {
	n, err := strconv.ParseInt(strings.TrimSpace(number), 10, 64)
	if known := err == nil && n >= 0 && n < s.count(); !known {
		return "", fmt.Errorf("a cell shows the shared string %.20q, which the workbook lacks", number)
	}
	var place [placeSize]byte
	if err := s.places.read(place[:], n*placeSize); err != nil {
		return "", err
	}
	length := int(binary.BigEndian.Uint32(place[8:]))
	s.buffer = slices.Grow(s.buffer[:0], length)[:length]
	err = s.texts.read(s.buffer, int64(binary.BigEndian.Uint64(place[:])))
	return string(s.buffer), err
}

func (s *sharedStrings) close() {
	s.texts.close()
	s.places.close()
}

// appendText reads a cell or a shared string to its end. It takes the value or the runs of text, and leaves out
// formulas and reading aids. It calls checkSize after each token.
func appendText(text []byte, x *xmlTokens, checkSize func() error) ([]byte, error) {
	wanted, inReadingAid := false, false
	for depth := x.depth; x.depth >= depth; {
		token, err := x.next()
		if err != nil {
			return nil, err
		}
		if err := checkSize(); err != nil {
			return nil, err
		}
		switch token := token.(type) {
		case xml.StartElement:
			inReadingAid = inReadingAid || token.Name.Local == "rPh"
			wanted = !inReadingAid && (token.Name.Local == "t" || token.Name.Local == "v")
		case xml.EndElement:
			wanted, inReadingAid = false, inReadingAid && token.Name.Local != "rPh"
		case xml.CharData:
			if wanted {
				text = append(text, token...)
			}
		}
	}
	return text, nil
}

// escapedCharacter is how a workbook writes what XML cannot hold, and an underscore that would look like that.
var escapedCharacter = regexp.MustCompile(`_x[0-9A-Fa-f]{4}_`)

func unescaped(text string) string {
	if !strings.Contains(text, "_x") {
		return text
	}
	return escapedCharacter.ReplaceAllStringFunc(text, func(escape string) string {
		code, _ := strconv.ParseUint(strings.Trim(escape, "_x"), 16, 16) // It is well formed.
		return string(rune(code))
	})
}
