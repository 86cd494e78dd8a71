package drill

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/payloom/payloom/cmd/payloom/drill/audit"
	"github.com/payloom/payloom/internal/base/wire"
)

// Scenarios in which the money moves as asked, however the platform hears of it.
var sound = []audit.Scenario{
	audit.Succeed, audit.CallbackFirst, audit.DuplicateCallbacks, audit.NoCallback, audit.LostResponse,
}

// balanceStories are orders that need no channel. The burst's share workflows with those of the other tenant.
var balanceStories = []func(*story){
	func(s *story) { escrow(s, s.balanceSale()) },
	func(s *story) { refundTooMuch(s, s.balanceSale()) },
	func(s *story) {
		s.race(slices.Repeat([]func(*story){func(s *story) { s.transfer(s.posting(), 0) }}, 8)...)
	},
}

// orderStories has each kind of order in each scenario that fits it, and the races between orders.
func orderStories() []func(*story) {
	deck := []func(*story){
		payByHand, letExpire, cancelWhilePaying, payAfterClose, disputeWhileRefunding, returnByHand, cancelPayout,
		spendFiveWays,
		func(s *story) { s.transfer(s.posting(), 0) },
		cancelScheduledTransfer,
		func(s *story) { escrow(s, s.channelSale(audit.Succeed)) },
		func(s *story) { escrow(s, s.balanceSale()) },
		func(s *story) { refundTooMuch(s, s.channelSale(audit.Succeed)) },
		func(s *story) { refundTooMuch(s, s.balanceSale()) },
		refundOneShare, failByProposal,
		func(s *story) { refundByProposal(s, s.channelSale(audit.Succeed)) },
		func(s *story) { fightOverAVerdict(s, wire.DecisionReview) },
		func(s *story) { fightOverAVerdict(s, wire.DecisionChallenge) },
		func(s *story) { refundWhatWasSpent(s, "") },
		func(s *story) { refundWhatWasSpent(s, s.reserve) },
		func(s *story) { s.reconcile(time.Now()) },
	}
	for _, scenario := range slices.Concat(sound,
		[]audit.Scenario{audit.Decline, audit.WrongAmount, audit.DisputeWon, audit.DisputeLost}) {
		deck = append(deck, func(s *story) { s.pay(s.channelSale(scenario)) })
	}
	for _, scenario := range slices.Concat(sound,
		[]audit.Scenario{audit.Decline, audit.WrongAmount, audit.ReturnAfterSuccess, audit.NeedsPerson}) {
		deck = append(deck,
			func(s *story) { s.payOut(s.wallet(20_000), s.amount(), scenario) },
			func(s *story) {
				sale := s.channelSale(audit.Succeed)
				if payment := s.pay(sale); s.succeeds(payment) {
					s.refund(audit.Operation{
						Target: payment.ID, Amount: pick(s.dice, []int64{0, sale.Amount / 3}), Scenario: scenario,
						Lender: s.reserve,
					})
				}
			})
	}
	return deck
}

// sale is a payment to a seller, in two cases of three with shares for another seller and the platform.
func (s *story) sale() audit.Operation {
	order := s.dice.Perm(len(s.sellers))
	sale := audit.Operation{To: s.sellers[order[0]], Amount: s.amount()}
	if !s.oneIn(3) {
		sale.Splits = []audit.Split{
			{To: s.sellers[order[1]], Amount: sale.Amount / 4}, {To: s.revenue, Percent: between[int64](s.dice, 1, 15)},
		}
	}
	return sale
}

func (s *story) channelSale(scenario audit.Scenario) audit.Operation {
	sale := s.sale()
	sale.Scenario = scenario
	return sale
}

func (s *story) balanceSale() audit.Operation {
	sale := s.sale()
	sale.From = s.wallet(sale.Amount)
	return sale
}

func payByHand(s *story) {
	topUp := s.pay(audit.Operation{To: pick(s.dice, s.buyers), Amount: s.amount(), Scenario: audit.Manual})
	s.act(audit.Retry, topUp.ID, "retry")
	s.atSandbox(topUp, pick(s.dice, []string{"pay", "pay", "decline"}), "")
}

func letExpire(s *story) {
	s.payWithin(s.channelSale(pick(s.dice, []audit.Scenario{audit.Manual, audit.PayAfterClose})), 2)
}

func cancelWhilePaying(s *story) {
	payment := s.pay(s.channelSale(audit.Manual))
	s.race(func(s *story) { s.act(audit.Cancel, payment.ID, "cancel") }, func(s *story) {
		s.atSandbox(payment, "pay", "")
	})
}

func payAfterClose(s *story) {
	payment := s.pay(s.channelSale(audit.PayAfterClose))
	s.atSandbox(payment, "", "")
	s.act(audit.Cancel, payment.ID, "cancel")
}

func escrow(s *story, sale audit.Operation) {
	sale.Escrow, sale.Delayed = true, s.oneIn(3)
	payment := s.pay(sale)
	if !s.succeeds(payment) {
		return
	}
	refund := audit.Operation{Target: payment.ID, Amount: sale.Amount / 2}
	if sale.From == "" {
		refund.Scenario = pick(s.dice, []audit.Scenario{audit.Succeed, audit.Decline, audit.ReturnAfterSuccess})
	}
	s.race(func(s *story) { s.refund(refund) }, func(s *story) {
		if !s.oneIn(3) {
			s.act(audit.ReleaseEscrow, payment.ID, "release")
		}
	})
}

// refundTooMuch asks three times at once for over half, from a lender who can afford it all.
func refundTooMuch(s *story, sale audit.Operation) {
	payment := s.pay(sale)
	if !s.succeeds(payment) {
		return
	}
	refund := audit.Operation{
		Target: payment.ID, Amount: sale.Amount * 3 / 5, Lender: s.reserve, Scenario: sale.Scenario,
	}
	again := func(s *story) { s.refund(refund) }
	s.race(again, again, again)
}

func refundOneShare(s *story) {
	sale := s.channelSale(pick(s.dice, sound))
	if payment := s.pay(sale); s.succeeds(payment) {
		part := sale.Amount / 3
		s.refund(audit.Operation{
			Target: payment.ID, Amount: part, Splits: []audit.Split{{To: sale.To, Amount: part}},
			Scenario: audit.Succeed,
		})
	}
}

// refundWhatWasSpent refunds a payee who has too little left, and who earns again later.
func refundWhatWasSpent(s *story, lender audit.ID) {
	sale := audit.Operation{To: s.wallet(1), Amount: s.amount(), Scenario: audit.Succeed}
	if payment := s.pay(sale); s.succeeds(payment) {
		s.post(audit.Posting{From: sale.To, To: pick(s.dice, s.buyers), Amount: sale.Amount / 2})
		s.succeeds(s.refund(audit.Operation{
			Target: payment.ID, Lender: lender, Scenario: pick(s.dice, []audit.Scenario{audit.Succeed, audit.Decline}),
		}))
		s.post(audit.Posting{From: s.cash, To: sale.To, Amount: s.amount()})
	}
}

func disputeWhileRefunding(s *story) {
	sale := s.channelSale(audit.Succeed)
	payment := s.pay(sale)
	if !s.succeeds(payment) {
		return
	}
	claim := fmt.Sprintf(`{"amount": %q}`, s.decimal(between(s.dice, sale.Amount/4, sale.Amount)))
	s.race(func(s *story) {
		s.refund(audit.Operation{
			Target: payment.ID, Amount: sale.Amount / 2, Lender: s.reserve, Scenario: pick(s.dice, sound),
		})
	}, func(s *story) {
		pause(s.ctx, between(s.dice, 0, time.Second))
		s.atSandbox(payment, "dispute", claim)
	})
	if !s.oneIn(3) {
		s.atSandbox(payment, pick(s.dice, []string{"dispute/won", "dispute/lost"}), "")
	}
}

func returnByHand(s *story) {
	if payout := s.payOut(pick(s.dice, s.sellers), s.amount(), audit.Succeed); s.succeeds(payout) {
		s.atSandbox(payout, "return", "")
	}
}

func cancelPayout(s *story) {
	s.act(audit.Cancel, s.payOut(pick(s.dice, s.sellers), s.amount(), pick(s.dice, sound)).ID, "cancel")
}

// fightOverAVerdict approves and rejects at once a payout that risk holds back.
func fightOverAVerdict(s *story, hold wire.Decision) {
	payout := s.payOutAs(audit.Operation{
		From: s.wallet(20_000), Amount: s.amount(), Scenario: pick(s.dice, sound), HeldFor: string(hold),
	})
	waits := payout.ID != "" && s.await(func() bool {
		seen := s.look(payout)
		return seen.Review != "" || seen.Challenge != "" || !seen.open()
	})
	if !waits {
		s.act(audit.Cancel, payout.ID, "cancel")
		return
	}
	decide := func(kind audit.Kind) func(*story) {
		return func(s *story) {
			ask(s, audit.Operation{Kind: kind, Target: payout.ID}, pathOf(payout.ID)+"/"+string(hold),
				func(string) wire.Verdict { return wire.Verdict{Approve: new(kind == audit.Approve)} })
		}
	}
	s.race(decide(audit.Approve), decide(audit.Reject))
}

func cancelScheduledTransfer(s *story) {
	transfer := s.transfer(s.posting(), 2*time.Second)
	pause(s.ctx, between(s.dice, 0, 3*time.Second))
	s.act(audit.Cancel, transfer.ID, "cancel")
}

// spendFiveWays has a wallet that can afford two of five things asked for all of them at once.
func spendFiveWays(s *story) {
	p := audit.Posting{To: pick(s.dice, s.sellers), Amount: s.amount()}
	p.From = s.wallet(p.Amount * 5 / 2)
	s.race(
		func(s *story) { s.post(p) },
		func(s *story) { s.capture(s.hold(p, 60), 0) },
		func(s *story) { s.transfer(p, 0) },
		func(s *story) { s.payOut(p.From, p.Amount, audit.Succeed) },
		func(s *story) { s.pay(audit.Operation{From: p.From, To: p.To, Amount: p.Amount}) })
}

// burst asks for so many orders at once that they share workflows, and returns those that were accepted.
// The others are played among them.
func (s *story) burst(others ...func(*story)) (accepted []audit.ID) {
	const rounds = 8
	var mu sync.Mutex
	noting := func(order func(*story) object) func(*story) {
		return func(s *story) {
			if made := order(s); made.ID != "" {
				mu.Lock()
				defer mu.Unlock()
				accepted = append(accepted, made.ID)
			}
		}
	}
	payer := s.wallet(100_000)
	sale := noting(func(s *story) object { return s.pay(s.channelSale(audit.Succeed)) })
	transfer := noting(func(s *story) object { return s.transfer(s.posting(), 0) })
	branches := slices.Repeat([]func(*story){
		sale, sale, transfer, transfer,
		noting(func(s *story) object { return s.payOut(payer, s.amount(), audit.Succeed) }),
	}, rounds)
	s.race(slices.Insert(branches, len(branches)/2, others...)...)
	return accepted
}

// refundInABurst has the refunds of one payment, which cannot all succeed, share workflows.
func refundInABurst(s *story) {
	sale := s.channelSale(audit.Succeed)
	if payment := s.pay(sale); s.succeeds(payment) {
		refund := audit.Operation{
			Target: payment.ID, Amount: sale.Amount / 4, Lender: s.reserve, Scenario: audit.Succeed,
		}
		s.burst(slices.Repeat([]func(*story){func(s *story) { s.refund(refund) }}, 6)...)
	}
}
