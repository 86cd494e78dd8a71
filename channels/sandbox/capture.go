package sandbox

import (
	"context"
	"net/http"

	"github.com/payloom/payloom/channels"
)

var _ channels.Capturer = (*channel)(nil)

type capture struct {
	Amount string `json:"amount"`
}

func (c *channel) Capture(ctx context.Context, order channels.Order) (channels.Outcome, error) {
	return orAbsent(c.call(ctx, http.MethodPost, merchantPath(order, "/capture"), order.OrderNo,
		capture{Amount: order.Capture.Decimal()}))
}
