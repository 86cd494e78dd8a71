package drill

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/payloom/payloom/cmd/payloom/drill/audit"
	"github.com/payloom/payloom/internal/base/wire"
)

const (
	// One request in this many is sent twice at once. The same share is sent again after its answer.
	impatience = 6
	// A client waits this long for an order before it drops the rest of its story. The audit still covers the order.
	clientPatience = time.Minute
)

// story is one client's few operations. Its first error ends it: every later step does nothing.
type story struct {
	*market
	tenant *tenant
	ctx    context.Context
	name   string
	dice   *rand.Rand
	steps  int
	err    error
	// refusal is the latest that the story has had, for its error to quote.
	refusal string
}

func (s *story) failure() error { return cmp.Or(s.err, context.Cause(s.ctx)) }

// giveUp ends a story that cannot go on, and with it the drill.
func (s *story) giveUp(format string, args ...any) {
	s.err = cmp.Or(s.failure(),
		fmt.Errorf("story %s of the %s tenant %s", s.name, s.tenant.name, fmt.Sprintf(format, args...)))
}

// need gives up if what the platform had no reason to refuse was not made. The story would otherwise test nothing.
func (s *story) need(made object, what string) object {
	if made.ID == "" {
		s.giveUp("was refused %s: %s", what, s.refusal)
	}
	return made
}

// must repeats an attempt for as long as the drill has patience.
func (s *story) must(what string, attempt func() error) {
	if s.failure() == nil {
		s.err = persist(s.ctx, what, func(context.Context) error { return attempt() })
	}
}

func (s *story) nextKey() string {
	s.steps++
	return fmt.Sprintf("%s.%d", s.name, s.steps)
}

func (s *story) oneIn(n int) bool { return s.dice.IntN(n) == 0 }

func (s *story) amount() int64 { return between[int64](s.dice, 100, 10_000) }

func (s *story) decimal(minor int64) wire.Decimal {
	if minor == 0 {
		return ""
	}
	return wire.Decimal(s.currency.Of(minor).Decimal())
}

// two returns different accounts from among the buyers and sellers.
func (s *story) two() (from, to audit.ID) {
	wallets := slices.Concat(s.buyers, s.sellers)
	order := s.dice.Perm(len(wallets))
	return wallets[order[0]], wallets[order[1]]
}

// race plays the branches at once.
func (s *story) race(branches ...func(*story)) {
	var group sync.WaitGroup
	forks := make([]story, len(branches))
	for n, branch := range branches {
		forks[n] = *s
		forks[n].name, forks[n].steps, forks[n].dice = s.nextKey(), 0, rand.New(rand.NewPCG(s.dice.Uint64(), 0))
		forks[n].refusal = ""
		group.Go(func() { branch(&forks[n]) })
	}
	group.Wait()
	for n := range forks {
		s.err, s.refusal = cmp.Or(s.err, forks[n].err), cmp.Or(forks[n].refusal, s.refusal)
	}
}

// repeatedly sends a request once, or as an impatient or forgetful client would, twice.
func (s *story) repeatedly(send func(*story)) {
	switch s.dice.IntN(impatience) {
	case 0:
		s.race(send, send)
	case 1:
		send(s)
		send(s)
	default:
		send(s)
	}
}

// ask sends an operation until it has a definite answer, and returns its object, which is empty if it was refused.
// The body gets the key, to use as its description.
func ask[Body any](s *story, asked audit.Operation, path string, body func(key string) Body) object {
	return s.submit(asked, path, func(key string) ([]byte, error) { return json.Marshal(body(key)) })
}

// submit is [ask] for a body of any type.
func (s *story) submit(asked audit.Operation, path string, body func(key string) ([]byte, error)) (made object) {
	if s.failure() != nil {
		return made
	}
	asked.Key, asked.Currency = s.nextKey(), string(s.currency)
	content, err := body(asked.Key)
	if s.err = cmp.Or(s.err, err); s.err != nil {
		return made
	}
	r := request{method: http.MethodPost, path: path, key: asked.Key, body: content, async: s.oneIn(2), by: asked.By}
	op := s.tenant.clients.begin(asked)
	var first sync.Once
	s.repeatedly(func(s *story) {
		var heard object
		answer, retries, err := s.tenant.clients.insist(s.ctx, s.tenant.clients.nextAPI, r)
		if err == nil {
			heard, err = s.hear(op, answer, retries)
		}
		first.Do(func() { made = heard })
		s.err = cmp.Or(s.err, err)
	})
	return made
}

// read is [ask] for a request that has no key and no body.
func (s *story) read(asked audit.Operation, path string) (answer reply) {
	if s.failure() != nil {
		return answer
	}
	asked.Key = s.nextKey()
	op := s.tenant.clients.begin(asked)
	answer, retries, err := s.tenant.clients.insist(s.ctx, s.tenant.clients.nextAPI,
		request{method: http.MethodGet, path: path, by: asked.By})
	if err == nil {
		_, err = s.hear(op, answer, retries)
	}
	s.err = cmp.Or(s.err, err)
	return answer
}

func (s *story) hear(op *operation, answer reply, retries int) (object, error) {
	if answer.status >= http.StatusBadRequest {
		s.refusal = fmt.Sprintf("%.500s", answer.body)
	}
	return s.tenant.clients.hear(op, answer, retries)
}

var collections = map[string]string{
	"acc": "accounts", "txn": "transactions", "hld": "holds", "pay": "payments", "ref": "refunds", "trf": "transfers",
	"out": "payouts", "apr": "approvals", "cls": "closes", "rmt": "remittances", "rec": "reconciliations",
	"run": "payout-runs", "chk": "checkouts", "pmt": "payment-methods", "dsp": "disputes",
}

func pathOf(id audit.ID) string {
	return "/v1/" + collections[string(id[:len("acc")])] + "/" + string(id)
}

// act asks for an action that has no fields, unless there is no object to act on.
func (s *story) act(kind audit.Kind, target audit.ID, action string) {
	if target != "" {
		ask(s, audit.Operation{Kind: kind, Target: target}, pathOf(target)+"/"+action, func(string) struct{} {
			return struct{}{}
		})
	}
}

// await polls until done says so, and reports whether it did before the client lost interest.
func (s *story) await(done func() bool) bool {
	for deadline := time.Now().Add(clientPatience); s.failure() == nil &&
		time.Now().Before(deadline); pause(s.ctx, time.Second) {
		if done() {
			return s.failure() == nil
		}
	}
	return false
}

// outlast returns an object once it has none of those statuses. Unlike [story.await], it never loses interest.
func (s *story) outlast(o object, statuses ...string) object {
	if !slices.Contains(statuses, o.Status) {
		return o
	}
	r := request{method: http.MethodGet, path: pathOf(o.ID)}
	s.must("wait for "+string(o.ID), func() (err error) {
		if o, err = s.tenant.clients.fetch(s.ctx, r); err == nil && slices.Contains(statuses, o.Status) {
			err = fmt.Errorf("it is %s", o.Status)
		}
		return err
	})
	return o
}

// succeeds waits for an order to end, and reports whether its money moved.
func (s *story) succeeds(order object) bool {
	ended := order.ID != "" && s.await(func() bool {
		if order.open() {
			order = s.look(order)
		}
		return !order.open()
	})
	return ended && (order.Status == "paid" || order.Status == "settled")
}

// look reads an order, and writes down what it saw. An order that has vanished is the auditor's to report.
func (s *story) look(order object) (seen object) {
	op := audit.Operation{Kind: audit.Look, Key: s.nextKey(), Target: order.ID}
	answer, _, err := s.tenant.clients.insist(s.ctx, s.tenant.clients.nextAPI,
		request{method: http.MethodGet, path: pathOf(order.ID)})
	if err == nil && answer.status == http.StatusOK {
		err = json.Unmarshal(answer.body, &seen)
	}
	if err == nil && !seen.open() {
		_, err = s.tenant.clients.hear(s.tenant.clients.begin(op), answer, 0)
	}
	s.err = cmp.Or(s.err, err)
	return seen
}

// atSandbox acts there as a buyer or a bank would, once the sandbox has the order or the order has ended without it.
// With no action it only waits for that.
func (s *story) atSandbox(order object, action, body string) {
	if order.ID == "" {
		return
	}
	r := request{method: http.MethodPost, path: "/orders/" + order.OrderNo + "/" + action, body: []byte(body)}
	if action == "" {
		r = request{method: http.MethodGet, path: "/orders/" + order.OrderNo}
	}
	s.await(func() bool {
		answer, _, err := s.tenant.clients.insist(s.ctx, s.tenant.clients.sandbox, r)
		if err == nil && answer.status == http.StatusBadRequest {
			err = errors.New("the sandbox refuses the drill's request: " + string(answer.body))
		}
		s.err = cmp.Or(s.err, err)
		return answer.status != http.StatusNotFound || !s.look(order).open()
	})
}
