package console

import (
	"github.com/go-json-experiment/json"

	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/notify"
)

func (c *Console) events(v *visit) (page, error) {
	found, err := browse(v, c.Events.List, textFilter("type", "Type"), fromFilter, toFilter)
	return page{template: "events", Title: "Events", Data: found}, err
}

// ObjectOf returns a link to the object that an event tells of.
func (*visit) ObjectOf(event wire.Event) (link, error) {
	var object struct {
		ID string `json:"id"`
	}
	err := json.Unmarshal(event.Data, &object)
	return linkTo(object.ID), err
}

func (c *Console) event(v *visit) (page, error) {
	event, err := get(v, c.Events.Get)
	if err != nil {
		return page{}, err
	}
	deliveries, err := c.Notify.ListDeliveries(v.ctx, v.Actor, notify.Filter{Event: event.ID})
	return page{template: "event", Title: "Event " + event.Type, Of: event.ID.String(), Data: struct {
		wire.Event
		Deliveries []wire.Delivery
	}{event, deliveries.Data}}, err
}
