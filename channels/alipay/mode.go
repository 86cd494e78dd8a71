package alipay

import "github.com/payloom/payloom/channels"

const sandboxGateway = "https://openapi-sandbox.dl.alipaydev.com/gateway.do"

// Mode implements [channels.ModeTeller].
func (c *channel) Mode() channels.Mode {
	switch c.settings.URL {
	case liveGateway:
		return channels.ModeLive
	case sandboxGateway:
		return channels.ModeTest
	}
	return channels.ModeUnknown
}
