package notify

import (
	"context"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// A lease outlasts the attempt's timeout by this much, which is the time to record the result.
const leaseGrace = 15 * time.Second

// job is a claimed delivery, with all that its attempt needs.
type job struct {
	delivery
	to      destination
	event   []byte         // a webhook's body
	secrets []storedSecret // that sign it
}

// claim leases up to room deliveries, and records an attempt at each before any is made.
//
// First retries go ahead of the backlog and past an open circuit, because they are promised within a minute.
// Of the others it takes only as many as the circuit allows.
func (d *Dispatcher) claim(ctx context.Context, l *lane, room, circuitRoom int) (jobs []job, err error) {
	err = d.db.InTx(ctx, func(tx pgx.Tx) (err error) {
		if jobs, err = lease(ctx, tx, l, room, circuitRoom); err != nil {
			return err
		}
		if len(jobs) == 0 {
			return nil
		}
		_, err = tx.Exec(ctx, `
			INSERT INTO delivery_attempts (tenant, id, delivery, number) SELECT $1, *
				FROM unnest($2::text[], $3::text[], $4::int[])`, l.to.Tenant,
			slicex.Map(jobs, func(job) string { return id.New[id.Attempt]().String() }),
			slicex.Map(jobs, func(j job) string { return j.ID.String() }),
			slicex.Map(jobs, func(j job) int { return j.Attempts }))
		if err != nil {
			return err
		}
		if !l.to.isWebhook() {
			return nil
		}
		return d.loadWebhooks(ctx, tx, l.to, jobs)
	})
	if err != nil {
		return nil, err
	}
	return jobs, nil
}

// lease finds nothing if the destination has changed since it was read, so a pause or an edit applies at once.
func lease(ctx context.Context, tx pgx.Tx, l *lane, room, circuitRoom int) (jobs []job, err error) {
	const due = `SELECT id FROM deliveries WHERE destination = $1 AND status = 'pending' AND due_at <= now()
		AND EXISTS (SELECT FROM destinations WHERE id = $1 AND version = $2 AND ` + notBusy + `)`
	var batch pgx.Batch
	leased := queueInIndexOrder(&batch, `
		WITH retries AS (`+due+` AND first_retry AND due_at >= $3
			ORDER BY due_at LIMIT $5 FOR NO KEY UPDATE SKIP LOCKED
		), others AS (`+due+` AND NOT first_retry AND due_at >= $4
			ORDER BY due_at LIMIT least($6, $5 - (SELECT count(*) FROM retries)) FOR NO KEY UPDATE SKIP LOCKED)
		UPDATE deliveries SET claimed = true, due_at = now() + $7::interval, attempts = attempts + 1, tries = tries + 1,
			first_retry = (tries = 0)
		WHERE id = ANY(ARRAY(SELECT id FROM retries UNION ALL SELECT id FROM others))
		RETURNING `+deliveryColumns,
		l.to.ID, l.to.Version, l.head.retries, l.head.others, room, circuitRoom,
		seconds(l.to.Policy.Timeout)+leaseGrace)
	postgres.Each(leased, scanDelivery, func(claimed delivery) {
		jobs = append(jobs, job{delivery: claimed, to: l.to})
	})
	err = tx.SendBatch(ctx, &batch).Close()
	return jobs, err
}

// queueInIndexOrder queues a statement that must take its ORDER BY from an index. A plan that was cached while few
// deliveries were waiting might otherwise read and sort them all, each time, once they are many.
func queueInIndexOrder(batch *pgx.Batch, sql string, args ...any) *pgx.QueuedQuery {
	batch.Queue(`SELECT set_config('enable_sort', 'off', true)`)
	query := batch.Queue(sql, args...)
	batch.Queue(`SELECT set_config('enable_sort', 'on', true)`)
	return query
}

func (d *Dispatcher) loadWebhooks(ctx context.Context, tx pgx.Tx, to destination, jobs []job) error {
	secrets, err := readSecrets(ctx, tx, to.ID)
	if err != nil {
		return err
	}
	whole, err := d.feed.Read(ctx, tx, to.Tenant, slicex.Map(jobs, func(j job) id.Event { return j.Event }))
	if err != nil {
		return err
	}
	bodies := map[id.Event][]byte{}
	for _, event := range whole {
		if bodies[event.ID], err = json.Marshal(&event, jsontext.AllowInvalidUTF8(true)); err != nil {
			return err
		}
	}
	for n := range jobs {
		jobs[n].event, jobs[n].secrets = bodies[jobs[n].Event], secrets
	}
	return nil
}
