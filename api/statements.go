package api

import (
	"context"
	"io"
	"strconv"
	"strings"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/files/statement"
	"github.com/payloom/payloom/internal/infra/idempotency"
	"github.com/payloom/payloom/internal/infra/stream"
	"github.com/payloom/payloom/internal/payments/reconcile"
)

// Each upload takes up to [statement.MaxSize] of disk while it is read.
const uploadsAtOnce = 4

// withUpload gives handle the body of a call that may outlast the limits of an ordinary request.
func (c *call) withUpload(handle func(context.Context, io.Reader) error) error {
	if c.r.ContentLength > statement.MaxSize {
		return reconcile.ErrTooLarge
	}
	if strings.HasPrefix(c.r.Header.Get("Content-Type"), "multipart/form-data") {
		return problem.New(problem.InvalidRequest,
			"the body must be the file itself, not a form: with curl, use --data-binary @FILE")
	}
	return stream.Run(c.w, c.r, func(ctx context.Context) error { return handle(ctx, stream.In(ctx, c.w, c.r.Body)) })
}

// onceForUpload returns what makes the call's idempotency key from a summary of its file, or nil if it has no key.
func (c *call) onceForUpload() func(summary []byte) (*idempotency.Request, error) {
	key := c.r.Header.Get(idempotency.Header)
	if key == "" {
		return nil
	}
	return func(summary []byte) (_ *idempotency.Request, err error) {
		c.once, err = idempotency.NewRequest(idempotency.Key{Tenant: c.actor.Tenant, Name: key},
			c.op.method+" "+c.op.path, summary)
		return c.once, err
	}
}

func (s *Server) uploadStatement(c *call) error {
	query := c.parameters()
	upload := reconcile.Upload{
		Channel: query.Get("channel"), Date: query.Get("date"), Format: statement.Format(query.Get("format")),
		Once: c.onceForUpload(),
	}
	return c.withUpload(func(ctx context.Context, body io.Reader) error {
		upload.Content = body
		kept, err := s.Reconcile.Upload(ctx, c.actor, upload)
		return reply(c, kept, err)
	})
}

func (s *Server) exportOriginal(c *call, wanted id.Statement) error {
	file := 1
	if query := c.parameters(); query.Has("file") {
		if file = wholeNumber(query.Get("file")); file < 1 {
			return problem.Invalid("file", "must be a whole number from 1")
		}
	}
	kept, err := s.Reconcile.GetStatement(c.ctx, c.actor, wanted)
	if err != nil {
		return err
	}
	return stream.Run(c.w, c.r, func(ctx context.Context) error {
		return s.Reconcile.WriteOriginal(ctx, c.actor, wanted, file, func(original wire.StatementFile) io.Writer {
			c.w.Header().Set("Content-Length", strconv.FormatInt(original.Size, 10))
			return c.attachment(reconcile.OriginalName(kept, file), "application/octet-stream")
		})
	})
}
