package statement

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
)

const (
	maxElementSize = 32 << 20
	maxDepth       = 100
)

// xmlTokens streams a document in bounded memory.
type xmlTokens struct {
	source  *meteredText
	decoder *xml.Decoder
	depth   int
}

func newXML(content io.Reader) *xmlTokens {
	source := &meteredText{text: decoded(content, encoding.Nop)}
	decoder := xml.NewDecoder(source)
	decoder.CharsetReader = func(label string, text io.Reader) (io.Reader, error) {
		if strings.HasPrefix(strings.ToLower(label), "utf-16") {
			return text, nil // Its byte order mark has seen to it.
		}
		declared, err := htmlindex.Get(label)
		if err != nil {
			return nil, err
		}
		return declared.NewDecoder().Reader(text), nil
	}
	return &xmlTokens{source: source, decoder: decoder}
}

func (x *xmlTokens) line() int {
	line, _ := x.decoder.InputPos()
	return line
}

func (x *xmlTokens) offset() int64 { return x.decoder.InputOffset() }

func (x *xmlTokens) next() (xml.Token, error) {
	x.source.limit = x.source.read + maxElementSize
	token, err := x.decoder.Token()
	switch token.(type) {
	case xml.StartElement:
		if x.depth++; x.depth > maxDepth {
			return nil, fmt.Errorf("elements may be nested at most %d deep", maxDepth)
		}
	case xml.EndElement:
		x.depth--
	}
	return token, elementError(err)
}

// decodeElement reads the whole of the element that has just started.
func decodeElement[T any](x *xmlTokens, start xml.StartElement) (element T, err error) {
	x.depth--
	err = x.decoder.DecodeElement(&element, &start)
	return element, elementError(err)
}

func elementError(err error) error {
	if errors.Is(err, errRowTooLong) {
		return fmt.Errorf("an element may have at most %d MiB", maxElementSize>>20)
	}
	return err
}
