package statemachine

import (
	"fmt"
	"time"
)

// reach moves a bank's payout to a stage, as the books would tell it.
func (w *world) reach(stage RemittanceStage) {
	w.order.Conditions.Remittance = Remittance{Stage: stage, OverdueAt: w.now.Add(5 * 24 * time.Hour)}
	w.filed = stage == WithBank
}

// fileEvents is what can happen to a bank payout's file.
func (w *world) fileEvents() []event {
	events := obstructed(w, RemittanceGathered{})
	for _, c := range []Conditions{
		{}, {Paused: true}, {Restoring: true}, {Frozen: true}, {PossibleRepeat: true}, {PayeeChanged: true},
	} {
		name := func() string { return fmt.Sprintf("its file is downloaded under %+v", c) }
		events = append(events, event{name, func(w *world) { w.handOver(c) }})
	}
	switch stage := w.order.Conditions.Remittance.Stage; {
	case stage == InReadyFile:
		events = append(events, event{named("its file is voided"), func(w *world) { w.reach(AwaitsRemittance) }})
	case stage == AwaitsRemittance && w.order.Phase() == PhasePending:
		events = append(events, input(RemittanceUnfit{Cause: "it has no IBAN"}))
	case stage == WithBank && w.truth[0] == PhaseFailed:
		events = append(events, event{named("the statements are in"), func(w *world) {
			w.order.Conditions.Remittance.Evidence.Stated = true
		}})
	}
	return events
}

func (w *world) handOver(under Conditions) {
	under.Remittance = w.order.Conditions.Remittance
	w.order.Conditions = under
	if _, _, err := Decide(w.order, RemittanceHandedOver{}, w.now); err == nil {
		if under.Remittance.Stage != InReadyFile {
			w.fail("it was handed over, though it is in no ready file")
		}
		w.checkLeaving()
		w.decide(RemittanceHandedOver{})
		w.reach(WithBank)
	}
	w.order.Conditions = Conditions{Remittance: w.order.Conditions.Remittance}
}

// checkFileOnGivingUp holds even against operators, who can overrule any other channel.
func (w *world) checkFileOnGivingUp(before State) {
	if before.Conditions.Remittance.Stage == InReadyFile {
		w.fail("its funds were freed while it was in a ready file")
	}
	if w.filed && w.truth[0] != PhaseFailed {
		w.fail("its funds were freed while its file was %s at the bank", w.truth[0])
	}
}
