package statemachine

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/looplab/fsm"
)

// Kind is what sort of order it is.
type Kind string

// The kinds of order.
const (
	Payment  Kind = "payment"
	Refund   Kind = "refund"
	Transfer Kind = "transfer"
	Payout   Kind = "payout"
)

// Status is where an order stands, as its caller sees it.
type Status string

// The statuses. Every order begins as Created.
const (
	Created  Status = "created"
	Paying   Status = "paying"
	Paid     Status = "paid"
	Settled  Status = "settled"
	Failed   Status = "failed"
	Canceled Status = "canceled"
	Refunded Status = "refunded"
	Returned Status = "returned"
)

// Event is what makes an order move.
type Event string

// The events.
const (
	Start      Event = "start"
	Confirm    Event = "confirm"
	Settle     Event = "settle"
	Unsettle   Event = "unsettle"
	Fail       Event = "fail"
	Cancel     Event = "cancel"
	Accept     Event = "accept"
	RefundAll  Event = "refund_all"
	UndoRefund Event = "undo_refund"
	Return     Event = "return"
)

// Move is one row of the table.
type Move struct {
	Event Event
	From  []Status
	To    Status
	Only  []Kind // empty for every kind
	When  string
}

var table = []Move{
	{
		Start, []Status{Created}, Paying, nil, "Risk allows it, and a payment's sources and funds that leave through " +
			"a channel are put on hold. This commits before the channel is called.",
	},
	{Confirm, []Status{Paying}, Paid, nil, "The channel confirms, by callback or by query, and the ledger posts."},
	{
		Settle,
		[]Status{Paid},
		Settled, nil,
		"Reconciliation matches its statement line; at once where no channel is involved.",
	},
	{Unsettle, []Status{Settled}, Paid, []Kind{Payment, Refund, Payout}, "A corrected statement takes its line back."},
	{Fail, []Status{Created, Paying}, Failed, nil, "A definite refusal by risk, funds or the channel."},
	{
		Cancel,
		[]Status{Created, Paying},
		Canceled, nil,
		"It is canceled or expires, and the channel can no longer take the money.",
	},
	{Accept, []Status{Failed}, Paid, []Kind{Payment}, "Two operators accept another amount that the channel took."},
	{RefundAll, []Status{Paid}, Refunded, []Kind{Payment}, "It is refunded in full, and is not settled."},
	{UndoRefund, []Status{Refunded}, Paid, []Kind{Payment}, "One of its refunds is returned."},
	{
		Settle,
		[]Status{Refunded},
		Settled,
		[]Kind{Payment},
		"One of its refunds is returned, and it has met its statement line.",
	},
	{
		Return,
		[]Status{Paid, Settled},
		Returned,
		[]Kind{Refund, Payout},
		"It bounces, and a reversal gives the money back.",
	},
}

// Kinds has every kind of order.
var Kinds = []Kind{Payment, Refund, Transfer, Payout}

type situation struct {
	kind  Kind
	from  Status
	event Event
}

// outcomes plays every event from every status once. A shared machine would hold the state of
// one order, and a canceled context can leave it stuck.
var outcomes = sync.OnceValue(func() map[situation]Status {
	found := map[situation]Status{}
	for _, kind := range Kinds {
		events := eventsOf(kind)
		for _, move := range table {
			for _, from := range move.From {
				machine := fsm.NewFSM(string(from), events, nil)
				if machine.Event(context.Background(), string(move.Event)) == nil {
					found[situation{kind, from, move.Event}] = Status(machine.Current())
				}
			}
		}
	}
	return found
})

func eventsOf(kind Kind) (events fsm.Events) {
	for _, move := range table {
		if len(move.Only) > 0 && !slices.Contains(move.Only, kind) {
			continue
		}
		for _, from := range move.From {
			events = append(events,
				fsm.EventDesc{Name: string(move.Event), Src: []string{string(from)}, Dst: string(move.To)})
		}
	}
	return events
}

// Transition returns the status that an event leads to, or an error if the table has no such move.
func Transition(kind Kind, from Status, event Event) (Status, error) {
	to, legal := outcomes()[situation{kind, from, event}]
	if !legal {
		return "", fmt.Errorf("a %s that is %s has no move %q", kind, from, event)
	}
	return to, nil
}

// Allows reports whether some event takes an order of that kind from one status to the other.
func Allows(kind Kind, from, to Status) bool {
	return slices.ContainsFunc(table, func(move Move) bool {
		return outcomes()[situation{kind, from, move.Event}] == to
	})
}

// IsOpen reports whether an order with that status has yet to move its money or give up.
func IsOpen(status Status) bool { return status == Created || status == Paying }
