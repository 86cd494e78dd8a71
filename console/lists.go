package console

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/listing"
)

const (
	pageSize = 25
	myself   = "me"
)

// source is a use case that lists.
type source[T any] func(context.Context, access.Actor, listing.Filter) (wire.Page[T], error)

// list is one page of a list, with its filters as they are set.
type list[T any] struct {
	Rows         []T
	Filters      []field
	Filtered     bool
	Older, First string // addresses of other pages
	Clear        string
}

func textFilter(name, label string) field { return field{Name: name, Label: label, Type: "text"} }

func choiceFilter(name, label string, options ...string) field {
	return field{Name: name, Label: label, Type: "select", Options: options}
}

func dateFilter(name, label string) field { return field{Name: name, Label: label, Type: "date"} }

var fromFilter, toFilter = dateFilter("from", "From"), dateFilter("to", "To")

// filter reads the parameters that a page has filters for. Days are the tenant's, and both ends count.
func (v *visit) filter(filters []field) (listing.Filter, error) {
	var in validate.Checker
	given := map[string]string{}
	for _, f := range filters {
		value := in.Text(f.Name, strings.TrimSpace(v.Param(f.Name)), validate.MaxName)
		if given[f.Name] = value; value != "" && f.Options != nil && !slices.Contains(f.Options, value) {
			in.Fail(f.Name, "must be one of: %s", strings.Join(f.Options, ", "))
		}
	}
	day := func(name string) (date calendar.Date) {
		if given[name] != "" {
			date = in.Date(name, given[name])
		}
		return date
	}
	filter := listing.Filter{
		Limit: pageSize, Cursor: in.Text("cursor", v.Param("cursor"), validate.MaxName), Date: day("date"),
		Status: given["status"], Type: given["type"], Kind: given["kind"], Owner: given["owner"],
		Reference: given["reference"], Channel: given["channel"],
		Actor: given["actor"], Object: given["object"], List: given["list"], Value: given["value"],
		FeePlan: id.FeePlan(given["fee_plan"]), SettlementPlan: id.SettlementPlan(given["settlement_plan"]),
		Account: id.Account(given["account"]), Skipped: wire.SkipReason(given["skipped"]),
	}
	if awaits := given["awaits_capture"]; awaits != "" {
		filter.AwaitsCapture = new(awaits == "yes")
	}
	if held := given["held_by_pause"]; held != "" {
		filter.HeldByPause = new(held == "yes")
	}
	if given["assignee"] == myself {
		filter.Assignee = v.ID
	}
	if filter.Account != "" {
		in.ID("account", filter.Account)
	}
	if given["currency"] != "" {
		filter.Currency = in.Currency("currency", given["currency"])
	}
	if from := day("from"); from != "" {
		filter.Since = from.Start(v.Zone)
	}
	if to := day("to"); to != "" {
		if filter.Before = to.AddDays(1).Start(v.Zone); !filter.Since.Before(filter.Before) {
			in.Fail("to", "must not be before the first day")
		}
	}
	return filter, in.Err()
}

// browse reads one page of a list. A faulty filter is shown on the page, where it can be put right.
func browse[T any](v *visit, read source[T], filters ...field) (list[T], error) {
	shown := list[T]{Clear: v.r.URL.Path}
	var found wire.Page[T]
	filter, err := v.filter(filters)
	if err == nil {
		found, err = read(v.ctx, v.Actor, filter)
	}
	for _, f := range filters {
		f.ID, f.Value = "filter-"+f.Name, v.Param(f.Name)
		if v.refusal == nil {
			f.blame(problem.From(err), v.placement)
		}
		shown.Filters = append(shown.Filters, f)
		shown.Filtered = shown.Filtered || f.Value != "" && f.Type != "hidden"
	}
	if shown.Rows = found.Data; found.NextCursor != nil {
		shown.Older = v.With("cursor", *found.NextCursor)
	}
	if filter.Cursor != "" {
		shown.First = v.With("cursor", "")
	}
	if problem.Is(err, problem.InvalidRequest) {
		v.refusal, err = cmp.Or(v.refusal, err), nil
	}
	return shown, err
}
