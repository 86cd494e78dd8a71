package bench

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	"github.com/payloom/payloom/client"
	"github.com/payloom/payloom/cmd/payloom/cpuprofile"
	"github.com/payloom/payloom/cmd/payloom/demo"
	"github.com/payloom/payloom/cmd/payloom/up"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/dev/devstack"
	"github.com/payloom/payloom/internal/dev/orderseed"
	"github.com/payloom/payloom/internal/infra/postgres"
)

const (
	bankCurrency      money.Currency = "EUR"
	paymentsPerSeller                = 10
	lookEvery                        = 100 * time.Millisecond
	// A round that takes this long has stalled.
	longestRound = time.Hour
)

// sellerSuite measures a round: from the moment at which all shares are due until every payout is in a bank's file.
type sellerSuite struct {
	reconcileSuite
	api *client.Client
}

func (c *Command) measureSellers(ctx context.Context, stack *devstack.Stack) ([]scenario, error) {
	o, err := c.startPlatformWith(ctx, stack, up.Options{AttributeSize: c.AttributeSize})
	if err != nil {
		return nil, err
	}
	defer o.stop()
	s := sellerSuite{reconcileSuite: reconcileSuite{orderSuite: o, db: o.local.Platform.DB}}
	if s.api, err = client.New(o.local.URL, string(o.local.APIKey)); err != nil {
		return nil, err
	}
	s.api.Attempts = 1 // A retry would hide a failure in the measured time.
	if s.model, err = s.payModelInEuros(ctx); err != nil {
		return nil, err
	}
	tenth, err := s.measureRound(ctx, "tenth", c.Sellers/10)
	if err != nil {
		return nil, err
	}
	whole, err := s.measureRound(ctx, "sellers", c.Sellers)
	if err != nil {
		return nil, err
	}
	return besideTenth(whole, tenth, "sellers"), verifyBooks(ctx, s.db)
}

// besideTenth returns both scenarios, with the smaller as the baseline of the whole.
func besideTenth(whole, tenth scenario, of string) []scenario {
	whole.OfTenth = rounded(whole.Seconds / tenth.Seconds)
	whole.Baseline, whole.BaselineRate = "a tenth of the "+of, tenth.Rate
	whole.Ratio = rounded(whole.Rate / tenth.Rate)
	return []scenario{whole, tenth}
}

func (s sellerSuite) payModelInEuros(ctx context.Context) (id.Order, error) {
	wallet, err := s.api.OpenAccount(ctx, client.IdempotencyKey(randomKey()),
		client.NewAccount{Currency: string(bankCurrency)})
	if err != nil {
		return "", err
	}
	_, err = complete(ctx, s.orderSuite, "/v1/payments", wire.NewPayment{
		Amount: "1.25", Currency: string(bankCurrency), To: id.Account(wallet.ID), Channel: up.Channel,
		ChannelOptions: wire.Pairs{"scenario": "succeed"},
	})
	if err != nil {
		return "", err
	}
	return postgres.One(ctx, s.db, pgx.RowTo[id.Order], errors.New("the first payment was not paid"),
		`SELECT id FROM orders WHERE tenant = $1 AND kind = 'payment' AND status = 'paid'`, up.Tenant)
}

func (s sellerSuite) measureRound(ctx context.Context, name string, sellers int) (scenario, error) {
	plan, err := s.api.CreateSettlementPlan(ctx,
		client.NewSettlementPlan{Name: name, Available: client.AvailabilityOnPaid, DelayDays: 1})
	if err != nil {
		return scenario{}, err
	}
	say("%s: storing %d sellers with %d payments first.", name, sellers, sellers*paymentsPerSeller)
	var owed int64
	// A worker would free the shares as they are stored, before the measurement has begun.
	err = s.local.WithoutWorker(ctx, func() (err error) {
		if owed, err = s.seedSellers(ctx, id.SettlementPlan(plan.ID), sellers); err != nil {
			return err
		}
		return s.vacuum(ctx)
	})
	if err != nil {
		return scenario{}, err
	}
	var profile string
	if s.Profiles != "" {
		profile = filepath.Join(s.Profiles, name+".prof")
	}
	took, payments, err := s.whilePaying(ctx, func() error {
		return cpuprofile.Record(profile, func() error { return s.payOut(ctx, plan.ID, sellers) })
	})
	if err != nil {
		return scenario{}, err
	}
	mean, p99 := payments.milliseconds()
	return scenario{
		Name: name, Rate: rounded(float64(sellers) / took.Seconds()), Sellers: sellers,
		Seconds: rounded(took.Seconds()), PeakMB: peakMBOf(os.Getpid()),
		Payments: len(payments.latencies), PaymentMeanMS: rounded(mean), PaymentP99MS: rounded(p99),
	}, s.confirmPaid(ctx, plan.ID, sellers, owed)
}

// seedSellers also gives the bank the cash to pay them.
func (s sellerSuite) seedSellers(ctx context.Context, plan id.SettlementPlan, sellers int) (int64, error) {
	market := orderseed.Market{
		Tenant: up.Tenant, Currency: bankCurrency, Plan: plan, Model: s.model, Channel: up.Channel,
		PaymentsEach: paymentsPerSeller, ReleaseAt: postgres.Now(), Keyring: s.local.Platform.Keyring(),
		Bank: demo.BankChannel, Destination: wire.Pairs{"name": "Seller", "iban": "DE02120300000000202051"},
	}
	const atOnce = seedAtOnce / paymentsPerSeller
	var owed atomic.Int64
	group, seeding := errgroup.WithContext(ctx)
	group.SetLimit(seeders)
	for done := 0; done < sellers && seeding.Err() == nil; done += atOnce {
		group.Go(func() error {
			total, err := market.Sellers(seeding, s.db, min(atOnce, sellers-done))
			owed.Add(total)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return 0, err
	}
	capital, err := s.api.OpenAccount(ctx, client.IdempotencyKey(randomKey()),
		client.NewAccount{Currency: string(bankCurrency), Type: "equity"})
	if err != nil {
		return 0, err
	}
	return owed.Load(), orderseed.OpeningBalance{
		Tenant: up.Tenant, Channel: demo.BankChannel, Role: wire.AccountRoleBank, Amount: bankCurrency.Of(owed.Load()),
		Capital: id.Account(capital.ID),
	}.Post(ctx, s.db)
}

// payOut starts a run, waits until its payouts have reached the bank's channel, and takes their files.
func (s sellerSuite) payOut(ctx context.Context, plan string, sellers int) error {
	ctx, cancel := context.WithTimeout(ctx, longestRound)
	defer cancel()
	started := time.Now()
	reached := func(stage string) { say("  %5.1f s: %s", time.Since(started).Seconds(), stage) }
	run, err := s.api.CreatePayoutRun(ctx, client.NewPayoutRun{SettlementPlan: plan})
	for released := false; err == nil && run.Status == client.PayoutRunStatusRunning; {
		if run.Payouts > 0 && !released {
			released = true
			reached("the shares are free")
		}
		if err = pause(ctx, lookEvery); err == nil {
			run, err = s.api.GetPayoutRun(ctx, run.ID)
		}
	}
	if err != nil {
		return err
	}
	if run.Payouts != sellers {
		return fmt.Errorf("the run is %s with %d of %d payouts, and skipped %v %s", run.Status, run.Payouts, sellers,
			run.Skips, run.FailureDetail)
	}
	reached("the run has completed")
	if err := s.awaitBank(ctx, run.ID); err != nil {
		return err
	}
	reached("its payouts wait for a file")
	for left := sellers; left > 0; {
		file, err := s.api.CreateRemittance(ctx,
			client.NewRemittance{Channel: demo.BankChannel, Currency: string(bankCurrency)})
		if err != nil {
			return err
		}
		if err := s.api.ExportRemittance(ctx, file.ID, io.Discard); err != nil {
			return err
		}
		left -= file.Payouts
	}
	reached("their files are handed over")
	return nil
}

// awaitBank goes on from the first payout that was still on its way, so that it reads each about once.
func (s sellerSuite) awaitBank(ctx context.Context, run string) error {
	for first := id.Order(""); ; {
		var err error
		first, err = postgres.One(ctx, s.db, pgx.RowTo[id.Order], nil, `
			SELECT id FROM orders WHERE payout_run_id = $1 AND id >= $2
				AND (status = 'paying' AND channel_state <> 'pending') IS TRUE ORDER BY id LIMIT 1`,
			run, first.String())
		if err != nil {
			return err
		}
		if first == "" {
			return nil
		}
		if err := pause(ctx, lookEvery); err != nil {
			return err
		}
	}
}

// confirmPaid checks that each seller has one payout in a file, and that they add up to all the payments.
func (s sellerSuite) confirmPaid(ctx context.Context, plan string, sellers int, owed int64) error {
	return s.db.ReadAll(ctx, func(tx pgx.Tx) error {
		var payouts, paid int
		var total int64
		err := tx.QueryRow(ctx, `
			SELECT count(*), count(DISTINCT a.id), coalesce(sum(o.amount), 0)::bigint
			FROM remitted_payouts p JOIN orders o ON o.id = p.order_id JOIN accounts a ON a.id = o.from_account
			WHERE a.settlement_plan_id = $1`, plan).Scan(&payouts, &paid, &total)
		if err == nil && (payouts != sellers || paid != sellers || total != owed) {
			err = fmt.Errorf("the files have %d payouts of %s to %d sellers, and %d sellers are owed %s", payouts,
				bankCurrency.Of(total), paid, sellers, bankCurrency.Of(owed))
		}
		return err
	})
}
