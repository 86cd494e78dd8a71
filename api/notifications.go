package api

import (
	"cmp"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/notify"
)

func (s *Server) notificationEndpoints() map[string]endpoint {
	return map[string]endpoint{
		"createWebhookEndpoint": create(s.Notify.CreateEndpoint),
		"listWebhookEndpoints":  list(s.Notify.ListEndpoints),
		"getWebhookEndpoint":    get(s.Notify.GetEndpoint),
		"updateWebhookEndpoint": act(s.Notify.UpdateEndpoint),
		"deleteWebhookEndpoint": act(s.Notify.DeleteEndpoint),
		"rotateWebhookSecret":   act(s.Notify.RotateSecret),

		"listTransports":  list(s.Notify.ListTransports),
		"getTransport":    get(s.Notify.GetTransport),
		"updateTransport": act(s.Notify.UpdateTransport),

		"listNoticeTemplates":  find(notificationFilter, s.Notify.ListTemplates),
		"getNoticeTemplate":    get(s.Notify.GetTemplate),
		"updateNoticeTemplate": act(s.Notify.UpdateTemplate),

		"listDeliveries":       find(notificationFilter, s.Notify.ListDeliveries),
		"getDelivery":          get(s.Notify.GetDelivery),
		"resendDelivery":       act(s.Notify.Resend),
		"resendDeliveries":     create(s.Notify.ResendDead),
		"listDeliveryAttempts": find(notificationFilter, s.Notify.ListAttempts),
		"getDeliveryAttempt":   get(s.Notify.GetAttempt),
	}
}

func notificationFilter(p *parameters) notify.Filter {
	filter := notify.Filter{
		Destination: cmp.Or(idParameter[id.Destination](p, "destination"), idParameter[id.Destination](p, "transport")),
		Event:       idParameter[id.Event](p, "event"),
		Delivery:    idParameter[id.Delivery](p, "delivery"),
		Filter:      p.filter(),
	}
	if p.Has("failed") {
		filter.Failed = new(p.Get("failed") == "true")
	}
	return filter
}
