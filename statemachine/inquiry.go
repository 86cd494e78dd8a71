package statemachine

import (
	"slices"
	"time"
)

// Inquiry is a query to be made of a channel that a payment has failed over from, whose statement lists it anyway.
type Inquiry struct {
	Channel string    `json:"channel"`
	DueAt   time.Time `json:"due_at"`
	Tries   int       `json:"tries"`
	// Void makes it a close, as that channel has authorized the payment, under the name Ref.
	Void bool   `json:"void,omitempty"`
	Ref  string `json:"ref,omitempty"`
}

func (i Inquiry) call() (Step, Operation) {
	if i.Void {
		return CloseAtChannel, Close
	}
	return QueryChannel, Query
}

// After this many queries with no verdict, the statement line is left to its break.
const maxInquiryTries = 10

// inquireOf has a channel asked that was once sent the payment, and is not its channel now.
func (d *decision) inquireOf(channel string) {
	if d.Route == nil || channel == d.Route.Channel {
		return
	}
	if slices.ContainsFunc(d.Route.Attempts, func(a Attempt) bool { return a.Channel == channel }) {
		d.endInquiry(channel)
		d.Route.Inquiries = append(d.Route.Inquiries, Inquiry{Channel: channel, DueAt: d.now})
	}
}

func (d *decision) endInquiry(channel string) {
	var others []Inquiry
	for _, inquiry := range d.Route.Inquiries {
		if inquiry.Channel != channel {
			others = append(others, inquiry)
		}
	}
	d.Route.Inquiries = others
}

// nextInquiry returns the one that is due first.
func (s State) nextInquiry() (next Inquiry, found bool) {
	if s.Route == nil || len(s.Route.Inquiries) == 0 {
		return next, false
	}
	return slices.MinFunc(s.Route.Inquiries, func(a, b Inquiry) int { return a.DueAt.Compare(b.DueAt) }), true
}

// ask queries or closes at a former channel if that is due, and else at the order's own.
func (d *decision) ask(operation Operation) error {
	inquiry, found := d.nextInquiry()
	if _, wanted := inquiry.call(); !found || wanted != operation || inquiry.DueAt.After(d.now) {
		return d.callChannel(operation)
	}
	d.endInquiry(inquiry.Channel)
	inquiry.DueAt = d.now.Add(min(d.Timing.FirstRetry<<inquiry.Tries, d.Timing.LongestWait))
	if inquiry.Tries++; inquiry.Tries < maxInquiryTries {
		d.Route.Inquiries = append(d.Route.Inquiries, inquiry)
	}
	d.emit(CallChannel{
		Operation: operation, Channel: inquiry.Channel, StartedAt: d.now, FormerRef: inquiry.Ref, version: d.Version,
	})
	return nil
}
