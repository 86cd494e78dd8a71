package stripe

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"time"

	sdk "github.com/stripe/stripe-go/v85"
)

const (
	sessionsPath     = "/v1/checkout/sessions"
	intentsPath      = "/v1/payment_intents"
	setupsPath       = "/v1/setup_intents"
	refundsPath      = "/v1/refunds"
	transfersPath    = "/v1/transfers"
	disputesPath     = "/v1/disputes"
	transactionsPath = "/v1/balance_transactions"

	pageSize = 100
)

// page is one answer from a list. The SDK's own lists are not used: they take any JSON object for an
// empty list, which here would mean "absent" or a quiet day, and they page without end.
type page struct {
	sdk.APIResource
	HasMore *bool             `json:"has_more"`
	Data    []json.RawMessage `json:"data"`
}

func (c *channel) page(ctx context.Context, path string, query url.Values) (p page, err error) {
	if err := c.backend.CallRaw(http.MethodGet, path, c.SecretKey.Reveal(), []byte(query.Encode()),
		&sdk.Params{Context: ctx}, &p); err != nil {
		return page{}, err
	}
	if p.HasMore == nil || p.Data == nil || (*p.HasMore && len(p.Data) == 0) {
		return page{}, errors.New("the answer is not a page of a list")
	}
	return p, nil
}

// list yields the objects that pass a filter, newest first. Unless it reaches the last, it ends with an error.
func list[T any](ctx context.Context, c *channel, path string, filter url.Values, maxPages int) iter.Seq2[*T, error] {
	return func(yield func(*T, error) bool) {
		query := maps.Clone(filter)
		query.Set("limit", strconv.Itoa(pageSize))
		for range maxPages {
			p, err := c.page(ctx, path, query)
			if err != nil {
				yield(nil, err)
				return
			}
			for _, text := range p.Data {
				var item T
				var named struct{ ID string }
				if json.Unmarshal(text, &named) != nil || named.ID == "" || json.Unmarshal(text, &item) != nil {
					yield(nil, fmt.Errorf("%s lists an object that cannot be read", path))
					return
				}
				if !yield(&item, nil) {
					return
				}
				query.Set("starting_after", named.ID)
			}
			if !*p.HasMore {
				return
			}
		}
		yield(nil, fmt.Errorf("%s has more than %d pages to look through", path, maxPages))
	}
}

func seconds(moment time.Time) []string {
	return []string{strconv.FormatInt(max(0, moment.Unix()), 10)}
}
