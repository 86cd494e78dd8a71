package orders

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/breaks"
	sm "github.com/payloom/payloom/statemachine"
)

type messageKind string

const (
	callbackMessage messageKind = "callback"
	cancelMessage   messageKind = "cancel"
	retryMessage    messageKind = "retry"

	messagesAtOnce = 100 // for each order of a step
)

// message is a row of the inbox. Rows never overwrite each other, and each is marked applied
// in the transaction that applies it.
type message struct {
	ID       int64
	Order    id.Order
	Kind     messageKind
	Channel  string
	Outcome  *sm.Outcome
	Orphaned bool // the sweeper has raised a break for it
}

func (m message) input() sm.Input {
	switch m.Kind {
	case callbackMessage:
		return sm.CalledBack{Channel: m.Channel, Outcome: *m.Outcome}
	case cancelMessage:
		return sm.CancelRequested{}
	default:
		return sm.RetryRequested{Channel: m.Channel}
	}
}

const (
	// hasItsOrder holds for a message i, unless it is the callback of a channel that has never been sent the order.
	// Its subqueries are scalar, so that no plan reads either table by anything but the order's ID.
	hasItsOrder = `coalesce((
		SELECT tenant = i.tenant AND (channel = i.channel OR i.kind <> 'callback'
			OR (SELECT bool_or(channel = i.channel) FROM exchanges WHERE order_id = i.order_id))
		FROM orders WHERE id = i.order_id), false)`
	// The lock keeps the sweeper from calling a row an orphan while it is applied.
	selectUnread = `
		SELECT id, order_id, kind, channel, outcome, due_at IS NULL FROM inbox i
		WHERE order_id = ANY($1) AND applied_at IS NULL AND ` + hasItsOrder +
		` ORDER BY id + 0 LIMIT $2 FOR NO KEY UPDATE`
)

var scanMessage = pgx.RowToStructByPos[message]

// applyInbox applies the unread messages in the order in which they came, and keeps those that must wait.
func (u *unitOfWork) applyInbox(ctx context.Context, o *Order) error {
	unread := o.unread
	o.unread = nil
	for _, m := range unread {
		err := u.decide(ctx, o, u.openToken(m).input())
		if errors.Is(err, sm.ErrTooEarly) || errors.Is(err, sm.ErrQuarantined) {
			o.unread = append(o.unread, m)
			continue
		}
		if err != nil {
			return err
		}
		u.applied = append(u.applied, m.ID)
		u.eraseToken(m)
		if !m.Orphaned {
			continue
		}
		orphan := []breaks.Subject{orphanSubject(o.Number())}
		if err := breaks.Resolve(ctx, u.tx, m.Channel, orphan, wire.BreakKindMissingInPlatform); err != nil {
			return err
		}
	}
	return nil
}
