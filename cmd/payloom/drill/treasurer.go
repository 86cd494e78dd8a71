package drill

import (
	"cmp"
	"errors"
	"maps"
	"net/http"
	"slices"

	"github.com/payloom/payloom/channels/bank/banktest"
	"github.com/payloom/payloom/cmd/payloom/drill/audit"
	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
)

// A treasurer is careless. They try whatever the platform should refuse, and take to the bank every
// file that it gives them. Only the bank's own check stops a second copy, and nothing stops a second file.

// bankAmount is from so wide a range that two files hardly ever have the same total.
func (s *story) bankAmount() int64 { return between[int64](s.dice, 1000, 1_000_000) }

// bankPayout is one from a wallet of its own.
type bankPayout struct {
	object
	from   audit.ID
	amount int64
}

// payOutTo returns a payout for each payee, once it waits for a file.
func (s *story) payOutTo(payees ...banktest.Party) []bankPayout {
	payouts, branches := make([]bankPayout, len(payees)), make([]func(*story), len(payees))
	for n, payee := range payees {
		branches[n] = func(s *story) {
			p := bankPayout{amount: s.bankAmount()}
			// It could afford the payout twice, so that no lack of funds hides a second debit.
			p.from = s.wallet(3 * p.amount)
			op := audit.Operation{From: p.from, Amount: p.amount, Destination: payee.Account}
			p.object = s.need(s.payOutThrough(s.bank.channel, s.bank.destination(payee), op), "a payout")
			s.awaitAcceptance(p.object)
			payouts[n] = p
		}
	}
	s.race(branches...)
	return payouts
}

// awaitAcceptance waits until the bank's channel has taken an order on, or it has ended.
func (s *story) awaitAcceptance(order object) {
	if s.failure() == nil {
		s.err = s.tenant.clients.cluster.awaitNone(s.ctx, "wait for the bank's channel", `
			SELECT id FROM orders WHERE id = $1 AND status IN ('created', 'paying') AND channel_state <> 'pending'`,
			order.ID)
	}
}

// gather returns a new file, or none if the platform refuses.
func (s *story) gather(restored wire.RestoredPayouts) audit.ID {
	file := ask(s, audit.Operation{Kind: audit.Gather}, "/v1/remittances", func(key string) wire.NewRemittance {
		return wire.NewRemittance{
			Description: key, Channel: s.bank.channel, Currency: string(s.currency), Restored: restored,
		}
	})
	if file.ID != "" {
		s.bank.note(func() { s.bank.unsent[file.ID] = true })
	}
	return file.ID
}

// gatherNew makes some payouts, and returns their file.
func (s *story) gatherNew() (audit.ID, []bankPayout) {
	payouts := s.payOutTo(s.bank.payees...)
	return s.need(object{ID: s.gather("")}, "a remittance").ID, payouts
}

// download returns a file, or nothing if the platform refuses.
func (s *story) download(file audit.ID) []byte {
	if file == "" {
		return nil
	}
	by := pick(s.dice, append([]audit.ID{program}, s.tenant.staff...))
	answer := s.read(audit.Operation{Kind: audit.Download, Target: file, By: by}, pathOf(file)+"/file")
	if answer.status != http.StatusOK {
		return nil
	}
	return answer.body
}

// void may be refused. An operator alone may void only a file that nobody has taken.
func (s *story) void(file, by audit.ID) {
	if file == "" {
		return
	}
	voided := ask(s, audit.Operation{Kind: audit.Void, Target: file, By: by}, pathOf(file)+"/void",
		func(key string) wire.Action { return wire.Action{Reason: key} })
	if voided.ID != "" {
		s.bank.note(func() { delete(s.bank.unsent, file) })
	}
}

// send takes a file to the bank, if the platform gives it out.
func (s *story) send(file audit.ID) {
	if content := s.download(file); content != nil {
		s.deliver(content)
		s.bank.note(func() { delete(s.bank.unsent, file) })
	}
}

// sendAll gathers what waits, and sends every file that is left.
func (s *story) sendAll(restored wire.RestoredPayouts) {
	s.gather(restored)
	var files []audit.ID
	s.bank.note(func() { files = slices.Sorted(maps.Keys(s.bank.unsent)) })
	for _, file := range files {
		s.send(file)
	}
}

func (s *story) deliver(content []byte) {
	if s.failure() != nil {
		return
	}
	if report, err := s.bank.Take(today(), content); !errors.Is(err, banktest.ErrDuplicate) {
		s.keepReport(report, err)
	}
}

func (s *story) keepReport(report []byte, err error) {
	if err != nil {
		s.giveUp("was refused by the bank: %v", err)
	}
	if report != nil {
		s.bank.note(func() { s.bank.reports = append(s.bank.reports, report) })
	}
}

// bringNews runs the bank's reports and its statement so far. Either may come first.
func (s *story) bringNews() {
	var files [][]byte
	s.bank.note(func() { files, s.bank.reports = s.bank.reports, nil })
	statement := s.bank.Statement(s.bank.layout, s.tenant.clients.cluster.firstDay().AddDays(pastDays), today())
	for _, file := range slices.Insert(files, s.dice.IntN(len(files)+1), statement) {
		s.bring(file)
	}
}

func (s *story) bringDays(from, through calendar.Date) {
	s.bring(s.bank.Statement(s.bank.layout, from, through))
}

// bring has the program run a file of the bank's, to its end.
func (s *story) bring(file []byte) {
	if run := s.runFile(file, program); run.Status != "completed" {
		s.giveUp("ran a file of the bank's, and %s is %s: %s", run.ID, run.Status, run.Failure)
	}
}

func (s *story) runFile(file []byte, by audit.ID) object {
	kept := s.need(s.submit(audit.Operation{Kind: audit.Upload, By: by}, "/v1/statements?channel="+s.bank.channel,
		func(string) ([]byte, error) { return file, nil }), "an upload")
	run := ask(s, audit.Operation{Kind: audit.Reconcile, By: by}, "/v1/reconciliations",
		func(key string) wire.NewReconciliation {
			return wire.NewReconciliation{Description: key, Channel: s.bank.channel, Statement: id.Statement(kept.ID)}
		})
	return s.outlast(s.need(run, "a run"), "running")
}

// credit has a payer send a payment's amount, with that text.
func (s *story) credit(payment object, amount int64, text string) {
	if s.failure() != nil {
		return
	}
	payer := pick(s.dice, s.bank.payees)
	s.bank.note(func() { s.bank.received[payment.ID] = audit.BankTransfer{Account: payer.Account, Amount: amount} })
	s.bank.Credit(today(), s.currency.Of(amount), payer, cmp.Or(text, payment.OrderNo))
}
