package statemachine

import "github.com/payloom/payloom/internal/base/id"

// A capture takes a payment's sources first, and so cuts its channel's part. If the sources cover the whole payment,
// their holds are its authorization. If they cover the capture, the payment leaves its channel.

// isAuthorized reports whether the payment's money waits for a capture, at its channel or else on its sources.
func (s State) isAuthorized() bool {
	return s.Phase() == PhaseAuthorized || s.Route == nil && s.WasAuthorized()
}

// authorizeSources offers a payment with no channel for its capture.
func (d *decision) authorizeSources() {
	d.Payment.Authorization.At = d.now
	d.setDeadline(d.now.Add(assumedLife))
	d.restIfUncaptured()
	d.announce("authorized")
}

// postToLedger moves the money of an order with no channel, unless that waits for a capture.
func (d *decision) postToLedger() error {
	switch {
	case d.Status != Paying || d.Route != nil:
	case !d.CapturedOnRequest():
		d.followWith(PostTransfer{})
	case d.expiredAt(d.now):
		return d.endAuthorization(Outcome{Lapsed: true})
	default:
		d.restIfUncaptured()
	}
	return nil
}

// captureFromSources posts a capture that leaves nothing for a channel. What is held beyond it is freed.
func (d *decision) captureFromSources() {
	if d.Route != nil {
		d.leaveChannels()
	}
	held := make(map[id.Account]int64, len(d.Sources))
	for _, source := range d.Sources {
		held[source.Account] = source.Minor
	}
	a := d.Payment.Authorization
	a.LetGo, d.Amount.Minor = d.Amount.Minor-a.Capture, a.Capture
	d.Sources = d.Drawn(a.Capture, held)
	d.emit(ShareCapture{})
	d.followWith(PostTransfer{})
}

// leaveChannels hands each authorization to a duplicate, which has it voided, and refunds it if it is taken anyway.
func (d *decision) leaveChannels() {
	closeAt := d.now
	if until := d.inDoubtUntil(); until.After(closeAt) {
		closeAt = until
	}
	leave := func(channel, ref string) {
		d.emit(TrackDuplicate{
			Route:  Route{Channel: channel, Phase: PhaseAuthorized, Ref: ref},
			Amount: d.ChannelAmount(), CloseAt: closeAt,
		})
	}
	leave(d.Route.Channel, d.Route.Ref)
	for _, inquiry := range d.Route.Inquiries {
		if inquiry.Void {
			leave(inquiry.Channel, inquiry.Ref)
		}
	}
	d.Route = nil
}

// applyAfterLeaving passes on what a channel says of a payment that its sources alone have paid.
func (d *decision) applyAfterLeaving(channel string, out Outcome) {
	if d.drawsOnSources() && d.WasAuthorized() && (out.State == PhaseSucceeded || out.State == PhaseAuthorized) {
		d.followWith(TrackDuplicate{
			Route: Route{Channel: channel, Phase: PhaseUnknown}, Amount: out.Amount, Outcome: &out,
		})
	}
}
