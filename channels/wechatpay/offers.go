package wechatpay

import "github.com/payloom/payloom/internal/payments/provider"

// Offers implements [channels.Offerer]. Inside WeChat only jsapi works, which needs the buyer's OpenID and an SDK.
func (*channel) Offers() []provider.Offer {
	return []provider.Offer{
		{Method: string(native), Brand: provider.WeChatPay, Devices: []provider.Device{provider.Desktop}},
		{Method: string(h5), Brand: provider.WeChatPay, Devices: []provider.Device{provider.Phone}},
	}
}

// AddressOption implements [channels.AddressAsker].
func (*channel) AddressOption(name string) string {
	if method(name) == h5 {
		return clientIPKey
	}
	return ""
}
