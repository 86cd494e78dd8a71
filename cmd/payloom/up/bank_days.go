package up

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/jackc/pgx/v5"
	"go.uber.org/zap"

	"github.com/payloom/payloom/channels/bank/banktest"
	"github.com/payloom/payloom/client"
	"github.com/payloom/payloom/cmd/payloom/demo"
	"github.com/payloom/payloom/cmd/payloom/remote"
	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/clock"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// pretendBank plays the part of sandbox-bank under a test clock. It pays the files that it has been handed, and
// brings its statement after midnight. Users may play the bank too, so it keeps no state of its own: it goes on from
// whatever has been stated, and leaves alone a day or a file that somebody else has told of.
type pretendBank struct {
	db     *postgres.DB
	api    *client.Client
	log    *zap.Logger
	seenTo calendar.Date
}

const (
	selectUnpaidFiles = `
		SELECT r.id FROM remittances r JOIN remittance_files f ON f.remittance_id = r.id
		WHERE r.channel = $1 AND f.handed_over_at < $2
			AND (SELECT bool_and(o.status = 'paying') FROM remitted_payouts p JOIN orders o ON o.id = p.order_id
				WHERE p.remittance_id = r.id)
			AND NOT EXISTS (SELECT FROM stated_days WHERE channel = $1 AND date >= $3)
		ORDER BY r.id`
	// A file may have no balances, so those of the last that had are carried on.
	selectBalance = `
		WITH last AS (
			SELECT date, closing FROM stated_days WHERE channel = $1 AND closing IS NOT NULL
			ORDER BY date DESC, statement_id DESC LIMIT 1)
		SELECT (coalesce((SELECT closing FROM last), 0) + coalesce(sum(net), 0))::bigint FROM stated_days
		WHERE channel = $1 AND date > coalesce((SELECT date FROM last), '-infinity')`
)

// endDay brings yesterday's statement, if the bank has paid anything.
func (b *pretendBank) endDay(ctx context.Context) error {
	today := calendar.DateOf(clock.Now(), time.UTC)
	if today == b.seenTo {
		return nil
	}
	err := b.pay(ctx, today.AddDays(-1))
	if refusal, refused := errors.AsType[*client.Problem](err); refused && refusal.Status < http.StatusTooManyRequests {
		b.log.Warn("the pretend bank's statement was refused, and it will try again tomorrow", zap.Error(err))
	} else if err != nil {
		return fmt.Errorf("bring the statement of %s: %w", demo.BankChannel, err)
	}
	b.seenTo = today
	return nil
}

func (b *pretendBank) pay(ctx context.Context, day calendar.Date) error {
	files, err := postgres.All(ctx, b.db, pgx.RowTo[string], selectUnpaidFiles,
		demo.BankChannel, day.AddDays(1).Start(time.UTC), day)
	if err != nil || len(files) == 0 {
		return err
	}
	opening := money.Money{Currency: "EUR"}
	if err := b.db.QueryRow(ctx, selectBalance, demo.BankChannel).Scan(&opening.Minor); err != nil {
		return err
	}
	bank := banktest.Open(demo.BankAccount, opening)
	bank.Series = day.Start(time.UTC).Format("060102")
	for _, remittance := range files {
		var file bytes.Buffer
		if err := b.api.ExportRemittance(ctx, remittance, &file); err != nil {
			return err
		}
		if _, err := bank.Take(day, file.Bytes()); err != nil {
			return err
		}
	}
	kept, err := b.api.UploadStatement(ctx, client.UploadStatementParams{Channel: demo.BankChannel},
		bytes.NewReader(bank.Statement(banktest.Camt053, day, day)))
	if err != nil {
		return err
	}
	_, err = remote.Reconcile(ctx, b.api, client.NewReconciliation{
		Channel: demo.BankChannel, Date: kept.Date, Statement: kept.ID, Description: "Brought by the pretend bank",
	}, func(client.Reconciliation) {})
	return err
}
