package notify

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"go.uber.org/zap"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/postgres"
)

const (
	gatherFor      = 10 * time.Millisecond
	recordedAtOnce = 1000
)

// recordAll stores the outcomes that arrive, many to a commit, and passes them on. It ends when ended is closed.
func (d *Dispatcher) recordAll(ctx context.Context, ended <-chan outcome, recorded chan<- []outcome) {
	for first := range ended {
		outcomes := gather(first, ended)
		d.insist(ctx, outcomes)
		recorded <- outcomes
	}
}

// gather adds the outcomes that are waiting. It waits for more only while all so far are of a crowd.
func gather(first outcome, ended <-chan outcome) []outcome {
	outcomes, crowded := []outcome{first}, first.crowded
	for over := time.After(gatherFor); len(outcomes) < recordedAtOnce && (crowded || len(ended) > 0); {
		select {
		case next := <-ended:
			outcomes, crowded = append(outcomes, next), crowded && next.crowded
		case <-over:
			crowded = false
		}
	}
	return outcomes
}

// insist keeps trying to record outcomes for as long as their leases are sure to last, since one that is lost means a
// second send.
func (d *Dispatcher) insist(ctx context.Context, outcomes []outcome) {
	last := outcomes[len(outcomes)-1]
	ctx, cancel := context.WithDeadline(ctx, last.began.Add(last.took+leaseGrace))
	defer cancel()
	for {
		dead, err := d.record(ctx, outcomes)
		if err == nil {
			for _, letter := range dead {
				d.log.Warn("a delivery is now a dead letter", letter.names()...)
			}
			return
		}
		select {
		case <-time.After(pollEvery):
		case <-ctx.Done():
			d.log.Warn("attempts could not be recorded, and will be made again",
				zap.Int("count", len(outcomes)), zap.Error(err))
			return
		}
	}
}

// record stores outcomes in one transaction, and returns those that have made dead letters.
// A success always stands. A failure counts only while no later attempt has taken the delivery over.
func (d *Dispatcher) record(ctx context.Context, outcomes []outcome) (dead []job, err error) {
	var batch pgx.Batch
	batch.Queue(`SELECT set_config('plan_cache_mode', 'force_generic_plan', true)`)
	queueSuccesses(&batch, slices.DeleteFunc(slices.Clone(outcomes), func(o outcome) bool { return o.Err != nil }))
	for _, o := range outcomes {
		if o.Err == nil {
			continue
		}
		postgres.Each(queueFailure(&batch, o), pgx.RowTo[wire.DeliveryStatus], func(status wire.DeliveryStatus) {
			if status == wire.DeliveryStatusDead {
				dead = append(dead, o.job)
			}
		})
	}
	queueHolds(&batch, outcomes)
	err = d.db.SendBatch(ctx, &batch).Close()
	return dead, err
}

func queueSuccesses(batch *pgx.Batch, successes []outcome) {
	if len(successes) == 0 {
		return
	}
	batch.Queue(`
		UPDATE deliveries SET status = 'delivered', delivered_at = business_now(), claimed = false, last_error = ''
		WHERE id = ANY($1) AND status <> 'delivered'`,
		slicex.Map(successes, func(o outcome) string { return o.ID.String() }))
	type answer struct{ number, code int }
	answered := map[answer][]string{}
	for _, o := range successes {
		alike := answer{o.Attempts, o.Code}
		answered[alike] = append(answered[alike], o.ID.String())
	}
	for alike, deliveries := range answered {
		batch.Queue(`UPDATE delivery_attempts
			SET (outcome, response_code, finished_at) = ('delivered', $3, business_now())
			WHERE delivery = ANY($1) AND number = $2`, deliveries, alike.number, alike.code)
	}
}

// queueFailure returns the query that yields the delivery's new status, if it has one.
func queueFailure(batch *pgx.Batch, o outcome) *pgx.QueuedQuery {
	failure := validate.Clip(o.Err.Error())
	// A resend during the attempt has set tries to 0, and is owed an attempt at once.
	update := batch.Queue(`
		UPDATE deliveries SET claimed = false, last_error = $3,
			status = CASE WHEN tries > 0 AND ($4 OR now() + $5::interval > give_up_at) THEN 'dead' ELSE 'pending' END,
			due_at = CASE WHEN tries > 0 THEN now() + $5::interval ELSE now() END
		WHERE id = $1 AND attempts = $2 AND claimed RETURNING status`,
		o.ID, o.Attempts, failure, o.Final, max(retryIn(o.Tries), o.RetryAfter))
	batch.Queue(`UPDATE delivery_attempts
		SET (outcome, response_code, error, finished_at) = ('failed', $3, $4, business_now())
		WHERE delivery = $1 AND number = $2`, o.ID, o.Attempts, o.Code, failure)
	return update
}

// queueHolds notes the waits that receivers have asked for, and the circuits that have opened. Destinations are
// locked last and in order, so that two workers cannot deadlock over them.
func queueHolds(batch *pgx.Batch, outcomes []outcome) {
	held := map[id.Destination][]outcome{}
	for _, o := range outcomes {
		if o.Busy() || o.circuitOpened {
			held[o.to.ID] = append(held[o.to.ID], o)
		}
	}
	for _, to := range slices.Sorted(maps.Keys(held)) {
		for _, o := range held[to] {
			if o.Busy() {
				batch.Queue(`UPDATE destinations SET busy_until = greatest(busy_until, now() + $3::interval)
					WHERE id = $1 AND version = $2`, to, o.to.Version, o.RetryAfter)
			}
			if o.circuitOpened {
				batch.Queue(`UPDATE destinations SET circuit_open_until = now() + $3::interval
					WHERE id = $1 AND version = $2`, to, o.to.Version, seconds(o.to.Policy.BreakerCooldown))
			}
		}
	}
}
