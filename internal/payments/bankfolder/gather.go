package bankfolder

import (
	"context"
	"fmt"
	"time"

	"go.uber.org/zap"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/payments/remittance"
)

// maxFilesAtOnce bounds the files of one currency that one time of day gathers. The rest wait for the next.
const maxFilesAtOnce = 30

// lastGathering returns the latest of today's times that has come, or the zero time.
func (f Folder) lastGathering(now time.Time) (last time.Time) {
	midnight := calendar.DateOf(now, f.Zone).Start(time.UTC)
	for _, timeOfDay := range f.GatherAt {
		if moment := calendar.OnClocks(midnight.Add(timeOfDay), f.Zone); !moment.After(now) {
			last = moment
		}
	}
	return last
}

// gather makes the files of the time of day that has last come, unless any worker has.
func (out *Outbox) gather(ctx context.Context) error {
	due := out.lastGathering(out.Now())
	if !due.After(out.gathered) {
		return nil
	}
	for _, currency := range out.Currencies {
		if err := out.gatherIn(ctx, currency, due); err != nil {
			return fmt.Errorf("gather the payouts in %s: %w", currency, err)
		}
	}
	out.gathered = due
	return nil
}

// gatherIn asks until a file is not full. A decline is remembered too, so a worker that comes later gathers nothing.
func (out *Outbox) gatherIn(ctx context.Context, currency money.Currency, due time.Time) error {
	for file := range maxFilesAtOnce {
		once, err := out.once(fmt.Sprintf("gather %s %d %d", currency, due.Unix(), file))
		if err != nil {
			return err
		}
		made, err := out.Remittances.Create(ctx, access.System(out.Tenant), once, wire.NewRemittance{
			Channel: out.Channel, Currency: string(currency), Description: "Gathered at " + due.Format("15:04"),
			// Only a person can tell whether the bank has had a payout from before a restore.
			Restored: wire.RestoredPayoutsSkip,
		})
		if isDecline(err) {
			if file == 0 && !once.Replayed {
				out.logTo(out.Log).Info("no remittance was gathered", zap.Error(err))
			}
			return nil
		}
		if err != nil {
			return err
		}
		if made.Payouts < remittance.MaxPayouts {
			break
		}
	}
	return nil
}

func isDecline(err error) bool {
	refusal := problem.From(err)
	return refusal != nil && refusal.Code.IsDecline()
}
