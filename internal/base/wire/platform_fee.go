package wire

import (
	"bytes"

	"github.com/go-json-experiment/json"

	"github.com/payloom/payloom/internal/base/id"
)

// PlatformFee is a payout's fee with the account that gets it, or the sum of a payment's fees. Those may go to several
// accounts, so the sum names none, and is a plain amount in JSON.
type PlatformFee struct {
	To     id.Account `json:"to"`
	Amount Amount     `json:"amount"`
}

type platformFeeObject PlatformFee

// MarshalJSON writes an amount or an object.
func (f PlatformFee) MarshalJSON() ([]byte, error) {
	if f.To == "" {
		return json.Marshal(f.Amount)
	}
	return json.Marshal(platformFeeObject(f))
}

// UnmarshalJSON reads either.
func (f *PlatformFee) UnmarshalJSON(value []byte) error {
	*f = PlatformFee{}
	if bytes.HasPrefix(value, []byte(`"`)) {
		return json.Unmarshal(value, &f.Amount)
	}
	return json.Unmarshal(value, (*platformFeeObject)(f))
}
