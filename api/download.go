package api

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"os"
	"strconv"

	"github.com/payloom/payloom/internal/files/tabular"
	"github.com/payloom/payloom/internal/infra/stream"
)

// attachment begins a reply that is a file.
func (c *call) attachment(name, contentType string) io.Writer {
	c.w.Header().Set("Content-Disposition", `attachment; filename="`+name+`"`)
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

// sendFile makes a file whole on disk first, so that a failure is still a problem reply, and a slow reader keeps no
// database connection.
func (c *call) sendFile(name, contentType string, write func(context.Context, io.Writer) error) error {
	file, err := os.CreateTemp("", "payloom-export-")
	if err != nil {
		return err
	}
	defer file.Close()
	// With no name, it cannot outlive the process.
	if err := os.Remove(file.Name()); err != nil {
		return err
	}
	if err := stream.Run(c.w, c.r, func(ctx context.Context) error { return write(ctx, file) }); err != nil {
		return err
	}
	size, err := file.Seek(0, io.SeekCurrent)
	if err != nil {
		return err
	}
	c.w.Header().Set("Content-Length", strconv.FormatInt(size, 10))
	_, err = io.Copy(c.attachment(name, contentType), io.NewSectionReader(file, 0, size))
	return err
}
