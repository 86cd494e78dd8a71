package channels

// Mode says whether the money that goes through a channel is real.
type Mode string

// The modes.
const (
	ModeLive Mode = "live"
	ModeTest Mode = "test"
	// ModeUnknown is for an address that is not the provider's, which may be a proxy or a simulator.
	ModeUnknown Mode = "unknown"
)

// ModeTeller is a channel whose settings show whether its money is real. It makes no call.
type ModeTeller interface{ Mode() Mode }
