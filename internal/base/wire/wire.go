// Package wire owns the JSON shapes of the API and of events. Most are generated from api/openapi.yaml.
package wire

import (
	"errors"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

//go:generate go tool -modfile=../../../tools/go.mod oapi-codegen -config codegen.yaml ../../../api/openapi.yaml

// Decimal is a number exactly as the caller wrote it, as a JSON string or a JSON number.
// It never passes through a float.
type Decimal string

// UnmarshalJSONFrom keeps the text of a string or a number.
func (d *Decimal) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	token, err := decoder.ReadToken()
	if err != nil {
		return err
	}
	// An empty or null amount is refused, not read as absent: absent can mean "all of it".
	if kind := token.Kind(); (kind != jsontext.KindString && kind != jsontext.KindNumber) || token.String() == "" {
		return errors.New(`must be a decimal such as "12.50"`)
	}
	*d = Decimal(token.String())
	return nil
}

// PayoutDay is a weekday's name or a day's number, as a JSON string or a JSON number.
type PayoutDay string

// UnmarshalJSONFrom keeps the text of a string or a number.
func (d *PayoutDay) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	if (*Decimal)(d).UnmarshalJSONFrom(decoder) != nil {
		return errors.New(`must be a weekday such as "friday", or a day's number`)
	}
	return nil
}

// MarshalJSONTo writes a day's number as a number.
func (d PayoutDay) MarshalJSONTo(encoder *jsontext.Encoder) error {
	if number, err := strconv.ParseInt(string(d), 10, 64); err == nil {
		return encoder.WriteToken(jsontext.Int(number))
	}
	return encoder.WriteToken(jsontext.String(string(d)))
}

// Page is one page of a list.
type Page[T any] struct {
	Data       []T     `json:"data"`
	HasMore    bool    `json:"has_more"`
	NextCursor *string `json:"next_cursor"`
}

// Nullable returns nil for the zero value, for fields that are null when there is nothing to say.
func Nullable[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}

// OrZero undoes [Nullable].
func OrZero[T any](value *T) (zero T) {
	if value == nil {
		return zero
	}
	return *value
}
