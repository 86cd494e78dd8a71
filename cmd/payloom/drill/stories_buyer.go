package drill

import (
	"slices"
	"time"

	"github.com/payloom/payloom/cmd/payloom/drill/audit"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
)

func (s *story) sources(sources []audit.Source) (asked []wire.NewSource) {
	for _, source := range sources {
		asked = append(asked, wire.NewSource{From: id.Account(source.From)})
	}
	return asked
}

func captureMode(op audit.Operation) wire.CaptureMode {
	if op.ManualCapture {
		return wire.CaptureModeManual
	}
	return ""
}

// grant opens credit and funds it. With a life, it goes to the reserve after that, and may expire before it is funded.
func (s *story) grant(amount int64, life time.Duration) (credit audit.ID, funded bool) {
	op := audit.Operation{Kind: audit.OpenAccount, Credit: true}
	if life > 0 {
		op.To, op.ExpiresAt = s.reserve, new(time.Now().Add(life))
	}
	credit = ask(s, op, "/v1/accounts", func(key string) wire.NewAccount {
		return wire.NewAccount{
			Description: key, Currency: string(s.currency), Withdrawable: new(false), ExpiresAt: op.ExpiresAt,
			ExpiresTo: id.Account(op.To),
		}
	}).ID
	return credit, credit != "" && s.post(audit.Posting{From: s.cash, To: credit, Amount: amount}) != ""
}

// withSources has new credit and a new wallet pay first. Each has one of so many parts of the sale.
func (s *story) withSources(sale audit.Operation, parts int64) audit.Operation {
	inCredit, inWallet := sale.Amount/parts*2/3, sale.Amount/parts
	credit, funded := s.grant(inCredit, 0)
	if !funded {
		s.giveUp("was refused its credit: %s", s.refusal)
	}
	sale.Sources = []audit.Source{{From: credit, Has: inCredit}, {From: s.wallet(inWallet), Has: inWallet}}
	return sale
}

func refundToSources(s *story, sale audit.Operation) {
	if payment := s.pay(sale); s.succeeds(payment) {
		s.refundInParts(payment.ID, sale.Amount)
		s.cashOut(sale.Sources[0].From)
	}
}

// cashOut tries each way to make cash of credit.
func (s *story) cashOut(credit audit.ID) {
	p := audit.Posting{From: credit, To: pick(s.dice, s.buyers), Amount: 1}
	s.race(
		func(s *story) { s.post(p) },
		func(s *story) { s.transfer(p, 0) },
		func(s *story) { s.payOut(credit, p.Amount, audit.Succeed) })
}

// letCreditExpire pays with credit around its expiry, and then refunds into it and tries to pay with it again.
func letCreditExpire(s *story) {
	sale := s.channelSale(audit.Succeed)
	has := sale.Amount / 2
	// A fault can outlast the credit, so each new one lives longer.
	for life := 3 * time.Second; life < clientPatience && s.failure() == nil; life *= 2 {
		expired := time.Now().Add(life)
		credit, funded := s.grant(has, life)
		if !funded {
			continue
		}
		sale.Sources = []audit.Source{{From: credit, Has: has}}
		pause(s.ctx, between(s.dice, 0, 2*time.Second))
		payment := s.pay(sale)
		pause(s.ctx, time.Until(expired))
		if s.succeeds(payment) {
			s.succeeds(s.refund(audit.Operation{Target: payment.ID, Lender: s.reserve, Scenario: audit.Succeed}))
		}
		s.pay(audit.Operation{From: credit, To: sale.To, Amount: 1})
		return
	}
}

// saveMethod returns an active method whose owner has the story's name.
func (s *story) saveMethod() audit.ID {
	op := audit.Operation{Kind: audit.SaveMethod, Owner: s.name, Scenario: pick(s.dice, sound)}
	method := s.need(ask(s, op, "/v1/payment-methods", func(key string) wire.NewPaymentMethod {
		return wire.NewPaymentMethod{
			Description: key, Owner: op.Owner, Channel: sandboxChannel, ChannelOptions: options(op.Scenario),
		}
	}), "a saved method")
	if method = s.outlast(method, "pending"); method.Status != "active" {
		s.giveUp("saved a method, which is %q", method.Status)
	}
	return method.ID
}

// chargeSavedMethod charges a method in several scenarios, for a stranger, while it is removed, and after that.
func chargeSavedMethod(s *story) {
	method, owner := s.saveMethod(), s.name
	charge := func(s *story, scenario audit.Scenario, owner string, removed bool) object {
		sale := s.channelSale(scenario)
		sale.Method, sale.Owner, sale.MethodRemoved = method, owner, removed
		return s.pay(sale)
	}
	s.race(
		func(s *story) { s.succeeds(charge(s, pick(s.dice, sound), owner, false)) },
		func(s *story) { s.atSandbox(charge(s, audit.AuthenticationRequired, owner, false), "pay", "") },
		func(s *story) { charge(s, audit.Decline, owner, false) },
		func(s *story) { charge(s, audit.Succeed, "stranger", false) })
	if s.failure() != nil {
		return
	}
	s.race(func(s *story) { charge(s, audit.Succeed, owner, false) }, func(s *story) {
		s.need(s.actFor(audit.RemoveMethod, method, "remove"), "the removal of its method")
	})
	charge(s, audit.Succeed, owner, true)
}

// topUpWithinCap drains a wallet with racing deductions, more often than its cap lets it be filled.
func topUpWithinCap(s *story) {
	const fills, deductions = 2, 4
	amount := s.amount()
	rule := audit.TopUp{Below: amount / 2, Amount: amount, DailyCap: fills*amount + amount/2}
	op := audit.Operation{Kind: audit.OpenAccount, Method: s.saveMethod(), Owner: s.name, TopUp: rule}
	wallet := s.need(ask(s, op, "/v1/accounts", func(key string) wire.NewAccount {
		return wire.NewAccount{
			Description: key, Currency: string(s.currency), Owner: op.Owner, LowBalance: s.decimal(rule.Below),
			TopUp: &wire.NewTopUp{
				PaymentMethod: id.PaymentMethod(op.Method), Amount: s.decimal(amount),
				DailyCap: s.decimal(rule.DailyCap),
			},
		}
	}), "a wallet that tops up").ID
	deduct := func(s *story) { s.post(audit.Posting{From: wallet, To: s.revenue, Amount: amount / deductions}) }
	for range fills {
		filled := s.await(func() bool {
			available, err := audit.MinorUnits(view[wire.Account](s, pathOf(wallet)).Available)
			return err == nil && available >= rule.Below
		})
		if filled {
			s.race(slices.Repeat([]func(*story){deduct}, deductions)...)
		}
	}
}
