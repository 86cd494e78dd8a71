package drill

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/payloom/payloom/cmd/payloom/drill/audit"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
)

var ledgerStories = []func(*story){
	func(s *story) { s.post(s.posting()) },
	func(s *story) { s.post(s.posting(), s.posting(), s.posting()) },
	func(s *story) { s.post(audit.Posting{From: s.cash, To: pick(s.dice, s.buyers), Amount: s.amount()}) },
	(*story).batch,
	reverseTwice,
	func(s *story) { s.capture(s.hold(s.posting(), 60), 0) },
	func(s *story) { s.act(audit.ReleaseHold, s.hold(s.posting(), 60), "release") },
	func(s *story) { s.hold(s.posting(), 1) },
	fightOverAHold,
	freezeForAMoment,
	closeWhilePaidInto,
}

func reverseTwice(s *story) {
	original := s.post(s.posting(), s.posting())
	if original == "" {
		return
	}
	reverse := func(s *story) {
		ask(s, audit.Operation{Kind: audit.Reverse, Target: original}, pathOf(original)+"/reverse",
			func(key string) wire.Reversal { return wire.Reversal{Description: key} })
	}
	s.race(reverse, reverse)
}

// fightOverAHold has two captures, a release and the expiry compete.
func fightOverAHold(s *story) {
	posting := s.posting()
	hold := s.hold(posting, between[int64](s.dice, 1, 3))
	pause(s.ctx, between(s.dice, 0, time.Second))
	capture := func(s *story) { s.capture(hold, between(s.dice, 1, posting.Amount)) }
	s.race(capture, capture, func(s *story) { s.act(audit.ReleaseHold, hold, "release") })
}

func freezeForAMoment(s *story) {
	from, to := s.two()
	s.act(audit.Freeze, from, "freeze")
	s.post(audit.Posting{From: from, To: to, Amount: s.amount()})
	s.act(audit.Freeze, from, "unfreeze")
}

func closeWhilePaidInto(s *story) {
	wallet := s.open(wire.AccountTypeWallet, 0)
	s.race(
		func(s *story) { s.act(audit.CloseAccount, wallet, "close") },
		func(s *story) { s.post(audit.Posting{From: s.cash, To: wallet, Amount: s.amount()}) })
}

func (s *story) open(accountType wire.AccountType, overdraft int64) audit.ID {
	account := ask(s, audit.Operation{Kind: audit.OpenAccount, Amount: overdraft}, "/v1/accounts",
		func(key string) wire.NewAccount {
			return wire.NewAccount{
				Description: key, Type: accountType, Currency: string(s.currency), OverdraftLimit: s.decimal(overdraft),
			}
		})
	return s.need(account, "an account").ID
}

// wallet opens a wallet with funds in it.
func (s *story) wallet(funds int64) audit.ID {
	wallet := s.open(wire.AccountTypeWallet, 0)
	s.post(audit.Posting{From: s.cash, To: wallet, Amount: funds})
	return wallet
}

func (s *story) posting() audit.Posting {
	from, to := s.two()
	return audit.Posting{From: from, To: to, Amount: s.amount()}
}

func (s *story) transaction(key string, postings []audit.Posting) wire.NewTransaction {
	txn := wire.NewTransaction{Description: key}
	for _, p := range postings {
		txn.Postings = append(txn.Postings, wire.NewPosting{
			From: id.Account(p.From), To: id.Account(p.To), Amount: s.decimal(p.Amount), Currency: string(s.currency),
		})
	}
	return txn
}

func (s *story) post(postings ...audit.Posting) audit.ID {
	return ask(s, audit.Operation{Kind: audit.Post, Postings: postings}, "/v1/transactions",
		func(key string) wire.NewTransaction { return s.transaction(key, postings) }).ID
}

func (s *story) hold(p audit.Posting, seconds int64) audit.ID {
	return ask(s, audit.Operation{Kind: audit.PlaceHold, From: p.From, To: p.To, Amount: p.Amount}, "/v1/holds",
		func(key string) wire.NewHold {
			return wire.NewHold{
				Description: key, From: id.Account(p.From), To: id.Account(p.To), Amount: s.decimal(p.Amount),
				Currency: string(s.currency), ExpiresIn: &seconds,
			}
		}).ID
}

func (s *story) capture(hold audit.ID, amount int64) {
	if hold != "" {
		ask(s, audit.Operation{Kind: audit.CaptureHold, Target: hold, Amount: amount}, pathOf(hold)+"/capture",
			func(string) wire.Capture { return wire.Capture{Amount: s.decimal(amount)} })
	}
}

// batch sends transactions together, each an operation of its own.
func (s *story) batch() {
	var batch wire.NewBatch
	var items []*operation
	for range between[int64](s.dice, 2, 8) {
		op := s.tenant.clients.begin(audit.Operation{
			Kind: audit.Post, Batched: true, Key: s.nextKey(), Postings: []audit.Posting{s.posting()},
		})
		txn, err := json.Marshal(s.transaction(op.Key, op.Postings))
		s.err = cmp.Or(s.err, err)
		items, batch.Items = append(items, op), append(batch.Items,
			wire.NewBatchItem{IdempotencyKey: op.Key, Transaction: txn})
	}
	body, err := json.Marshal(batch)
	if s.err = cmp.Or(s.err, err); s.err != nil {
		return
	}
	s.repeatedly(func(s *story) {
		retries := 0
		s.err = cmp.Or(s.err, persist(s.ctx, "POST a batch", func(ctx context.Context) error {
			defer func() { retries = 1 }()
			return s.tenant.clients.sendBatch(ctx, body, items, retries)
		}))
	})
}

// sendBatch writes down the items' definite answers, and returns an error unless all of them are.
func (c *clients) sendBatch(ctx context.Context, body []byte, items []*operation, retries int) error {
	answer, err := c.once(ctx, c.nextAPI(),
		request{method: http.MethodPost, path: "/v1/transactions/batch", body: body})
	if err != nil {
		return err
	}
	var batch struct {
		Results []struct {
			Status      int            `json:"status"`
			Transaction jsontext.Value `json:"transaction"`
			Problem     jsontext.Value `json:"problem"`
		} `json:"results"`
	}
	if json.Unmarshal(answer.body, &batch) != nil || len(batch.Results) != len(items) {
		return fmt.Errorf("%d items were answered with %d: %.300s", len(items), answer.status, answer.body)
	}
	for n, result := range batch.Results {
		if unsure(result.Status) {
			err = fmt.Errorf("item %d: %s", n, result.Problem)
			continue
		}
		_, unheard := c.hear(items[n], reply{result.Status, append(result.Transaction, result.Problem...)}, retries)
		err = cmp.Or(err, unheard)
	}
	return err
}
