package orders

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/clock"
	"github.com/payloom/payloom/internal/base/gather"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/infra/secrets"
	"github.com/payloom/payloom/internal/payments/provider"
	sm "github.com/payloom/payloom/statemachine"
)

// channelCall is one call to a channel, about the order as it stood when the call was committed.
type channelCall struct {
	sm.CallChannel
	order       id.Order
	driver      driver
	instruction provider.Instruction
	destination *secrets.Sealed
	method      id.PaymentMethod // that the order charges
	outcome     provider.Outcome
}

// CallChannel takes a step that calls the order's channel for its own workflow, if that is still wanted, and acts on
// the answer. The call is committed before it leaves, and made outside any transaction.
func (s *Service) CallChannel(ctx context.Context, order id.Order, step sm.Step, ask provider.Call) (Progress, error) {
	done, err := s.step(ctx, []id.Order{order}, ownWorkflow, func(u *unitOfWork, o *Order) error {
		return u.takeStep(ctx, o, step)
	})
	if err != nil {
		return Progress{}, err
	}
	if len(done.calls) == 0 {
		return progressOfOne(done, nil)
	}
	return s.finishCall(ctx, done.calls[0], ask)
}

// finishCall makes a call that has been committed, and tells where the answer has left the order.
// Answers that come together share a commit, and none waits for a slower call.
func (s *Service) finishCall(ctx context.Context, call channelCall, ask provider.Call) (Progress, error) {
	call.outcome = s.makeCall(ctx, call, ask)
	return s.groups.answers.Of(call.Channel).Do(ctx, call)
}

type answerJob = gather.Job[channelCall, Progress]

func (s *Service) endCalls(ctx context.Context, all []*answerJob) {
	for _, jobs := range slicex.Rounds(all, func(job *answerJob) id.Order { return job.In.order }) {
		postgres.Isolate(jobs, func(part []*answerJob) error {
			ids := slicex.Map(part, func(job *answerJob) id.Order { return job.In.order })
			done, err := s.step(ctx, ids, aside, func(u *unitOfWork, o *Order) error {
				job := part[slices.Index(ids, o.ID)]
				if !job.Abandoned() { // Or else its workflow will not learn the result, and must be woken.
					u.drive(o, job.In.driver)
				}
				u.touch(o) // Its next step is no longer put off until after the call.
				return u.endCall(ctx, o, job.In)
			})
			if err != nil {
				return err
			}
			for n, job := range part {
				job.Finish(done.locked[n].progress(done.now), nil)
			}
			return nil
		}, gather.Fail)
	}
}

// makeCall returns what is no answer as unknown, or as unsent.
func (s *Service) makeCall(ctx context.Context, call channelCall, ask provider.Call) provider.Outcome {
	var err error
	if call.instruction.Destination, err = s.Payee(call.order, call.destination); err == nil {
		call.instruction.Saved, err = s.tokenFor(ctx, call)
	}
	if err != nil {
		return provider.Outcome{State: provider.Unsent, Reason: fmt.Sprintf("%v: %v", provider.ErrNotSent, err)}
	}
	// The deadline runs from the stored start, so a process that stalls here cannot send late.
	ctx, cancel := context.WithDeadline(ctx, clock.ToReal(call.StartedAt).Add(s.timing.CallTimeout))
	defer cancel()
	out, err := askSafely(ctx, ask, call.instruction)
	notes := slicex.Map(out.Notes, validate.Clip)
	if err == nil {
		out, err = provider.Check(out)
	}
	if errors.Is(err, provider.ErrNotSent) {
		out = provider.Outcome{State: provider.Unsent, Reason: validate.Clip(err.Error())}
	} else if err != nil {
		out = provider.Outcome{State: provider.Unknown, Reason: validate.Clip(err.Error())}
	}
	out.Notes = notes
	return out
}

// askSafely turns an adapter's panic into an unknown outcome. It would otherwise end the worker, at each new try.
func askSafely(ctx context.Context, ask provider.Call, order provider.Instruction) (_ provider.Outcome, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the channel's adapter panicked: %v", cause)
		}
	}()
	return ask(ctx, order)
}

// endCall reads the inbox before it looks at the time, since a callback may have brought the verdict.
func (u *unitOfWork) endCall(ctx context.Context, o *Order, call channelCall) error {
	if err := u.decide(ctx, o, sm.CallAnswered{Call: call.CallChannel, Outcome: call.outcome}); err != nil {
		return err
	}
	if err := u.applyInbox(ctx, o); err != nil {
		return err
	}
	return u.decide(ctx, o, sm.TimePassed{LastAnswer: call.outcome.State})
}

func (u *unitOfWork) recordCall(o *Order, call sm.CallChannel) {
	asSent := *o
	if call.Channel != o.Route.Channel { // What we know of the payment is true of its present channel only.
		asSent.Route, asSent.BookedAt = &sm.Route{Channel: call.Channel, Ref: call.FormerRef}, nil
		asSent.State = asSent.BeforeAuthorization()
	}
	begun := channelCall{
		CallChannel: call, order: o.ID, driver: o.driver, instruction: asSent.instruction(), destination: o.Destination,
		method: o.ChargedMethod(),
	}
	if call.Operation == sm.Query {
		begun.instruction.Unanswered, begun.instruction.MayRepeat = o.SendUnanswered(), !call.InDoubtUntil.IsZero()
	}
	o.calling, u.calls, u.begun = true, append(u.calls, begun), append(u.begun, begun)
}

const (
	callColumns postgres.Columns = `order_id text, channel text, operation text, started_at timestamptz,
		in_doubt_until timestamptz`
	answerColumns postgres.Columns = `order_id text, started_at timestamptz, answer text, detail text, notes jsonb,
		doubts_ended jsonb`
)

var (
	insertCalls = `INSERT INTO exchanges (` + callColumns.Names("") + `) SELECT * FROM ` + callColumns.Unnest("call")
	// A call is found by its start, which is read under the order's lock.
	updateCalls = `
		UPDATE exchanges e SET
			answer = CASE WHEN e.started_at = new.started_at THEN new.answer ELSE e.answer END,
			detail = CASE WHEN e.started_at = new.started_at THEN new.detail ELSE e.detail END,
			notes = CASE WHEN e.started_at = new.started_at THEN lists.notes ELSE e.notes END,
			in_doubt_until = CASE WHEN in_doubt_until = ANY(lists.ended) THEN NULL ELSE in_doubt_until END
		FROM ` + answerColumns.Unnest("new") + `, LATERAL (
			SELECT ARRAY(SELECT jsonb_array_elements_text(new.notes)),
				ARRAY(SELECT jsonb_array_elements_text(new.doubts_ended)::timestamptz) OFFSET 0
		) AS lists (notes, ended)
		WHERE e.order_id = ANY(ARRAY[new.order_id])
			AND (e.started_at = new.started_at OR in_doubt_until = ANY(lists.ended))`
)

func queueCalls(batch *pgx.Batch, calls []channelCall) {
	if len(calls) > 0 {
		batch.Queue(insertCalls, postgres.Arrays(calls, func(c channelCall) []any {
			return []any{&c.order, &c.Channel, &c.Operation, &c.StartedAt, new(wire.Nullable(c.InDoubtUntil))}
		})...)
	}
}

type storedAnswer struct {
	order id.Order
	sm.RecordAnswer
}

// queueAnswers takes at most one answer an order.
func queueAnswers(batch *pgx.Batch, answers []storedAnswer) {
	if len(answers) > 0 {
		batch.Queue(updateCalls, postgres.Arrays(answers, func(a storedAnswer) []any {
			out := &a.Outcome
			return []any{&a.order, &a.Call.StartedAt, &out.State, &out.Reason, &out.Notes, &a.DoubtEnded}
		})...)
	}
}
