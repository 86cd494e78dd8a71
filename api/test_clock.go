package api

import (
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/starter"
)

func (s *Server) getTestClock(c *call) error {
	shown, err := s.TestClock.Get(c.ctx, c.actor)
	return reply(c, shown, err)
}

func (s *Server) advanceTestClock(c *call) error {
	request, err := readRequest[wire.NewClockAdvance](c)
	if err != nil {
		return err
	}
	advance, err := s.TestClock.Advance(c.ctx, c.actor, c.once, request)
	if err == nil && c.answer() == starter.WhenAtRest {
		advance, err = s.TestClock.Await(c.ctx, advance)
	}
	return reply(c, advance, err)
}
