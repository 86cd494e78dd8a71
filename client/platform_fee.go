package client

import (
	"bytes"
	"encoding/json"
)

// PlatformFee is a payout's fee with the account that gets it, or the sum that fee plans took of a payment.
type PlatformFee struct {
	// To is empty on a payment, whose PlanFees name the accounts.
	To     AccountID `json:"to"`
	Amount Amount    `json:"amount"`
}

type platformFeeObject PlatformFee

// MarshalJSON writes it as the API does: a payment's as a plain amount, and a payout's as an object.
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
