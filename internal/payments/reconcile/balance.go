package reconcile

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/breaks"
	"github.com/payloom/payloom/internal/books/ledger"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/payments/bankdays"
)

// bankAccount is a bank's account in one currency, as the bank states it and as the books have it.
type bankAccount struct {
	run      Run
	currency money.Currency
	id       id.Account
	sequence int64
	history  bankdays.History
	books    bankdays.Books
	// accepted has the adjustments that resolved its breaks.
	accepted []*provisionalAdjustment
}

func (a bankAccount) subjectPrefix() string { return "balance/" + string(a.currency) + "/" }

func (a bankAccount) subjectOf(d bankdays.Difference) breaks.Subject {
	return breaks.Subject(a.subjectPrefix() + d.Name())
}

func loadBankAccount(ctx context.Context, tx pgx.Tx, run Run, currency money.Currency) (a bankAccount, err error) {
	a = bankAccount{run: run, currency: currency}
	if err := allowWholeDay(ctx, tx); err != nil {
		return a, err
	}
	if a.id, err = ledger.AccountInRole(ctx, tx, run.Tenant, run.Channel, currency, wire.AccountRoleBank); err != nil {
		return a, err
	}
	if a.history, err = bankdays.LoadHistory(ctx, tx, run.Channel, currency); err != nil {
		return a, err
	}
	err = tx.QueryRow(ctx, `SELECT balance, sequence FROM accounts WHERE id = $1`, a.id).
		Scan(&a.books.Balance, &a.sequence)
	if err != nil {
		return a, err
	}
	a.books.Adjustments, err = postgres.All(ctx, tx, pgx.RowToStructByPos[bankdays.Adjustment], `
		SELECT t.accounting_date, sum(e.amount)::bigint FROM entries e CROSS JOIN LATERAL (
			SELECT * FROM transactions WHERE tenant = e.tenant AND id = e.transaction_id OFFSET 0
		) t
		WHERE e.account_id = $1 AND e.sequence <= $2 AND t.type = 'adjustment'
			AND NOT EXISTS (SELECT FROM breaks WHERE id = t.reference AND channel = $3)
		GROUP BY t.id, 1 ORDER BY 1, t.id`, a.id, a.sequence, run.Channel)
	if err != nil {
		return a, err
	}
	return a, a.loadAccepted(ctx, tx)
}

func (a *bankAccount) loadAccepted(ctx context.Context, tx pgx.Tx) (err error) {
	a.accepted, err = postgres.All(ctx, tx, func(row pgx.CollectableRow) (*provisionalAdjustment, error) {
		s := provisionalAdjustment{currency: a.currency}
		return &s, row.Scan(&s.breakID, &s.subject, &s.transaction, &s.date)
	}, `
		SELECT break_id, b.subject, transaction_id, date FROM breaks b JOIN stand_ins ON break_id = b.id
		WHERE channel = $1 AND current AND b.subject ^@ $2 AND reversed_by IS NULL ORDER BY 1`,
		a.run.Channel, a.subjectPrefix())
	if err != nil {
		return err
	}
	a.books.Accepted = make(map[string]int64, len(a.accepted))
	for _, s := range a.accepted {
		name := strings.TrimPrefix(string(s.subject), a.subjectPrefix())
		if a.books.Accepted[name], err = strconv.ParseInt(name[strings.LastIndex(name, "/")+1:], 10, 64); err != nil {
			return err
		}
	}
	return nil
}

// concludeDays proves a bank's balances, and ends the payments whose days it has then stated without them.
func (s *Service) concludeDays(ctx context.Context, run Run, bank Terms) error {
	if err := s.proveBalances(ctx, run, bank); err != nil {
		return err
	}
	if s.rehearsal != nil {
		return nil // That moves no money, so it is no part of what a second person approves.
	}
	return s.orders.ExpireUnpaid(ctx, run.Tenant, run.Channel)
}

// proveBalances compares a bank's balances with the books, and notes which days it has stated and confirmed.
func (s *Service) proveBalances(ctx context.Context, run Run, bank Terms) error {
	return s.inTurn(ctx, run, func(tx pgx.Tx) error {
		// Half a file would show differences that the rest explains. Its own run proves the balance afterwards.
		importing, err := postgres.One(ctx, tx, pgx.RowTo[bool], nil, `
			SELECT true FROM reconciliations
			WHERE channel = $1 AND due_at IS NOT NULL AND status = 'running' AND has_day AND NOT imported LIMIT 1`,
			run.Channel)
		if err != nil {
			return err
		}
		if importing {
			return nil
		}
		currencies, err := bankdays.Currencies(ctx, tx, run.Channel)
		if err != nil {
			return err
		}
		for _, currency := range currencies {
			if err := s.proveBalance(ctx, tx, run, bank, currency); err != nil {
				return fmt.Errorf("prove the balance in %s: %w", currency, err)
			}
		}
		return nil
	})
}

// openBreaksOfBank counts those of the channel of a proof p. Dismissing or reopening one changes what lines count.
const openBreaksOfBank = `(SELECT count(*) FROM breaks WHERE channel = p.channel AND status = 'open')`

func (s *Service) proveBalance(ctx context.Context, tx pgx.Tx, run Run, bank Terms, currency money.Currency) error {
	a, err := loadBankAccount(ctx, tx, run, currency)
	if err != nil {
		return err
	}
	a.books.Balance += s.rehearsal.debitsTo(a.id)
	proof := a.history.Prove(a.books)
	if err := a.updateBreaks(ctx, tx, proof); err != nil {
		return err
	}
	complete := a.history.Complete(bank.BusinessDays.Has)
	if err := bankdays.StoreComplete(ctx, tx, run.Tenant, run.Channel, currency, complete); err != nil {
		return err
	}
	_, err = tx.Exec(ctx, `
		INSERT INTO bank_proofs (account_id, tenant, channel, confirmed_through, sequence, open_breaks)
		SELECT $1, $2, channel, $4, $5, `+openBreaksOfBank+` FROM (SELECT $3::text) AS p (channel)
		ON CONFLICT (account_id) DO UPDATE SET (confirmed_through, sequence, open_breaks)
			= (excluded.confirmed_through, excluded.sequence, excluded.open_breaks)`,
		a.id, run.Tenant, run.Channel, proof.ConfirmedThrough, a.sequence)
	if err != nil {
		return err
	}
	for _, adjustment := range a.accepted {
		if a.find(proof.Accepted, adjustment.subject) >= 0 {
			continue
		}
		if err := s.takeBack(ctx, tx, run.on(adjustment.date), adjustment); err != nil {
			return err
		}
	}
	return nil
}

// debitsTo returns what the postings that wait would add to an asset account. Outside a rehearsal there are none.
func (r *rehearsal) debitsTo(account id.Account) (minor int64) {
	if r == nil {
		return 0
	}
	for _, change := range r.postings {
		minor -= change.Post.NetCredit(account)
	}
	return minor
}

func (a bankAccount) find(among []bankdays.Difference, subject breaks.Subject) int {
	return slices.IndexFunc(among, func(d bankdays.Difference) bool { return a.subjectOf(d) == subject })
}

// updateBreaks closes the breaks whose differences are gone, and raises one for each new difference.
func (a bankAccount) updateBreaks(ctx context.Context, tx pgx.Tx, proof bankdays.Proof) error {
	current, err := postgres.All(ctx, tx, pgx.RowTo[breaks.Subject],
		`SELECT subject FROM breaks WHERE channel = $1 AND current AND subject ^@ $2`, a.run.Channel, a.subjectPrefix())
	if err != nil {
		return err
	}
	var found []breaks.Break
	for _, d := range proof.Open {
		if !slices.Contains(current, a.subjectOf(d)) {
			found = append(found, a.breakFor(d))
		}
	}
	explained := slices.DeleteFunc(current, func(subject breaks.Subject) bool {
		return a.find(proof.Open, subject) >= 0 || a.find(proof.Accepted, subject) >= 0
	})
	if err := breaks.Resolve(ctx, tx, a.run.Channel, explained, wire.BreakKindBalanceMismatch); err != nil {
		return err
	}
	return breaks.Raise(ctx, tx, found...)
}

func (a bankAccount) breakFor(d bankdays.Difference) breaks.Break {
	bank, books, lacking := a.currency.Of(d.Bank), a.currency.Of(d.Bank-d.Minor), a.currency.Of(d.Minor)
	var detail string
	switch d.Cause {
	case bankdays.Opening:
		detail = fmt.Sprintf("the bank's first balance, on %s, is %s, and the books have %s: accept %s as the "+
			"opening balance, with the account that it belongs to", d.Date, bank, books, lacking)
	case bankdays.Gap:
		detail = fmt.Sprintf("the bank opens %s with %s, and its balance of %s leads to %s: a statement with %s "+
			"is missing between them", d.Date, bank, d.Since, books, lacking)
	case bankdays.Closing:
		detail = fmt.Sprintf("the bank closes %s with %s, and the lines that are booked or wait under a break "+
			"lead to %s", d.Date, bank, books)
	case bankdays.Adjusted:
		detail = fmt.Sprintf("adjustments have posted %s to the bank account, which no statement up to %s has",
			lacking.Neg(), d.Date)
	}
	return breaks.Break{
		Tenant: a.run.Tenant, Channel: a.run.Channel, Kind: wire.BreakKindBalanceMismatch, Subject: a.subjectOf(d),
		Date: d.Date, Expected: breaks.Amount(books), Actual: breaks.Amount(bank), Detail: detail,
		Remedies: byAdjustment,
	}
}

// takeBalance books the difference between the bank's balance and the books, until a statement explains it.
func (r *resolver) takeBalance(ctx context.Context, tx pgx.Tx) error {
	a, err := loadBankAccount(ctx, tx, r.run, r.broken.Actual.Currency)
	if err != nil {
		return err
	}
	open := a.history.Prove(a.books).Open
	n := a.find(open, r.broken.Subject)
	if n < 0 {
		return problem.New(problem.InvalidState,
			"the difference has changed or is explained, so the break closes by itself")
	}
	return r.adjust(ctx, tx, provisionalAdjustment{currency: a.currency},
		leg{flow{a.currency, wire.AccountRoleBalance, r.bearer(), ""}, open[n].Minor})
}

// WatchBalances proves a bank's balance again once its account or its breaks have changed outside a run, as by an
// adjustment.
func (s *Service) WatchBalances(ctx context.Context) error { return s.proveChanged(ctx, "") }

// proveChanged is [Service.WatchBalances] for the channel of a break, or with none for all channels.
func (s *Service) proveChanged(ctx context.Context, of id.Break) error {
	changed, err := postgres.All(ctx, s.db, pgx.RowTo[string], `
		SELECT DISTINCT p.channel FROM bank_proofs p
		WHERE ($1 = '' OR p.channel = (SELECT channel FROM breaks WHERE id = $1))
			AND ((SELECT sequence FROM accounts WHERE id = account_id), `+openBreaksOfBank+`) <> (sequence, open_breaks)
			AND NOT EXISTS (SELECT FROM reconciliations WHERE channel = p.channel AND due_at IS NOT NULL)`, string(of))
	for _, channel := range changed {
		if bank, _ := s.channels.Terms(channel); bank.isBank() {
			run := Run{Tenant: bank.Tenant, Channel: channel, Date: calendar.DateOf(postgres.Now(), bank.Zone)}
			err = errors.Join(err, s.concludeDays(ctx, run, bank))
		}
	}
	return err
}

// IsBank reports whether a channel is a bank, whose days only an uploaded statement stands for.
func (s *Service) IsBank(channel string) bool {
	terms, _ := s.channels.Terms(channel)
	return terms.isBank()
}
