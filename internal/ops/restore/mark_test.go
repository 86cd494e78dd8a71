package restore

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"
)

// slowMarks answers no read until it is let go.
type slowMarks struct {
	*marksInMemory
	asked, letGo chan struct{}
}

func (m slowMarks) Read(ctx context.Context, installation string) (*int64, error) {
	m.asked <- struct{}{}
	select {
	case <-m.letGo:
		return m.marksInMemory.Read(ctx, installation)
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func TestAMarkOutlivesTheCallerThatBeganItAndCoversNoLaterOne(t *testing.T) {
	s := openSite(t)
	before := *s.outside.mark
	slow := slowMarks{s.outside, make(chan struct{}, 2), make(chan struct{})}
	detector := NewDetector(s.DB, slow, zap.NewNop())

	impatient, giveUp := context.WithCancel(t.Context())
	answers := make(chan error)
	go func() { answers <- detector.BeforeOutflow(impatient) }()
	<-slow.asked
	giveUp()
	require.Error(t, <-answers)

	go func() { answers <- detector.BeforeOutflow(t.Context()) }()
	close(slow.letGo)
	require.NoError(t, <-answers)
	assert.Equal(t, before+2, *s.outside.mark)
}
