package gather_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/gather"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/slicex"
)

type job = gather.Job[int, int]

// desk is a group whose batches double their numbers, each when the test lets it.
type desk struct {
	*gather.Group[int, int]
	t       *testing.T
	begun   chan []int
	proceed chan struct{}
}

var limits = gather.Limits{Lanes: 2, Size: 3, Waiting: 5, Patience: time.Second, Timeout: time.Minute}

func atDesk(t *testing.T, test func(*testing.T, desk)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		d := desk{t: t, begun: make(chan []int, 100), proceed: make(chan struct{})}
		d.Group = gather.New(limits, func(ctx context.Context, jobs []*job) {
			d.begun <- slicex.Map(jobs, func(j *job) int { return j.In })
			select {
			case <-d.proceed:
			case <-ctx.Done():
			}
			for _, j := range jobs {
				j.Finish(2*j.In, ctx.Err())
			}
		})
		defer d.Close()
		test(t, d)
	})
}

// arrive submits numbers one by one, and returns the batches that have begun since the last look.
func (d desk) arrive(numbers ...int) (batches [][]int) {
	for _, number := range numbers {
		d.Submit(d.t.Context(), number)
		synctest.Wait()
	}
	for synctest.Wait(); len(d.begun) > 0; {
		batches = append(batches, <-d.begun)
	}
	return batches
}

func (d desk) endOne() [][]int {
	d.proceed <- struct{}{}
	return d.arrive()
}

func TestJobsRunAloneUntilTheLanesAreFullAndThenShare(t *testing.T) {
	atDesk(t, func(t *testing.T, d desk) {
		assert.Equal(t, [][]int{{1}, {2}}, d.arrive(1, 2, 3, 4))
		assert.Equal(t, [][]int{{3, 4}}, d.endOne())
		assert.Empty(t, d.endOne())
		assert.Empty(t, d.arrive(5, 6), "a lane is free, but there is a backlog")
		assert.Equal(t, [][]int{{5, 6, 7}}, d.arrive(7), "a full batch gains nothing by waiting")
		d.endOne()
		d.endOne()
		assert.Equal(t, [][]int{{8}}, d.arrive(8))
	})
}

func TestEachJobGetsItsOwnAnswer(t *testing.T) {
	atDesk(t, func(t *testing.T, d desk) {
		jobs := d.Submit(t.Context(), 1, 2, 3)
		d.endOne()
		for _, j := range jobs {
			out, err := j.Wait(t.Context())
			require.NoError(t, err)
			assert.Equal(t, 2*j.In, out)
		}
	})
}

func TestWeightBoundsABatchAndAHeavyJobRunsAlone(t *testing.T) {
	atDesk(t, func(t *testing.T, d desk) {
		d.Weigh = func(number int) int { return number }
		d.Submit(t.Context(), 1, 2, 9)
		assert.ElementsMatch(t, [][]int{{1, 2}, {9}}, d.arrive())
	})
}

func TestAStuckBatchLosesItsLaneAndThenItsTime(t *testing.T) {
	atDesk(t, func(t *testing.T, d desk) {
		stuck := d.Submit(t.Context(), 1, 2)
		assert.Equal(t, [][]int{{1, 2}}, d.arrive(3))
		time.Sleep(limits.Patience)
		assert.Equal(t, [][]int{{3}}, d.arrive())
		_, err := stuck[0].Wait(t.Context())
		assert.ErrorIs(t, err, context.DeadlineExceeded)
	})
}

func TestAJobThatNobodyWaitsForIsDropped(t *testing.T) {
	atDesk(t, func(t *testing.T, d desk) {
		d.arrive(1, 2)
		gone, hangUp := context.WithCancel(t.Context())
		d.Submit(gone, 3)
		d.arrive(4)
		hangUp()
		assert.Equal(t, [][]int{{4}}, d.endOne())
	})
}

func TestAFullOrClosedGroupRefusesJobs(t *testing.T) {
	atDesk(t, func(t *testing.T, d desk) {
		d.arrive(1, 2)
		waiting := d.Submit(t.Context(), 3, 4, 5, 6, 7)
		_, err := d.Do(t.Context(), 8)
		assert.ErrorContains(t, err, "too many")

		d.Close()
		for _, j := range append(waiting, d.Submit(t.Context(), 9)...) {
			_, err := j.Wait(t.Context())
			assert.True(t, problem.Is(err, problem.Unavailable), "%v", err)
		}
	})
}
