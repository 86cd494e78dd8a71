package drill

import (
	"strings"

	"github.com/payloom/payloom/cmd/payloom/drill/audit"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
)

// deskAtBackup is what a treasurer has under way when the backup is taken: payouts at each stage before the bank.
type deskAtBackup struct {
	// The lost file has been handed over, and reaches the bank only by a second copy.
	lost, ready, forgotten   audit.ID
	inLost, inReady, waiting []bankPayout
}

func (desk *deskAtBackup) prepare(s *story) {
	desk.lost, desk.inLost = s.gatherNew()
	s.download(desk.lost)
	desk.ready, desk.inReady = s.gatherNew()
	desk.waiting = s.payOutTo(s.bank.payees[0])
}

// payEverything is what the books will forget. A new file has the waiting payout, and the bank pays all three.
func (desk *deskAtBackup) payEverything(s *story) {
	desk.forgotten = s.need(object{ID: s.gather("")}, "a remittance").ID
	s.sendAll("")
}

// payAgain is a treasurer who believes the restored books, and tries every way to get the payouts out or back.
func (desk *deskAtBackup) payAgain(s *story) {
	for _, file := range []audit.ID{desk.lost, desk.ready} {
		s.send(file)
		s.void(file, pick(s.dice, s.tenant.staff))
		s.void(file, program)
	}
	for _, payouts := range [][]bankPayout{desk.inLost, desk.inReady, desk.waiting} {
		s.act(audit.Cancel, payouts[0].ID, "cancel")
		s.approve(s.proposeFailure(payouts[0].ID))
	}
	s.sendAll("")
}

// catchUp tries again before and after the bank's statement, matches the debit of the forgotten file, and goes on.
func (desk *deskAtBackup) catchUp(s *story) {
	desk.payAgain(s)
	s.bringNews()
	s.sendAll(wire.RestoredPayoutsInclude)
	s.matchDebit(desk.forgotten)
	if s.bank.sepa { // The bank's report on the forgotten file has a break too.
		report := s.openBreak("kind=missing_in_platform&channel="+s.bank.channel, anyBreak)
		s.resolve(wire.BreakResolution{Break: report, Remedy: wire.RemedyDismiss})
	}
	desk.payAgain(s)
	s.payOutTo(s.bank.payees...)
	s.sendAll("")
	s.bringNews()
}

// matchDebit gives the one debit that has a break to a file.
func (s *story) matchDebit(file audit.ID) {
	debit := s.openBreak("kind=missing_in_platform&channel="+s.bank.channel, func(open wire.Break) bool {
		return strings.HasPrefix(wire.OrZero(open.Actual), "-")
	})
	s.resolve(wire.BreakResolution{Break: debit, Remedy: wire.RemedyMatch, Remittance: id.Remittance(file)})
}
