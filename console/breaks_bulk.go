package console

import (
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/breaks"
	"github.com/payloom/payloom/internal/infra/listing"
	"github.com/payloom/payloom/internal/payments/reconcile"
)

// causeFilters are those of the list of breaks by which many can be chosen at once.
func causeFilters(v *visit) []field {
	return []field{
		choiceFilter("kind", "Kind", breakKinds...), choiceFilter("channel", "Channel", v.Channels()...),
		choiceFilter("assignee", "Assigned to", myself), dateFilter("date", "Day"),
	}
}

// breakList is a page of breaks, from which an operator may choose some to resolve together.
type breakList struct {
	list[wire.Break]
	// ResolveAll is the address at which the open breaks that match are resolved, if they can be.
	ResolveAll string
}

func offerBulk(v *visit, found list[wire.Break]) breakList {
	isOpen := func(b wire.Break) bool { return b.Status == wire.BreakStatusOpen }
	if !v.Actor.HasRole(operator) || !slices.ContainsFunc(found.Rows, isOpen) {
		return breakList{list: found}
	}
	query := url.Values{}
	for _, f := range causeFilters(v) {
		if value := v.Param(f.Name); value != "" {
			query.Set(f.Name, value)
		}
	}
	return breakList{found, (&url.URL{Path: Root + "/resolve-breaks", RawQuery: query.Encode()}).String()}
}

// selection is the breaks that one proposal would resolve.
type selection struct {
	Breaks   []wire.Break
	Totals   []breaks.Total
	Remedies []wire.Remedy
	More     bool // match than fit
	// These were left out.
	Resolved, Proposed int
}

// Seen is the breaks with the versions that the page shows, as its forms send them back.
func (s selection) Seen() string {
	return strings.Join(slicex.Map(s.Breaks, func(b wire.Break) string {
		return fmt.Sprintf("%s:%d", b.ID, b.Version)
	}), " ")
}

func (c *Console) resolveBreaks(v *visit) (page, error) {
	candidates, err := c.candidates(v)
	if err != nil {
		return page{}, err
	}
	proposed, err := c.proposedBreaks(v)
	if err != nil {
		return page{}, err
	}
	var s selection
	for _, b := range candidates {
		switch {
		case b.Status != wire.BreakStatusOpen:
			s.Resolved++
		case proposed[b.ID.String()]:
			s.Proposed++
		case len(s.Breaks) == reconcile.MaxBulk:
			s.More = true
		default:
			s.Breaks = append(s.Breaks, b)
		}
	}
	s.More = s.More || len(candidates) == listing.MaxLimit
	s.Totals, s.Remedies = breaks.Sum(s.Breaks), reconcile.SharedRemedies(s.Breaks)
	return page{template: "resolve-breaks", Title: "Resolve breaks together", Data: s}, nil
}

// candidates returns the breaks that were ticked, or else the oldest open ones that match the filters.
func (c *Console) candidates(v *visit) (found []wire.Break, err error) {
	if !v.query.Has("ticked") {
		filter, err := v.filter(causeFilters(v))
		if err != nil {
			return nil, err
		}
		filter.Status, filter.OldestFirst, filter.Limit = string(wire.BreakStatusOpen), true, listing.MaxLimit
		matching, err := c.Breaks.List(v.ctx, v.Actor, filter)
		return matching.Data, err
	}
	ticked := slices.Compact(slices.Sorted(slices.Values(v.query["break"])))
	if len(ticked) > reconcile.MaxBulk {
		return nil, problem.New(problem.InvalidRequest, "tick at most %d breaks", reconcile.MaxBulk)
	}
	for _, text := range ticked {
		breakID, err := asID[id.Break](text)
		if err != nil {
			return nil, err
		}
		b, err := c.Breaks.Get(v.ctx, v.Actor, breakID)
		if err != nil {
			return nil, err
		}
		found = append(found, b)
	}
	return found, nil
}

// proposedBreaks returns the IDs that waiting resolutions name. Whichever of two was approved second would fail whole.
func (c *Console) proposedBreaks(v *visit) (map[string]bool, error) {
	named := map[string]bool{}
	for _, kind := range []wire.ApprovalKind{wire.ApprovalKindBreakResolution, wire.ApprovalKindBulkBreakResolution} {
		waiting, err := c.Approvals.List(v.ctx, v.Actor,
			listing.Filter{Status: string(wire.ApprovalStatusPending), Kind: string(kind), Limit: listing.MaxLimit})
		if err != nil {
			return nil, err
		}
		for _, proposal := range waiting.Data {
			for _, object := range anyID.FindAllString(string(proposal.Payload), -1) {
				named[object] = true
			}
		}
	}
	return named, nil
}

// proposeBulkResolution is one form for each remedy, which is its target.
func proposeBulkResolution(v *visit) (outcome, error) {
	request := wire.BulkBreakResolution{
		Remedy: wire.Remedy(v.text(targetField)), Account: id.Account(v.text("account")),
	}
	for seen := range strings.FieldsSeq(v.text("seen")) {
		breakID, text, _ := strings.Cut(seen, ":")
		version, err := strconv.Atoi(text)
		if err != nil {
			return outcome{}, errBadForm
		}
		request.Breaks = append(request.Breaks, wire.SeenBreak{ID: id.Break(breakID), Version: version})
	}
	return propose(v, wire.ApprovalKindBulkBreakResolution, request)
}
