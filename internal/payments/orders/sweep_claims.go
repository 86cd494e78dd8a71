package orders

import (
	"context"
	"slices"
	"sync"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// dueColumn is a column that says when the sweeper is to take an order up, and the order in which it does.
type dueColumn struct{ name, sorted string }

var (
	stepDue = dueColumn{"due_at", "due_at"}
	wakeDue = dueColumn{"wake_at", "wake_at"}
	pollDue = dueColumn{"poll_at", "id DESC"} // A buyer who pays at all usually pays soon.
)

// ClaimDue returns up to limit orders that have a step to take, and as many that have unapplied messages.
// Some may be [Ticket.Unwritable].
func (s *Service) ClaimDue(ctx context.Context, limit int) ([]Ticket, error) {
	overdue, unwritable, err := s.claim(ctx, stepDue, limit)
	if err != nil {
		return nil, err
	}
	now := s.clock()
	unapplied, err := postgres.All(ctx, s.db, pgx.RowTo[id.Order],
		postgres.ClaimDue("inbox i", "order_id", hasItsOrder), now, now.Add(2*s.timing.SweepGrace), limit)
	if err != nil {
		return nil, err
	}
	tickets, err := s.ticketsOf(ctx, slices.Concat(overdue, unwritable, unapplied))
	for n := range tickets {
		tickets[n].Unwritable = slices.Contains(unwritable, tickets[n].Order)
	}
	return tickets, err
}

// ClaimWakes returns up to limit orders whose own workflows are to be woken or started.
func (s *Service) ClaimWakes(ctx context.Context, limit int) ([]Ticket, error) {
	return s.claimTickets(ctx, wakeDue, limit)
}

// ClaimPolls returns up to limit payments whose channels may be asked whether their buyers have paid, newest first.
func (s *Service) ClaimPolls(ctx context.Context, limit int) ([]Ticket, error) {
	return s.claimTickets(ctx, pollDue, limit)
}

func (s *Service) claimTickets(ctx context.Context, due dueColumn, limit int) ([]Ticket, error) {
	claimed, _, err := s.claim(ctx, due, limit)
	if err != nil {
		return nil, err
	}
	return s.ticketsOf(ctx, claimed)
}

// claim puts off orders that are due, so that they come due again unless their workflows act. Any number of processes
// may claim at once. A row that refuses the write is set apart, or it would stop every sweep.
func (s *Service) claim(ctx context.Context, due dueColumn, limit int) (claimed, unwritable []id.Order, err error) {
	const skipLocked = ` FOR NO KEY UPDATE SKIP LOCKED`
	now := s.clock()
	later := now.Add(2 * s.timing.SweepGrace)
	isDue := `SELECT id FROM orders WHERE ` + due.name + ` <= $1`
	putOff := func(chosen string) string {
		return `UPDATE orders SET ` + due.name + ` = $3 WHERE id = ANY(ARRAY(` + chosen + skipLocked + `)) RETURNING id`
	}
	first := isDue + ` ORDER BY ` + due.sorted + ` LIMIT $2`
	claimed, err = postgres.All(ctx, s.db, pgx.RowTo[id.Order], putOff(first), now, limit, later)
	if err == nil || postgres.IsOutage(err) {
		return claimed, nil, err
	}
	all, err := postgres.All(ctx, s.db, pgx.RowTo[id.Order], first, now, limit)
	if err != nil {
		return nil, nil, err
	}
	var mu sync.Mutex
	claimed = nil
	postgres.Isolate(all, func(part []id.Order) error {
		some, err := postgres.All(ctx, s.db, pgx.RowTo[id.Order], putOff(isDue+` AND id = ANY($2)`), now, part, later)
		if err != nil {
			return err
		}
		mu.Lock()
		defer mu.Unlock()
		claimed = append(claimed, some...)
		return nil
	}, func(part []id.Order, err error) {
		mu.Lock()
		defer mu.Unlock()
		if !postgres.IsOutage(err) {
			unwritable = append(unwritable, part...)
		}
	})
	return claimed, unwritable, nil
}

func (s *Service) ticketsOf(ctx context.Context, ids []id.Order) ([]Ticket, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	return postgres.All(ctx, s.db, scanTicket, selectTickets+` WHERE id = ANY($1) ORDER BY id`, ids)
}
