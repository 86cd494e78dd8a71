package e2e

import (
	"net/http"
	"testing"

	"github.com/payloom/payloom/api/apitest"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/wire"
)

// This file gives the helpers of apitest the short names that the journeys use.

const (
	keyPrefix      = "plk_"
	idempotencyKey = "Idempotency-Key"
	replayed       = "Idempotent-Replayed"
)

var (
	httpClient = apitest.HTTP
	eventually = apitest.Eventually
	posting    = apitest.Posting
)

type object = apitest.Object

// client calls the API with one key, or with none.
type client struct {
	t        *testing.T
	url, key string
}

// reply is an answer that has been read whole. Its status is 0 if there was none.
type reply struct {
	t       *testing.T
	request *http.Request
	status  int
	header  http.Header
	body    []byte
}

func (c client) api() apitest.Client { return apitest.Client{T: c.t, URL: c.url, Key: c.key} }

func (r reply) api() apitest.Reply {
	return apitest.Reply{T: r.t, Request: r.request, Status: r.status, Header: r.header, Body: r.body}
}

func replyOf(r apitest.Reply) reply { return reply{r.T, r.Request, r.Status, r.Header, r.Body} }

// exchange calls any address, with no key and no check against the OpenAPI file.
func exchange(t *testing.T, method, url string, body any, headers ...string) reply {
	return replyOf(apitest.Client{T: t}.Send(method, url, body, headers...))
}

func (c client) do(method, path string, body any, headers ...string) reply {
	return replyOf(c.api().Do(method, path, body, headers...))
}

func (c client) post(path string, body any, headers ...string) reply {
	return replyOf(c.api().Post(path, body, headers...))
}

func (c client) move(from, to id.Account, amount wire.Decimal) reply {
	return replyOf(c.api().Move(from, to, amount))
}

func (c client) get(path string) reply                          { return replyOf(c.api().Get(path)) }
func (c client) ids(list string) []string                       { return c.api().IDs(list) }
func (c client) openAccount(request wire.NewAccount) id.Account { return c.api().OpenAccount(request) }
func (c client) wallet() id.Account                             { return c.api().Wallet() }
func (c client) walletWith(amount wire.Decimal) id.Account      { return c.api().WalletWith(amount) }
func (c client) account(account id.Account) wire.Account        { return c.api().Account(account) }
func (c client) balances(accounts ...id.Account) []string       { return c.api().Balances(accounts...) }
func (c client) entries(account id.Account) []wire.Entry        { return c.api().Entries(account) }
func (c client) expectBalance(of id.Account, balance string)    { c.api().ExpectBalance(of, balance) }

func (r reply) refused(status int, code string) wire.Problem { return r.api().Refused(status, code) }
func (r reply) expectInvalid(field, given string)            { r.api().ExpectInvalid(field, given) }

func ok[T any](r reply) T       { return apitest.OK[T](r.api()) }
func created[T any](r reply) T  { return apitest.Created[T](r.api()) }
func listed[T any](r reply) []T { return apitest.Listed[T](r.api()) }

func tally(replies []reply) map[int]int               { return apitest.Tally(slicex.Map(replies, reply.api)) }
func subjectOf(c client, e wire.Event) string         { return apitest.SubjectOf(c.t, e) }
func atOnce[T any](calls int, call func(n int) T) []T { return apitest.AtOnce(calls, call) }
