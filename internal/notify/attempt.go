package notify

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"go.uber.org/zap"

	"github.com/payloom/payloom/internal/notify/send"
)

const giveUpAfter = 72 * time.Hour

// backoff is the wait after each failure. The last repeats.
var backoff = []time.Duration{
	5 * time.Second, 30 * time.Second, 2 * time.Minute, 10 * time.Minute, 30 * time.Minute, time.Hour, 2 * time.Hour,
	4 * time.Hour, 6 * time.Hour,
}

// retryIn adds up to a tenth, so that deliveries which failed together do not come back together.
func retryIn(tries int) time.Duration {
	wait := backoff[min(tries, len(backoff))-1]
	return wait + rand.N(wait/10)
}

// outcome is an attempt that has ended.
type outcome struct {
	job
	send.Result
	lane          *lane
	began         time.Time
	took          time.Duration
	circuitOpened bool
	// crowded means that many others were in flight, so this one may wait a moment to share a commit with them.
	crowded bool
}

// attempt sends a claimed delivery, and has the outcome recorded.
func (s *scheduler) attempt(ctx context.Context, o outcome, tell report) {
	o.Result = s.send(ctx, o.job)
	o.took, o.circuitOpened = time.Since(o.began), tell(o.Result)
	if o.circuitOpened {
		s.log.Warn("a destination keeps failing, and its circuit is open", o.names()...)
	}
	s.ended <- o
}

func (j job) names() []zap.Field {
	return []zap.Field{zap.Stringer("destination", j.to.ID), zap.Stringer("delivery", j.ID)}
}

func (d *Dispatcher) send(ctx context.Context, j job) send.Result {
	ctx, cancel := context.WithTimeout(ctx, seconds(j.to.Policy.Timeout))
	defer cancel()
	switch {
	case !j.to.isWebhook():
		return d.service.transports[j.to.route()].Send(ctx,
			send.Message{ID: j.ID.String(), To: j.Recipient, Subject: j.Subject, Body: j.Body})
	case j.event == nil:
		return send.Result{Err: errors.New("its event is no longer stored"), Final: true}
	case len(j.secrets) == 0:
		return send.Result{Err: errors.New(endpointDeleted), Final: true}
	}
	// A missing encryption key fails the attempt, where people see it, and can be put back before the retries end.
	secrets, err := d.service.openSecrets(j.secrets)
	if err != nil {
		return send.Result{Err: err}
	}
	return d.service.webhooks.Send(ctx,
		send.Webhook{ID: j.Event.String(), URL: j.to.URL, Body: j.event, Secrets: secrets})
}
