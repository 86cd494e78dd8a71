package methods

import (
	"cmp"
	"time"

	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/secrets"
	"github.com/payloom/payloom/internal/payments/provider"
)

const (
	callTimeout = 10 * time.Second
	// A method that has been taken up comes due again after this long, in case the process dies.
	// It covers the two calls of a removal.
	lease = 3 * callTimeout

	// SetupLife is how long a buyer has to finish saving a method.
	SetupLife = 24 * time.Hour
	// DeletionPatience is how long a channel is asked to delete a token.
	DeletionPatience = 30 * 24 * time.Hour

	firstWait, longestWait = time.Second, 10 * time.Minute
	// An active method is asked about this often after a callback, if the channel does not answer.
	mostRefreshes = 20
)

func (m *Method) lapsesAt() time.Time { return m.createdAt.Add(SetupLife) }

// needsSetup reports whether the channel has yet to acknowledge a setup that may still be sent.
func (m *Method) needsSetup(now time.Time) bool {
	return m.Status == Pending && m.setup.ref == "" && m.setup.nextAction == nil && now.Before(m.lapsesAt())
}

func (m *Method) activate(now time.Time) {
	m.Status, m.setup.nextAction, m.dueAt, m.calls = Active, nil, nil, 0
	m.announce("payment_method.active", now)
}

// apply acts on what the channel reports, and plans the next call. No answer is an unknown outcome.
func (m *Method) apply(keyring secrets.Keyring, out provider.MethodOutcome, now time.Time) error {
	m.setup.ref = cmp.Or(m.setup.ref, out.ChannelRef)
	if out.State == provider.Succeeded {
		if err := m.setToken(keyring, *out.Saved); err != nil {
			return err
		}
	}
	switch m.Status {
	case Pending:
		m.applyToPending(out, now)
	case Active:
		m.applyToActive(out, now)
	case Removed:
		m.dueAt = &now // It was removed during the call, which may have left more to delete.
	}
	return nil
}

func ended(out provider.MethodOutcome) bool {
	return out.State == provider.Failed || out.State == provider.Closed
}

func (m *Method) applyToPending(out provider.MethodOutcome, now time.Time) {
	switch {
	case out.State == provider.Succeeded:
		m.card = cardOf(*out.Saved)
		m.activate(now)
	case ended(out):
		m.remove(cmp.Or(out.Reason, "its channel did not save it"), now)
	case !now.Before(m.lapsesAt()):
		m.remove("its owner did not finish saving it in time", now)
	default:
		if out.NextAction != nil && m.setup.nextAction == nil {
			m.setup.nextAction = out.NextAction
			m.announce("payment_method.updated", now)
		}
		if m.callAgain(now); m.dueAt.After(m.lapsesAt()) {
			m.dueAt = new(m.lapsesAt())
		}
	}
}

func (m *Method) applyToActive(out provider.MethodOutcome, now time.Time) {
	switch {
	case ended(out):
		m.remove(cmp.Or(out.Reason, "its channel can no longer charge it"), now)
	case out.State == provider.Unknown && m.calls < mostRefreshes:
		m.callAgain(now)
	default:
		m.dueAt, m.calls = nil, 0
		if renewed := cardOf(wire.OrZero(out.Saved)); out.State == provider.Succeeded && renewed != m.card {
			m.card = renewed
			m.announce("payment_method.updated", now)
		}
	}
}

// callAgain sets the next call, at a growing distance.
func (m *Method) callAgain(now time.Time) {
	const enoughDoublings = 20
	m.dueAt = new(now.Add(min(firstWait<<min(m.calls, enoughDoublings), longestWait)))
	m.calls++
}

// erase forgets the token of a removed method.
func (m *Method) erase() { m.sealed, m.digest, m.dueAt, m.calls = nil, nil, nil, 0 }
