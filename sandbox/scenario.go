package sandbox

import (
	"context"
	"fmt"
	"slices"
	"time"
)

// scenario names the way the sandbox treats one order, as a test card's number does.
type scenario string

const (
	scenarioManual             scenario = "manual"
	scenarioSucceed            scenario = "succeed"
	scenarioDecline            scenario = "decline"
	scenarioCallbackFirst      scenario = "callback_first"
	scenarioDuplicateCallbacks scenario = "duplicate_callbacks"
	scenarioNoCallback         scenario = "no_callback"
	scenarioLostResponse       scenario = "lost_response"
	scenarioWrongAmount        scenario = "wrong_amount"
	scenarioPayAfterClose      scenario = "pay_after_close"
	scenarioReturnAfterSuccess scenario = "return_after_success"
	scenarioNeedsPerson        scenario = "needs_person"
	scenarioDisputeWon         scenario = "dispute_won"
	scenarioDisputeLost        scenario = "dispute_lost"
	scenarioDisputeOpen        scenario = "dispute_open"

	scenarioApproval            scenario = "approval"
	scenarioAuthorizationLapses scenario = "authorization_lapses"
	scenarioCaptureDeclined     scenario = "capture_declined"
	scenarioLostCaptureResponse scenario = "lost_capture_response"

	scenarioHardDecline            scenario = "hard_decline"
	scenarioAuthenticationRequired scenario = "authentication_required"
	scenarioChargesDeclined        scenario = "charges_declined"
)

// lostQueries is how many queries fail after a reply that was dropped.
const lostQueries = 2

// script is what a scenario does. The zero value of each field but outcome is good behavior.
type script struct {
	// only lists the types of order that the scenario fits, if it does not fit all.
	only []orderType
	// outcome is the status that the order takes at once. A pending order waits to be paid.
	outcome       status
	announcement  announcement
	takesHalf     bool
	dropsReply    bool
	failedQueries int
	needsPerson   bool
	// later names the step, if any, that follows one delay after the order reaches a status.
	later map[status]step
	// verdict, if any, ends the payment's dispute one delay after it opens.
	verdict       disputeStatus
	wonOnEvidence bool
	// failure is the code of a decline, if it is not the usual one.
	failure failureCode

	// needsCapture stops any payment at its authorization, as if it had asked for that.
	needsCapture      bool
	manualCaptureOnly bool
	lapsesSoon        bool
	declinesCapture   bool
	dropsCaptureReply bool

	needsAuthentication bool
	// declinesCharges makes decline the default for each charge of the method that the order saves.
	declinesCharges bool
}

// announcement is how the merchant is told of an outcome that came at once.
type announcement int

const (
	announceOnce announcement = iota
	announceBeforeReply
	announceRepeatedly
	announceNever
)

var payments = []orderType{typePayment}

var scripts = map[scenario]script{
	scenarioManual:             {outcome: statusPending},
	scenarioSucceed:            {outcome: statusSucceeded},
	scenarioDecline:            {outcome: statusFailed},
	scenarioCallbackFirst:      {outcome: statusSucceeded, announcement: announceBeforeReply},
	scenarioDuplicateCallbacks: {outcome: statusSucceeded, announcement: announceRepeatedly},
	scenarioNoCallback:         {outcome: statusSucceeded, announcement: announceNever},
	scenarioLostResponse: {
		outcome: statusSucceeded, announcement: announceNever, dropsReply: true, failedQueries: lostQueries,
	},
	scenarioWrongAmount: {
		only: []orderType{typePayment, typeRefund, typePayout}, outcome: statusSucceeded, takesHalf: true,
	},
	scenarioPayAfterClose: {
		only:    payments,
		outcome: statusPending,
		later:   map[status]step{statusClosed: stepPayAnyway},
	},
	scenarioReturnAfterSuccess: {
		only:    []orderType{typeRefund, typePayout},
		outcome: statusSucceeded,
		later:   map[status]step{statusSucceeded: stepReturn},
	},
	scenarioNeedsPerson: {
		only:        []orderType{typeRefund, typePayout},
		outcome:     statusPending,
		needsPerson: true,
	},
	scenarioDisputeWon:  disputeEndingIn(disputeWon),
	scenarioDisputeLost: disputeEndingIn(disputeLost),
	scenarioDisputeOpen: {
		only:          payments,
		outcome:       statusSucceeded,
		later:         map[status]step{statusSucceeded: stepOpenDispute},
		wonOnEvidence: true,
	},

	scenarioApproval:            {only: payments, outcome: statusSucceeded, needsCapture: true},
	scenarioAuthorizationLapses: {only: payments, outcome: statusSucceeded, manualCaptureOnly: true, lapsesSoon: true},
	scenarioCaptureDeclined:     {only: payments, outcome: statusSucceeded, needsCapture: true, declinesCapture: true},
	scenarioLostCaptureResponse: {
		only: payments, outcome: statusSucceeded, needsCapture: true, dropsCaptureReply: true,
	},

	scenarioHardDecline:            {only: payments, outcome: statusFailed, failure: failureStolenCard},
	scenarioAuthenticationRequired: {only: payments, outcome: statusPending, needsAuthentication: true},
	scenarioChargesDeclined:        {only: []orderType{typeSetup}, outcome: statusSucceeded, declinesCharges: true},
}

func disputeEndingIn(verdict disputeStatus) script {
	return script{
		only:    payments,
		outcome: statusSucceeded,
		later:   map[status]step{statusSucceeded: stepOpenDispute},
		verdict: verdict,
	}
}

func (o *order) script() script {
	return scripts[o.Scenario]
}

// chooseScenario returns the named scenario if it fits the type, or the type's default if none is named.
func chooseScenario(name scenario, kind orderType) (scenario, error) {
	s, known := scripts[name]
	switch {
	case name == "" && (kind == typePayment || kind == typeSetup):
		return scenarioManual, nil
	case name == "":
		return scenarioSucceed, nil
	case !known:
		return "", invalidRequest(fmt.Sprintf("there is no scenario %.64q", name))
	case s.only != nil && !slices.Contains(s.only, kind):
		return "", invalidRequest(fmt.Sprintf("scenario %s does not fit a %s", name, kind))
	}
	return name, nil
}

// step is a move that the sandbox makes by itself, after a delay.
type step string

const (
	stepPayAnyway   step = "pay_anyway"
	stepReturn      step = "return"
	stepOpenDispute step = "open_dispute"
	stepEndDispute  step = "end_dispute"
	stepWinDispute  step = "win_dispute"

	stepMissDeadline step = "miss_deadline"
)

// action is a step that is owed to an order.
type action struct {
	Step    step    `json:"step"`
	OrderNo orderNo `json:"order_no"`
}

// owe has the step taken one delay from now.
func (p *Provider) owe(t *txn, o *order, s step) error {
	_, err := p.actions.add(t, p.cfg.Delay, action{Step: s, OrderNo: o.No})
	return err
}

// perform makes the move and removes its job in one update, so that it happens exactly once.
func (p *Provider) perform(_ context.Context, j job[action]) error {
	_, err := p.store.updateOrder(j.work.OrderNo, func(t *txn, o *order) error {
		if err := p.takeStep(t, o, j.work.Step); err != nil {
			return err
		}
		return p.actions.remove(t, j)
	})
	return err
}

// takeStep skips a step that somebody has taken by hand meanwhile.
func (p *Provider) takeStep(t *txn, o *order, s step) error {
	switch s {
	case stepPayAnyway:
		// A void is final: only a payment that was closed before its buyer agreed comes back to life.
		if o.CaptureBefore.IsZero() {
			return p.moveAndCallBack(t, o, o.statusFor(statusSucceeded))
		}
	case stepReturn:
		if o.Status == statusSucceeded {
			return p.moveAndCallBack(t, o, statusReturned)
		}
	case stepOpenDispute:
		if o.Dispute == nil {
			return p.openDispute(t, o, o.Amount, time.Time{})
		}
	case stepEndDispute:
		if o.Dispute.Status == disputeOpen {
			return p.moveDispute(t, o, o.script().verdict)
		}
	case stepMissDeadline:
		if d := o.Dispute; d.Status == disputeOpen && d.EvidenceKey == "" && !d.EvidenceDueBy.After(t.now) {
			return p.moveDispute(t, o, disputeLost)
		}
	case stepWinDispute:
		if o.Dispute.Status == disputeOpen {
			return p.moveDispute(t, o, disputeWon)
		}
	default:
		return fmt.Errorf("order %s is owed the unknown step %q", o.No, s)
	}
	return nil
}
