package api

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"strconv"

	"github.com/payloom/payloom/internal/files/filename"
	"github.com/payloom/payloom/internal/files/tabular"
	"github.com/payloom/payloom/internal/infra/stream"
)

// attachment begins a reply that is a file.
func (c *call) attachment(name, contentType string) io.Writer {
	c.w.Header().Set("Content-Disposition", filename.Disposition(name))
	c.begin(http.StatusOK, contentType)
	return stream.Out(c.w)
}

// download replies with a spreadsheet in the format that the call asks for.
func (c *call) download(name string, write func(context.Context, tabular.Format, io.Writer) error) error {
	format := cmp.Or(tabular.Format(c.parameters().Get("format")), tabular.CSV)
	return c.sendFile(name+"."+string(format), format.ContentType(), func(ctx context.Context, w io.Writer) error {
		return write(ctx, format, w)
	})
}

// sendFile replies with a file once all of it is written, so that a failure is still a problem reply.
func (c *call) sendFile(name, contentType string, write func(context.Context, io.Writer) error) error {
	return stream.Whole(func(file io.Writer) error {
		return stream.Run(c.w, c.r, func(ctx context.Context) error { return write(ctx, file) })
	}, func(file *io.SectionReader) error {
		c.w.Header().Set("Content-Length", strconv.FormatInt(file.Size(), 10))
		_, err := io.Copy(c.attachment(name, contentType), file)
		return err
	})
}
