package notify

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/events"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/notify/notice"
)

const eventsAtOnce = 1000

// follow turns new events into deliveries. With no destination behind, it is one query that reads no event.
// Once it has found some, it looks again sooner than the next tick.
func (d *Dispatcher) follow(ctx context.Context) (more bool, err error) {
	behind, err := postgres.All(ctx, d.db, scanDestination, selectDestinations+`
		WHERE status <> 'deleted' AND feed_position < (SELECT max(position) FROM events WHERE tenant = d.tenant)`)
	if err != nil {
		return false, err
	}
	behind = slices.DeleteFunc(behind, func(to destination) bool { return !d.service.serves(to) })
	if len(behind) == 0 {
		return false, nil
	}
	horizon, err := d.feed.Horizon(ctx)
	if err != nil {
		return false, err
	}
	var most int
	for _, to := range behind {
		var read int
		failure := d.db.InTx(ctx, func(tx pgx.Tx) (err error) {
			read, err = d.fanOut(ctx, tx, to.ID, horizon)
			return err
		})
		if failure != nil { // The others go on.
			err = errors.Join(err, fmt.Errorf("%s: %w", to.ID, failure))
			continue
		}
		most = max(most, read)
	}
	d.wake()
	if 0 < most && most < eventsAtOnce {
		time.Sleep(followEvery)
	}
	return most > 0, err
}

// fanOut moves a destination's cursor in the transaction that stores its deliveries, so each event counts exactly once.
// It returns how many events it passed: none if another worker is at it.
func (d *Dispatcher) fanOut(ctx context.Context, tx pgx.Tx, destinationID id.Destination, horizon int64) (int, error) {
	to, err := postgres.One(ctx, tx, scanDestination, nil,
		selectDestinations+` WHERE id = $1 AND status <> 'deleted' AND feed_position < $2
			FOR NO KEY UPDATE SKIP LOCKED`, destinationID, horizon)
	if err != nil {
		return 0, err
	}
	if to.ID == "" {
		return 0, nil
	}
	var cursor events.Cursor
	const selectCursor = `SELECT feed_position, feed_earlier FROM destinations WHERE id = $1`
	if err := tx.QueryRow(ctx, selectCursor, to.ID).Scan(&cursor.Position, &cursor.Earlier); err != nil {
		return 0, err
	}
	next, err := cursor.Advance(ctx, tx, to.Tenant, horizon, eventsAtOnce)
	if err != nil {
		return 0, err
	}
	if to.isWebhook() {
		err = enqueue(ctx, tx, to, webhooksFor(to, next))
	} else {
		err = d.enqueueNotices(ctx, tx, to, next)
	}
	if err != nil {
		return 0, err
	}
	_, err = tx.Exec(ctx, `UPDATE destinations SET feed_position = $2 WHERE id = $1`, to.ID, cursor.Position)
	return len(next), err
}

func webhooksFor(endpoint destination, next []events.Heading) (wanted []delivery) {
	for _, event := range next {
		if len(endpoint.Events) == 0 || notice.Matches(endpoint.Events, string(event.Type)) {
			wanted = append(wanted,
				delivery{Event: event.ID, Type: string(event.Type), Status: wire.DeliveryStatusPending})
		}
	}
	return wanted
}

func enqueue(ctx context.Context, tx pgx.Tx, to destination, deliveries []delivery) error {
	if len(deliveries) == 0 {
		return nil
	}
	column := func(field func(delivery) string) []string { return slicex.Map(deliveries, field) }
	_, err := tx.Exec(ctx, `
		INSERT INTO deliveries (tenant, destination, medium, give_up_at, id, event_id, type, recipient, subject, body,
			status, last_error, order_id)
		SELECT $1, $2, $3, now() + $4::interval, *, (
			SELECT data ->> 'id' FROM events e
			WHERE e.tenant = $1 AND e.id = d.event
				AND split_part(d.type, '.', 1) IN ('payment', 'refund', 'transfer', 'payout'))
		FROM unnest($5::text[], $6::text[], $7::text[], $8::text[], $9::text[], $10::text[], $11::text[],
			$12::text[]) AS d (id, event, type)`,
		to.Tenant, to.ID, to.Medium, giveUpAfter,
		column(func(delivery) string { return id.New[id.Delivery]().String() }),
		column(func(d delivery) string { return d.Event.String() }),
		column(func(d delivery) string { return d.Type }),
		column(func(d delivery) string { return d.Recipient }),
		column(func(d delivery) string { return d.Subject }),
		column(func(d delivery) string { return d.Body }),
		column(func(d delivery) string { return string(d.Status) }),
		column(func(d delivery) string { return d.LastError }))
	return err
}
