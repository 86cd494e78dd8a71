package e2e

import (
	"bytes"
	"errors"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	payloom "github.com/payloom/payloom/client"
	"github.com/payloom/payloom/internal/base/wire"
)

func TestTheGoClientWorksWithTheRealServer(t *testing.T) {
	t.Parallel()
	s, ctx := start(t), t.Context()
	c, err := payloom.New(s.url, s.key)
	require.NoError(t, err)
	from, to := s.walletWith("10.00").String(), s.wallet().String()
	moving := func(amount payloom.Decimal) payloom.NewTransaction {
		return payloom.NewTransaction{
			Postings: []payloom.NewPosting{{From: from, To: to, Amount: amount, Currency: "USD"}},
			Metadata: payloom.Pairs{"till": "a&b"},
		}
	}

	t.Run("money moves once though two answers are lost", func(t *testing.T) {
		var attempts atomic.Int64
		defer s.inbound.divert("POST /v1/transactions", func(w http.ResponseWriter, request *http.Request) {
			answer := s.inbound.deliver(request)
			if attempts.Add(1) <= 2 {
				panic(http.ErrAbortHandler)
			}
			relay(w, answer)
		})()
		posted, err := c.PostTransaction(ctx, "sale", moving("1.25"))
		require.NoError(t, err)
		assert.EqualValues(t, 3, attempts.Load())
		assert.Equal(t, "1.25", posted.Postings[0].Amount)
		account, err := c.GetAccount(ctx, from)
		require.NoError(t, err)
		assert.Equal(t, "8.75", account.Balance)
	})

	t.Run("a refusal has its code", func(t *testing.T) {
		_, err := c.PostTransaction(ctx, "too-much", moving("100"))
		refusal, refused := errors.AsType[*payloom.Problem](err)
		require.True(t, refused, "%v", err)
		assert.Equal(t, "insufficient_funds", refusal.Code)
	})

	t.Run("a list is filtered and paged", func(t *testing.T) {
		_, err := c.PostTransactionBatch(ctx, payloom.NewBatch{Items: []payloom.NewBatchItem{
			{IdempotencyKey: "second", Transaction: moving("2")}, {IdempotencyKey: "third", Transaction: moving("3")},
		}})
		require.NoError(t, err)
		var amounts []string
		filter := payloom.ListTransactionsParams{
			Limit: 2, Metadata: payloom.Pairs{"till": "a&b"}, Since: time.Now().Add(-time.Hour),
		}
		for transaction, err := range c.ListTransactions(ctx, filter) {
			require.NoError(t, err)
			amounts = append(amounts, transaction.Postings[0].Amount)
		}
		assert.ElementsMatch(t, []string{"1.25", "2.00", "3.00"}, amounts)
	})

	t.Run("a patch clears what is empty and leaves what is absent", func(t *testing.T) {
		_, err := c.UpdateAccount(ctx, to,
			payloom.AccountPatch{Name: new("Till"), Owner: new("shop"), Metadata: payloom.Pairs{"a": "b"}})
		require.NoError(t, err)
		account, err := c.UpdateAccount(ctx, to, payloom.AccountPatch{Owner: new(""), Metadata: payloom.Pairs{}})
		require.NoError(t, err)
		assert.Equal(t, "Till", account.Name)
		assert.Empty(t, account.Owner)
		assert.Empty(t, account.Metadata)
	})

	t.Run("a file goes up and comes back", func(t *testing.T) {
		const file = "type,order_no,channel_ref,amount,fee,currency,time\n"
		kept, err := c.UploadStatement(ctx, payloom.UploadStatementParams{Channel: s.channel, Date: string(s.day)},
			strings.NewReader(file))
		require.NoError(t, err)
		var original bytes.Buffer
		require.NoError(t, c.ExportOriginal(ctx, kept.ID, payloom.ExportOriginalParams{}, &original))
		assert.Equal(t, file, original.String())
	})
}

func TestTheExampleShopShipsWhatIsPaid(t *testing.T) {
	t.Parallel()
	s := start(t, notifying())
	path, err := build("examples/shop")
	require.NoError(t, err)
	shop := environment{"URL": s.url, "API_KEY": s.key}.spawn(t, "", path, "-listen=127.0.0.1:0")
	address := strings.TrimSpace(strings.TrimPrefix(shop.stdout.awaitLine(t, "The shop is open"),
		"The shop is open at"))
	front := func() string { return string(exchange(t, http.MethodGet, address, nil).body) }
	cart := regexp.MustCompile(`name="cart" value="(\w+)"`).FindStringSubmatch(front())[1]

	buy := func() string {
		return string(exchange(t, http.MethodPost, address+"/buy", url.Values{"cart": {cart}}.Encode(), "Content-Type",
			"application/x-www-form-urlencoded").body)
	}
	buy()
	assert.Contains(t, buy(), "Choose how to pay", "the buyer lands on the checkout")
	checkouts := listed[wire.Checkout](s.get("/v1/checkouts"))
	require.Len(t, checkouts, 1, "after two clicks")
	pick(t, checkouts[0], "card")
	payment := s.attempt(checkouts[0], 1)

	unsigned := exchange(t, http.MethodPost, address+"/webhook", `{"type": "payment.paid"}`)
	assert.Equal(t, http.StatusBadRequest, unsigned.status)
	assert.NotContains(t, shop.stdout.String(), "Shipping")

	s.sandbox.decide(payment, "pay")
	shop.stdout.awaitLine(t, "Shipping cart "+cart)
	assert.Contains(t, front(), cart+": complete")
	s.expectBalance(payment.To, "24.00")
	assert.Zero(t, shop.stop(syscall.SIGTERM))
	assert.Empty(t, listed[wire.WebhookEndpoint](s.get(endpointsPath+"?status=enabled")))
}
