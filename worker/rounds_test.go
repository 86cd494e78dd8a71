package worker

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestDrainingEndsWithTheBacklogOrInGoodTime(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		for backlog, want := range map[int]int{3: 3, 1000: 10} {
			steps := 0
			err := drain(func(context.Context) (bool, error) {
				<-time.After(time.Second)
				steps++
				return steps < backlog, nil
			})(t.Context())
			assert.NoError(t, err)
			assert.Equal(t, want, steps)
		}
	})
}
