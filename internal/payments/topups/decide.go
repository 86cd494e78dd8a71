package topups

import (
	"time"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/ledger"
	sm "github.com/payloom/payloom/statemachine"
)

const (
	// maxADay bounds the charges of one account in a day, however small its amount is beside its cap.
	maxADay = 100
	// An open payment is looked at again after a quarter of its age, within these bounds.
	soonestLook, latestLook = 250 * time.Millisecond, 30 * time.Second
)

// retryWaits are the waits after each failure in a row. The failure after the last of them stops the rule.
var retryWaits = [...]time.Duration{time.Hour, 6 * time.Hour, 24 * time.Hour}

// progress is where an account's top-up stands.
type progress struct {
	Account  id.Account
	Tenant   id.Tenant
	Revision int // of the rule
	DueAt    *time.Time
	Payment  id.Order // the latest
	// Watching holds until that payment's end has been seen.
	Watching  bool
	Failures  int
	NotBefore *time.Time
	Stopped   wire.TopUpSkipped
	Skipped   wire.TopUpSkipped
}

// charge is a top-up's payment.
type charge struct {
	Status   sm.Status
	Advice   sm.RetryAdvice
	Failure  sm.FailureCode
	Canceled bool // on request
	Revision int  // of the rule that opened it
	OpenedAt time.Time
}

// history is what an account's top-ups have done of late.
type history struct {
	Charged  int64 // today, by those that are open or paid
	Opened   int   // today
	Reversed bool  // by a dispute, or a recent refund
	Tomorrow time.Time
}

// follow learns what has become of the latest payment. While that is open, nothing else is decided.
func (p *progress) follow(latest charge, now time.Time) {
	switch latest.Status {
	case sm.Created, sm.Paying:
		p.DueAt = new(now.Add(min(max(now.Sub(latest.OpenedAt)/4, soonestLook), latestLook)))
		return
	case sm.Failed, sm.Canceled:
		if latest.Revision == p.Revision { // A rule that has been given since is not to blame.
			p.fail(latest, now)
		}
	default:
		p.Failures, p.NotBefore = 0, nil
	}
	p.Watching = false
}

func (p *progress) fail(latest charge, now time.Time) {
	// After a mismatch the owner has paid, and the money is in suspense, where the cap does not count it.
	hopeless := latest.Canceled || latest.Failure == sm.AmountMismatch ||
		latest.Advice == sm.AskBuyer || latest.Advice == sm.DoNotRetry
	if p.Failures++; hopeless || p.Failures > len(retryWaits) {
		p.Stopped, p.NotBefore = wire.TopUpSkippedPaymentFailed, nil
		return
	}
	p.NotBefore = new(now.Add(retryWaits[p.Failures-1]))
}

// mayCharge is the one rule for charging an account that is low and has no top-up open. If it may not be charged,
// that says why, and when to look again. With no such time, a change to the account or its next crossing does.
func (p *progress) mayCharge(account ledger.Watched, past history, now time.Time) bool {
	if past.Reversed && p.Stopped == "" {
		p.Stopped = wire.TopUpSkippedPaymentReversed // The money that went back must not be charged again.
	}
	switch {
	case p.Stopped != "":
		p.skip(p.Stopped, nil)
	case account.Status == wire.AccountStatusFrozen:
		p.skip(wire.TopUpSkippedAccountFrozen, nil)
	case p.NotBefore != nil && now.Before(*p.NotBefore):
		p.skip(wire.TopUpSkippedRetryPending, p.NotBefore)
	case past.Charged > account.Rule.DailyCap-account.Rule.Minor || past.Opened >= maxADay:
		p.skip(wire.TopUpSkippedDailyCap, &past.Tomorrow)
	default:
		return true
	}
	return false
}

func (p *progress) skip(why wire.TopUpSkipped, until *time.Time) { p.Skipped, p.DueAt = why, until }

// rest leaves an account that needs nothing. A rule that is stopped goes on saying so.
func (p *progress) rest() { p.skip(p.Stopped, nil) }

func (p *progress) open(payment id.Order, now time.Time) {
	p.Payment, p.Watching = payment, true
	p.skip("", new(now.Add(soonestLook)))
}
