package demo

import (
	"github.com/payloom/payloom/client"
)

// paySeller follows a sale to the payout of its seller, for which the shop works nothing out.
func (s *story) paySeller(buyer client.AccountID) {
	s.chapter("A potter pays 8% commission, and 10% of the rest stays in reserve for 30 days.")
	commission := s.open("Pottery fees", client.AccountTypeRevenue)
	fees := post(s, s.api.CreateFeePlan,
		client.NewFeePlan{Name: "Makers", Currency: currency, To: commission, Percent: "8"})
	terms := post(s, s.api.CreateSettlementPlan, client.NewSettlementPlan{
		Name: "Weekly", Reserve: &client.Reserve{Percent: "10", Days: 30},
		Payout: &client.PayoutSchedule{Every: client.PayoutIntervalWeek, On: "friday"},
	})
	potter := create(s, s.api.OpenAccount,
		client.NewAccount{Currency: currency, Name: "Potter", FeePlan: fees.ID, SettlementPlan: terms.ID}).ID
	payee := post(s, s.api.CreatePayee,
		client.NewPayee{Account: potter, Channel: channel, Destination: client.Pairs{"account": "000987654321"}})
	if s.err == nil {
		_, s.err = s.api.UpdateAccount(s.ctx, potter, client.AccountPatch{Payee: &payee.ID})
	}
	sale := create(s, s.api.CreatePayment, client.NewPayment{
		Amount: "250.00", Currency: currency, To: potter, Channel: channel, Description: "Dinner service",
		ChannelOptions: playing("succeed"),
	})
	s.follow(sale, client.OrderStatusPaid)

	s.chapter("Her money is pending until the channel's statement has the sale. Then a run pays it out.")
	s.reconcile(sale)
	run := post(s, s.api.CreatePayoutRun, client.NewPayoutRun{SettlementPlan: terms.ID})
	run = await(s, s.api.GetPayoutRun, run.ID, func(now client.PayoutRun) bool {
		return now.Status != client.PayoutRunStatusRunning
	})
	s.say("%s  %s; payouts: %d", run.ID, run.Status, run.Payouts)
	for _, payout := range get(s, s.api.ListPayoutsPage, client.ListPayoutsParams{PayoutRun: run.ID}).Data {
		s.follow(payout, client.OrderStatusPaid)
	}
	s.expectBalance(potter, "23.00")

	s.chapter("Alice buys a bowl from her balance, which waits for Friday's run.")
	s.follow(create(s, s.api.CreatePayment, client.NewPayment{
		Amount: "20.00", Currency: currency, From: buyer, To: potter, Description: "Bowl",
	}), client.OrderStatusSettled)
}
