package evidence_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/dev/pgtest"
	"github.com/payloom/payloom/internal/infra/listing"
	"github.com/payloom/payloom/internal/payments/orders/ordertest"
	"github.com/payloom/payloom/internal/payments/provider"
	"github.com/payloom/payloom/internal/staff/views/timeline"
	sm "github.com/payloom/payloom/statemachine"
)

func dueBy(moment time.Time) provider.DisputeReport {
	return provider.DisputeReport{
		ChannelRef: "dp", Amount: ordertest.USD(10_00), Status: sm.DisputeOpen, EvidenceDueBy: moment,
	}
}

// answerQuery has the channel give that report, if it is asked.
func (d *desk) answerQuery(report provider.DisputeReport) {
	outcome := d.Callback(d.payment, provider.Succeeded).Outcome
	outcome.Disputes = []provider.DisputeReport{report}
	d.Drive(d.payment, ordertest.Answers(outcome))
}

func TestAShorterDeadlineCountsOnceTheChannelConfirmsIt(t *testing.T) {
	d := openDesk(t)
	require.NoError(t, d.submit(proof))
	d.work(0)
	sooner := dueBy(deadline.Add(-8 * day))
	d.report(sooner)
	d.answerQuery(dueBy(deadline))
	assert.WithinDuration(t, deadline, *d.work(0).EvidenceDueBy, 0, "the callback was stale")
	assert.False(t, d.stored().CanRespond)

	d.report(sooner)
	d.answerQuery(sooner)
	assert.WithinDuration(t, sooner.EvidenceDueBy, *d.work(0).EvidenceDueBy, 0)
	assert.True(t, d.stored().CanRespond, "the channel asks for more")
	assert.Contains(t, d.events(), "evidence_due")

	d.report(dueBy(deadline))
	d.answerQuery(sooner)
	assert.WithinDuration(t, sooner.EvidenceDueBy, *d.work(0).EvidenceDueBy, 0, "a stale callback gives no more time")
}

func TestEvidenceOfAnEarlierRoundDoesNotCloseThisOne(t *testing.T) {
	d := openDesk(t)
	d.report(provider.DisputeReport{Status: sm.DisputeOpen, EvidenceSubmitted: true})
	d.Elapse(day)
	d.Retry(d.payment)
	d.answerQuery(dueBy(deadline))
	assert.True(t, d.stored().CanRespond)
}

func TestResponsesAreOnThePaymentsTimeline(t *testing.T) {
	d := openDesk(t)
	require.NoError(t, d.submit(proof))
	d.work(0)
	story, err := timeline.NewReader(d.DB, d.Orders).Of(t.Context(), actor, sm.Payment, d.payment)
	require.NoError(t, err)
	assert.Subset(t, slicex.Map(story.Data, func(item wire.TimelineItem) string { return item.Summary }), []string{
		"dispute's evidence given by " + actor.Name.String() + ", now submitted",
		"the channel has the dispute's evidence",
	})
}

func TestAnOpenDisputeIsAskedAboutOnceADay(t *testing.T) {
	d := openDesk(t)
	asks := func(after time.Duration) int {
		d.Elapse(after)
		require.NoError(t, d.Watch(t.Context()))
		return pgtest.Value[int](t, d.DB, `SELECT count(*) FROM inbox WHERE kind = 'retry'`)
	}
	assert.Zero(t, asks(0))
	pgtest.Exec(t, d.DB, `UPDATE disputes SET evidence_due_by = NULL`) // as an older release has left it
	assert.Equal(t, 1, asks(0))
	assert.Contains(t, d.Due(), d.payment)
	d.answerQuery(dueBy(deadline))
	assert.NotNil(t, d.work(0).EvidenceDueBy)
	assert.Equal(t, []int{1, 2}, []int{asks(time.Hour), asks(day)})

	d.answerQuery(dueBy(deadline))
	d.mute = true
	assert.Equal(t, 2, asks(2*day))
}

func TestDisputesAreListedByWhetherEvidenceIsDue(t *testing.T) {
	d := openDesk(t)
	listed := func() []int {
		return slicex.Map([]bool{true, false}, func(awaits bool) int {
			page, err := d.Orders.ListDisputes(t.Context(), actor, listing.Filter{AwaitsEvidence: &awaits})
			require.NoError(t, err)
			return len(page.Data)
		})
	}
	assert.Equal(t, []int{1, 0}, listed())
	d.Elapse(11 * day)
	assert.Equal(t, []int{0, 1}, listed())
}
