package bank_test

import (
	"bytes"
	"flag"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/dev/pgtest"
	"github.com/payloom/payloom/internal/payments/orders/ordertest"
	sm "github.com/payloom/payloom/statemachine"
)

var sequences = flag.Uint64("sequences", 8, "how many sequences TestNoSequencePaysTwice plays")

// backup has the rows of every table.
type backup struct {
	at   time.Time
	rows map[string][]byte
}

func (d *treasury) backUp() backup {
	tx := pgtest.Begin(d.t, d.DB)
	made := backup{at: d.Now(), rows: map[string][]byte{}}
	for _, table := range ordertest.Column[string](d.Books, `
		SELECT oid::regclass::text FROM pg_class WHERE relkind = 'r' AND relnamespace = current_schema::regnamespace
			AND relname NOT IN ('database_identity', 'goose_db_version', 'schema_floor')`) {
		var rows bytes.Buffer
		_, err := tx.Conn().PgConn().CopyTo(d.T.Context(), &rows, `COPY `+table+` TO STDOUT`)
		require.NoError(d.T, err)
		made.rows[table] = rows.Bytes()
	}
	require.NoError(d.T, tx.Rollback(d.T.Context()))
	return made
}

// restore puts a backup's rows back, and resumes at once, as an operator who overrides every check would.
func (d *treasury) restore(from backup) {
	tx := pgtest.Begin(d.t, d.DB)
	pgtest.Exec(d.t, tx, `SET LOCAL session_replication_role = replica`)
	for table := range from.rows {
		pgtest.Exec(d.t, tx, `DELETE FROM `+table)
	}
	for table, rows := range from.rows {
		_, err := tx.Conn().PgConn().CopyFrom(d.T.Context(), bytes.NewReader(rows), `COPY `+table+` FROM STDIN`)
		require.NoError(d.T, err)
	}
	require.NoError(d.T, tx.Commit(d.T.Context()))
	d.noteRestore(from.at)
}

// staff do whatever the platform lets them, in any order. They keep to one thing that no books can check: they include
// payouts from before a restore only after they have read the statements of its gap.
type staff struct {
	*treasury
	dice    *rand.Rand
	payouts []id.Order
	given   map[id.Remittance]bool
	backup  backup
	// restoredOn is the day of the last restore, and gapRead is whether the statements since have been read.
	restoredOn calendar.Date
	gapRead    bool
}

func (s *staff) anyFile() (file id.Remittance, found bool) {
	files := ordertest.Column[id.Remittance](s.Books, `SELECT id FROM remittances ORDER BY id DESC LIMIT 2`)
	if len(files) == 0 {
		return "", false
	}
	return files[s.dice.IntN(len(files))], true
}

func (s *staff) anyPayout() id.Order { return s.payouts[s.dice.IntN(len(s.payouts))] }

func (s *staff) gatherWaiting() error {
	restored := wire.RestoredPayoutsSkip
	if s.gapRead {
		restored = wire.RestoredPayoutsInclude
	}
	_, err := s.gather(ordertest.Actor, restored)
	return err
}

// download gives the bank the file, or loses it. The bank pays every file that it has not had.
func (s *staff) download() error {
	file, found := s.anyFile()
	if !found {
		return nil
	}
	content, err := s.remittances.File(s.T.Context(), ordertest.Actor, file)
	if err != nil {
		return err
	}
	if lost := s.dice.IntN(2) == 0; lost || s.given[file] {
		return nil
	}
	s.given[file] = true
	_, err = s.bank.Take(s.date(), content)
	return err
}

func (s *staff) void() error {
	file, found := s.anyFile()
	if !found {
		return nil
	}
	return s.voidAs(ordertest.Actor, file)
}

func (s *staff) cancel() error {
	payout := s.anyPayout()
	err := s.askToCancel(payout)
	s.Refresh(payout)
	return err
}

// wait ends on a weekday, since the pretend bank books a file on the day that it is given.
func (s *staff) wait() {
	if s.date() > s.today.AddDays(-9) {
		return
	}
	s.passDays([]int{1, 7}[s.dice.IntN(2)])
	s.Elapse(time.Minute)
	for !(calendar.BusinessDays{}).Has(s.date()) {
		s.passDays(1)
	}
}

func (s *staff) act() (what string, err error) {
	switch roll := s.dice.IntN(20); {
	case roll < 3:
		return "gather", s.gatherWaiting()
	case roll < 7:
		return "download", s.download()
	case roll < 10:
		return "void", s.void()
	case roll < 12:
		return "fail", s.failByHand(s.anyPayout())
	case roll < 13:
		return "cancel", s.cancel()
	case roll < 16:
		s.wait()
		return "wait", nil
	case roll < 18:
		s.reconcileToYesterday()
		s.gapRead = s.date() > s.restoredOn
		return "upload", nil
	case roll < 19:
		s.payouts = append(s.payouts, s.payOut(wire.Decimal(fmt.Sprint(1+s.dice.IntN(20)))))
		s.backup = s.backUp()
		return "pay out and back up", nil
	}
	s.restore(s.backup)
	s.restoredOn, s.gapRead = s.date(), false
	return "restore", nil
}

func TestNoSequencePaysTwice(t *testing.T) {
	t.Parallel()
	for seed := range *sequences {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			s := staff{treasury: openTreasury(t), dice: rand.New(rand.NewPCG(seed, 0)), given: map[id.Remittance]bool{}}
			if seed%2 == 1 {
				s.changeToNACHA()
			}
			s.payouts = []id.Order{s.payOut("30"), s.payOut("5")}
			if s.backup = s.backUp(); seed%3 > 0 {
				s.remit()
				s.backup = s.backUp()
			}
			for range 60 {
				what, err := s.act()
				t.Log(s.date(), what, err)
				if err != nil {
					require.True(t, problem.Is(err, problem.InvalidState), err)
				}
				paid := s.bank.TimesPaid()
				for _, payout := range s.payouts {
					allowed := 1
					if status := s.Get(payout).Status; status == sm.Failed || status == sm.Canceled {
						allowed = 0 // Its payee has the funds again, and will ask for them.
					}
					require.LessOrEqual(t, paid[id.NumberOf(payout)], allowed, payout)
				}
			}
		})
	}
}
