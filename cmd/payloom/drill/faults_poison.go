package drill

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/cmd/payloom/drill/audit"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// poisonSchema has the database refuse to end an order whose payee is listed, so that every transaction
// which includes that step fails. A sequence counts the refusals, because it outlasts their rollbacks.
const poisonSchema = `
	CREATE SCHEMA drill;
	CREATE TABLE drill.poisoned (payee text COLLATE "C" PRIMARY KEY);
	CREATE SEQUENCE drill.refusals MINVALUE 0;
	SELECT nextval('drill.refusals');
	CREATE FUNCTION drill.refuse_poisoned() RETURNS trigger LANGUAGE plpgsql AS $$
	BEGIN
		IF EXISTS (SELECT FROM drill.poisoned WHERE payee = NEW.to_account) THEN
			PERFORM nextval('drill.refusals');
			RAISE 'the drill has poisoned %', NEW.id;
		END IF;
		RETURN NEW;
	END $$;
	CREATE TRIGGER poison BEFORE UPDATE ON orders FOR EACH ROW
		WHEN (NEW.status NOT IN ('created', 'paying')) EXECUTE FUNCTION drill.refuse_poisoned()`

// poison puts an order that cannot end among a burst. It is cured only when all the others have ended, so
// the drill cannot finish if one of them waits for it. It is a hit only if the order was in a shared workflow.
func (d *drill) poison(ctx context.Context, dice *rand.Rand) (int, error) {
	if err := d.awaitRoom(ctx); err != nil {
		return 0, err
	}
	s := d.first.newStory(ctx, fmt.Sprint("poison-", len(d.poisoned)), pick(dice, d.first.markets), dice)
	payer, payee := s.wallet(10_000), s.open(wire.AccountTypeWallet, 0)
	if err := s.failure(); err != nil {
		return 0, err
	}
	d.poisoned = append(d.poisoned, payee)
	var before int64
	if err := d.cluster.inDatabase(ctx, "poison "+string(payee), func(ctx context.Context, conn *pgx.Conn) error {
		return conn.QueryRow(ctx, `
			WITH listed AS (INSERT INTO drill.poisoned VALUES ($1) ON CONFLICT DO NOTHING)
			SELECT last_value FROM drill.refusals`, payee).Scan(&before)
	}); err != nil {
		return 0, err
	}
	var poisoned object
	others := s.burst(func(s *story) {
		if s.oneIn(2) {
			poisoned = s.transfer(audit.Posting{From: payer, To: payee, Amount: s.amount()}, 0)
		} else {
			poisoned = s.pay(audit.Operation{To: payee, Amount: s.amount(), Scenario: audit.Succeed})
		}
	})
	if err := s.failure(); err != nil {
		return 0, err
	}
	if err := d.awaitEndDespitePoison(ctx, others, before); err != nil {
		return 0, err
	}
	searching, cancel := context.WithTimeout(ctx, meddlingTime)
	defer cancel()
	shared := d.awaitRuns(searching, fmt.Sprintf("%s AND PayloomOrders = '%s'", sharedRuns, poisoned.ID))
	hits := min(len(shared), 1)
	return hits, d.cluster.inDatabase(ctx, "cure "+string(payee), func(ctx context.Context, conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, `DELETE FROM drill.poisoned`)
		return err
	})
}

func (d *drill) awaitEndDespitePoison(ctx context.Context, others []audit.ID, refusalsBefore int64) error {
	return d.cluster.inDatabase(ctx, "wait for the burst", func(ctx context.Context, conn *pgx.Conn) error {
		open, err := postgres.All(ctx, conn, pgx.RowTo[string],
			`SELECT id FROM orders WHERE id = ANY($1) AND status IN ('created', 'paying')`, others)
		if err != nil {
			return err
		}
		if len(open) > 0 {
			return fmt.Errorf("%d orders are held up, among them %s", len(open), open[0])
		}
		var refusals int64
		if err := conn.QueryRow(ctx, `SELECT last_value FROM drill.refusals`).Scan(&refusals); err != nil {
			return err
		}
		if refusals <= refusalsBefore {
			return errors.New("the poisoned order has not been tried")
		}
		return nil
	})
}
