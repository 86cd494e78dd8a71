package drill

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/cmd/payloom/drill/audit"
	"github.com/payloom/payloom/internal/app"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/books/verify"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// examine gathers the records, and puts what the auditor and `payloom verify` find into the report.
// A drill that could not settle is still examined, for what must hold at every moment.
func (d *drill) examine(ctx context.Context, r *report, settled bool) error {
	conn, err := pgx.Connect(ctx, d.cluster.databaseURL)
	if err != nil {
		return err
	}
	defer conn.Close(context.WithoutCancel(ctx))

	r.records = map[id.Tenant]audit.Records{}
	var undelivered error
	for _, t := range d.tenants() {
		var records audit.Records
		if settled && undelivered == nil {
			undelivered = t.awaitDeliveries(ctx, conn, &records, r)
		}
		records.AtRest = settled && undelivered == nil
		if err := d.completeRecords(ctx, conn, t, &records); err != nil {
			return errors.Join(undelivered, err)
		}
		r.records[t.name] = records
		for _, finding := range audit.Check(records) {
			r.findings = append(r.findings, fmt.Sprintf("%s (the %s tenant)", finding, t.name))
		}
	}
	r.atRest = settled && undelivered == nil
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return errors.Join(undelivered, d.verify(ctx, r), d.timeWaits(ctx, conn, r))
}

// completeRecords adds what the clients and the channels have to say. Records at rest have their books already.
func (d *drill) completeRecords(ctx context.Context, conn *pgx.Conn, t *tenant, records *audit.Records) (err error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for _, op := range t.clients.journal() {
		records.Operations = append(records.Operations, op.Operation)
	}
	records.Banks = map[string]audit.Bank{}
	for _, m := range t.bankMarkets() {
		records.Banks[m.bank.channel] = m.bank.testimony()
	}
	if t == d.first && d.marketplace != nil {
		records.Sellers = d.marketplace.terms()
	}
	switch {
	case !records.AtRest:
		records.Books, err = audit.ReadBooks(ctx, conn, string(t.name))
	case t == d.first:
		if records.Statement, err = d.statement(ctx); err == nil {
			records.Items, err = t.itemsOfRuns(ctx, records.Books)
		}
		if err == nil {
			records.AtSandbox, err = t.viewsAtSandbox(ctx, records.Books)
		}
	}
	return err
}

// viewsAtSandbox asks about each payment that may be authorized or is disputed, as the statement does not tell all.
func (t *tenant) viewsAtSandbox(ctx context.Context, books audit.Books) (map[audit.ID]audit.SandboxOrder, error) {
	var payments []audit.ID
	for _, op := range t.clients.journal() {
		if answer, acknowledged := op.Acknowledged(); acknowledged && op.Kind == audit.Payment && op.ManualCapture {
			payments = append(payments, answer.Object)
		}
	}
	for _, order := range books.Orders {
		if order.Checkout != "" {
			payments = append(payments, order.ID)
		}
	}
	for _, dispute := range books.Disputes {
		payments = append(payments, dispute.Payment)
	}
	views := map[audit.ID]audit.SandboxOrder{}
	for _, payment := range payments {
		view, err := t.viewAtSandbox(ctx, payment)
		if err != nil {
			return nil, fmt.Errorf("the sandbox's view of %s: %w", payment, err)
		}
		views[payment] = view
	}
	return views, nil
}

// viewAtSandbox is empty for a payment that never got there.
func (t *tenant) viewAtSandbox(ctx context.Context, payment audit.ID) (audit.SandboxOrder, error) {
	r := request{method: http.MethodGet, path: "/orders/" + string(numberOf(payment))}
	order, _, err := t.clients.insist(ctx, t.clients.sandbox, r)
	if err != nil || order.status == http.StatusNotFound {
		return audit.SandboxOrder{}, err
	}
	r.path += "/dispute/evidence"
	evidence, _, err := t.clients.insist(ctx, t.clients.sandbox, r)
	if err != nil {
		return audit.SandboxOrder{}, err
	}
	return audit.ReadSandboxOrder(order.body, evidence.body)
}

// owedEvents are those that the platform still means to deliver: it has yet to make their deliveries, or they are
// pending.
const owedEvents = `
	SELECT id FROM events e WHERE id = ANY($1) AND NOT EXISTS (SELECT FROM deliveries WHERE event_id = e.id
		AND status <> 'pending')`

// awaitDeliveries takes the books and the receiver's list once they agree, or the platform has given up on the rest.
func (t *tenant) awaitDeliveries(ctx context.Context, conn *pgx.Conn, records *audit.Records, r *report) error {
	return dwindle(ctx, "deliver every event", func(ctx context.Context) (owed []string, err error) {
		// The list is taken before the books, so that it cannot have an event that they lack.
		records.Webhooks = t.receiver.received()
		if records.Books, err = audit.ReadBooks(ctx, conn, string(t.name)); err != nil {
			return nil, err
		}
		var missing []audit.ID
		for event := range records.Books.Events {
			if records.Webhooks[event] == "" {
				missing = append(missing, event)
			}
		}
		if owed, err = postgres.All(ctx, conn, pgx.RowTo[string], owedEvents, missing); err != nil {
			return nil, err
		}
		if len(missing) > 0 && len(t.receiver.received()) > len(records.Webhooks) {
			owed = append(owed, "events are arriving")
		}
		return owed, t.hurryDeliveries(ctx, conn, r)
	})
}

// hurryDeliveries resends, as an operator would, deliveries that have failed twice and would next wait 30 s or more.
func (t *tenant) hurryDeliveries(ctx context.Context, conn *pgx.Conn, r *report) error {
	waiting, err := postgres.All(ctx, conn, pgx.RowTo[string],
		`SELECT id FROM deliveries WHERE tenant = $1 AND status = 'pending' AND NOT claimed AND tries >= 2
			AND due_at > now() + interval '5 s'`, t.name)
	for _, delivery := range waiting {
		if _, _, err := t.clients.insist(ctx, t.clients.nextAPI,
			request{method: http.MethodPost, path: "/v1/deliveries/" + delivery + "/resend"}); err != nil {
			return err
		}
		r.hurried++
	}
	return err
}

func (d *drill) verify(ctx context.Context, r *report) error {
	db, err := app.OpenDatabase(ctx, d.cluster.databaseURL, 1)
	if err != nil {
		return err
	}
	defer db.Close()
	verified, err := verify.Books(ctx, db)
	for _, violation := range verified.Violations {
		r.findings = append(r.findings, "payloom verify: "+violation.String())
	}
	return err
}

// Orders in these scenarios wait for no buyer and no clock, so any long wait is for a fault.
var prompt = []audit.Scenario{"", audit.Succeed, audit.Decline, audit.CallbackFirst, audit.DuplicateCallbacks}

// timeWaits finds the longest that a request went unanswered, or an order unfinished, from when it was first sent.
func (d *drill) timeWaits(ctx context.Context, conn *pgx.Conn, r *report) error {
	var order audit.ID
	var at time.Time
	ended := map[audit.ID]time.Time{}
	rows, _ := conn.Query(ctx, `SELECT order_id, min(created_at) FROM order_history
		WHERE to_status NOT IN ('created', 'paying') GROUP BY order_id`)
	_, err := pgx.ForEachRow(rows, []any{&order, &at}, func() error {
		ended[order] = at
		return nil
	})
	for _, op := range r.operations {
		if len(op.Answers) > 0 {
			r.slowestAnswer.consider(op, op.answered)
		}
		answer, _ := op.Acknowledged()
		order := r.records[d.first.name].Books.Orders[answer.Object] // A bank's orders wait for its treasurer.
		if at, isOrder := ended[order.ID]; isOrder && op.Target != answer.Object && !op.Delayed &&
			op.HeldFor == "" && !op.ManualCapture &&
			slices.Contains(prompt, op.Scenario) && !slices.Contains(d.poisoned, op.To) {
			r.slowestOrder.consider(op, at)
		}
	}
	return err
}
