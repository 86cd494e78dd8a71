package drill

import (
	"cmp"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/payloom/payloom/cmd/payloom/drill/audit"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
)

// shopStories are authorizations, checkouts, disputes' evidence, and what a buyer has stored with the shop.
func shopStories() []func(*story) {
	deck := []func(*story){
		voidAuthorization, captureWhileCanceling, chargeSavedMethod, topUpWithinCap, letCreditExpire,
		func(s *story) { answerDispute(s, false) },
		func(s *story) { answerDispute(s, true) },
		func(s *story) { captureWhileLapsing(s, audit.AuthorizationLapses) },
		func(s *story) { captureWhileLapsing(s, audit.Succeed) },
		func(s *story) { s.pay(s.channelSale(audit.Approval)) },
		func(s *story) { payInTwoTabs(s, s.channelSale(audit.Manual)) },
		func(s *story) { payInTwoTabs(s, s.channelSale(audit.PayAfterClose)) },
		func(s *story) { payInTwoTabs(s, s.withSources(s.channelSale(audit.PayAfterClose), 4)) },
		func(s *story) { payInTwoTabs(s, s.manualSale(audit.Manual)) },
		func(s *story) { refundToSources(s, s.withSources(s.channelSale(pick(s.dice, sound)), 4)) },
		func(s *story) { refundToSources(s, s.withSources(s.channelSale(audit.Succeed), 1)) },
		func(s *story) { s.pay(s.withSources(s.channelSale(audit.Decline), 4)) },
		func(s *story) { captureAndRefund(s, s.withSources(s.manualSale(audit.Succeed), 4), 75) },
		func(s *story) { captureAndRefund(s, s.withSources(s.manualSale(audit.Succeed), 4), 40) },
		func(s *story) { captureAndRefund(s, s.manualSale(pick(s.dice, sound)), 100) },
	}
	for _, scenario := range []audit.Scenario{audit.Succeed, audit.LostCaptureResponse, audit.CaptureDeclined} {
		deck = append(deck, func(s *story) { captureAndRefund(s, s.manualSale(scenario), 60) })
	}
	return deck
}

// view reads an object, which the journal does not keep.
func view[Object any](s *story, path string) (seen Object) {
	if s.failure() == nil {
		s.err = s.tenant.clients.decode(s.ctx, request{method: http.MethodGet, path: path}, &seen)
	}
	return seen
}

// actFor is [story.act] for an action that takes a reason.
func (s *story) actFor(kind audit.Kind, target audit.ID, action string) object {
	return ask(s, audit.Operation{Kind: kind, Target: target}, pathOf(target)+"/"+action, func(key string) wire.Action {
		return wire.Action{Reason: key}
	})
}

func (s *story) manualSale(scenario audit.Scenario) audit.Operation {
	return audit.Operation{To: pick(s.dice, s.sellers), Amount: s.amount(), Scenario: scenario, ManualCapture: true}
}

// authorize never loses interest, since an authorization that nobody ends would outlast the drill.
func (s *story) authorize(sale audit.Operation) (payment object) {
	if payment = s.pay(sale); payment.ID != "" {
		s.must("authorize "+string(payment.ID), func() error {
			seen, err := s.tenant.clients.fetch(s.ctx, request{method: http.MethodGet, path: pathOf(payment.ID)})
			if err == nil && seen.open() && seen.AuthorizedAt == nil {
				err = errors.New("it is not authorized")
			}
			return err
		})
	}
	return payment
}

// capturePayment takes all if the amount is zero. It voids what it is not allowed to capture.
func (s *story) capturePayment(payment audit.ID, amount int64) {
	if payment == "" {
		return
	}
	op := audit.Operation{Kind: audit.CapturePayment, Target: payment, Amount: amount}
	accepted := ask(s, op, pathOf(payment)+"/capture", func(string) wire.PaymentCapture {
		return wire.PaymentCapture{Amount: s.decimal(amount)}
	})
	if accepted.ID == "" {
		s.act(audit.Cancel, payment, "cancel")
	}
}

func captureAndRefund(s *story, sale audit.Operation, percent int64) {
	payment, part := s.authorize(sale), sale.Amount*percent/100
	if s.capturePayment(payment.ID, part); s.succeeds(payment) {
		s.refundInParts(payment.ID, part)
	}
}

// refundInParts asks for a third and twice for half at once, which is too much, and then for what is left.
func (s *story) refundInParts(payment audit.ID, amount int64) {
	viaChannel := view[wire.Order](s, pathOf(payment)).Channel == sandboxChannel
	refund := func(part int64) func(*story) {
		return func(s *story) {
			op := audit.Operation{Target: payment, Amount: part, Lender: s.reserve}
			// What is left may be too little to have a part for the channel.
			if viaChannel && part > 0 {
				op.Scenario = pick(s.dice, []audit.Scenario{audit.Succeed, audit.LostResponse, audit.Decline})
			}
			s.refund(op)
		}
	}
	s.race(refund(amount/3), refund(amount/2), refund(amount/2))
	refund(0)(s)
}

func voidAuthorization(s *story) {
	s.act(audit.Cancel, s.authorize(s.withSources(s.manualSale(pick(s.dice, sound)), 4)).ID, "cancel")
}

func captureWhileCanceling(s *story) {
	sale := s.manualSale(pick(s.dice, []audit.Scenario{audit.Succeed, audit.LostCaptureResponse}))
	payment := s.authorize(sale).ID
	s.race(
		func(s *story) { s.capturePayment(payment, 0) },
		func(s *story) { s.capturePayment(payment, sale.Amount/2) },
		func(s *story) { s.act(audit.Cancel, payment, "cancel") })
}

// captureWhileLapsing has the authorization lapse at its deadline, or before it and with no word.
func captureWhileLapsing(s *story, scenario audit.Scenario) {
	payment := s.authorize(s.manualSale(scenario))
	if scenario == audit.AuthorizationLapses {
		pause(s.ctx, between(s.dice, 0, 2*time.Second))
		s.capturePayment(payment.ID, 0)
		return
	}
	s.race(func(s *story) { s.capturePayment(payment.ID, 0) }, func(s *story) { s.atSandbox(payment, "lapse", "") })
}

// payInTwoTabs begins to pay a checkout in two ways. The buyer pays both at once, or the sandbox takes the loser late.
func payInTwoTabs(s *story, sale audit.Operation) {
	sale.Kind = audit.OpenCheckout
	checkout := ask(s, sale, "/v1/checkouts", func(key string) wire.NewCheckout {
		return wire.NewCheckout{
			Description: key, To: id.Account(sale.To), Amount: s.decimal(sale.Amount), Currency: string(s.currency),
			Splits: s.splits(sale.Splits), Sources: s.sources(sale.Sources), Capture: captureMode(sale),
			ChannelOptions: options(sale.Scenario), ExpiresIn: new(int64(90)), ReturnURL: "https://shop.example/thanks",
		}
	})
	if checkout.ID == "" {
		return
	}
	link := view[wire.Checkout](s, pathOf(checkout.ID)).URL
	choose := func(way string) func(*story) { return func(s *story) { s.choose(link, way) } }
	s.race(choose("card"), choose("card"), choose("wallet"))

	var payments []func(*story)
	for _, attempt := range view[wire.Checkout](s, pathOf(checkout.ID)).Attempts {
		order := object{ID: audit.ID(attempt), OrderNo: string(numberOf(audit.ID(attempt)))}
		// With this in the journal, the drill waits for the attempt's scenario to end.
		s.read(audit.Operation{Kind: audit.Look, Target: order.ID, Scenario: sale.Scenario}, pathOf(order.ID))
		s.atSandbox(order, "", "")
		payments = append(payments, func(s *story) { s.atSandbox(order, "pay", "") })
	}
	if sale.Scenario == audit.PayAfterClose {
		payments = payments[max(0, len(payments)-1):]
	}
	s.race(payments...)
	s.outlast(checkout, "open")
	if winner := view[wire.Checkout](s, pathOf(checkout.ID)).Payment; winner != nil && sale.ManualCapture {
		s.capturePayment(audit.ID(*winner), 0)
	}
}

// choose presses a button of the checkout's page, and again while the page says that it is busy.
func (s *story) choose(link, way string) {
	r := request{
		method: http.MethodPost, path: link[max(0, strings.LastIndex(link, "/checkout/")):], form: true,
		body: []byte("way=" + way),
	}
	s.await(func() bool {
		answer, _, err := s.tenant.clients.insist(s.ctx, s.tenant.clients.nextAPI, r)
		expected := []int{http.StatusSeeOther, http.StatusConflict, http.StatusUnprocessableEntity}
		if s.err = cmp.Or(s.err, err); err == nil && !slices.Contains(expected, answer.status) {
			s.giveUp("chose a %s, and the checkout's page answered %d", way, answer.status)
		}
		return answer.status != http.StatusConflict
	})
}

// answerDispute sends two lots of evidence at once, which is too many, or too late after an acceptance.
func answerDispute(s *story, accepts bool) {
	dispute := s.openDispute()
	if dispute == "" {
		return
	}
	contest := func(s *story) {
		ask(s, audit.Operation{Kind: audit.Contest, Target: dispute}, pathOf(dispute)+"/evidence",
			func(key string) wire.NewEvidence {
				return wire.NewEvidence{Evidence: map[string]string{"uncategorized_text": key}}
			})
	}
	if accepts {
		s.actFor(audit.AcceptDispute, dispute, "accept")
	}
	s.race(contest, contest)
}

// openDispute tries another sale if the callback is dropped, since only a statement would then bring the news.
func (s *story) openDispute() audit.ID {
	const sales, looks = 3, 8
	for range sales {
		payment := s.pay(s.channelSale(audit.Succeed))
		if !s.succeeds(payment) {
			continue
		}
		s.atSandbox(payment, "dispute", "")
		for range looks {
			pause(s.ctx, time.Second)
			found := view[struct {
				Data []object `json:"data"`
			}](s, "/v1/disputes?payment="+string(payment.ID))
			if len(found.Data) > 0 {
				return found.Data[0].ID
			}
		}
	}
	return ""
}
