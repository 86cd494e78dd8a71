package api

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/payments/payees"
)

// withoutSecrets keeps a destination out of a key's fingerprint, from which a short number could be guessed.
// A repeat's destination is compared with the encrypted one instead.
func withoutSecrets[R any](request R, body []byte) ([]byte, error) {
	switch given := any(request).(type) {
	case wire.NewPayout:
		return withDestination(body, nil)
	case wire.NewPayee:
		return withDestination(body, payees.Masked(given.Destination))
	case wire.PayeePatch:
		return withDestination(body, payees.Masked(given.Destination))
	case wire.NewApproval:
		if given.Kind == wire.ApprovalKindPayee || given.Kind == wire.ApprovalKindPayeeChange {
			given.Payload = jsontext.Value("{}")
			return json.Marshal(given)
		}
	}
	return body, nil
}

// withDestination replaces a body's destination, or takes it out.
func withDestination(body []byte, shown wire.Pairs) (_ []byte, err error) {
	var members map[string]jsontext.Value
	if err := json.Unmarshal(body, &members); err != nil {
		return nil, err
	}
	if delete(members, "destination"); shown != nil {
		if members["destination"], err = json.Marshal(shown); err != nil {
			return nil, err
		}
	}
	return json.Marshal(members)
}
