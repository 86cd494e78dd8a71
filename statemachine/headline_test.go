package statemachine

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestAHeadlineTellsWhereTheMoneyIs(t *testing.T) {
	usd := newWorld(Payment).order.Amount.Currency.Of
	ended := func(kind Kind, status Status, change func(*State)) State {
		o := newWorld(kind, "acme").order
		o.Status, o.DueAt, o.Route.Phase = status, time.Time{}, PhaseSucceeded
		o.Moved, o.BookedAt, o.SettledAt = o.Amount, &noon, &noon
		change(&o)
		return o
	}
	refunded := func(minor int64) func(*State) { return func(o *State) { o.Payment.Refunded = minor } }
	unsent := func(conditions Conditions) State {
		o := newWorld(Payout, "acme").order
		o.Status, o.Route.Phase, o.Conditions = Paying, PhaseUnsent, conditions
		return o
	}
	bounced := State{Status: Returned, Amount: usd(4_00), Moved: usd(4_00), BookedAt: &noon, ReturnedAt: &noon}
	paidAt := func(at time.Time) State { return State{Status: Paid, Amount: usd(4_00), CreatedAt: at} }
	half := State{Status: Paid, Amount: usd(2_00), CreatedAt: noon.Add(time.Hour)}
	const booked, late = "It was booked as paid, with 10.00 USD. ",
		"It was canceled. The channel took 10.00 USD after that, which went into suspense and to no payee."

	for name, c := range map[string]struct {
		order      State
		related    Related
		tone       Tone
		flag, text string
	}{
		"paid, and not settled": {
			ended(Payment, Paid, func(o *State) { o.SettledAt = nil }),
			Related{},
			Good, "", "The money has moved: 10.00 USD. It waits for its line on the statement of acme.",
		},
		"captured in part": {
			ended(Payment, Settled, func(o *State) { o.Payment.Authorization = &Authorization{LetGo: 2_00} }),
			Related{},
			Good, "", "The money has moved: 10.00 USD. The other 2.00 USD of its authorization was let go.",
		},
		"settled, and then refunded": {
			ended(Payment, Settled, refunded(10_00)),
			Related{},
			Neutral, "Refunded", booked + "It has been refunded in full, with 10.00 USD.",
		},
		"a bounced refund that was made again": {
			ended(Payment, Settled, refunded(4_00)),
			Related{Refunds: []State{bounced, paidAt(noon.Add(time.Hour))}},
			Good, "Partly refunded", booked + "Of that, 4.00 USD has been refunded.",
		},
		"a bounced refund beside an earlier one": {
			ended(Payment, Settled, refunded(4_00)),
			Related{Refunds: []State{bounced, paidAt(noon.Add(-time.Hour))}},
			Bad, "Refund bounced", booked + "Of that, 4.00 USD has been refunded. " +
				"The refund of 4.00 USD came back, so the payer does not have it.",
		},
		"two bounced refunds, of which one was made again": {
			ended(Payment, Settled, refunded(4_00)),
			Related{Refunds: []State{bounced, bounced, paidAt(noon.Add(time.Hour))}},
			Bad, "Refund bounced", booked + "Of that, 4.00 USD has been refunded. " +
				"The refund of 4.00 USD came back, so the payer does not have it.",
		},
		"a bounced refund that was made again in two parts": {
			ended(Payment, Settled, refunded(4_00)),
			Related{Refunds: []State{half, bounced, half}},
			Good, "Partly refunded", booked + "Of that, 4.00 USD has been refunded.",
		},
		"a dispute that is won": {
			ended(Payment, Settled, refunded(0)),
			Related{Disputes: []Dispute{{Status: DisputeWon, Amount: usd(10_00)}}},
			Good, "", booked + "A dispute of 10.00 USD is won, and that money is back.",
		},
		"paid twice": {
			ended(Payment, Settled, refunded(0)),
			Related{Duplicates: []State{ended(Payment, Canceled, refunded(0))}},
			Bad, "Paid twice", booked + "The payer also paid 10.00 USD at acme, and has not been refunded that yet.",
		},
		"a payee who could not take it": {
			ended(Payment, Settled, refunded(0)),
			Related{InSuspense: 3_00},
			Neutral, "Went to suspense", booked + "Its postings put 3.00 USD into suspense.",
		},
		"paid late": {ended(Payment, Canceled, refunded(0)), Related{InSuspense: 10_00}, Bad, "Paid late", late},
		"paid late, and refunded": {
			ended(Payment, Canceled, refunded(10_00)),
			Related{},
			Neutral, "Paid late", late + " It has been refunded in full, with 10.00 USD.",
		},
		"returned short": {
			ended(Payout, Returned, func(o *State) { o.ReturnedAt, o.ReturnedShort = &noon, 1_50 }),
			Related{},
			Bad, "Came back short", "It went out, and 8.50 USD came back. Banks kept the other 1.50 USD.",
		},
		"paused": {
			unsent(Conditions{Paused: true}),
			Related{},
			Waiting, "Paused", "It waits for an admin to lift the pause that keeps it from acme.",
		},
		"its payee has changed": {
			unsent(Conditions{PayeeChanged: true}),
			Related{},
			Waiting, "", "It will not be sent to acme, as its payee was changed, blocked or removed.",
		},
		"its channel is unreachable": {
			unsent(Conditions{}),
			Related{LastAnswer: PhaseUnsent},
			Waiting, "No answer",
			"It has not reached acme yet, and will be sent again. The latest call to acme got no answer.",
		},
	} {
		assert.Equal(t, Headline{c.order.Status, c.tone, c.flag, c.text}, HeadlineOf(c.order, c.related, noon), name)
	}
}
