package bank_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/dev/pgtest"
	"github.com/payloom/payloom/internal/files/payfile"
	sm "github.com/payloom/payloom/statemachine"
)

func TestTheDebitOfAFileThatARestoreForgotIsMatchedToIt(t *testing.T) {
	d := openDesk(t)
	wallet := d.Funded("100")
	waiting := []id.Order{
		d.payout(wire.NewPayout{From: wallet, Amount: "30"}), d.payout(wire.NewPayout{From: wallet, Amount: "20"}),
	}
	backupAt := time.Now()
	forgotten := id.New[id.Remittance]()
	later := d.payout(wire.NewPayout{From: wallet, Amount: "5"})
	// The file also had a payout of 7.00 that was made after the backup.
	debit := entry{ref: "b1", out: "57.00", text: payfile.MessageID(forgotten)}
	d.atBank(1, debit)
	_, err := d.matchFile(forgotten)
	require.ErrorContains(t, err, "acme has no remittance", "no restore has forgotten anything")

	pgtest.Exec(t, d.DB, `INSERT INTO restores (backup_at, began_at, resumed_at) VALUES ($1, $2, $2)`, backupAt,
		time.Now())
	_, err = d.matchFile(id.Remittance("rmt_" + id.Floor(backupAt.Add(-time.Hour))))
	require.ErrorContains(t, err, "acme has no remittance", "the backup would have a file of that time")

	summary, err := d.matchFile(forgotten)
	require.NoError(t, err)
	assert.Contains(t, summary, "which a restore has forgotten")
	d.atBank(1, debit)
	d.requireAll(sm.Settled, waiting...)
	d.requireAll(sm.Paying, later)
	assert.Equal(t, []string{"missing_in_platform: none / -7.00 USD"}, d.OpenBreaks())
	_, err = d.matchFile(forgotten)
	assert.ErrorContains(t, err, "has no transfer that waits")
}
