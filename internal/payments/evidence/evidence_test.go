package evidence_test

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/dev/pgtest"
	"github.com/payloom/payloom/internal/infra/idempotency"
	"github.com/payloom/payloom/internal/infra/secrets"
	"github.com/payloom/payloom/internal/ops/retention"
	"github.com/payloom/payloom/internal/payments/evidence"
	"github.com/payloom/payloom/internal/payments/orders/ordertest"
	"github.com/payloom/payloom/internal/payments/provider"
	sm "github.com/payloom/payloom/statemachine"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

const day = 24 * time.Hour

var (
	actor    = ordertest.Actor
	deadline = ordertest.Noon.Add(10 * day)
	pdf      = []byte("%PDF-1.4 signed by Ada")
	proof    = wire.NewEvidence{
		Evidence: map[string]string{"story": "Ada got it"},
		Files:    []wire.NewEvidenceFile{{Kind: "receipt", Name: "收据.pdf", Content: pdf}},
	}
)

// desk is a payment with an open dispute, and the channel that its responses go to.
type desk struct {
	*ordertest.Books
	*evidence.Service
	payment id.Order
	dispute id.Dispute

	mute   bool
	answer func() error
	sent   []provider.DisputeResponse
}

func openDesk(t *testing.T) *desk {
	t.Parallel()
	d := &desk{Books: ordertest.Open(t), answer: func() error { return nil }}
	d.Service = evidence.NewService(d.DB, d.Orders, d)
	d.payment = d.Payment(d.Wallet(), "10", provider.Succeeded)
	d.report(provider.DisputeReport{Status: sm.DisputeOpen, EvidenceDueBy: deadline})
	d.dispute = pgtest.Value[id.Dispute](t, d.DB, `SELECT id FROM disputes`)
	return d
}

func (d *desk) EvidenceRules(string) (provider.EvidenceRules, bool) {
	return provider.EvidenceRules{
		Kinds: []provider.EvidenceKind{
			{Name: "story", MaxText: 20},
			{Name: "notes", MaxText: 20},
			{Name: "receipt", IsFile: true},
			{Name: "label", IsFile: true},
		},
		FileTypes: []string{"application/pdf"}, MaxText: 30, MaxFiles: 40,
	}, !d.mute
}

func (d *desk) RespondToDispute(_ context.Context, response provider.DisputeResponse) error {
	d.sent = append(d.sent, response)
	return d.answer()
}

func (d *desk) report(report provider.DisputeReport) {
	report.ChannelRef, report.Amount = "dp", ordertest.USD(10_00)
	callback := d.Callback(d.payment, provider.Succeeded)
	callback.Outcome.Disputes = []provider.DisputeReport{report}
	d.Store(callback)
	d.Refresh(d.payment)
}

func (d *desk) submit(request wire.NewEvidence) error {
	_, err := d.Submit(d.T.Context(), actor, nil, d.dispute, request)
	return err
}

func (d *desk) accept(by access.Actor) error {
	_, err := d.Accept(d.T.Context(), by, nil, d.dispute, wire.Action{})
	return err
}

// work runs the chores after that much time, and returns the dispute.
func (d *desk) work(after time.Duration) wire.Dispute {
	d.T.Helper()
	d.Elapse(after)
	require.NoError(d.T, errors.Join(d.SendDue(d.T.Context()), d.Remind(d.T.Context())))
	current, err := d.Orders.GetDispute(d.T.Context(), actor, d.dispute)
	require.NoError(d.T, err)
	return current
}

func (d *desk) stored() wire.DisputeEvidence {
	d.T.Helper()
	stored, err := d.Service.Get(d.T.Context(), actor, d.dispute)
	require.NoError(d.T, err)
	return stored
}

func (d *desk) events() string {
	return strings.ReplaceAll(strings.Join(d.Events(id.Order(d.dispute)), " "), "dispute.", "")
}

func (d *desk) assertClosed(cause string) {
	d.T.Helper()
	for _, err := range []error{d.submit(proof), d.accept(actor)} {
		assert.True(d.T, problem.Is(err, problem.InvalidState), err)
		assert.ErrorContains(d.T, err, cause)
	}
	assert.False(d.T, d.stored().CanRespond)
}

func TestEvidenceIsSentUntilTheChannelHasIt(t *testing.T) {
	d := openDesk(t)
	d.answer = func() error { return errors.New("timed out") }
	require.NoError(t, d.submit(proof))
	assert.Equal(t, "timed out", d.work(0).Response.FailureDetail)
	d.assertClosed("still on its way")
	d.work(0)
	require.Len(t, d.sent, 1, "the next try waits")

	d.answer = func() error { return nil }
	done := d.work(time.Minute)
	assert.Equal(t, wire.DisputeResponseStatusSubmitted, done.Response.Status)
	assert.Empty(t, done.Response.FailureDetail)
	assert.NotNil(t, done.EvidenceSubmittedAt)
	d.assertClosed("has had the dispute's evidence")

	d.work(9 * day)
	require.Len(t, d.sent, 2)
	assert.Equal(t, d.sent[0], d.sent[1])
	assert.Equal(t, id.NumberOf(d.payment), d.sent[0].Payment.OrderNo)
	assert.Equal(t, []provider.Evidence{
		{Kind: "story", Text: "Ada got it"},
		{Kind: "receipt", File: &provider.EvidenceFile{Name: "收据.pdf", MediaType: "application/pdf", Content: pdf}},
	}, d.sent[0].Evidence)
	assert.Equal(t, "opened updated updated evidence_submitted", d.events())
}

func TestOneOfRacingResponsesIsTaken(t *testing.T) {
	d := openDesk(t)
	var racers sync.WaitGroup
	for range 4 {
		racers.Go(func() { _ = d.submit(proof) })
		racers.Go(func() { _ = d.accept(actor) })
	}
	racers.Wait()
	d.answer = func() error { return d.SendDue(t.Context()) } // A second worker finds nothing to send.
	d.work(0)
	assert.Len(t, d.sent, 1)
	assert.Equal(t, 1, pgtest.Value[int](t, d.DB, `SELECT count(*) FROM dispute_responses`))
}

func TestARepeatUnderItsKeyIsNoSecondResponse(t *testing.T) {
	d := openDesk(t)
	for range 2 {
		_, err := d.Submit(t.Context(), actor, idempotency.Derived(actor.Tenant, d.dispute), d.dispute, proof)
		require.NoError(t, err)
		d.work(0)
	}
	assert.Len(t, d.sent, 1)
}

func TestAResponseOutlivesTheWorkerThatSendsIt(t *testing.T) {
	d := openDesk(t)
	require.NoError(t, d.submit(proof))
	ctx, die := context.WithCancel(t.Context())
	d.answer = func() error { die(); return nil }
	require.Error(t, d.SendDue(ctx))

	d.report(provider.DisputeReport{Status: sm.DisputeOpen, EvidenceDueBy: deadline, EvidenceSubmitted: true})
	assert.Equal(t, wire.DisputeResponseStatusSubmitted, d.work(2*time.Minute).Response.Status)
	assert.Equal(t, d.sent[0].Key, d.sent[1].Key)
	assert.Equal(t, "opened updated evidence_submitted updated", d.events())
}

func TestAFailedResponseMakesRoomForAnother(t *testing.T) {
	for name, answer := range map[string]error{
		"refused": &provider.ResponseRefusedError{Reason: "no"}, "unanswered for a week": errors.New("no"),
	} {
		t.Run(name, func(t *testing.T) {
			d := openDesk(t)
			d.answer = func() error { return answer }
			require.NoError(t, d.submit(proof))
			d.work(0)
			failed := d.work(8 * day)
			assert.Equal(t, wire.DisputeResponseStatusFailed, failed.Response.Status)
			assert.Equal(t, "no", failed.Response.FailureDetail)
			assert.Contains(t, d.events(), "response_failed evidence_due")

			d.answer = func() error { return nil }
			require.NoError(t, d.submit(proof))
			assert.NotNil(t, d.work(0).EvidenceSubmittedAt)
			assert.NotEqual(t, d.sent[0].Key, d.sent[len(d.sent)-1].Key)
		})
	}
}

func TestLostEvidenceNeverGoesOutAsAnAcceptance(t *testing.T) {
	d := openDesk(t)
	require.NoError(t, d.submit(proof))
	_, err := d.DB.Exec(t.Context(), `UPDATE dispute_responses SET (file_key, evidence, tag) = (NULL, NULL, NULL)`)
	require.NoError(t, err)
	assert.Equal(t, wire.DisputeResponseStatusFailed, d.work(0).Response.Status)
	assert.Empty(t, d.sent)
}

func TestAcceptingLosesTheDisputeAndTakesTwoOperators(t *testing.T) {
	d := openDesk(t)
	assert.ErrorIs(t, d.accept(access.Operator(actor.Tenant, id.New[id.Operator](), wire.RoleAdmin)), access.ErrAlone)
	require.NoError(t, d.accept(d.Approved()))
	assert.Equal(t, sm.DisputeLost, d.work(0).Status)
	assert.Empty(t, d.sent[0].Evidence)
	d.assertClosed("is lost")

	d.report(provider.DisputeReport{Status: sm.DisputeLost})
	assert.Equal(t, "opened updated lost", d.events())
	assert.Equal(t, []string{"payment", "dispute"}, d.Transactions(d.payment))
}

func TestAResponseNeedsTimeAndAChannelThatTakesIt(t *testing.T) {
	d := openDesk(t)
	d.mute = true
	d.assertClosed("its own dashboard")
	d.mute = false
	assert.True(t, d.stored().CanRespond)
	d.Elapse(11 * day)
	d.assertClosed("ran out")
}

func TestEachDeadlineIsRemindedOfOnce(t *testing.T) {
	d := openDesk(t)
	d.work(6 * day)
	assert.Equal(t, "opened", d.events())
	due, err := d.Orders.DisputesDue(t.Context(), actor, 10)
	require.NoError(t, err)
	assert.Len(t, due, 1)
	d.work(day + time.Minute)
	d.work(time.Hour)
	assert.Equal(t, "opened evidence_due", d.events())

	first := provider.DisputeReport{Status: sm.DisputeOpen, EvidenceDueBy: deadline}
	answered, second := first, first
	answered.EvidenceSubmitted, second.EvidenceDueBy = true, deadline.Add(5*day)
	d.report(answered)
	d.report(first)
	assert.NotNil(t, d.work(0).EvidenceSubmittedAt, "a stale report takes nothing back")

	d.report(second)
	d.report(answered)
	asked := d.work(5 * day)
	assert.Nil(t, asked.EvidenceSubmittedAt, "the channel asks for more")
	assert.True(t, second.EvidenceDueBy.Equal(*asked.EvidenceDueBy))
	assert.Equal(t, "opened evidence_due evidence_submitted updated evidence_due", d.events())
}

func TestUnfitEvidenceIsRefusedAtItsField(t *testing.T) {
	d := openDesk(t)
	texts := func(story, notes string) wire.NewEvidence {
		return wire.NewEvidence{Evidence: map[string]string{"story": story, "notes": notes}}
	}
	files := func(all ...wire.NewEvidenceFile) wire.NewEvidence { return wire.NewEvidence{Files: all} }
	file := func(kind, name string, content []byte) wire.NewEvidenceFile {
		return wire.NewEvidenceFile{Kind: kind, Name: name, Content: content}
	}
	receipt, sixteen := proof.Files[0], strings.Repeat("茶", 16)
	for field, requests := range map[string][]wire.NewEvidence{
		"evidence":         {{}, texts(sixteen, sixteen)},
		"evidence.story":   {texts(" ", "a"), texts("a\x00", "a"), texts(strings.Repeat("a", 21), "a")},
		"evidence.receipt": {{Evidence: map[string]string{"receipt": "a text"}}},
		"files":            {files(receipt, file("label", "a.pdf", pdf))},
		"files[0].kind":    {files(file("story", "a.pdf", pdf))},
		"files[1].kind":    {files(receipt, receipt)},
		"files[0].name":    {files(file("label", "", pdf)), files(file("label", "a\r\nb", pdf))},
		"files[0].content": {files(file("label", "a.pdf", nil)), files(file("label", "a.pdf", []byte("<html>")))},
	} {
		for n, request := range requests {
			if refusal := problem.From(d.submit(request)); assert.NotNil(t, refusal, "%s, case %d", field, n) {
				assert.Equal(t, field, refusal.Field, refusal.Detail)
			}
		}
	}
	assert.Nil(t, d.work(0).Response)
}

func TestEvidenceIsKeptEncryptedUntilLongAfterItsDispute(t *testing.T) {
	d := openDesk(t)
	require.NoError(t, d.submit(proof))
	d.work(0)
	assert.NotContains(t, string(pgtest.Value[[]byte](t, d.DB, `SELECT evidence FROM dispute_responses`)), "Ada got")

	rotated, err := secrets.NewKeyring(strings.Repeat("k", 44), ordertest.EncryptionKey)
	require.NoError(t, err)
	changed, err := rotated.Reseal(t.Context(), d.DB, evidence.SealedKeys)
	require.NoError(t, err)
	assert.Equal(t, 1, changed)
	d.Keyring = rotated
	d.Configure(ordertest.Routes{}, ordertest.OpenGate)
	d.Service = evidence.NewService(d.DB, d.Orders, d)

	pruner, err := retention.NewPruner(d.DB, retention.DefaultKeepEvents)
	require.NoError(t, err)
	closeAndPrune := func(ago time.Duration) wire.DisputeEvidence {
		_, err := d.DB.Exec(t.Context(), `UPDATE disputes SET status = 'lost', closed_at = $1`, time.Now().Add(-ago))
		require.NoError(t, errors.Join(err, pruner.Prune(t.Context())))
		return d.stored()
	}
	kept := closeAndPrune(179 * day)
	assert.Equal(t, proof.Evidence, kept.Evidence)
	require.Len(t, kept.Files, 1)
	assert.Equal(t, pdf, kept.Files[0].Content)
	gone := closeAndPrune(181 * day)
	assert.True(t, gone.Erased)
	assert.Empty(t, gone.Files)
}
