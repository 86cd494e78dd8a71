package reconcile

import (
	"context"
	"time"

	"github.com/payloom/payloom/internal/files/statement"
)

// SmallChunk lets a few orders span several chunks.
const SmallChunk = 3

// WithSmallChunks returns a service that works [SmallChunk] lines at a time.
func (s *Service) WithSmallChunks() *Service {
	other := *s
	other.chunkSize = SmallChunk
	return &other
}

// Misfit says what a file seems to be, if not the run's statement.
func (s *Service) Misfit(ctx context.Context, run Run, parts ...statement.Part) (string, error) {
	terms := Terms{Zone: time.UTC}
	return importer{Service: s, run: run, agreed: terms, day: terms.span(run.Date)}.misfit(ctx, parts)
}
