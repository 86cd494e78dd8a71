package methods

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/payments/provider"
)

const (
	methodsAtOnce = 32
	// A sweep begins no new round after this long, so that its last one has time to end.
	sweepFor = 5 * time.Second
)

var claimDue = postgres.ClaimDue("payment_methods", columns)

// Sweep makes the calls that are due: it repeats lost setups, asks about pending methods and those that a callback has
// named, and deletes the tokens of removed ones. Any number of processes may sweep at once.
func (s *Service) Sweep(ctx context.Context) error {
	for until := time.Now().Add(sweepFor); time.Now().Before(until); {
		now := s.clock()
		due, err := postgres.All(ctx, s.db, scan, claimDue, now, now.Add(lease), methodsAtOnce)
		if err != nil {
			return err
		}
		failures := make([]error, len(due))
		var calling sync.WaitGroup
		for n, m := range due {
			calling.Go(func() {
				if err := s.takeStep(ctx, m); err != nil {
					failures[n] = fmt.Errorf("payment method %s at %s: %w", m.ID, m.Channel, err)
				}
			})
		}
		calling.Wait()
		if err := errors.Join(failures...); err != nil || len(due) < methodsAtOnce {
			return err
		}
	}
	return nil
}

// Hint has the method that a callback names asked about. The callback itself may be stale, so it decides nothing.
func (s *Service) Hint(ctx context.Context, tenant id.Tenant, channel string, hint provider.MethodHint) error {
	if !hint.ID.Valid() {
		hint.ID = ""
	}
	_, err := s.db.Exec(ctx, `
		UPDATE payment_methods SET due_at = $5, calls = 0 WHERE id IN (
			SELECT id FROM payment_methods
			WHERE (id = $3 OR token_digest = $4) AND (tenant = $1 AND channel = $2 AND status <> 'removed') IS TRUE
			ORDER BY id FOR NO KEY UPDATE)`,
		tenant, channel, hint.ID.String(), digestOf(channel, hint.Token), s.clock())
	return err
}

// takeStep makes the call that a claimed method has due, outside any transaction, and stores what follows from it.
func (s *Service) takeStep(ctx context.Context, claimed *Method) error {
	if claimed.Status == Removed {
		return s.deleteAtChannel(ctx, claimed)
	}
	call := s.channels.QueryMethod
	if claimed.needsSetup(s.clock()) {
		call = s.channels.SaveMethod
	}
	out, unanswered := s.ask(ctx, call, claimed)
	return errors.Join(unanswered, s.change(ctx, claimed, func(m *Method, now time.Time) error {
		return m.apply(s.keyring, out, now)
	}))
}

// change locks a claimed method again. If it has come due meanwhile, as by a callback, it stays so.
func (s *Service) change(ctx context.Context, claimed *Method, do func(*Method, time.Time) error) error {
	return s.db.InTx(ctx, func(tx pgx.Tx) error {
		m, err := find(ctx, tx, claimed.Tenant, claimed.ID, postgres.ForUpdate)
		if err != nil {
			return err
		}
		dueAt := m.dueAt
		if err := do(m, s.clock()); err != nil {
			return err
		}
		if dueAt != nil && !dueAt.Equal(wire.OrZero(claimed.dueAt)) && (m.dueAt == nil || dueAt.Before(*m.dueAt)) {
			m.dueAt = dueAt
		}
		return m.update(ctx, tx)
	})
}

type channelCall func(context.Context, provider.MethodSetup) (provider.MethodOutcome, error)

// ask returns an unknown outcome with any error.
func (s *Service) ask(ctx context.Context, call channelCall, m *Method) (provider.MethodOutcome, error) {
	unknown := provider.MethodOutcome{State: provider.Unknown}
	asked := m.asSetup()
	var err error
	if asked.Saved, err = m.Token(s.keyring); err != nil {
		return unknown, err
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	out, err := call(ctx, asked)
	if err == nil {
		out, err = provider.CheckMethod(out)
	}
	if err != nil {
		return unknown, err
	}
	return out, nil
}

func (m *Method) asSetup() provider.MethodSetup {
	return provider.MethodSetup{
		Channel: m.Channel, ID: m.ID, Method: m.setup.method, Currency: m.setup.currency, Options: m.setup.options,
		ReturnURL: m.setup.returnURL, CreatedAt: m.createdAt, ChannelRef: m.setup.ref,
	}
}
