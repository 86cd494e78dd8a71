package remittance

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
)

// Delivery is one attempt to hand a file over by staging it somewhere. Its stamp tells it from the attempts whose
// transactions did not commit, which may have left their copies behind.
type Delivery struct {
	File  id.Remittance
	Stamp int64
}

// BeginDelivery hands a ready file over, if stage can put it where the bank does not look yet.
func (s *Service) BeginDelivery(
	ctx context.Context, actor access.Actor, wanted id.Remittance,
	stage func(attempt Delivery, name string, content []byte) error,
) error {
	return s.HandOver(ctx, actor, wanted, func(tx pgx.Tx, name string, content []byte) error {
		var at time.Time
		err := tx.QueryRow(ctx, `SELECT handed_over_at FROM remittance_files WHERE remittance_id = $1`, wanted).
			Scan(&at)
		if err != nil {
			return err
		}
		return stage(Delivery{File: wanted, Stamp: at.UnixMicro()}, name, content)
	})
}

// EndDelivery has a staged copy either given to the bank or discarded. The file is locked meanwhile, so that the
// attempt has committed or failed by then, and nobody voids the file.
func (s *Service) EndDelivery(
	ctx context.Context, actor access.Actor, attempt Delivery, give func() error, discard func(why string) error,
) error {
	if err := mayRemit(actor); err != nil {
		return err
	}
	if err := s.beforeOutflow(ctx); err != nil {
		return err
	}
	return s.db.InTx(ctx, func(tx pgx.Tx) error {
		file, err := lock(ctx, tx, actor.Tenant, attempt.File)
		switch {
		case problem.Is(err, problem.NotFound):
			return discard("a restore has forgotten the file")
		case err != nil:
			return err
		case file.HandedOverAt == nil || file.HandedOverAt.UnixMicro() != attempt.Stamp:
			return discard("its hand-over was not completed")
		case file.VoidedAt != nil:
			return discard("the file has been voided")
		case file.AcceptedAt != nil:
			return discard("the bank has had the file by another way")
		}
		// A worker may have stopped long ago, and the file's payouts been failed since.
		why, err := refusal(checkRepeat(ctx, tx, file))
		switch {
		case err != nil:
			return err
		case why != "":
			return discard(why)
		}
		return give()
	})
}
