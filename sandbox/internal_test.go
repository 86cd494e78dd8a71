package sandbox

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"
)

func TestRetriesBackOffAndEnd(t *testing.T) {
	t.Parallel()
	p := &Provider{cfg: Config{Logger: zap.NewNop()}}
	waits := make([]time.Duration, 0, maxCallbackTries)
	var total time.Duration

	owed := new(newCallback(orderView{}))
	for range maxCallbackTries {
		require.NotNil(t, owed)
		var wait time.Duration
		owed, wait = p.retryOf(*owed, assert.AnError)
		waits, total = append(waits, wait), total+wait
	}

	assert.Nil(t, owed)
	assert.Equal(t, []time.Duration{time.Second / 4, time.Second / 2, time.Second, 2 * time.Second}, waits[:4])
	assert.Equal(t, 30*time.Second, waits[maxCallbackTries-2])
	assert.Equal(t, time.Hour, total.Round(10*time.Minute))
}

func TestWritesThatShareACommit(t *testing.T) {
	t.Parallel()
	save := func(tx *txn) error { return tx.save(&order{No: "o1"}) }
	commit := func(t *testing.T, second func(*txn) error) (*store, []error) {
		t.Helper()
		s, err := openStore(t.TempDir(), time.Now)
		require.NoError(t, err)
		t.Cleanup(func() { assert.NoError(t, s.close()) })
		results := make(chan error, 2)
		s.commit([]write{{apply: save, result: results}, {apply: second, result: results}})
		return s, []error{<-results, <-results}
	}

	t.Run("a refusal leaves its neighbor alone", func(t *testing.T) {
		t.Parallel()
		s, results := commit(t, func(*txn) error { return errOrderNoReused })

		assert.Equal(t, []error{nil, errOrderNoReused}, results)
		_, err := s.readOrder("o1")
		require.NoError(t, err)
	})

	t.Run("an error after a write undoes them all", func(t *testing.T) {
		t.Parallel()
		s, results := commit(t, func(tx *txn) error { return errors.Join(save(tx), errOrderNoReused) })

		for _, result := range results {
			require.ErrorIs(t, result, errRolledBack)
			require.NotErrorIs(t, result, errOrderNoReused)
		}
		_, err := s.readOrder("o1")
		require.ErrorIs(t, err, errOrderNotFound)
	})
}

func TestAQueueSetsATimerOnlyForAJobThatIsStillToFallDue(t *testing.T) {
	t.Parallel()
	s, err := openStore(t.TempDir(), time.Now)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, s.close()) })
	q := newQueue[action](s, actionsBucket, zap.NewNop(), nil)

	_, lookAgain, err := q.due(nil)
	require.NoError(t, err)
	assert.Nil(t, lookAgain)

	require.NoError(t, s.update(func(tx *txn) error {
		_, err := q.add(tx, time.Hour, action{})
		return err
	}))
	jobs, lookAgain, err := q.due(nil)
	require.NoError(t, err)
	assert.Empty(t, jobs)
	assert.NotNil(t, lookAgain)
}
