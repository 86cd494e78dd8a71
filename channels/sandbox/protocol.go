package sandbox

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/payloom/payloom/channels"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/payments/provider"
	sm "github.com/payloom/payloom/statemachine"
)

const maxReplySize = 64 << 10

var states = map[string]provider.State{
	"pending": provider.Pending, "succeeded": provider.Succeeded, "failed": provider.Failed, "closed": provider.Closed,
	"returned": provider.Returned, "authorized": provider.Authorized,
}

var adviceByFailure = map[string]sm.RetryAdvice{
	"declined": sm.TryLater, "stolen_card": sm.DoNotRetry, "method_removed": sm.DoNotRetry,
}

// theirOrder is the provider's view of an order, in replies and in callbacks.
type theirOrder struct {
	OrderNo     id.OrderNo    `json:"order_no"`
	Type        string        `json:"type"`
	Status      string        `json:"status"`
	Amount      string        `json:"amount"`
	Currency    string        `json:"currency"`
	ChannelRef  string        `json:"channel_ref"`
	PayURL      string        `json:"pay_url"`
	FailureCode string        `json:"failure_code"`
	NeedsPerson bool          `json:"needs_person"`
	Dispute     *theirDispute `json:"dispute"`

	CaptureBefore       time.Time    `json:"capture_before"`
	Lapsed              bool         `json:"lapsed"`
	NeedsAuthentication bool         `json:"needs_authentication"`
	Saved               *theirMethod `json:"saved_method"`
}

type theirDispute struct {
	ChannelRef string             `json:"channel_ref"`
	Status     wire.DisputeStatus `json:"status"` // Their words are the same as ours.
	Amount     string             `json:"amount"`

	EvidenceDueBy     time.Time `json:"evidence_due_by"`
	EvidenceSubmitted bool      `json:"evidence_submitted"`
}

func (o theirOrder) outcome() (channels.Outcome, error) {
	state, known := states[o.Status]
	if !known {
		return channels.Outcome{}, fmt.Errorf("the sandbox reports the unknown status %.40q", o.Status)
	}
	currency, err := money.ParseCurrency(o.Currency)
	if err != nil {
		return channels.Outcome{}, err
	}
	outcome := channels.Outcome{
		State: state, ChannelRef: o.ChannelRef, Reason: o.FailureCode, CaptureBefore: o.CaptureBefore, Lapsed: o.Lapsed,
		Saved: o.Saved.usable(),
	}
	if o.Type == string(sm.Payment) {
		outcome.Advice = adviceByFailure[o.FailureCode]
	}
	if o.NeedsAuthentication {
		outcome.Advice, outcome.Reason = sm.AskBuyer, "authentication_required"
	}
	if o.PayURL != "" {
		outcome.NextAction = &wire.NextAction{Type: sm.ActionRedirect, URL: o.PayURL}
	}
	if o.NeedsPerson {
		outcome.NeedsPerson, outcome.Reason = true, "the sandbox waits for a person to pay or decline the order"
	}
	if o.Dispute != nil {
		report, err := o.Dispute.report(currency)
		if err != nil {
			return channels.Outcome{}, err
		}
		outcome.Disputes = []provider.DisputeReport{report}
	}
	outcome.Amount, err = money.Parse(o.Amount, currency)
	return outcome, err
}

func (d theirDispute) report(currency money.Currency) (provider.DisputeReport, error) {
	if !d.Status.Valid() {
		return provider.DisputeReport{}, fmt.Errorf("the sandbox reports a dispute with the unknown status %.40q",
			d.Status)
	}
	if d.ChannelRef == "" {
		return provider.DisputeReport{}, errors.New("the sandbox reports a dispute with no reference")
	}
	amount, err := money.Parse(d.Amount, currency)
	if err != nil {
		return provider.DisputeReport{}, fmt.Errorf("the sandbox reports a dispute with an unreadable amount: %w", err)
	}
	return provider.DisputeReport{
		ChannelRef: d.ChannelRef, Status: d.Status, Amount: amount, EvidenceDueBy: d.EvidenceDueBy,
		EvidenceSubmitted: d.EvidenceSubmitted,
	}, nil
}

// refusal is any answer but 200.
type refusal struct {
	Status  int    `json:"-"`
	Code    string `json:"code"`
	Message string `json:"message"`
}

func (r *refusal) Error() string {
	return fmt.Sprintf("the sandbox answered %d %s: %s", r.Status, r.Code, r.Message)
}

// definite reports whether the code says that a new order was not taken.
func (r *refusal) definite() bool {
	return r.Code == "invalid_request" || r.Code == "payment_not_refundable" || r.Code == "refund_exceeds_payment"
}

func refusedAs(err error, code string) bool {
	refused, ok := errors.AsType[*refusal](err)
	return ok && refused.Code == code
}

// request is the body of a call.
type request interface{ isRequest() }

func (newOrder) isRequest()        {}
func (newSetup) isRequest()        {}
func (capture) isRequest()         {}
func (methodName) isRequest()      {}
func (disputeResponse) isRequest() {}

func merchantPath(order channels.Order, call string) string {
	return "/merchant/orders/" + string(order.OrderNo) + call
}

// call makes a request whose answer is the order that it is about.
func (c *channel) call(
	ctx context.Context, method, path string, about id.OrderNo, body request,
) (channels.Outcome, error) {
	reply, err := c.ask(ctx, method, path, body)
	if err != nil {
		return channels.Outcome{}, err
	}
	if reply.OrderNo != about {
		return channels.Outcome{}, fmt.Errorf("the sandbox answered about another order, %.64q", reply.OrderNo)
	}
	return reply.outcome()
}

func (c *channel) ask(ctx context.Context, method, path string, body request) (reply theirOrder, err error) {
	var encoded []byte
	if body != nil {
		if encoded, err = json.Marshal(body); err != nil {
			return reply, err
		}
	}
	err = c.do(ctx, method, path, encoded, func(body io.Reader) error {
		return json.UnmarshalRead(io.LimitReader(body, maxReplySize), &reply)
	})
	return reply, err
}

func (c *channel) do(ctx context.Context, method, path string, body []byte, read func(io.Reader) error) error {
	request, err := http.NewRequestWithContext(ctx, method, c.url+path, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+c.secret.Reveal())
	request.Header.Set("Content-Type", "application/json")
	response, err := c.client.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode == http.StatusOK {
		return read(response.Body)
	}
	refused := &refusal{Status: response.StatusCode}
	if err := json.UnmarshalRead(io.LimitReader(response.Body, maxReplySize), refused); err != nil {
		return fmt.Errorf("the sandbox answered %s", response.Status)
	}
	if response.StatusCode >= http.StatusInternalServerError {
		return fmt.Errorf("the sandbox answered %s", response.Status)
	}
	return refused
}
