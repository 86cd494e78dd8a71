package reports

import (
	"context"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/wire"
)

// MaxCodes is how many rows of a trial balance have their own gl_code. Later codes share a row for each
// currency and type, so that books which give every wallet a code can still close.
const MaxCodes = 10_000

// TrialBalance returns a period's balances and turnover by currency, gl_code and type of account.
func (s *Service) TrialBalance(
	ctx context.Context, actor access.Actor, period Period,
) (result wire.TrialBalance, err error) {
	err = s.read(ctx, actor, period, func(r reader) error {
		var balance trialBalance
		if err := r.codes(ctx, balance.add); err != nil {
			return err
		}
		result = balance.wire(r)
		return r.nameAccounts(ctx, result.Rows)
	})
	return result, err
}

type heading struct {
	currency   money.Currency
	glCode     string
	otherCodes bool
	kind       wire.AccountType
}

type trialBalance struct {
	rows   ordered[heading, Turnover]
	totals ordered[money.Currency, Turnover]
}

func (b *trialBalance) add(g group) {
	under := heading{currency: g.Currency, glCode: g.GLCode, kind: g.Type}
	if b.rows.values[under] == nil && len(b.rows.keys) >= MaxCodes {
		under.glCode, under.otherCodes = "", true
	}
	for _, sum := range []*Turnover{b.rows.at(under), b.totals.at(g.Currency)} {
		*sum = sum.plus(g.Turnover)
	}
}

func (b *trialBalance) wire(r reader) wire.TrialBalance {
	return wire.TrialBalance{
		From: string(r.From), To: string(r.To), Closed: r.To <= r.sealed,
		Rows: slicex.Map(b.rows.keys, func(h heading) wire.TrialBalanceRow {
			sum := b.rows.at(h).wire(h.currency)
			return wire.TrialBalanceRow{
				Currency: h.currency, GLCode: h.glCode, OtherCodes: h.otherCodes, Type: h.kind,
				Opening: sum.Opening, Debits: sum.Debits, Credits: sum.Credits, Closing: sum.Closing,
			}
		}),
		Totals: slicex.Map(b.totals.keys, func(c money.Currency) wire.TrialBalanceTotal {
			return b.totals.at(c).wire(c)
		}),
	}
}

func (t Turnover) wire(c money.Currency) wire.TrialBalanceTotal {
	return wire.TrialBalanceTotal{
		Currency: c, Opening: c.Total(t.Opening), Debits: c.Total(t.Debits), Credits: c.Total(t.Credits),
		Closing: c.Total(t.closing()),
	}
}

// ordered is a map that keeps its keys in the order of their first use.
type ordered[K comparable, V any] struct {
	keys   []K
	values map[K]*V
}

func (o *ordered[K, V]) at(key K) *V {
	if o.values == nil {
		o.values = map[K]*V{}
	}
	if o.values[key] == nil {
		o.keys, o.values[key] = append(o.keys, key), new(V)
	}
	return o.values[key]
}
