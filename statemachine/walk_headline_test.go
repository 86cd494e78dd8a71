package statemachine

import (
	"strings"
	"time"
)

const (
	saysMoved    = "The money has moved"
	saysUnbooked = "No money is booked"
)

// checkHeadline holds what an order says of its money against the world's own account of it.
func (w *world) checkHeadline() {
	var related Related
	if w.givenBack > 0 {
		related.Refunds = []State{{Kind: Refund, Status: Paying, Amount: w.order.Moved}}
	}
	headline := HeadlineOf(w.order, related, w.now)
	says := func(words string) bool { return strings.Contains(headline.Text, words) }
	expect := func(holds bool, what string) {
		if !holds {
			w.fail("its headline is %+v, although %s", headline, what)
		}
	}
	open, booked := IsOpen(w.order.Status), w.booked[0]+w.booked[1] > 0
	arrived := w.credited == 1 && w.order.Status != Failed && w.order.Status != Canceled
	expect(strings.HasSuffix(headline.Text, ".") && !says("%!") && !says(": ."), "that is no sentence")
	expect(says(saysMoved) == (arrived && !w.order.InEscrow()), "it must say so exactly if the money moved and stayed")
	expect(headline.Tone != Good || arrived && !w.reserved && w.givenBack == 0, "something is open or went wrong")
	expect(says(saysUnbooked) == (!open && !booked && w.credited == 0), "it must say so exactly if it ended unpaid")
	expect(!open || headline.Tone == Waiting || headline.Tone == Bad, "it is open")
	expect(w.order.Attention == nil || headline.Tone == Bad, "it needs a person")
	if says(saysMoved) && w.shortfall > 0 {
		expect(says(w.outcome(PhaseSucceeded).Amount.String()), "the channel took another amount")
	}
	switch {
	case !booked || arrived:
	case w.order.Kind == Payment:
		expect(says("suspense") && headline.Flag != "", "its money went to no payee")
	case w.credited == 0:
		expect(says("came back") && headline.Tone == Bad, "it was returned")
	default:
		expect(says("went out") && headline.Tone == Bad, "it went out after it had ended")
	}
	if w.order.Kind == Payment && w.order.BookedAt != nil {
		w.checkHeadlineInTrouble()
	}
}

// checkHeadlineInTrouble gives a payment that was taken each thing that can befall it afterwards.
func (w *world) checkHeadlineInTrouble() {
	part := w.order.Moved.Currency.Of(1_00)
	for words, related := range map[string]Related{
		"open dispute":  {Disputes: []Dispute{{Status: DisputeOpen, Amount: part}}},
		"is lost":       {Disputes: []Dispute{{Status: DisputeLost, Amount: part}}},
		"partly won":    {Disputes: []Dispute{{Status: DisputePartlyWon, Amount: part, PartWon: 1}}},
		"is stuck":      {Refunds: []State{{Status: Paying, Amount: part, Attention: &Attention{}}}},
		"not confirmed": {Refunds: []State{{Status: Paying, Amount: part}}},
		"came back":     {Refunds: []State{{Status: Returned, Amount: part, Moved: part, ReturnedAt: new(time.Time)}}},
		"USD failed":    {Refunds: []State{{Status: Failed, Amount: part}}},
		"open break":    {OpenBreaks: []BreakKind{AmountsDiffer}},
	} {
		h := HeadlineOf(w.order, related, w.now)
		if h.Tone == Good || h.Flag == "" || strings.Contains(h.Text, saysMoved) || !strings.Contains(h.Text, words) {
			w.fail("its headline is %+v, and should tell of %q", h, words)
		}
	}
}
