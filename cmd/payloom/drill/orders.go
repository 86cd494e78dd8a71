package drill

import (
	"cmp"
	"strconv"
	"time"

	"github.com/payloom/payloom/cmd/payloom/drill/audit"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
)

func options(scenario audit.Scenario) wire.Pairs {
	if scenario == "" {
		return nil
	}
	return wire.Pairs{"scenario": string(scenario)}
}

func (s *story) splits(splits []audit.Split) (asked []wire.NewSplit) {
	for _, split := range splits {
		next := wire.NewSplit{To: id.Account(split.To), Amount: s.decimal(split.Amount)}
		if split.Percent > 0 {
			next.Percent = wire.Decimal(strconv.FormatInt(split.Percent, 10))
		}
		asked = append(asked, next)
	}
	return asked
}

// pay asks for a payment that expires soon enough for the drill to end, even if its buyer loses interest.
func (s *story) pay(op audit.Operation) object { return s.payWithin(op, 90) }

func (s *story) payWithin(op audit.Operation, seconds int64) object {
	op.Kind = audit.Payment
	return ask(s, op, "/v1/payments", func(key string) wire.NewPayment {
		payment := wire.NewPayment{
			Description: key, To: id.Account(op.To), Amount: s.decimal(op.Amount), Currency: string(s.currency),
			Splits: s.splits(op.Splits), Escrow: wire.Nullable(op.Escrow), Sources: s.sources(op.Sources),
			Capture: captureMode(op), PaymentMethod: id.PaymentMethod(op.Method), Owner: op.Owner,
		}
		if op.From != "" {
			payment.Channel, payment.From = "balance", id.Account(op.From)
		} else {
			payment.Channel, payment.ExpiresIn = sandboxChannel, &seconds
			payment.ChannelOptions = options(op.Scenario)
		}
		if op.Delayed {
			payment.ReleaseAt = new(time.Now().Add(3 * time.Second))
		}
		return payment
	})
}

func (s *story) refund(op audit.Operation) object {
	op.Kind = audit.Refund
	return ask(s, op, "/v1/refunds", s.newRefund(op))
}

func (s *story) newRefund(op audit.Operation) func(key string) wire.NewRefund {
	return func(key string) wire.NewRefund {
		return wire.NewRefund{
			Description: key, Payment: id.Order(op.Target), Amount: s.decimal(op.Amount), Splits: s.splits(op.Splits),
			ShortfallFrom: id.Account(op.Lender), ChannelOptions: options(op.Scenario),
		}
	}
}

func (s *story) transfer(p audit.Posting, delay time.Duration) object {
	op := audit.Operation{Kind: audit.Transfer, From: p.From, To: p.To, Amount: p.Amount, Delayed: delay > 0}
	return ask(s, op, "/v1/transfers", func(key string) wire.NewTransfer {
		transfer := wire.NewTransfer{
			Description: key, From: id.Account(p.From), To: id.Account(p.To), Amount: s.decimal(p.Amount),
			Currency: string(s.currency),
		}
		if op.Delayed {
			transfer.ExecuteAt = new(time.Now().Add(delay))
		}
		return transfer
	})
}

func (s *story) payOut(from audit.ID, amount int64, scenario audit.Scenario) object {
	return s.payOutAs(audit.Operation{From: from, Amount: amount, Scenario: scenario})
}

func (s *story) payOutAs(op audit.Operation) object {
	return s.payOutThrough(sandboxChannel, wire.Pairs{"account": "12345678"}, op)
}

func (s *story) payOutThrough(channel string, destination wire.Pairs, op audit.Operation) object {
	op.Kind = audit.Payout
	if s.oneIn(2) {
		op.Splits = []audit.Split{{To: s.revenue, Amount: 25}}
	}
	return ask(s, op, "/v1/payouts", func(key string) wire.NewPayout {
		payout := wire.NewPayout{
			Description: key, From: id.Account(op.From), Amount: s.decimal(op.Amount), Currency: string(s.currency),
			Channel: channel, ChannelOptions: options(op.Scenario), Destination: destination,
			Metadata: wire.Pairs{"hold": cmp.Or(op.HeldFor, "none")},
		}
		for _, fee := range s.splits(op.Splits) {
			payout.PlatformFee = &fee
		}
		return payout
	})
}

func (s *story) reconcile(day time.Time) object {
	return ask(s, audit.Operation{Kind: audit.Reconcile}, "/v1/reconciliations",
		func(key string) wire.NewReconciliation {
			return wire.NewReconciliation{
				Description: key, Channel: sandboxChannel, Date: day.UTC().Format(time.DateOnly),
			}
		})
}
