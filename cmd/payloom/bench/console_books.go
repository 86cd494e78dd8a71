package bench

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/client"
	"github.com/payloom/payloom/cmd/payloom/demo"
	"github.com/payloom/payloom/cmd/payloom/remote"
	"github.com/payloom/payloom/cmd/payloom/up"
	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/dev/orderseed"
)

const (
	consoleDays = 100
	// One order in this many opens a break, and one more is disputed.
	ordersPerBreak = 500
	storyPatience  = 2 * time.Minute
)

// playStories takes real orders through, and returns the history that repeats them. The demo follows, so that every
// page has something to show.
func (s *consoleSuite) playStories(ctx context.Context) (orderseed.History, error) {
	ctx, cancel := context.WithTimeout(ctx, storyPatience)
	defer cancel()
	commission, err := s.api.OpenAccount(ctx, client.NewIdempotencyKey(),
		client.NewAccount{Currency: string(currency), Name: "Commission", Type: client.AccountTypeRevenue})
	if err != nil {
		return orderseed.History{}, err
	}
	s.commission = id.Account(commission.ID)
	usual, err := s.record(ctx, s.playUsual)
	if err != nil {
		return orderseed.History{}, err
	}
	troubled, err := s.record(ctx, s.playTroubled)
	if err != nil {
		return orderseed.History{}, err
	}
	troubles := s.Orders / ordersPerBreak
	history := orderseed.History{Days: consoleDays, Stories: []orderseed.Repeated{
		{Story: usual, Times: (s.Orders - troubles*troubled.Orders) / usual.Orders},
		{Story: troubled, Times: troubles},
	}}

	proposer, err := s.local.Platform.Operators.Create(ctx, access.CommandLine(up.Tenant),
		wire.NewOperator{Email: "operator@payloom.localhost", Role: wire.RoleOperator})
	if err != nil {
		return history, err
	}
	key, err := s.local.Platform.Keys.CreateForOperator(ctx, access.CommandLine(up.Tenant), proposer.ID)
	if err != nil {
		return history, err
	}
	walk := demo.Command{
		URL: s.local.URL, APIKey: string(s.local.APIKey), SandboxURL: s.local.SandboxURL, OperatorKey: string(key),
	}
	return history, walk.Walk(ctx, io.Discard)
}

// record plays a story about a new seller.
func (s *consoleSuite) record(
	ctx context.Context, play func(ctx context.Context, seller id.Account) error,
) (story orderseed.Story, err error) {
	mark, owner := orderseed.Begin(), uniqueName()
	seller, err := post[wire.Account](ctx, s.sender, "/v1/accounts", wire.NewAccount{
		Currency: string(currency), Name: "Seller " + owner, Owner: owner,
		Contact: wire.Contact{Email: owner + "@shop.example"},
	})
	if err != nil {
		return story, err
	}
	if err := play(ctx, seller.ID); err != nil {
		return story, err
	}
	err = s.unbounded(ctx, func(conn *pgx.Conn) error {
		story, err = orderseed.Record(ctx, conn, mark)
		return err
	})
	return story, err
}

// uniqueName has the form of an ID, so it differs in each telling of a story.
func uniqueName() string { return id.NewOrder("ext").String() }

func (s *consoleSuite) sell(
	ctx context.Context, seller id.Account, amount wire.Decimal, scenario string,
) (id.Order, error) {
	return place(ctx, s.orderSuite, "/v1/payments", wire.NewPayment{
		Amount: amount, Currency: string(currency), To: seller, Channel: up.Channel, Reference: uniqueName(),
		Splits: []wire.NewSplit{{To: s.commission, Percent: "4"}}, ChannelOptions: wire.Pairs{"scenario": scenario},
	})
}

// place creates an order, and waits until it has ended, whether well or not.
func place[Request any](ctx context.Context, o orderSuite, path string, request Request) (id.Order, error) {
	order, err := post[orderReply](ctx, o.sender, path, request)
	if err == nil && !hasSucceeded(order.Status) {
		_, err = o.watcher.await(ctx, order.ID)
	}
	return order.ID, err
}

// playUsual is ten orders, and the run that settles them.
func (s *consoleSuite) playUsual(ctx context.Context, seller id.Account) error {
	var paid id.Order
	_, err := s.sell(ctx, seller, "89.90", "decline")
	for _, amount := range []wire.Decimal{"12.00", "36.50", "249.00", "7.25", "64.00", "118.40"} {
		if err == nil {
			paid, err = s.sell(ctx, seller, amount, "succeed")
		}
	}
	if err != nil {
		return err
	}
	if _, err := place(ctx, s.orderSuite, "/v1/refunds", wire.NewRefund{Payment: paid, Amount: "20.00"}); err != nil {
		return err
	}
	if _, err := place(ctx, s.orderSuite, "/v1/transfers", wire.NewTransfer{
		From: seller, To: s.commission, Amount: "5.00", Currency: string(currency),
	}); err != nil {
		return err
	}
	if _, err := place(ctx, s.orderSuite, "/v1/payouts", wire.NewPayout{
		From: seller, Amount: "300.00", Currency: string(currency), Channel: up.Channel,
		Destination: wire.Pairs{"account": "000123456789"}, ChannelOptions: wire.Pairs{"scenario": "succeed"},
	}); err != nil {
		return err
	}
	run, err := remote.Reconcile(ctx, s.api,
		client.NewReconciliation{Channel: up.Channel, Date: time.Now().UTC().Format(time.DateOnly)},
		func(client.Reconciliation) {})
	if err == nil && run.Status != client.ReconciliationStatusCompleted {
		err = fmt.Errorf("the run is %s: %s", run.Status, run.FailureDetail)
	}
	return err
}

// playTroubled is a payment of the wrong amount, and one that is lost in a dispute.
func (s *consoleSuite) playTroubled(ctx context.Context, seller id.Account) error {
	if _, err := s.sell(ctx, seller, "150.00", "wrong_amount"); err != nil {
		return err
	}
	disputed, err := s.sell(ctx, seller, "42.00", "dispute_lost")
	for err == nil {
		var lost client.Page[client.Dispute]
		lost, err = s.api.ListDisputesPage(ctx,
			client.ListDisputesParams{Payment: disputed.String(), Status: client.DisputeStatusLost})
		if err != nil || len(lost.Data) > 0 {
			break
		}
		err = pause(ctx, lookEvery)
	}
	return err
}
