package console

import (
	"context"
	"strings"
	"time"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/clock"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/listing"
)

var transactionTypes = []string{
	"direct", "capture", "reversal", "adjustment", "payment", "refund", "transfer", "payout", "return", "unexpected",
	"settlement", "advance", "repayment", "dispute", "dispute_moved", "dispute_won", "channel_fee", "expiry",
	"opening_balance",
}

// byOrder adds the page's filter "order" to a list.
func byOrder[T any](v *visit, read source[T]) source[T] {
	return func(ctx context.Context, actor access.Actor, filter listing.Filter) (wire.Page[T], error) {
		var in validate.Checker
		if filter.Order = id.Order(v.trimmedParam("order")); filter.Order != "" {
			in.ID("order", filter.Order)
		}
		if in.Err() != nil {
			return wire.Page[T]{}, in.Err()
		}
		return read(ctx, actor, filter)
	}
}

func (c *Console) transactions(v *visit) (page, error) {
	var searchedTo time.Time
	search := func(
		ctx context.Context, actor access.Actor, filter listing.Filter,
	) (found wire.Page[wire.Transaction], err error) {
		found, searchedTo, err = c.Ledger.SearchTransactions(ctx, actor, filter, c.Budget.Lookups)
		return found, err
	}
	found, err := browse(v, byOrder(v, search), choiceFilter("type", "Type", transactionTypes...),
		textFilter("account", "Account"), textFilter("owner", "Owner"), textFilter("order", "Order"),
		textFilter("reference", "Reference"), fromFilter, toFilter)
	return page{template: "transactions", Title: "Transactions", Data: struct {
		list[wire.Transaction]
		SearchedTo time.Time
	}{found, searchedTo}}, err
}

func (c *Console) closes(v *visit) (page, error) {
	found, err := browse(v, c.Closing.List, choiceFilter("status", "Status", "running", "completed", "failed"),
		fromFilter, toFilter)
	return page{template: "closes", Title: "Closes", Data: found}, err
}

func (c *Console) pastBalance(v *visit) (page, error) {
	account, err := get(v, c.Ledger.GetAccount)
	if err != nil {
		return page{}, err
	}
	found, err := browse(v,
		func(ctx context.Context, actor access.Actor, _ listing.Filter) (wire.Page[wire.Balance], error) {
			at, err := endOfMinute(v.trimmedParam("at"), v.Zone, clock.Now())
			if err != nil {
				return wire.Page[wire.Balance]{}, err
			}
			balance, err := c.Ledger.BalanceAt(ctx, actor, account.ID, at)
			return wire.Page[wire.Balance]{Data: []wire.Balance{balance}}, err
		}, field{Name: "at", Label: "At the end of this minute, in " + v.Zone.String(), Type: "datetime-local"})
	return page{template: "past-balance", Title: "Balance at a past time", Of: account.ID.String(), Data: found}, err
}

// endOfMinute returns the last moment of a minute on the zone's clocks. It is zero, which means now, if no minute is
// given or the minute has not ended.
func endOfMinute(text string, zone *time.Location, now time.Time) (time.Time, error) {
	const layout = "2006-01-02T15:04"
	if text == "" {
		return time.Time{}, nil
	}
	start, err := time.ParseInLocation(layout, text, zone)
	switch end := start.Add(time.Minute - time.Microsecond); {
	case err != nil || start.Year() < 1:
		return time.Time{}, problem.Invalid("at", "must be a day and a time, such as 2026-03-31T23:59")
	case start.Format(layout) != text:
		return time.Time{}, problem.Invalid("at", "is a time that the clocks of %s skipped", zone)
	case start.After(now):
		return time.Time{}, problem.Invalid("at", "must not be in the future")
	case end.After(now):
		return time.Time{}, nil
	default:
		return end, nil
	}
}

func (v *visit) trimmedParam(name string) string { return strings.TrimSpace(v.Param(name)) }
