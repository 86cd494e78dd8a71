package alipay

import "github.com/payloom/payloom/internal/payments/provider"

// Offers implements [channels.Offerer]. WeChat's browser opens none of Alipay's pages.
func (*channel) Offers() []provider.Offer {
	return []provider.Offer{
		{Method: string(byQR), Brand: provider.Alipay, Devices: []provider.Device{provider.Desktop}},
		{Method: string(byPage), Brand: provider.Alipay, Devices: []provider.Device{provider.Desktop}},
		{Method: string(byWAP), Brand: provider.Alipay, Devices: []provider.Device{provider.Phone}},
	}
}
