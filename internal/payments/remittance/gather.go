package remittance

import (
	"cmp"
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/files/payfile"
	"github.com/payloom/payloom/internal/infra/idempotency"
)

// gathering is a file that has been asked for.
type gathering struct {
	id       id.Remittance
	actor    access.Actor
	channel  string
	bank     payfile.Bank
	currency money.Currency
	restored wire.RestoredPayouts

	description string
	metadata    wire.Pairs
}

// Create gathers a bank channel's oldest waiting refunds and payouts in one currency into a ready file.
func (s *Service) Create(
	ctx context.Context, actor access.Actor, once *idempotency.Request, request wire.NewRemittance,
) (wire.Remittance, error) {
	var in validate.Checker
	currency, notes := in.Currency("currency", request.Currency), in.Notes("", request.Description, request.Metadata)
	if request.Restored != "" && !request.Restored.Valid() {
		in.Fail("restored", "must be include or skip")
	}
	if err := cmp.Or(mayRemit(actor), in.Err()); err != nil {
		return wire.Remittance{}, err
	}
	// A request that is repeated gets its first answer, even if the channel has been removed since.
	bank, noBank := s.bank(actor.Tenant, request.Channel)
	if noBank == nil {
		today := calendar.DateOf(s.orders.Now(), bank.Zone)
		if err := s.voidStale(ctx, actor.Tenant, request.Channel, today); err != nil {
			return wire.Remittance{}, err
		}
	}
	asked := gathering{
		id: id.New[id.Remittance](), actor: actor, channel: request.Channel, bank: bank, currency: currency,
		restored: request.Restored, description: notes.Description, metadata: notes.Metadata,
	}
	created, err := idempotency.Do(ctx, s.db, once, asked.id, func(tx pgx.Tx) error {
		if noBank != nil {
			return noBank
		}
		return s.gather(ctx, tx, asked)
	})
	if err != nil {
		return wire.Remittance{}, cmp.Or(s.noteKeptBack(ctx, err), err)
	}
	return s.Get(ctx, actor, created)
}

func (s *Service) gather(ctx context.Context, tx pgx.Tx, asked gathering) error {
	transfers, err := s.lockWaiting(ctx, tx, asked)
	if err != nil {
		return err
	}
	file, err := asked.number(ctx, tx, transfers, s.orders.Now())
	if err != nil {
		return err
	}
	sealed, err := s.seal(asked.bank, file)
	if err != nil {
		return err
	}
	tenant, inFile := asked.actor.Tenant, slicex.Map(transfers, orderOf)
	var batch pgx.Batch
	batch.Queue(`
		INSERT INTO remittances (id, tenant, channel, currency, description, metadata, actor, created_at, payouts, total)
		SELECT $1, $2, $3, $4, $5, $6, $7, $8, count(*), sum(channel_amount(amount, sources))
		FROM orders WHERE id = ANY($9)`,
		file.ID, tenant, asked.channel, asked.currency, asked.description, asked.metadata, asked.actor.Name,
		file.CreatedAt, inFile)
	batch.Queue(`INSERT INTO remittance_files (remittance_id, tenant, format, execute_on) VALUES ($1, $2, $3, $4)`,
		file.ID, tenant, asked.bank.Format, file.ExecuteOn)
	batch.Queue(`INSERT INTO remittance_contents (id, tenant, content) VALUES ($1, $2, $3)`, file.ID, tenant, sealed)
	batch.Queue(`
		INSERT INTO remitted_payouts (remittance_id, tenant, order_id, sequence)
		SELECT $1, $2, unnest($3::text[]), unnest($4::bigint[])`,
		file.ID, tenant, inFile, slicex.Map(file.Transfers, func(t payfile.Transfer) int64 { return t.Sequence }))
	if err := tx.SendBatch(ctx, &batch).Close(); err != nil {
		return err
	}
	created := change{action: "remittance.created", event: "remittance.created"}
	if asked.restored == wire.RestoredPayoutsInclude {
		created.reason = "with any payouts from before a restore"
	}
	return created.record(ctx, tx, asked.actor, file.ID)
}

// Each restore leaves numbers to the files that it may have forgotten, or the bank would take a new file for one of those.
const (
	skippedTransfers = 1_000_000
	skippedFiles     = 12 // of its own day
	mostSkippedFiles = 2 * skippedFiles
)

// number dates a file, and counts it and its transfers on from the channel's earlier ones, voided ones too.
func (g gathering) number(
	ctx context.Context, tx pgx.Tx, transfers []payfile.Transfer, now time.Time,
) (payfile.File, error) {
	file := payfile.File{
		ID: g.id, CreatedAt: now.In(g.bank.Zone), ExecuteOn: g.bank.ExecutionDate(now), Transfers: transfers,
	}
	var last int64
	err := tx.QueryRow(ctx, `
		SELECT coalesce(sum(payouts), 0) + $4 * (SELECT count(*) FROM restores),
			count(*) FILTER (WHERE created_at >= $3) + least($6, $5 * (SELECT count(*) FROM restores WHERE began_at >= $3))
		FROM remittances WHERE tenant = $1 AND channel = $2`,
		g.actor.Tenant, g.channel, calendar.DateOf(now, g.bank.Zone).Start(g.bank.Zone),
		skippedTransfers, skippedFiles, mostSkippedFiles,
	).Scan(&last, &file.OfTheDay)
	for n := range file.Transfers {
		last++
		file.Transfers[n].Sequence = last
	}
	return file, err
}

func orderOf(t payfile.Transfer) id.Order { return t.Order }
