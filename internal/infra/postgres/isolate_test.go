package postgres_test

import (
	"errors"
	"io"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/payloom/payloom/internal/infra/postgres"
)

// isolate runs 250 numbers through work, and returns those that were done and the parts that failed.
func isolate(work func([]int) error) (done []int, failed [][]int) {
	var mu sync.Mutex
	numbers := make([]int, 250)
	for n := range numbers {
		numbers[n] = n
	}
	postgres.Isolate(numbers, func(part []int) error {
		if err := work(part); err != nil {
			return err
		}
		mu.Lock()
		defer mu.Unlock()
		done = append(done, part...)
		return nil
	}, func(part []int, _ error) {
		mu.Lock()
		defer mu.Unlock()
		failed = append(failed, part)
	})
	return done, failed
}

func TestOnlyTheItemsAtFaultFail(t *testing.T) {
	t.Parallel()
	done, failed := isolate(func(part []int) error {
		if slices.Contains(part, 7) {
			panic("a row that the code cannot handle")
		}
		if slices.Contains(part, 200) {
			return errors.New("a row that the database refuses")
		}
		return nil
	})

	assert.ElementsMatch(t, [][]int{{7}, {200}}, failed)
	assert.Len(t, done, 248)
}

func TestAnOutageIsNotTriedInParts(t *testing.T) {
	t.Parallel()
	done, failed := isolate(func([]int) error { return io.ErrUnexpectedEOF })

	assert.Empty(t, done)
	assert.Len(t, failed, 1)
}
