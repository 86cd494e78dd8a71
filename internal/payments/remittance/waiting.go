package remittance

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/files/payfile"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/payments/orders"
)

const (
	// waiting has the refunds and payouts of tenant $1 and channel $2 in currency $3 that their bank has accepted, and
	// are in no file. One that a statement of its tenant names, or that was in a voided file which the bank took, has
	// been to the bank. One that is proposed to be failed stays behind, as its approver sees it in no file.
	waiting = `
		FROM orders o WHERE tenant = $1 AND kind IN ('payout', 'refund') AND status = 'paying' AND channel = $2
			AND currency = $3 AND channel_state = 'pending'
			AND NOT EXISTS (SELECT FROM remitted_payouts WHERE order_id = o.id)
			AND NOT EXISTS (SELECT FROM voided_payouts JOIN remittance_files USING (remittance_id)
				WHERE order_id = o.id AND accepted_at IS NOT NULL)
			AND NOT EXISTS (SELECT FROM statement_lines l WHERE order_id = o.id AND l.tenant = o.tenant)
			AND NOT EXISTS (SELECT FROM unconfirmed_orders WHERE order_id = o.id)
			AND NOT EXISTS (SELECT FROM approvals a WHERE a.tenant = $1 AND a.status IN ('pending', 'approved')
				AND a.kind = 'order_failure' AND a.payload->>'order' = o.id)`
	// fromABackup holds for an order that may be in a file which the books have forgotten.
	fromABackup = `EXISTS (SELECT FROM restores WHERE began_at > o.created_at)`
	// byAge sorts refunds and payouts together: what follows an ID's prefix begins with its time.
	byAge = `right(o.id, 26)`
)

// ErrNoneWaiting is part of the refusal of a file that would be empty.
var ErrNoneWaiting = errors.New("no payout is waiting")

// filling is a file while its transfers are chosen.
type filling struct {
	transfers []payfile.Transfer
	room      int64 // in minor units
	full      bool
	last      id.Order // that has been looked at
	keptBack
}

// keptBack has the waiting orders that a file has left out.
type keptBack struct {
	refused []id.Order          // for a freeze, or a request to cancel
	unfit   map[id.Order]string // with why the bank's format cannot carry them
}

// emptyFileError refuses a file that would have no payouts.
type emptyFileError struct {
	error
	keptBack
}

func (e emptyFileError) Unwrap() []error { return []error{e.error, ErrNoneWaiting} }

// noteKeptBack flags or cancels again what a refused file kept back, because the refusal has rolled that back.
func (s *Service) noteKeptBack(ctx context.Context, refusal error) error {
	none, empty := errors.AsType[emptyFileError](refusal)
	if !empty {
		return nil
	}
	for page := range slices.Chunk(none.refused, MaxPayouts) {
		err := s.db.InTx(ctx, func(tx pgx.Tx) error {
			_, err := s.orders.TakeForRemittance(ctx, tx, page)
			return err
		})
		if err != nil {
			return err
		}
	}
	return s.db.InTx(ctx, func(tx pgx.Tx) error { return s.orders.FlagUnfit(ctx, tx, none.unfit) })
}

// lockWaiting returns the transfers of the next file, or the reason why there are none.
func (s *Service) lockWaiting(ctx context.Context, tx pgx.Tx, asked gathering) ([]payfile.Transfer, error) {
	tenant, channel := asked.actor.Tenant, asked.channel
	// A payout's own row does not change, so its lock would not show that another file has just taken it.
	if _, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock(hashtext('remittance'), hashtext($1))`,
		channel); err != nil {
		return nil, err
	}
	if paused, err := orders.PayoutsPaused(ctx, tx, tenant, channel); err != nil {
		return nil, err
	} else if paused {
		return nil, problem.New(problem.InvalidState,
			"payouts through %s are paused: lift the pause, or resume the restore, and ask again", channel)
	}
	if err := asked.checkRestored(ctx, tx); err != nil {
		return nil, err
	}
	// Some are kept back, so it may take several pages to fill the file.
	file := filling{room: asked.bank.MaxTotal(), keptBack: keptBack{unfit: map[id.Order]string{}}}
	for !file.full && len(file.transfers) < MaxPayouts {
		page, err := postgres.All(ctx, tx, scanOutgoing, `SELECT `+outgoingColumns+waiting+`
			AND ($4 OR NOT `+fromABackup+`) AND `+byAge+` > right($5, 26) ORDER BY `+byAge+` LIMIT $6`, tenant, channel,
			asked.currency, asked.restored == wire.RestoredPayoutsInclude, file.last.String(),
			MaxPayouts-len(file.transfers))
		if err != nil {
			return nil, err
		}
		if len(page) == 0 {
			break
		}
		if err := s.fill(ctx, tx, asked.bank, &file, page); err != nil {
			return nil, err
		}
	}
	if len(file.transfers) == 0 {
		return nil, emptyFileError{keptBack: file.keptBack, error: problem.New(problem.InvalidState,
			"no payout in %s is waiting at %s: if you expected one, look for an earlier remittance in its timeline, "+
				"an open proposal to fail it, or why it needs attention", asked.currency, channel)}
	}
	return file.transfers, s.orders.FlagUnfit(ctx, tx, file.unfit)
}

// fill adds to a file those of a page that it can carry, and that may go out.
func (s *Service) fill(ctx context.Context, tx pgx.Tx, bank payfile.Bank, file *filling, page []outgoing) error {
	var offered []payfile.Transfer
	room := file.room
	for _, order := range page {
		transfer, err := s.transferOf(order)
		if err != nil {
			return err
		}
		// It was checked when it was made, but the bank's format may have changed since.
		if err := bank.CheckTransfer("destination", transfer.Destination, transfer.Amount); err != nil {
			file.unfit[order.ID], file.last = err.Error(), order.ID
			continue
		}
		if order.Minor > room {
			file.full = len(offered) == 0 // Or else one that is refused may leave room for it.
			break
		}
		offered, room, file.last = append(offered, transfer), room-order.Minor, order.ID
	}
	if len(offered) == 0 {
		return nil
	}
	taken, err := s.orders.TakeForRemittance(ctx, tx, slicex.Map(offered, orderOf))
	slices.Sort(taken)
	for _, transfer := range offered {
		if _, isTaken := slices.BinarySearch(taken, transfer.Order); isTaken {
			file.transfers, file.room = append(file.transfers, transfer), file.room-transfer.Amount.Minor
		} else {
			file.refused = append(file.refused, transfer.Order)
		}
	}
	return err
}

// checkRestored asks for a person's word on orders from before a restore, and refuses it if a statement has a debit
// that could be their forgotten file.
func (g gathering) checkRestored(ctx context.Context, tx pgx.Tx) error {
	var doubtful int
	var smallest *int64
	var backupAt *time.Time
	// The last condition is tested once, so books that were never restored do not read every waiting order here.
	err := tx.QueryRow(ctx, `
		SELECT count(*), min(channel_amount(amount, sources)),
			min((SELECT min(backup_at) FROM restores WHERE began_at > o.created_at))`+
		waiting+` AND `+fromABackup+` AND EXISTS (SELECT FROM restores)`,
		g.actor.Tenant, g.channel, g.currency).Scan(&doubtful, &smallest, &backupAt)
	switch {
	case err != nil:
		return err
	case doubtful == 0 || g.restored == wire.RestoredPayoutsSkip:
		return nil
	case g.restored == "":
		return problem.New(problem.InvalidState,
			"%d waiting payouts are from before a restore, and may be in a file that the bank has had: check there, "+
				"and say include or skip", doubtful).At("restored")
	}
	since := calendar.DateOf(*backupAt, g.bank.Zone)
	found, err := orders.SeekDebits(ctx, tx, orders.SoughtDebit{
		Channel: g.channel, From: since, Through: since, Least: g.currency.Of(*smallest),
	})
	if err != nil {
		return err
	}
	if debit := found[0].Debit; debit != "" {
		return problem.New(problem.InvalidState, "the debit %q may be a forgotten file with the payouts from before "+
			"the restore: resolve that line's break first, or say skip", debit).At("restored")
	}
	return nil
}
