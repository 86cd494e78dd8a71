package statemachine

import "time"

// Authorization is a payment's way from its buyer's consent to its capture.
type Authorization struct {
	// Manual means that the capture waits for a request.
	Manual        bool      `json:"manual,omitempty"`
	At            time.Time `json:"at,omitzero"`
	CaptureBefore time.Time `json:"capture_before,omitzero"`
}

// CapturedOnRequest reports whether the order is a payment that is authorized first, and captured when its caller asks.
func (s State) CapturedOnRequest() bool {
	return s.Payment != nil && s.Payment.Authorization != nil && s.Payment.Authorization.Manual
}
