package api_test

import (
	"net/http"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/api/apitest"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/wire"
)

func TestAFollowerOfTheFeedSeesEveryEventOnce(t *testing.T) {
	t.Parallel()
	const writers, postingsEach = 6, 10
	s := start(t)
	from, to := slicex.Map(make([]int, writers), func(int) id.Account { return s.WalletWith("10.00") }), s.Wallet()
	written := make(chan [][]apitest.Reply, 1)
	go func() {
		written <- apitest.AtOnce(writers, func(n int) []apitest.Reply {
			return slicex.Map(make([]int, postingsEach), func(int) apitest.Reply { return s.Move(from[n], to, "1.00") })
		})
	}()

	var followed []string
	var replies [][]apitest.Reply
	cursor := ""
	apitest.Eventually(t, "the end of the feed", func() (any, bool) {
		select {
		case replies = <-written:
		default:
		}
		page := apitest.OK[wire.Page[wire.Event]](
			s.Get("/v1/events?sort=oldest&type=transaction.posted&limit=25&cursor=" + cursor))
		followed = append(followed,
			slicex.Map(page.Data, func(e wire.Event) string { return apitest.SubjectOf(t, e) })...)
		cursor = wire.OrZero(page.NextCursor)
		return len(followed), replies != nil && len(followed) >= writers*(1+postingsEach)
	})

	require.Equal(t, map[int]int{http.StatusCreated: writers * postingsEach}, apitest.Tally(slices.Concat(replies...)))
	assert.ElementsMatch(t, s.IDs("/v1/transactions"), followed)
	end := apitest.OK[wire.Page[wire.Event]](s.Get("/v1/events?sort=oldest&cursor=" + cursor))
	assert.Empty(t, end.Data)
	assert.Equal(t, cursor, wire.OrZero(end.NextCursor), "a cursor to come back with")
}
