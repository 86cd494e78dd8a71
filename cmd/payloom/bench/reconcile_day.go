package bench

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/dev/orderseed"
)

const seeders = 3

// day is what a statement has. Its lines that are no payments are fees of the channel.
type day struct {
	date            calendar.Date
	lines, payments int
}

// seed stores a day's payments, and writes the statement that has them.
func (r reconcileSuite) seed(ctx context.Context, file io.Writer, d day) error {
	if _, err := fmt.Fprintln(file, "type,order_no,channel_ref,amount,fee,currency,time"); err != nil {
		return err
	}
	var writing sync.Mutex
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(seeders)
	for done := 0; done < d.payments && ctx.Err() == nil; done += seedAtOnce {
		group.Go(func() error {
			rows, err := r.seedPart(ctx, d, done, min(done+seedAtOnce, d.payments))
			if err != nil {
				return err
			}
			writing.Lock()
			defer writing.Unlock()
			_, err = file.Write(rows)
			return err
		})
	}
	return group.Wait()
}

// seedPart stores some of the day's payments, and returns their rows with their share of the fees.
func (r reconcileSuite) seedPart(ctx context.Context, d day, from, to int) ([]byte, error) {
	at := d.date.Start(time.UTC).Add(time.Hour + 22*time.Hour/time.Duration(d.payments)*time.Duration(from))
	amounts := make([]int64, to-from)
	for n := range amounts {
		amounts[n] = 100 + rand.Int64N(50_000)
	}
	payments, err := orderseed.Payments(ctx, r.db, r.model, at, amounts)
	if err != nil {
		return nil, err
	}
	var rows bytes.Buffer
	when := at.Format(time.RFC3339)
	for n, payment := range payments {
		amount := currency.Of(amounts[n])
		fmt.Fprintf(&rows, "payment,%s,ch_%s,%s,%s,%s,%s\n",
			id.NumberOf(payment), payment, amount.Decimal(), sandboxRate.Of(amount).Decimal(), currency, when)
	}
	fees := d.lines - d.payments
	for n := fees * from / d.payments; n < fees*to/d.payments; n++ {
		fmt.Fprintf(&rows, "fee,,fee_%08d,-0.01,0,%s,%s\n", n, currency, when)
	}
	return rows.Bytes(), nil
}
