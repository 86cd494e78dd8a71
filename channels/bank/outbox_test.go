package bank_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/dev/pgtest"
	"github.com/payloom/payloom/internal/payments/bankfolder"
	"github.com/payloom/payloom/internal/payments/orders/ordertest"
	"github.com/payloom/payloom/internal/payments/remittance"
)

func (f *folders) outbox() *bankfolder.Outbox {
	return &bankfolder.Outbox{
		Folder: f.Folder, Remittances: f.remittances, Log: zap.NewNop(), Now: func() time.Time { return f.now },
	}
}

// collect gives three new workers a round each, at once. Then the bank's transfer takes all that is in the folder.
func (f *folders) collect() (names []string, content string) {
	f.T.Helper()
	var round sync.WaitGroup
	for range 3 {
		round.Go(func() { assert.NoError(f.T, f.outbox().Send(f.T.Context())) })
	}
	round.Wait()
	names = f.filesIn(f.Out)
	for _, name := range names {
		file, err := os.ReadFile(filepath.Join(f.Out, name))
		require.NoError(f.T, errors.Join(err, os.Remove(filepath.Join(f.Out, name))))
		content += string(file)
	}
	return names, content
}

func (f *folders) assertNothingToCollect() {
	f.T.Helper()
	names, _ := f.collect()
	assert.Empty(f.T, names)
}

// stageAndStop is a worker that stops once it has staged a file: before its commit if it has a fault, or else after.
func (f *folders) stageAndStop(file id.Remittance, fault error) (staged string) {
	f.T.Helper()
	err := f.remittances.BeginDelivery(f.T.Context(), access.System(f.Tenant), file,
		func(attempt remittance.Delivery, name string, content []byte) error {
			staged = filepath.Join(f.Out, fmt.Sprintf(".%s.%d.%s.part", f.Channel, attempt.Stamp, name))
			return errors.Join(os.WriteFile(staged, content, 0o600), fault)
		})
	require.ErrorIs(f.T, err, fault)
	return staged
}

func (f *folders) readyFile() wire.Remittance {
	f.T.Helper()
	f.payout(wire.NewPayout{From: f.Funded("100")})
	file, err := f.remittances.Create(f.T.Context(), ordertest.Actor, nil,
		wire.NewRemittance{Channel: f.Channel, Currency: "USD"})
	require.NoError(f.T, err)
	return file
}

func TestPayoutsAreGatheredAtTheirTimesAndWrittenOutOnce(t *testing.T) {
	f := openFolders(t)
	f.GatherAt, f.Currencies = []time.Duration{9 * time.Hour, 15 * time.Hour}, []money.Currency{"EUR", "USD"}
	wallet := f.Funded("100")
	first := f.payout(wire.NewPayout{From: wallet})
	f.assertNothingToCollect()

	f.now = f.now.Add(9 * time.Hour)
	names, content := f.collect()
	require.Len(t, names, 1)
	assert.Contains(t, content, id.NumberOf(first))
	file := id.Remittance(names[0][:len(names[0])-len(".csv")])
	sent, err := f.remittances.Get(t.Context(), ordertest.Actor, file)
	require.NoError(t, err)
	assert.Equal(t, "handed_over by system, 1",
		fmt.Sprintf("%s by %s, %d", sent.Status, sent.HandedOverBy, sent.Downloads))
	again, err := f.remittances.File(t.Context(), ordertest.Actor, file)
	require.NoError(t, err)
	assert.Equal(t, content, string(again))

	second := f.payout(wire.NewPayout{From: wallet})
	f.assertNothingToCollect()
	f.now = f.now.Add(8 * time.Hour) // No worker ran at three.
	_, content = f.collect()
	assert.Contains(t, content, id.NumberOf(second))
	assert.NotContains(t, content, id.NumberOf(first))
}

func TestAFileThatAPersonHasTakenIsNotWrittenOut(t *testing.T) {
	f := openFolders(t)
	_, err := f.remittances.File(t.Context(), ordertest.Actor, f.readyFile().ID)
	require.NoError(t, err)
	left := f.readyFile()
	names, _ := f.collect()
	assert.Equal(t, []string{remittance.FileName(left)}, names)
}

func TestAWorkerThatStopsAnywhereInADeliveryLeavesOneFile(t *testing.T) {
	f := openFolders(t)
	for _, fault := range []error{errors.New("the worker has stopped"), nil} {
		file := f.readyFile()
		f.stageAndStop(file.ID, fault)
		f.SetClock(f.Orders.Now().Add(time.Second))
		names, _ := f.collect()
		assert.Equal(t, []string{remittance.FileName(file)}, names)
		f.assertNothingToCollect()
	}
}

func TestACopyThatAStalledWorkerStagesLateIsDiscarded(t *testing.T) {
	f := openFolders(t)
	staged := f.stageAndStop(f.readyFile().ID, errors.New("the worker has lost its connection"))
	late := filepath.Join(t.TempDir(), "late")
	require.NoError(t, os.Rename(staged, late))
	f.SetClock(f.Orders.Now().Add(time.Second))
	names, _ := f.collect()
	assert.Len(t, names, 1)

	require.NoError(t, os.Rename(late, staged))
	f.assertNothingToCollect()
}

func TestAFileThatIsVoidedWhileItIsStagedNeverAppears(t *testing.T) {
	f := openFolders(t)
	file := f.readyFile()
	f.stageAndStop(file.ID, nil)
	require.NoError(t, f.voidFile(file.ID))
	f.assertNothingToCollect()
}

func TestAFileStaysReadyWhileTheFolderIsMissing(t *testing.T) {
	f := openFolders(t)
	file := f.readyFile()
	require.NoError(t, os.Remove(f.Out))
	require.ErrorIs(t, f.outbox().Send(t.Context()), os.ErrNotExist)
	require.NoError(t, os.Mkdir(f.Out, 0o700))
	names, _ := f.collect()
	assert.Equal(t, []string{remittance.FileName(file)}, names)
}

func TestTheFolderLeavesWhatIsFromBeforeARestoreToAPerson(t *testing.T) {
	f := openFolders(t)
	f.GatherAt, f.Currencies = []time.Duration{0}, []money.Currency{"USD"}
	f.stageAndStop(f.readyFile().ID, nil)
	f.readyFile()
	wallet := f.Funded("100")
	f.payout(wire.NewPayout{From: wallet})
	restoredAt := f.Orders.Now().Add(time.Second)
	pgtest.Exec(t, f.DB, `INSERT INTO restores (began_at, backup_at, resumed_at) VALUES ($1, $1, $1)`, restoredAt)
	f.SetClock(restoredAt.Add(time.Second))
	later := f.payout(wire.NewPayout{From: wallet})

	names, content := f.collect()
	assert.Len(t, names, 1)
	assert.Contains(t, content, id.NumberOf(later))
	assert.Equal(t, 2, strings.Count(content, "\n"), "a heading and one row")
}
