package stripe

import (
	sdk "github.com/stripe/stripe-go/v85"

	"github.com/payloom/payloom/channels"
)

// Mode implements [channels.ModeTeller].
func (c *channel) Mode() channels.Mode {
	switch {
	case c.mode() == "test":
		return channels.ModeTest
	case c.URL == sdk.APIURL:
		return channels.ModeLive
	}
	return channels.ModeUnknown
}
