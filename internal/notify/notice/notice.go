// Package notice owns what people are told: which event causes which notice, who hears of it, and in what words.
package notice

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/shopspring/decimal"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
	sm "github.com/payloom/payloom/statemachine"
)

// Notice is what one account's holder is told, or with no account, what operators are.
// The variable `name` is the caller's to add, along with the holder's address.
type Notice struct {
	Account id.Account
	Values  Values
}

// Notices returns the notices of this kind that an event causes.
func (k Kind) Notices(event wire.Event) (notices []Notice) {
	about := read[subject](event.Data)
	values := Values{"time": event.CreatedAt.Format(time.RFC3339)}
	for _, field := range k.fields {
		values[field] = read[string](about[field])
	}
	values["detail"] = cmp.Or(read[string](read[subject](about["attention"])["detail"]), values["detail"])
	// A payment that was captured in part is told of by what was taken, and not by what was authorized.
	if captured := read[string](about["amount_captured"]); strings.Trim(captured, "0.") != "" {
		values["amount"] = captured
	}
	if k.ForOperators() {
		return []Notice{{Values: values}}
	}
	entries := read[[]wire.Entry](about["entries"])
	for _, account := range slices.Compact(slices.Sorted(slices.Values(k.holders(about)))) {
		own := maps.Clone(values)
		own["account"] = account.String()
		if k.Name != BalanceChanged || own.addChange(account, entries) {
			notices = append(notices, Notice{Account: account, Values: own})
		}
	}
	return notices
}

// addChange adds what a transaction's entries did to an account, and reports whether that is anything.
func (v Values) addChange(account id.Account, entries []wire.Entry) bool {
	own := slices.DeleteFunc(slices.Clone(entries), func(e wire.Entry) bool { return e.Account != account })
	first, last := own[0], own[len(own)-1]
	// The ledger wrote these figures, so they parse.
	before, _ := decimal.NewFromString(first.BalanceBefore)
	after, _ := decimal.NewFromString(last.BalanceAfter)
	change := after.Sub(before)
	v["change"], v["balance"], v["currency"] = change.StringFixed(-after.Exponent()), last.BalanceAfter,
		string(last.Currency)
	if change.IsPositive() {
		v["change"] = "+" + v["change"]
	}
	return !change.IsZero()
}

// subject is the object that an event tells of, field by field.
type subject map[string]jsontext.Value

// read takes a field that is missing or of another shape as empty: one odd event must not hold up the feed.
func read[T any](value jsontext.Value) (into T) {
	_ = json.Unmarshal(value, &into)
	return into
}

func (s subject) posted() (accounts []id.Account) {
	for _, entry := range read[[]wire.Entry](s["entries"]) {
		accounts = append(accounts, entry.Account)
	}
	return accounts
}

func (s subject) account(field string) []id.Account {
	if account := read[id.Account](s[field]); account != "" {
		return []id.Account{account}
	}
	return nil
}

// payers are the accounts that an order takes money from.
func (s subject) payers() []id.Account {
	accounts := s.account("from")
	if read[wire.OrderKind](s["kind"]) == sm.Refund {
		for _, split := range read[[]wire.Split](s["splits"]) {
			accounts = append(accounts, split.To)
		}
	}
	return accounts
}

// initiators are the only ones told of an order that failed, since a payee must not learn of a payer's trouble.
func (s subject) initiators() []id.Account {
	if payers := s.payers(); len(payers) > 0 {
		return payers
	}
	return s.account("to")
}

// newlyPaid is both sides, unless this is a payment that is paid once more because its refund came back.
func (s subject) newlyPaid() []id.Account {
	paid := read[time.Time](s["paid_at"])
	if read[wire.OrderKind](s["kind"]) == sm.Payment && !paid.IsZero() &&
		paid.Before(read[time.Time](s["updated_at"])) {
		return nil
	}
	return append(s.payers(), s.account("to")...)
}
