package api

import (
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/listing"
)

// checkURL refuses parameters that the operation does not have: a mistyped filter must not list everything.
func (c *call) checkURL() error {
	if strings.ContainsRune(c.r.URL.Path, 0) {
		return problem.New(problem.InvalidRequest, "the path must not contain a NUL character")
	}
	if c.r.URL.RawQuery == "" || c.op.anyQuery {
		return nil
	}
	query, err := url.ParseQuery(c.r.URL.RawQuery)
	if err != nil {
		return problem.New(problem.InvalidRequest, "the query string is malformed: %.200v", err)
	}
	var in validate.Checker
	for _, name := range slices.Sorted(maps.Keys(query)) {
		declared := name
		if _, isMetadata := metadataKey(name); isMetadata {
			declared = "metadata"
		}
		allowed, known := c.op.query[declared]
		switch value := in.Text(name, query.Get(name), validate.MaxDescription); {
		case !known:
			in.Fail(name, "is not a parameter of this route, which takes: %s",
				strings.Join(slices.Sorted(maps.Keys(c.op.query)), ", "))
		case name == "metadata":
			in.Fail(name, "is written metadata[key]=value")
		case len(query[name]) > 1:
			in.Fail(name, "may be given once")
		case value == "" && declared == name && name != "cursor":
			in.Fail(name, "is empty")
		case allowed != nil && !slices.Contains(allowed, value):
			in.Fail(name, "must be one of: %s", strings.Join(allowed, ", "))
		}
	}
	return in.Err()
}

func metadataKey(parameter string) (string, bool) {
	key, opened := strings.CutPrefix(parameter, "metadata[")
	key, closed := strings.CutSuffix(key, "]")
	return key, opened && closed
}

// parameters reads a query string that checkURL has passed.
type parameters struct {
	url.Values
	validate.Checker
}

func (c *call) parameters() *parameters { return &parameters{Values: c.r.URL.Query()} }

func readQuery[Query any](c *call, read func(*parameters) Query) (Query, error) {
	given := c.parameters()
	query := read(given)
	return query, given.Err()
}

func (p *parameters) filter() listing.Filter {
	filter := listing.Filter{
		Limit: p.limit(), Cursor: p.Get("cursor"), OldestFirst: p.Get("sort") == "oldest",
		Status: p.Get("status"), Type: p.Get("type"), Kind: p.Get("kind"),
		Owner: p.Get("owner"), Reference: p.Get("reference"), Channel: p.Get("channel"), Date: p.date("date"),
		Account: idParameter[id.Account](p, "account"), Order: idParameter[id.Order](p, "order"),
		Payment: idParameter[id.Order](p, "payment"),
		Since:   p.boundary("since"), Before: p.boundary("before"), Metadata: p.metadata(),
		Review: wire.Review(p.Get("review")), Actor: p.Get("actor"), Object: p.Get("object"),
		List: p.Get("list"), Value: p.Get("value"), Rule: idParameter[id.RiskRule](p, "rule"),
		Assignee: idParameter[id.Operator](p, "assignee"), Currency: p.currency("currency"),
		FeePlan:        idParameter[id.FeePlan](p, "fee_plan"),
		SettlementPlan: idParameter[id.SettlementPlan](p, "settlement_plan"),
		PayoutRun:      idParameter[id.PayoutRun](p, "payout_run"), Skipped: wire.SkipReason(p.Get("skipped")),
		Payee: idParameter[id.Payee](p, "payee"),
	}
	filter.TypeContains, filter.ActorContains = p.Get("type_contains"), p.Get("actor_contains")
	if p.Has("held_by_pause") {
		filter.HeldByPause = new(p.Get("held_by_pause") == "true")
	}
	if p.Has("awaits_capture") {
		filter.AwaitsCapture = new(p.Get("awaits_capture") == "true")
	}
	if p.Has("awaits_evidence") {
		filter.AwaitsEvidence = new(p.Get("awaits_evidence") == "true")
	}
	if p.Has("needs_attention") {
		filter.NeedsAttention = new(p.Get("needs_attention") == "true")
	}
	return filter
}

func (p *parameters) limit() int {
	limit := wholeNumber(p.Get("limit"))
	if p.Has("limit") && (limit < 1 || limit > listing.MaxLimit) {
		p.Fail("limit", "must be a whole number from 1 to %d", listing.MaxLimit)
	}
	return limit
}

// wholeNumber returns 0 for text that is not one.
func wholeNumber(text string) int {
	number, err := strconv.Atoi(text)
	if err != nil {
		return 0
	}
	return number
}

func idParameter[I id.ID[K], K id.Kind](p *parameters, name string) I {
	if p.Has(name) {
		p.ID(name, id.ID[K](p.Get(name)))
	}
	return I(p.Get(name))
}

func (p *parameters) currency(name string) money.Currency {
	if !p.Has(name) {
		return ""
	}
	return p.Currency(name, p.Get(name))
}

func (p *parameters) date(name string) calendar.Date {
	if !p.Has(name) {
		return ""
	}
	return p.Date(name, p.Get(name))
}

// endOfTime is the last moment that a reply can hold. An offset from UTC can name a later one.
var endOfTime = time.Date(9999, time.December, 31, 23, 59, 59, 999_999_000, time.UTC)

func (p *parameters) time(name string) time.Time {
	if !p.Has(name) {
		return time.Time{}
	}
	moment, _ := time.Parse(time.RFC3339, p.Get(name)) // A malformed time is the zero time, which is before 1970.
	if moment.Unix() < 0 {
		p.Fail(name, "must be a time after 1970 such as 2026-03-31T09:30:00Z, with any + written as %%2B")
	}
	if moment.After(endOfTime) {
		return endOfTime
	}
	return moment.UTC()
}

// boundary rounds up, because times are stored in microseconds and rounding down would match an earlier one.
func (p *parameters) boundary(name string) time.Time {
	return p.time(name).Add(time.Microsecond - time.Nanosecond).Truncate(time.Microsecond)
}

func (p *parameters) metadata() wire.Pairs {
	pairs := wire.Pairs{}
	for name := range p.Values {
		if key, ok := metadataKey(name); ok {
			pairs[key] = p.Get(name)
		}
	}
	return p.Pairs("metadata", pairs)
}
