package worker

import (
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
)

func TestEncryptingEndsOnceItStaysIdle(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const lateWork, idleRounds = 10, 15
		rounds := 0
		untilIdle(t.Context(), func() bool {
			rounds++
			return rounds != lateWork
		})
		assert.Equal(t, lateWork+idleRounds, rounds)
	})
}
