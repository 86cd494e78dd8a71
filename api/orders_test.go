package api_test

import (
	"fmt"
	"net/http"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/api/apitest"
	"github.com/payloom/payloom/internal/base/wire"
)

// No worker runs and Temporal refuses every call, so each of these is accepted because it is stored.
func (s *system) ordersOfSeveralKinds() (newestFirst []wire.Order) {
	from, to := s.WalletWith("100.00"), s.Wallet()
	for _, kind := range []string{"payment", "transfer", "payout", "payout", "payment", "transfer", "payment"} {
		request := map[string]any{
			"payment":  wire.NewPayment{Amount: "1", Currency: "USD", To: to},
			"transfer": wire.NewTransfer{Amount: "1", Currency: "USD", From: from, To: to},
			"payout": wire.NewPayout{
				Amount: "1", Currency: "USD", From: from, Channel: channel, Destination: wire.Pairs{"account": "12345"},
			},
		}[kind]
		newestFirst = slices.Insert(newestFirst, 0, apitest.Created[wire.Order](s.Post("/v1/"+kind+"s", request)))
	}
	return newestFirst
}

func TestOrdersOfEveryKindAreOneList(t *testing.T) {
	t.Parallel()
	s := start(t)
	all := s.ordersOfSeveralKinds()
	only := func(matches func(wire.Order) bool) []wire.Order {
		return slices.DeleteFunc(slices.Clone(all), func(o wire.Order) bool { return !matches(o) })
	}

	for query, want := range map[string][]wire.Order{
		"":                                  all,
		"&kind=payout":                      only(func(o wire.Order) bool { return o.Kind == "payout" }),
		"&kind=refund":                      {},
		"&channel=" + channel:               only(func(o wire.Order) bool { return o.Kind != "transfer" }),
		"&account=" + all[1].From.String():  only(func(o wire.Order) bool { return o.Kind != "payment" }),
		"&since=" + stamp(all[3].CreatedAt): all[:4],
	} {
		for limit := 1; limit <= len(all); limit++ {
			got, cursor := []wire.Order{}, ""
			for more := true; more; {
				page := apitest.OK[wire.Page[wire.Order]](s.Get(fmt.Sprintf("/v1/orders?limit=%d&cursor=%s%s", limit,
					cursor, query)))
				require.Len(t, page.Data, min(limit, len(want)-len(got)), query)
				got, cursor, more = append(got, page.Data...), wire.OrZero(page.NextCursor), page.HasMore
				require.Equal(t, len(got) < len(want), more, query)
				require.Equal(t, more, cursor != "", query)
			}
			assert.Equal(t, want, got, "%q in pages of %d", query, limit)
		}
	}

	stranger := s.newKey("other", "read")
	assert.Empty(t, stranger.IDs("/v1/orders"))
	for _, order := range all {
		assert.Equal(t, order, apitest.OK[wire.Order](s.Get("/v1/orders/"+order.ID.String())))
		stranger.Get("/v1/orders/"+order.ID.String()).Refused(http.StatusNotFound, "not_found")
	}
}

func TestAnOrderWithAFieldOfAnotherKindIsNoticed(t *testing.T) {
	t.Parallel()
	s := start(t)
	transfer := s.Post("/v1/transfers",
		wire.NewTransfer{From: s.Wallet(), To: s.Wallet(), Amount: "1.00", Currency: "USD"}, "Prefer", "respond-async")
	require.Equal(t, http.StatusCreated, transfer.Status)
	transfer.Body = append([]byte(`{"capture":"manual",`), transfer.Body[1:]...)
	assert.ErrorContains(t, transfer.Conforms(), "capture")
}
