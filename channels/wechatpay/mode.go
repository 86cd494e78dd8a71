package wechatpay

import (
	"github.com/wechatpay-apiv3/wechatpay-go/core/consts"

	"github.com/payloom/payloom/channels"
)

// Mode implements [channels.ModeTeller]. WeChat Pay has no test mode.
func (c *channel) Mode() channels.Mode {
	if c.baseURL == consts.WechatPayAPIServer {
		return channels.ModeLive
	}
	return channels.ModeUnknown
}
