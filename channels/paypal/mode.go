package paypal

import "github.com/payloom/payloom/channels"

const sandboxURL = "https://api-m.sandbox.paypal.com"

// Mode implements [channels.ModeTeller].
func (c *channel) Mode() channels.Mode {
	switch c.URL {
	case liveURL:
		return channels.ModeLive
	case sandboxURL:
		return channels.ModeTest
	}
	return channels.ModeUnknown
}
