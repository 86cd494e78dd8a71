package drill

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"
	"golang.org/x/sync/errgroup"

	"github.com/payloom/payloom/cmd/payloom/drill/audit"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/wire"
)

// market is the accounts of one currency. They are few and short of money, so that clients contend and get refused.
type market struct {
	currency               money.Currency
	cash, revenue, reserve audit.ID
	buyers, sellers        []audit.ID
}

// openMarkets registers the receiver first, so that it is owed every event there is.
func (d *drill) openMarkets(ctx context.Context) ([]*market, error) {
	// Short waits, so that a delivery is soon taken over from a worker that was killed.
	body, err := json.Marshal(wire.NewWebhookEndpoint{
		URL: d.cluster.webhookURL, Policy: wire.DeliveryPolicyPatch{Timeout: new(3), BreakerCooldown: new(1)},
	})
	if err != nil {
		return nil, err
	}
	endpoint, err := d.clients.fetch(ctx,
		request{method: http.MethodPost, path: "/v1/webhook-endpoints", key: "receiver", body: body})
	if err != nil {
		return nil, err
	}
	if err := d.cluster.receiver.trust(endpoint.Secret); err != nil {
		return nil, fmt.Errorf("the webhook endpoint's secret: %w", err)
	}
	if err := d.addRiskRules(ctx); err != nil {
		return nil, err
	}
	markets := []*market{{currency: "USD"}, {currency: "JPY"}, {currency: "KWD"}}
	for n, m := range markets {
		s := d.newStory(ctx, fmt.Sprint("opening-", n), m, d.dice("open", n))
		m.cash, m.revenue = s.open(wire.AccountTypeAsset, 0), s.open(wire.AccountTypeRevenue, 0)
		m.reserve = s.open(wire.AccountTypeEquity, 0)
		s.post(audit.Posting{From: m.cash, To: m.reserve, Amount: 1_000_000})
		m.buyers = []audit.ID{s.wallet(50_000), s.wallet(50_000), s.open(wire.AccountTypeWallet, 20_000)}
		m.sellers = []audit.ID{s.wallet(20_000), s.wallet(20_000), s.open(wire.AccountTypeWallet, 0)}
		if err := s.failure(); err != nil {
			return nil, err
		}
	}
	return markets, nil
}

// addRiskRules lets an order choose, by its metadata, to wait for a review or a challenge.
func (d *drill) addRiskRules(ctx context.Context) error {
	for _, hold := range []wire.Decision{wire.DecisionReview, wire.DecisionChallenge} {
		body, err := json.Marshal(wire.NewRiskRule{
			Name: string(hold), Decision: hold, Expression: fmt.Sprintf(`metadata.?hold.orValue("") == %q`, hold),
		})
		if err == nil {
			_, err = d.clients.fetch(ctx,
				request{method: http.MethodPost, path: "/v1/risk/rules", key: string(hold), body: body})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// troupe is clients that share a deck of stories.
type troupe struct {
	name    string
	clients int
	rest    time.Duration // between two stories of one client, at most
	deck    []func(*story)
}

// The ledger has clients of its own, who stay at work while those of orders wait for Temporal.
var troupes = []troupe{
	{"ledger", 3, time.Second, ledgerStories},
	{"orders", 24, 3 * time.Second, orderStories()},
	{"bursts", 1, 4 * time.Second, []func(*story){func(s *story) { s.burst() }, refundInABurst}},
}

// perform has a troupe play stories until the faults are over, and each story at least once.
func (d *drill) perform(ctx context.Context, t troupe, markets []*market, over <-chan struct{}) error {
	var dealt atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	for range t.clients {
		group.Go(func() error {
			for {
				n := int(dealt.Add(1) - 1)
				play, dice := draw(d, t.name, t.deck, n)
				if pause(ctx, between(dice, 0, t.rest)); closed(over) && n >= len(t.deck) {
					return nil
				}
				s := d.newStory(ctx, fmt.Sprintf("%s-%d", t.name, n), pick(dice, markets), dice)
				if play(s); s.failure() != nil {
					return s.failure()
				}
			}
		})
	}
	return group.Wait()
}

func (d *drill) newStory(ctx context.Context, name string, m *market, dice *rand.Rand) *story {
	return &story{market: m, ctx: ctx, clients: d.clients, name: name, dice: dice}
}
