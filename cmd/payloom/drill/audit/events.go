package audit

// checkEvents tests that each change has its event, and that the receiver got those events and no others.
func (a *auditor) checkEvents() {
	announced := map[Event]int{}
	for _, event := range a.Books.Events {
		announced[Event{Object: event.Object, Type: event.Type}]++
		if a.Webhooks[event.ID] != event.Type {
			a.report(Delivered, event.ID, "the %s event of %s never reached the receiver", event.Type, event.Object)
		}
	}
	for event, eventType := range a.Webhooks {
		if _, known := a.Books.Events[event]; !known {
			a.report(Delivered, event, "the receiver got a %s event that the books do not have", eventType)
		}
	}
	for _, txn := range a.Books.Transactions {
		if count := announced[Event{Object: txn.ID, Type: "transaction.posted"}]; count != 1 {
			a.report(Delivered, txn.ID, "it has %d transaction.posted events", count)
		}
	}
	expect := func(object ID, eventType string) {
		if announced[Event{Object: object, Type: eventType}] == 0 {
			a.report(Delivered, object, "it has no %s event", eventType)
		}
	}
	for _, order := range a.Books.Orders {
		expect(order.ID, string(order.Kind)+"."+order.Status)
	}
	for _, proposal := range a.Books.Proposals {
		expect(proposal.ID, "approval."+proposal.Status)
	}
	for _, closing := range a.Books.Closes {
		expect(closing.ID, "close."+closing.Status)
	}
	for _, run := range a.Books.Runs {
		expect(run.ID, "payout_run."+run.Status)
	}
	for _, checkout := range a.Books.Checkouts {
		if checkout.Status == "complete" {
			expect(checkout.ID, "checkout.completed")
		}
	}
	for _, hold := range a.Books.Holds {
		if hold.Order == "" {
			expect(hold.ID, "hold."+hold.Status)
		}
	}
}
