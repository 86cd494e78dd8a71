package orders

import (
	"context"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/listing"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/payments/switches"
	sm "github.com/payloom/payloom/statemachine"
)

// These find in the table what the state machine holds back for a pause. They decide nothing.
const (
	// awaitsSend holds for a paying order that is still to be sent, or whose capture is.
	awaitsSend = `(NOT cancel_asked AND (channel_state IN ('unsent', 'absent')
		OR channel_state = 'authorized' AND authorized ->> 'capture' IS NOT NULL))`
	// awaitsHandOver holds for a paying refund or payout at a bank until [filing.stage] says that the bank has it.
	awaitsHandOver = `(NOT cancel_asked AND channel_state = 'pending' AND (
		SELECT f.remittance_id IS NULL OR f.handed_over_at IS NOT NULL
			OR EXISTS (SELECT FROM restores WHERE began_at > r.created_at)
		FROM remitted_payouts p JOIN remittances r ON r.id = p.remittance_id
			LEFT JOIN remittance_files f ON f.remittance_id = r.id
		WHERE p.order_id = o.id) IS NOT TRUE
		AND (SELECT true FROM voided_payouts JOIN remittance_files USING (remittance_id)
			WHERE order_id = o.id AND accepted_at IS NOT NULL LIMIT 1) IS NULL
		AND (SELECT true FROM statement_lines l WHERE order_id = o.id AND l.tenant = o.tenant LIMIT 1) IS NULL)`

	// pauseLookBack is how many paying orders of a kind are looked at for a count, which every page shows.
	pauseLookBack = 2000
)

// pause is what the switches stop of one kind of order.
type pause struct {
	Channels []string `json:"channels"`
	Banks    []string `json:"banks"` // those of the channels to which it goes in files
}

func (s *Service) pauseOf(tenant id.Tenant, kind sm.Kind, positions wire.Switches) (p pause) {
	outgoing := sm.State{Kind: kind}.Outgoing()
	for _, channel := range s.channels.Names(tenant) {
		if kind == sm.Transfer || !isPaused(positions, channel, outgoing) {
			continue
		}
		if p.Channels = append(p.Channels, channel); outgoing && s.channels.IsBank(tenant, channel) {
			p.Banks = append(p.Banks, channel)
		}
	}
	return p
}

// isPaused reports whether a switch is against an order at a channel.
func isPaused(positions wire.Switches, channel string, outgoing bool) bool {
	return slices.Contains(positions.PausedChannels, channel) || outgoing && positions.PausePayouts
}

// PayoutsPaused reports whether a switch or a restore keeps all of a tenant's payouts from a channel.
// Just after the database has started that is not known yet, and the caller is told to try again.
func PayoutsPaused(ctx context.Context, q postgres.Querier, tenant id.Tenant, channel string) (bool, error) {
	positions, err := switches.Read(ctx, q, tenant)
	if err != nil {
		return false, err
	}
	if isPaused(positions, channel, true) {
		return true, nil
	}
	var unchecked, restoring bool
	err = q.QueryRow(ctx, `SELECT unchecked, in_progress FROM restore_status`).Scan(&unchecked, &restoring)
	if unchecked && !restoring {
		return false, asProblem(postgres.ErrUnchecked)
	}
	return restoring, err
}

// In these conditions, ? stands for a pause.
const (
	payingUnderPause = `status = 'paying' AND jsonb_exists(?::jsonb -> 'channels', channel)`
	stillToLeave     = `(` + awaitsSend + ` OR jsonb_exists(?::jsonb -> 'banks', channel) AND ` + awaitsHandOver + `)`
)

// narrowToPause keeps the orders that a pause holds, or else the others.
func (s *Service) narrowToPause(
	ctx context.Context, query *listing.Query, tenant id.Tenant, kind sm.Kind, held *bool,
) error {
	if held == nil {
		return nil
	}
	positions, err := switches.Read(ctx, s.db, tenant)
	switch p := s.pauseOf(tenant, kind, positions); {
	case !*held:
		listing.Always(query, "("+payingUnderPause+" AND "+stillToLeave+") IS NOT TRUE", p)
	case len(p.Channels) == 0:
		listing.Where(query, "false")
	default:
		listing.Always(query, payingUnderPause+" AND "+stillToLeave, p)
	}
	return err
}

// HeldCount is how many orders a pause holds.
type HeldCount struct {
	Orders  int
	AtLeast bool // too many are open to look at them all
}

// CountHeld counts the orders that the switches keep from their channels. With no pause, it reads nothing.
func (s *Service) CountHeld(
	ctx context.Context, actor access.Actor, positions wire.Switches,
) (held HeldCount, err error) {
	if err := actor.Need(wire.ScopeRead); err != nil {
		return held, err
	}
	count := strings.ReplaceAll(`
		SELECT count(*) FILTER (WHERE `+stillToLeave+`), count(*) FROM (
			SELECT id, tenant, channel, channel_state, cancel_asked, authorized FROM orders
			WHERE tenant = $1 AND kind = $2 AND `+payingUnderPause+` ORDER BY id DESC LIMIT $4
		) o`, "?", "$3")
	for _, kind := range sm.Kinds {
		p := s.pauseOf(actor.Tenant, kind, positions)
		if len(p.Channels) == 0 {
			continue
		}
		var found, seen int
		err := s.db.QueryRow(ctx, count, pgx.QueryExecModeDescribeExec, actor.Tenant, kind, p, pauseLookBack).
			Scan(&found, &seen)
		if err != nil {
			return HeldCount{}, err
		}
		held.Orders, held.AtLeast = held.Orders+found, held.AtLeast || seen == pauseLookBack
	}
	return held, nil
}
