package demo

import (
	"errors"
	"net/http"
	"time"

	"github.com/payloom/payloom/client"
	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/clock"
)

// readClock learns how far the platform's test clock is ahead. A platform that has none keeps real time.
func (s *story) readClock() {
	if s.err != nil {
		return
	}
	shown, err := s.api.GetTestClock(s.ctx)
	if refusal, refused := errors.AsType[*client.Problem](err); !refused || refusal.Status != http.StatusNotFound {
		s.ahead, s.err = time.Duration(shown.Ahead)*time.Second, err
	}
}

// now returns the platform's business time.
func (s *story) now() time.Time { return clock.Real().Add(s.ahead) }

func (s *story) today() calendar.Date { return calendar.DateOf(s.now(), time.UTC) }
