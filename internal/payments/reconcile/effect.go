package reconcile

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/files/statement"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// An effect keeps this many items of each of its lists, and a summary names this many.
const maxListed, maxNamed = 1000, 10

// needsSecondPerson is the rule for an operator's run: alone, it may only match new lines to known orders.
func needsSecondPerson(effect wire.ReconciliationEffect) bool {
	isNoSettlement := func(entry wire.EffectEntry) bool { return entry.Type != wire.TransactionTypeSettlement }
	return effect.UnverifiedLines > 0 || effect.ChangedLines > 0 || effect.DroppedLines > 0 ||
		effect.StatedDays > 0 || len(effect.ReversedDecisions) > 0 || slices.ContainsFunc(effect.Entries, isNoSettlement)
}

// unverified reports whether only the file stands behind the money that a line moves: no order does, or the order
// has no other proof.
func (t Terms) unverified(l line) bool {
	return t.isBank() || !l.needsOrder() || l.Type == statement.PaymentFailure
}

// setsItsOwnPrice reports whether a line has a rate of exchange or a fee that neither its order nor the contract gives.
func (t Terms) setsItsOwnPrice(l line) bool {
	if l.AsSettled().Currency != l.Amount.Currency {
		return true
	}
	agreed, hasRate := t.agreedFee(l)
	return l.Fee.Minor != 0 && (!hasRate || l.Fee.Minor != agreed.Minor)
}

// ownTransactions has the ledger transactions of tenant $1 that this database transaction has written.
// Their IDs are at least $2, which keeps the search short.
const ownTransactions = `
	WITH own AS MATERIALIZED (
		SELECT id, type, created_at FROM transactions
		WHERE tenant = $1 AND id >= $2 AND xmin = pg_current_xact_id()::xid
	)`

// readPosted completes an effect from the ledger itself, so that it misses nothing that tx has posted, by any path.
func readPosted(
	ctx context.Context, tx pgx.Tx, tenant id.Tenant, since time.Time, effect *wire.ReconciliationEffect,
) (err error) {
	const clockSlack = time.Minute
	lowest := "txn_" + id.Floor(since.Add(-clockSlack))
	// A channel's account goes by its role, because one that a rehearsal opens has another ID the next time.
	effect.Entries, err = postgres.All(ctx, tx, scanEffectEntry, ownTransactions+`
		SELECT own.type, coalesce(debited.channel || ' ' || debited.role, debited.id),
			coalesce(credited.channel || ' ' || credited.role, credited.id), debit.currency, sum(debit.amount)::bigint
		FROM own
		JOIN entries debit ON (debit.transaction_id, debit.created_at) = (own.id, own.created_at)
			AND debit.position % 2 = 0
		JOIN entries credit ON (credit.transaction_id, credit.created_at) = (own.id, own.created_at)
			AND credit.position = debit.position + 1
		JOIN accounts debited ON debited.id = debit.account_id
		JOIN accounts credited ON credited.id = credit.account_id
		GROUP BY 1, 2, 3, 4 ORDER BY 1, 2, 3, 4`, tenant, lowest)
	if err != nil {
		return err
	}
	effect.ReversedDecisions, err = postgres.All(ctx, tx, pgx.RowTo[id.Break], ownTransactions+`
		SELECT break_id FROM stand_ins WHERE reversed_by IN (SELECT id FROM own) OR break_id = ANY($3) ORDER BY 1`,
		tenant, lowest, effect.ReversedDecisions)
	if err != nil {
		return err
	}
	effect.Overdrawn, err = postgres.All(ctx, tx, scanOverdrawn, ownTransactions+`
		SELECT id, currency, balance - held FROM accounts
		WHERE role IS NULL AND balance < held AND id IN (
			SELECT account_id FROM own, entries_of(own.id, own.created_at)
			GROUP BY 1 HAVING sum(balance_after - balance_before) < 0
		) ORDER BY id`, tenant, lowest)
	if err != nil {
		return err
	}
	return abridge(effect)
}

func scanEffectEntry(row pgx.CollectableRow) (entry wire.EffectEntry, err error) {
	var sum money.Money
	if err := row.Scan(&entry.Type, &entry.Debit, &entry.Credit, &sum.Currency, &sum.Minor); err != nil {
		return entry, err
	}
	entry.Amount, entry.Currency = sum.Decimal(), sum.Currency
	return entry, nil
}

func scanOverdrawn(row pgx.CollectableRow) (account wire.OverdrawnAccount, err error) {
	var available money.Money
	if err := row.Scan(&account.Account, &available.Currency, &available.Minor); err != nil {
		return account, err
	}
	account.Available, account.Currency = available.Decimal(), available.Currency
	return account, nil
}

// abridge bounds an effect's lists, after it has taken the digest of the whole.
func abridge(effect *wire.ReconciliationEffect) error {
	digest := sha256.New()
	if err := json.MarshalWrite(digest, effect); err != nil {
		return err
	}
	effect.Digest = hex.EncodeToString(digest.Sum(nil))
	effect.Entries = keepListed(effect.Entries, &effect.Omitted)
	effect.ReversedDecisions = keepListed(effect.ReversedDecisions, &effect.Omitted)
	effect.Overdrawn = keepListed(effect.Overdrawn, &effect.Omitted)
	return nil
}

func keepListed[T any](all []T, omitted *int) []T {
	kept := min(len(all), maxListed)
	*omitted += len(all) - kept
	return all[:kept]
}

// describe puts an effect into sentences, the gravest first.
func describe(effect wire.ReconciliationEffect) string {
	var sentences []string
	say := func(opening string, items []string) {
		if len(items) > maxNamed {
			items = append(items[:maxNamed], "and more, which the run lists")
		}
		if len(items) > 0 {
			sentences = append(sentences, opening+" "+strings.Join(items, ", "))
		}
	}
	say("Overdraw", slicex.Map(effect.Overdrawn, func(a wire.OverdrawnAccount) string {
		return fmt.Sprintf("%s to %s %s", a.Account, a.Available, a.Currency)
	}))
	say("Reverse the decision on", slicex.Map(effect.ReversedDecisions, id.Break.String))
	say("Post", slicex.Map(effect.Entries, func(e wire.EffectEntry) string {
		return fmt.Sprintf("%s %s (debit %s, credit %s)", e.Amount, e.Currency, e.Debit, e.Credit)
	}))
	if len(effect.Entries) == 0 {
		sentences = append(sentences, "Post nothing")
	}
	if effect.StatedDays > 0 {
		sentences = append(sentences, fmt.Sprintf("Days that the file states for the bank: %d", effect.StatedDays))
	}
	lines := fmt.Sprintf("Lines: %d new, %d changed, %d dropped, and %d that only the file vouches for",
		effect.NewLines, effect.ChangedLines, effect.DroppedLines, effect.UnverifiedLines)
	return strings.Join(append(sentences, lines), ". ")
}
