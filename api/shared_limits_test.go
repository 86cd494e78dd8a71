package api_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/payloom/payloom/api/apitest"
	"github.com/payloom/payloom/internal/infra/config"
)

func TestTwoAPIsShareARateLimit(t *testing.T) {
	t.Parallel()
	const rate, requests, unreported = 20, 50, 4
	s, limited := start(t), withLimits(config.Limits{PerKey: rate})
	first, second := s.startPeer(limited), s.startPeer(limited)

	began := time.Now()
	for range requests / 2 {
		awaitStatus(t, http.StatusOK, func() apitest.Reply { return first.Get("/v1/accounts") })
		awaitStatus(t, http.StatusOK, func() apitest.Reply { return second.Get("/v1/accounts") })
	}

	assert.LessOrEqual(t, requests, rate+int(rate*time.Since(began).Seconds())+unreported)
}
