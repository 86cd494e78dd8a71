package drill

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

// troupe is clients of one tenant that share a deck of stories.
type troupe struct {
	tenant  *tenant
	markets []*market
	name    string
	clients int
	rest    time.Duration // between two stories of one client, at most
	deck    []func(*story)
}

// paced says that the troupe has most of the orders, and so waits while the platform is behind.
func (t troupe) paced() bool {
	return t.tenant.name == "first" && (t.name == "orders" || t.name == "shop" || t.name == "bursts")
}

// troupes gives the ledger clients of its own, who stay at work while those of orders wait for Temporal.
func (d *drill) troupes(duration time.Duration) []troupe {
	first, second := d.first, d.second
	all := []troupe{
		{first, first.markets, "ledger", 3, time.Second, ledgerStories},
		{first, first.markets, "orders", 18, 3 * time.Second, orderStories()},
		{first, first.markets, "shop", 6, 3 * time.Second, shopStories()},
		{first, first.markets, "bursts", 1, 4 * time.Second, []func(*story){
			func(s *story) { s.burst() }, refundInABurst,
		}},
		{first, []*market{d.marketplace.market}, "sellers", 1, 15 * time.Second, []func(*story){
			d.marketplace.payThreeTimes,
		}},
		{second, second.markets, "ledger", 1, 2 * time.Second, ledgerStories},
		{second, second.markets, "orders", 1, 3 * time.Second, balanceStories},
	}
	// The past days have to last as long as the faults.
	closeEvery := max(10*time.Second, duration/8)
	for _, t := range d.tenants() {
		all = append(all,
			troupe{t, t.markets, "staff", 1, 3 * time.Second, staffStories},
			troupe{t, t.markets, "closes", 1, closeEvery, []func(*story){closeTheNextDay}})
	}
	for _, m := range second.bankMarkets() {
		all = append(all, troupe{second, []*market{m}, m.bank.channel, 1, time.Second, bankStories})
	}
	return all
}

// perform has a troupe play stories until the faults are over, and each story at least once.
func (d *drill) perform(ctx context.Context, t troupe, over <-chan struct{}) error {
	var dealt atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	for range t.clients {
		group.Go(func() error {
			for {
				n := int(dealt.Add(1) - 1)
				play, dice := draw(d, string(t.tenant.name)+" "+t.name, t.deck, n)
				select {
				case <-time.After(between(dice, 0, t.rest)):
				case <-ctx.Done():
				case <-over:
					if n >= len(t.deck) {
						return nil
					}
				}
				if t.paced() {
					if err := d.awaitRoom(ctx); err != nil {
						return err
					}
				}
				s := t.tenant.newStory(ctx, fmt.Sprintf("%s-%d", t.name, n), pick(dice, t.markets), dice)
				if play(s); s.failure() != nil {
					return s.failure()
				}
			}
		})
	}
	return group.Wait()
}

// atEachBank has the treasurers play a story, all at once.
func (d *drill) atEachBank(ctx context.Context, name string, play func(*story)) error {
	group, ctx := errgroup.WithContext(ctx)
	for n, m := range d.second.bankMarkets() {
		group.Go(func() error {
			s := d.second.newStory(ctx, m.bank.channel+"-"+name, m, d.dice(name, n))
			play(s)
			return s.failure()
		})
	}
	return group.Wait()
}

func (t *tenant) newStory(ctx context.Context, name string, m *market, dice *rand.Rand) *story {
	return &story{market: m, tenant: t, ctx: ctx, name: name, dice: dice}
}
