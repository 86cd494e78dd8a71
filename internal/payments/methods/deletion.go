package methods

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/payloom/payloom/internal/payments/provider"
)

// A payment that its channel has yet to decide may need the token to be found there. And a channel may give the same
// token for one buyer twice, which then stays for the other method.
const selectTokenUses = `
	SELECT EXISTS (SELECT FROM orders WHERE payment_method_id = $1 AND status = 'paying'
			AND channel_state IN ('unknown', 'pending')),
		EXISTS (SELECT FROM payment_methods WHERE token_digest = $2 AND (status = 'active') IS TRUE)`

// deleteAtChannel has the channel forget a removed method, and then erases its token.
func (s *Service) deleteAtChannel(ctx context.Context, claimed *Method) error {
	deleted, failure := s.tryToDelete(ctx, claimed)
	givenUp := !deleted && s.clock().Sub(claimed.updatedAt) > DeletionPatience
	if givenUp {
		failure = errors.Join(failure, errors.New("the channel is no longer asked to delete it: do that by hand"))
	}
	return errors.Join(failure, s.change(ctx, claimed, func(m *Method, now time.Time) error {
		if deleted || givenUp {
			m.erase()
		} else {
			m.callAgain(now)
		}
		return nil
	}))
}

func (s *Service) tryToDelete(ctx context.Context, claimed *Method) (deleted bool, err error) {
	m := *claimed
	if m.sealed == nil {
		// The buyer may have finished the setup since it was last asked about.
		out, err := s.ask(ctx, s.channels.QueryMethod, &m)
		if err != nil {
			return false, err
		}
		if out.State == provider.Absent && m.setup.ref == "" {
			return true, nil
		}
		if err := m.apply(s.keyring, out, s.clock()); err != nil {
			return false, err
		}
	}
	var charging, shared bool
	if err := s.db.QueryRow(ctx, selectTokenUses, m.ID, m.digest).Scan(&charging, &shared); err != nil {
		return false, fmt.Errorf("see whether its token is in use: %w", err)
	}
	if charging || shared {
		return !charging, nil
	}
	_, err = s.ask(ctx, func(ctx context.Context, setup provider.MethodSetup) (provider.MethodOutcome, error) {
		return provider.MethodOutcome{State: provider.Closed}, s.channels.RemoveMethod(ctx, setup)
	}, &m)
	return err == nil, err
}
