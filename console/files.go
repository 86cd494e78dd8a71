package console

import (
	"cmp"
	"context"
	"io"
	"iter"
	"net/http"
	"time"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/files/filename"
	"github.com/payloom/payloom/internal/files/tabular"
	"github.com/payloom/payloom/internal/infra/listing"
	"github.com/payloom/payloom/internal/infra/stream"
)

// wantsFile reports whether the page is asked for as a file.
func (v *visit) wantsFile() bool { return v.query.Has("format") && v.r.Method != http.MethodPost }

// layout is how a list's items go into a file.
type layout[T any] struct {
	name    string
	columns []string
	row     func(T) tabular.Row
}

// export sends all of a list that its filters match. It reads a page at a time, and keeps no connection in between.
func export[T any](v *visit, read source[T], filters []field, as layout[T]) error {
	filter, err := v.filter(filters)
	if err != nil {
		return err
	}
	filter.Limit, filter.Cursor = listing.MaxLimit, ""
	return v.sendTables(v.listName(as.name, filters, filter), func(ctx context.Context) []tabular.Table {
		return []tabular.Table{
			{Name: as.name, Columns: as.columns, Rows: rows(everything(ctx, v.Actor, read, filter), as.row)},
		}
	})
}

func everything[T any](
	ctx context.Context, actor access.Actor, read source[T], filter listing.Filter,
) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for {
			found, err := read(ctx, actor, filter)
			for _, item := range found.Data {
				if !yield(item, nil) {
					return
				}
			}
			if err != nil {
				yield(*new(T), err)
				return
			}
			if found.NextCursor == nil {
				return
			}
			filter.Cursor = *found.NextCursor
		}
	}
}

func rows[T any](items iter.Seq2[T, error], row func(T) tabular.Row) iter.Seq2[tabular.Row, error] {
	return func(yield func(tabular.Row, error) bool) {
		for item, err := range items {
			if !yield(row(item), err) {
				return
			}
		}
	}
}

// stamp is a time in a file: the tenant's, with its offset.
func (v *visit) stamp(t *time.Time) tabular.Cell {
	if t == nil {
		return tabular.Cell{}
	}
	return tabular.Text(t.In(v.Zone).Format(time.RFC3339))
}

// listName names a list's file by its tenant, the filters that are set, and its days.
func (v *visit) listName(list string, filters []field, chosen listing.Filter) string {
	var narrowed []string
	for _, f := range filters {
		switch value := v.Param(f.Name); {
		case f.Type == "hidden" || f.Type == "date":
		case value == "yes" || value == "no" || value == myself:
			narrowed = append(narrowed, f.Name, value)
		default:
			narrowed = append(narrowed, value)
		}
	}
	days := cmp.Or(string(chosen.Date), filename.Between(chosen.Since, chosen.Before, v.Zone))
	return filename.Of(list, string(v.Actor.Tenant), filename.Of(narrowed...), days)
}

func (v *visit) tableFormat() (tabular.Format, error) {
	format := tabular.Format(v.Param("format"))
	if format != tabular.CSV && format != tabular.XLSX {
		return "", problem.Invalid("format", "must be csv or xlsx")
	}
	return format, nil
}

func (v *visit) sendTables(name string, tables func(context.Context) []tabular.Table) error {
	format, err := v.tableFormat()
	if err != nil {
		return err
	}
	return v.transfer(func(ctx context.Context) error {
		return tabular.Write(v.attachment(name+"."+string(format), format.ContentType()), format, tables(ctx)...)
	})
}

// transfer lets an upload or a download outlast the limits of a page, whose own time then starts anew.
func (v *visit) transfer(work func(context.Context) error) error {
	turn, admitted := v.console.transfers.Enter(v.ctx)
	defer turn.Leave()
	if !admitted {
		return problem.New(problem.Unavailable, "too many files are on their way: try again in a moment")
	}
	defer v.allowTime()
	return stream.Run(v.w, v.r, work)
}

// receive is [visit.transfer] for the file of the form that was posted.
func (v *visit) receive(work func(ctx context.Context, file io.Reader) error) error {
	if v.file == nil {
		return problem.Invalid("file", "is required")
	}
	return v.transfer(func(ctx context.Context) error { return work(ctx, stream.In(ctx, v.w, v.file)) })
}

// leaving is a file on its way out. The reply begins with its first byte, so a failure before that is still a page.
type leaving struct {
	visit             *visit
	name, contentType string
}

func (v *visit) attachment(name, contentType string) io.Writer { return leaving{v, name, contentType} }

func (l leaving) Write(data []byte) (int, error) {
	w := l.visit.w
	if l.visit.status == 0 {
		l.visit.status = http.StatusOK
		w.Header().Set("Content-Type", l.contentType)
		w.Header().Set("Content-Disposition", filename.Disposition(l.name))
	}
	return stream.Out(w).Write(data)
}
