package drill

import (
	"time"

	"github.com/payloom/payloom/cmd/payloom/drill/audit"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
)

var bankStories = []func(*story){
	payAndReturn, voidWhileDownloading, loseAFile, voidAPaidFile, stopPayoutsWhileGathering, takeTransfers,
	bookThePastWhileClosing,
}

// acceptOpeningBalance comes before a bank's other stories.
func acceptOpeningBalance(s *story) {
	first := s.tenant.clients.cluster.firstDay()
	s.bringDays(first, first)
	opening := s.openBreak("kind=balance_mismatch&channel="+s.bank.channel, anyBreak)
	s.resolve(wire.BreakResolution{Break: opening, Remedy: wire.RemedyAccept, Account: id.Account(s.reserve)},
		audit.Posting{From: audit.BankAccount, To: s.reserve, Amount: openingBalance})
}

// payAndReturn has two clients take one file to the bank, which cannot pay one of its payouts and gets another back.
func payAndReturn(s *story) {
	s.payOutTo(s.bank.closed)
	file, payouts := s.gatherNew()
	send := func(s *story) { s.send(file) }
	s.race(send, send)
	// The bank has the file, and has not said so yet.
	s.act(audit.Cancel, payouts[0].ID, "cancel")
	s.approve(s.proposeFailure(payouts[1].ID))
	s.void(file, pick(s.dice, s.tenant.staff))

	bounced, kept := payouts[0], int64(0)
	if s.bank.sepa {
		kept = between(s.dice, 1, bounced.amount/10)
	}
	if s.failure() == nil {
		s.bank.note(func() { s.bank.kept[bounced.ID] = kept })
		s.keepReport(s.bank.Return(today(), numberOf(bounced.ID), kept))
	}
	s.bringNews()
	s.void(file, program)
	if kept > 0 {
		short := s.openBreak("kind=amount_mismatch&order="+string(bounced.ID), anyBreak)
		s.resolve(wire.BreakResolution{Break: short, Remedy: wire.RemedyWriteOff},
			audit.Posting{From: audit.WriteOff, To: bounced.from, Amount: kept})
	}
}

// voidWhileDownloading lets only one of the two succeed, or the payouts are in two files at the bank.
func voidWhileDownloading(s *story) {
	file, _ := s.gatherNew()
	s.race(func(s *story) { s.send(file) }, func(s *story) {
		pause(s.ctx, between(s.dice, 0, 50*time.Millisecond))
		s.void(file, pick(s.dice, s.tenant.staff))
	})
	s.sendAll("")
}

// loseAFile tries to void one that never reached the bank, and then asks for it again.
func loseAFile(s *story) {
	file, _ := s.gatherNew()
	s.download(file)
	s.void(file, program)
	s.send(file)
	s.sendAll("")
}

// voidAPaidFile has a treasurer believe that the bank lacks a file, and send its replacement before any statement.
func voidAPaidFile(s *story) {
	file, _ := s.gatherNew()
	s.send(file)
	s.void(file, program)
	s.sendAll("")
	s.bringNews()
}

// stopPayoutsWhileGathering has a cancellation and a freeze compete with two clients who gather.
func stopPayoutsWhileGathering(s *story) {
	payouts := s.payOutTo(s.bank.payees...)
	send := func(s *story) { s.send(s.gather("")) }
	s.race(send, send,
		func(s *story) { s.act(audit.Cancel, payouts[0].ID, "cancel") },
		func(s *story) { s.act(audit.Freeze, payouts[1].from, "freeze") })
	s.act(audit.Freeze, payouts[1].from, "unfreeze")
	s.sendAll("")
}

// takeTransfers has one payer quote the reference, one leave it out, and one pay after the payment was canceled.
func takeTransfers(s *story) {
	var quoted, unquoted, late object
	order := func(payment *object, amount int64) func(*story) {
		return func(s *story) {
			*payment = s.need(s.payByTransfer(amount), "a payment")
			s.awaitAcceptance(*payment)
		}
	}
	amount := s.bankAmount()
	s.race(order(&quoted, amount), order(&unquoted, amount+1), order(&late, amount+2))
	s.act(audit.Cancel, late.ID, "cancel")
	s.outlast(late, "created", "paying")
	s.credit(quoted, amount, "")
	s.credit(unquoted, amount+1, "THANK YOU")
	if s.bank.sepa {
		s.credit(late, amount+2, "")
	}
	s.bringNews()
	stray := s.openBreak("kind=missing_in_platform&channel="+s.bank.channel, func(open wire.Break) bool {
		return wire.OrZero(open.Actual) == string(s.decimal(amount+1))
	})
	s.resolve(wire.BreakResolution{Break: stray, Remedy: wire.RemedyMatch, Order: id.Order(unquoted.ID)})
	if s.bank.sepa {
		for _, payment := range []object{quoted, unquoted} {
			refund := audit.Operation{Target: payment.ID, Amount: amount / 2}
			s.awaitAcceptance(s.need(s.refund(refund), "a refund"))
		}
	}
}

// payByTransfer asks for a payment to a wallet that nobody else spends from.
func (s *story) payByTransfer(amount int64) object {
	op := audit.Operation{Kind: audit.Payment, To: s.open(wire.AccountTypeWallet, 0), Amount: amount}
	return ask(s, op, "/v1/payments", func(key string) wire.NewPayment {
		return wire.NewPayment{
			Description: key, To: id.Account(op.To), Amount: s.decimal(amount), Currency: string(s.currency),
			Channel: s.bank.channel,
		}
	})
}

// bookThePastWhileClosing has operators bring the statement of the days that are being closed. It overlaps others, or
// leaves a gap. If their run fails because its effect has changed, the last statement of the drill has those days too.
func bookThePastWhileClosing(s *story) {
	const days = 4
	closed := min(int(s.tenant.closes.Load()), pastDays-days)
	from, proposer := s.tenant.clients.cluster.firstDay().AddDays(closed), pick(s.dice, s.tenant.staff)
	run := s.runFile(s.bank.Statement(s.bank.layout, from, from.AddDays(days-1)), proposer)
	s.race(closeTheNextDay, func(s *story) {
		if approved := s.approve(proposal{run.Approval, proposer}); approved.Status == "executed" {
			s.outlast(object{ID: approved.Result, Status: "running"}, "running")
		}
	})
}

// clearTheDesk sends whatever is left, and brings all that the bank has to tell.
func clearTheDesk(s *story) {
	if s.failure() == nil {
		s.err = s.tenant.clients.cluster.awaitNone(s.ctx, "wait for the bank's channel", `
			SELECT id FROM orders WHERE channel = $1 AND status IN ('created', 'paying')
				AND channel_state <> 'pending'`,
			s.bank.channel)
	}
	s.sendAll("")
	s.bringNews()
	s.bringDays(s.tenant.clients.cluster.firstDay(), today())
}
