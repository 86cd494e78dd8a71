package drill

import (
	"context"
	"fmt"
	"net/http"

	"github.com/go-json-experiment/json"

	"github.com/payloom/payloom/cmd/payloom/drill/audit"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/wire"
)

// market is the accounts of one currency. They are few and short of money, so that clients contend and get refused.
type market struct {
	currency               money.Currency
	cash, revenue, reserve audit.ID
	buyers, sellers        []audit.ID
	bank                   *bank // nil for the first tenant
}

// openMarkets registers the receiver first, so that it is owed every event there is.
func (d *drill) openMarkets(ctx context.Context, t *tenant) error {
	// Short waits, so that a delivery is soon taken over from a worker that was killed.
	body, err := json.Marshal(wire.NewWebhookEndpoint{
		URL: t.webhookURL, Policy: wire.DeliveryPolicyPatch{Timeout: new(3), BreakerCooldown: new(1)},
	})
	if err != nil {
		return err
	}
	endpoint, err := t.clients.fetch(ctx,
		request{method: http.MethodPost, path: "/v1/webhook-endpoints", key: "receiver", body: body})
	if err != nil {
		return err
	}
	if err := t.receiver.trust(endpoint.Secret); err != nil {
		return fmt.Errorf("the webhook endpoint's secret: %w", err)
	}
	if err := t.addRiskRules(ctx); err != nil {
		return err
	}
	for n, m := range t.markets {
		s := t.newStory(ctx, fmt.Sprint("opening-", n), m, d.dice("open", n))
		m.cash, m.revenue = s.open(wire.AccountTypeAsset, 0), s.open(wire.AccountTypeRevenue, 0)
		m.reserve = s.open(wire.AccountTypeEquity, 0)
		s.post(audit.Posting{From: m.cash, To: m.reserve, Amount: 1_000_000})
		m.buyers = []audit.ID{s.wallet(50_000), s.wallet(50_000), s.open(wire.AccountTypeWallet, 20_000)}
		m.sellers = []audit.ID{s.wallet(20_000), s.wallet(20_000), s.open(wire.AccountTypeWallet, 0)}
		if err := s.failure(); err != nil {
			return err
		}
	}
	return nil
}

// addRiskRules lets an order choose, by its metadata, to wait for a review or a challenge.
func (t *tenant) addRiskRules(ctx context.Context) error {
	for _, hold := range []wire.Decision{wire.DecisionReview, wire.DecisionChallenge} {
		body, err := json.Marshal(wire.NewRiskRule{
			Name: string(hold), Decision: hold, Expression: fmt.Sprintf(`metadata.?hold.orValue("") == %q`, hold),
		})
		if err == nil {
			_, err = t.clients.fetch(ctx,
				request{method: http.MethodPost, path: "/v1/risk/rules", key: string(hold), body: body})
		}
		if err != nil {
			return err
		}
	}
	return nil
}
