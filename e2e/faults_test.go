package e2e

import (
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/api/common/v1"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"

	"github.com/payloom/payloom/internal/app"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/wire"
	sm "github.com/payloom/payloom/statemachine"
)

func TestAWorkerIsKilledMidPayment(t *testing.T) {
	t.Parallel()
	s := start(t, withoutWorker)
	victim := s.launchWorker()
	refunded, waiting := s.paid("10.00", s.wallet()), s.waitingPayment("10.00")

	// The channel has moved the money of these three, and the worker has not heard.
	answers := s.sandbox.holdAnswers(t, sends)
	told, untold := s.pay(usd("10.00", s.wallet(), "succeed"), async...),
		s.pay(usd("10.00", s.wallet(), "no_callback"), async...)
	refund := s.refund(wire.NewRefund{Payment: refunded.ID, Amount: "4.00", ChannelOptions: scenario("no_callback")},
		async...)
	answers.awaitArrivals(3)
	assert.Equal(t, -1, victim.stop(syscall.SIGKILL))
	answers.release()
	s.sandbox.decide(waiting, "pay")
	unstarted := s.pay(usd("10.00", s.wallet(), "succeed"), async...)

	s.launchWorker()
	for _, payment := range []wire.Order{waiting, told, untold, unstarted} {
		s.expectPaidOnce(payment)
	}
	s.expectPostings(s.await(refund, "paid"), "refund")
	s.expectBalance(refunded.To, "6.00")
	s.reconcileCleanly(6)
}

func (s *system) terminate(workflowID string) {
	s.t.Helper()
	require.NoError(s.t, s.Temporal.TerminateWorkflow(s.t.Context(), workflowID, "", "an operator's mistake"))
}

func TestAWorkflowIsEndedByAnOperator(t *testing.T) {
	t.Parallel()

	t.Run("terminated, a callback starts it again", func(t *testing.T) {
		t.Parallel()
		s := start(t)
		payment := s.waitingPayment("10.00")
		s.terminate(payment.ID.String())
		s.sandbox.decide(payment, "pay")
		s.expectPaidOnce(payment)
	})

	t.Run("terminated or canceled, the sweeper starts it again", func(t *testing.T) {
		t.Parallel()
		s := start(t, queryingSoon)
		s.inbound.block(callbacks)
		terminated, canceled := s.waitingPayment("10.00"), s.waitingPayment("10.00")
		s.terminate(terminated.ID.String())
		require.NoError(t, s.Temporal.CancelWorkflow(t.Context(), canceled.ID.String(), ""))
		for _, payment := range []wire.Order{terminated, canceled} {
			s.sandbox.decide(payment, "pay")
			s.expectPaidOnce(payment)
		}
	})

	t.Run("terminated with a send in flight, a cancel waits for that send", func(t *testing.T) {
		t.Parallel()
		s := start(t, func(s *setup) { s.Timing.SendMargin = time.Hour })
		send := s.sandbox.holdRequests(t, sends)
		payment := s.pay(usd("10.00", s.wallet(), "succeed"), async...)
		send.awaitArrivals(1)
		s.terminate(payment.ID.String())

		s.awaitTimeline(s.ask(payment, "cancel"), "close to the channel "+s.channel+": absent")
		assert.Equal(t, sm.Paying, s.reload(payment).Status)
		send.release()
		s.expectPaidOnce(payment)
	})

	t.Run("a terminated reconciliation is finished by another run", func(t *testing.T) {
		t.Parallel()
		s := start(t)
		s.paid("100.00", s.wallet())
		download := s.sandbox.holdAnswers(t, statements)
		run := s.startReconciling()
		download.awaitArrivals(1)
		s.terminate(run.ID.String())
		download.release()
		assert.Equal(t, 1, s.awaitRun(run, "completed").Matched)
		assert.Equal(t, roles{"balance": "99.40", "fees": "0.60"}, s.channelBooks("USD"))
	})
}

func TestResettingFinishedWorkflowsChangesNothing(t *testing.T) {
	t.Parallel()
	s := start(t)
	transfer := s.await(s.transfer(s.newTransfer()), "settled")
	payment := s.paid("100.00", s.wallet())
	refund := s.await(s.refund(wire.NewRefund{Payment: payment.ID, Amount: "30.00"}), "paid")
	run := s.reconcileCleanly(2)
	books := func() []any {
		return []any{
			s.reload(transfer), s.reload(payment), s.reload(refund), s.ids("/v1/transactions"), s.ids("/v1/holds"),
			s.sandbox.view(payment),
		}
	}
	before := books()

	s.resetAtEveryStep(transfer.ID, stepPost)
	s.resetAtEveryStep(payment.ID, stepSend)
	s.resetAtEveryStep(refund.ID, stepSend)
	s.resetAtEveryStep(run.ID, stepResult)

	assert.Equal(t, before, books())
	assert.Equal(t, run, s.awaitRun(run, "completed"))
	s.reconcileCleanly(2)
}

// resetAtEveryStep rewinds the run that took the step to each of its workflow tasks in turn, and lets it finish.
func (s *system) resetAtEveryStep(workflowID fmt.Stringer, step string) {
	s.t.Helper()
	past := s.awaitStory(workflowID, step).GetEvents()
	original := &common.WorkflowExecution{
		WorkflowId: workflowID.String(),
		RunId:      past[0].GetWorkflowExecutionStartedEventAttributes().GetOriginalExecutionRunId(),
	}
	for _, e := range past {
		if e.GetEventType() != enums.EVENT_TYPE_WORKFLOW_TASK_COMPLETED {
			continue
		}
		_, err := s.Temporal.ResetWorkflowExecution(s.t.Context(), &workflowservice.ResetWorkflowExecutionRequest{
			Namespace: app.DefaultNamespace, WorkflowExecution: original, WorkflowTaskFinishEventId: e.GetEventId(),
			Reason: "an operator's retry",
		})
		require.NoError(s.t, err)
		s.awaitRest(workflowID)
	}
}

func TestOrdersThatTemporalRefusesDoNotHoldUpTheSweep(t *testing.T) {
	t.Parallel()
	s := start(t, withoutWorker, func(s *setup) { s.Timing.SweepGrace = time.Hour }) // One sweep has to do.
	request := s.newTransfer()
	var refused []wire.Order
	for range 24 { // More than the sweeper wakes at a time.
		refused = append(refused, s.pay(usd("1.00", request.To, "manual"), async...))
	}
	sound := s.transfer(request, async...)
	for _, order := range append(refused, sound) {
		// On a busy machine, one may never have been started.
		if err := s.Temporal.TerminateWorkflow(t.Context(), order.ID.String(), "",
			"leave it to the sweeper"); err != nil {
			require.ErrorAs(t, err, new(*serviceerror.NotFound))
		}
	}
	// No request can give so long a reference, which Temporal refuses as a label.
	makeDue := func() {
		_, err := s.DB.Exec(t.Context(), `
			UPDATE orders SET due_at = created_at, reference = CASE kind WHEN 'payment' THEN id || repeat('x', 9000) END
				WHERE status = 'created'`)
		require.NoError(t, err)
	}
	makeDue()

	s.startWorker()
	timeouts := 0
	eventually(t, "the sweep to try every order", func() (any, bool) {
		log := s.log.String()
		// A Temporal that is too slow does stop a sweep.
		if now := strings.Count(strings.ToLower(log), "deadline"); now > timeouts {
			timeouts = now
			makeDue()
		}
		tried := slicex.Map(refused, func(order wire.Order) string {
			return fmt.Sprintf(`will try again","order_id":%q`, order.ID)
		})
		return timeouts, hasAll(log, tried) && s.reload(sound).Status == "settled"
	})
	s.expectTransferred(sound)
}
