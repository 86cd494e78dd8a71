package api

import (
	"context"
	"io"

	"github.com/gorilla/mux"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/dayclose"
	"github.com/payloom/payloom/internal/books/seals"
	"github.com/payloom/payloom/internal/files/filename"
	"github.com/payloom/payloom/internal/files/tabular"
	"github.com/payloom/payloom/internal/infra/idempotency"
)

func (s *Server) closingEndpoints() map[string]endpoint {
	return map[string]endpoint{
		"createClose":    s.createClose,
		"listCloses":     list(s.Closing.List),
		"getClose":       get(s.Closing.Get),
		"listClosedDays": list(s.Closing.Days),
		"getClosedDay": func(c *call) error {
			day, err := s.closedDay(c)
			return reply(c, day, err)
		},
		"exportClosedDay": s.exportClosedDay,
		"getSealKey": func(c *call) error {
			key, err := s.Closing.Key(c.ctx)
			return reply(c, key, err)
		},
	}
}

func (s *Server) exportClosedDay(c *call) error {
	day, err := s.closedDay(c)
	if err != nil {
		return err
	}
	name := filename.Of("close", string(c.actor.Tenant), day.Date)
	if c.parameters().Get("format") == seals.Extension {
		return c.sendFile(name+"."+seals.Extension, seals.ContentType, func(ctx context.Context, w io.Writer) error {
			return s.Closing.Export(ctx, c.actor, calendar.Date(day.Date), w)
		})
	}
	return c.download(name, func(_ context.Context, format tabular.Format, w io.Writer) error {
		return tabular.Write(w, format, dayclose.Tables(c.actor.Tenant, day)...)
	})
}

func (s *Server) createClose(c *call) error {
	return create(func(
		ctx context.Context, actor access.Actor, once *idempotency.Request, request wire.NewDayClose,
	) (wire.DayClose, error) {
		run, err := s.Closing.Accept(ctx, actor, once, request)
		if err != nil {
			return wire.DayClose{}, err
		}
		return s.Starter.StartClose(ctx, actor, run, c.answer())
	})(c)
}

func (s *Server) closedDay(c *call) (wire.ClosedDay, error) {
	date, err := calendar.ParseDate(mux.Vars(c.r)["date"])
	if err != nil {
		return wire.ClosedDay{}, problem.New(problem.NotFound, "%v", err)
	}
	return s.Closing.Day(c.ctx, c.actor, date)
}
