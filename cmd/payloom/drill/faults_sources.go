package drill

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/payloom/payloom/cmd/payloom/drill/audit"
	"github.com/payloom/payloom/internal/base/wire"
)

// snare keeps from a part the requests that have its marker. Their senders wait in vain until it is lifted.
type snare struct {
	marker []byte
	caught chan struct{} // has room for one
	lifted chan struct{}
}

// catches reports whether these bytes must not arrive. If so, it returns only when the connection is to end.
func (s *snare) catches(ctx context.Context, sent []byte) bool {
	if s == nil || !bytes.Contains(sent, s.marker) {
		return false
	}
	select {
	case s.caught <- struct{}{}:
	default:
	}
	select {
	case <-s.lifted:
	case <-ctx.Done():
	}
	return true
}

// setSnare puts one in each worker's link to the sandbox.
func (c *cluster) setSnare(marker string) (caught <-chan struct{}, lift func()) {
	s := &snare{marker: []byte(marker), caught: make(chan struct{}, 1), lifted: make(chan struct{})}
	for _, l := range c.links[toSandbox] {
		l.snare.Store(s)
	}
	return s.caught, func() {
		for _, l := range c.links[toSandbox] {
			l.snare.Store(nil)
		}
		close(s.lifted)
	}
}

// killBetweenHoldAndCard kills both workers when a payment holds its sources, and the sandbox has yet to hear of it.
func (d *drill) killBetweenHoldAndCard() func(context.Context, *rand.Rand) (int, error) {
	turn := 0
	return func(ctx context.Context, dice *rand.Rand) (hits int, _ error) {
		turn++
		s := d.first.newStory(ctx, fmt.Sprint("snare-", turn), pick(dice, d.first.markets), dice)
		sale := s.withSources(s.channelSale(audit.Succeed), 4)
		caught, lift := d.cluster.setSnare(s.name + ".") // The payment's description begins so.
		s.race(func(s *story) { s.pay(sale) }, func(s *story) {
			defer lift()
			select {
			case <-caught:
			case <-time.After(trapTime):
				return
			case <-ctx.Done():
				return
			}
			for _, worker := range d.cluster.workers {
				s.err = errors.Join(s.err, worker.kill())
			}
			wallet := sale.Sources[len(sale.Sources)-1]
			held := view[wire.Account](s, pathOf(wallet.From)).Held
			if want := s.decimal(wallet.Has); held != string(want) {
				s.giveUp("has %s of its wallet on hold as its card is charged, and should have %s", held, want)
			}
			hits, s.err = 1, errors.Join(s.err, d.cluster.restartWorkers(ctx))
		})
		return hits, s.failure()
	}
}
