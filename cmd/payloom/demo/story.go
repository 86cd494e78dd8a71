package demo

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"time"

	"github.com/payloom/payloom/client"
	"github.com/payloom/payloom/cmd/payloom/remote"
	"github.com/payloom/payloom/internal/base/money"
)

const pollInterval = 100 * time.Millisecond

// story keeps the first error, after which every step does nothing.
type story struct {
	ctx        context.Context
	out        io.Writer
	api        *client.Client
	operator   *client.Client // if there is a key for one
	apiURL     string
	sandboxURL string
	ahead      time.Duration // of the platform's test clock
	err        error
}

func (s *story) chapter(title string) {
	if s.err == nil {
		_, s.err = fmt.Fprintln(s.out, title)
	}
}

func (s *story) say(format string, args ...any) { s.chapter("    " + fmt.Sprintf(format, args...)) }

func (s *story) expect(what, got, want string) {
	if s.err == nil && got != want {
		s.err = fmt.Errorf("%s is %s, and should be %s", what, got, want)
	}
}

// get, post and create call a method of the client, unless the story has failed.
func get[Query, Reply any](s *story, method func(context.Context, Query) (Reply, error), query Query) (reply Reply) {
	if s.err == nil {
		reply, s.err = method(s.ctx, query)
	}
	return reply
}

func post[Request, Reply any](
	s *story, method func(context.Context, Request, ...client.Option) (Reply, error), request Request,
) (reply Reply) {
	if s.err == nil {
		reply, s.err = method(s.ctx, request)
	}
	return reply
}

func create[Request, Reply any](
	s *story, method func(context.Context, client.IdempotencyKey, Request, ...client.Option) (Reply, error),
	request Request,
) (reply Reply) {
	if s.err == nil {
		reply, s.err = method(s.ctx, client.NewIdempotencyKey(), request)
	}
	return reply
}

// await reads until done says so.
func await[Query, Reply any](
	s *story, method func(context.Context, Query) (Reply, error), query Query, done func(Reply) bool,
) Reply {
	for {
		reply := get(s, method, query)
		if s.err != nil {
			return reply
		}
		if done(reply) {
			return reply
		}
		time.Sleep(pollInterval) // The story's deadline ends the next read.
	}
}

// readers returns the client's methods that read an order of that kind, and its timeline.
func (s *story) readers(kind client.OrderKind) (
	order func(context.Context, string) (client.Order, error),
	timeline func(context.Context, string) (client.Timeline, error),
) {
	switch kind {
	case client.OrderKindRefund:
		return s.api.GetRefund, s.api.GetRefundTimeline
	case client.OrderKindTransfer:
		return s.api.GetTransfer, s.api.GetTransferTimeline
	case client.OrderKindPayout:
		return s.api.GetPayout, s.api.GetPayoutTimeline
	default:
		return s.api.GetPayment, s.api.GetPaymentTimeline
	}
}

func ended(order client.Order) bool {
	return order.Status != client.OrderStatusCreated && order.Status != client.OrderStatusPaying
}

func (s *story) open(name string, kind client.AccountType) client.AccountID {
	return create(s, s.api.OpenAccount, client.NewAccount{Currency: currency, Name: name, Type: kind}).ID
}

func (s *story) payAsBuyer(payment client.Order) {
	await(s, s.api.GetPayment, payment.ID, func(now client.Order) bool { return now.NextAction != nil || ended(now) })
	if s.err == nil {
		_, s.err = s.callSandbox(http.MethodPost, "/orders/"+payment.OrderNo+"/pay")
	}
}

func (s *story) callSandbox(method, path string) ([]byte, error) {
	request, err := http.NewRequestWithContext(s.ctx, method, s.sandboxURL+path, http.NoBody)
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		return nil, fmt.Errorf("%s %s: %s; check --sandbox-url", method, request.URL, response.Status)
	}
	return io.ReadAll(response.Body)
}

// follow waits for an order to end, and prints the statuses that it went through.
func (s *story) follow(order client.Order, want client.OrderStatus) {
	readOrder, readTimeline := s.readers(order.Kind)
	order = await(s, readOrder, order.ID, ended)
	statuses := ""
	for _, item := range get(s, readTimeline, order.ID).Data {
		if item.Status != "" && statuses != "" {
			statuses += " → "
		}
		statuses += string(item.Status)
	}
	s.say("%s  %s", order.ID, statuses)
	// Somebody else's reconciliation may have settled it already.
	if want != client.OrderStatusPaid || order.Status != client.OrderStatusSettled {
		s.expect(order.ID, string(order.Status), string(want))
	}
}

// reconcile runs the day of the order, or both days if midnight has passed since.
func (s *story) reconcile(order client.Order) {
	for _, date := range slices.Compact([]string{
		order.CreatedAt.Format(time.DateOnly), s.now().Format(time.DateOnly),
	}) {
		s.awaitRun(client.NewReconciliation{Channel: channel, Date: date})
	}
	s.follow(order, client.OrderStatusSettled)
}

func (s *story) awaitRun(request client.NewReconciliation) {
	var run client.Reconciliation
	if s.err == nil {
		run, s.err = remote.Reconcile(s.ctx, s.api, request, func(client.Reconciliation) {})
	}
	s.say("%s  %s; lines matched: %d, breaks: %d", run.ID, run.Status, run.Matched, run.Breaks)
	s.expect(run.ID, string(run.Status), string(client.ReconciliationStatusCompleted))
}

func (s *story) expectBalance(accountID client.AccountID, want string) {
	account := get(s, s.api.GetAccount, accountID)
	s.say("%-20s %10s", account.Name, account.Balance)
	s.expect("the balance of "+account.Name, account.Balance, want)
}

// expectSettlement checks the transaction that booked the order's statement line.
func (s *story) expectSettlement(order client.Order, fee, net string) {
	if order = get(s, s.api.GetPayment, order.ID); order.Fee != nil {
		s.expect("the fee", *order.Fee, fee)
	} else {
		s.expect("the fee", "missing", fee)
	}
	debits := s.settlementOf(order)
	if debits[client.AccountRoleReceivable].Neg().Decimal() != order.Amount ||
		debits[client.AccountRolePayable].Minor != 0 {
		s.say("Its fee is %s. Other orders settled in the same transaction.", fee)
		return
	}
	s.say("%-20s %10s", "to channel fees", debits[client.AccountRoleFees].Decimal())
	s.say("%-20s %10s", "to channel balance", debits[client.AccountRoleBalance].Decimal())
	s.expect("the debit to fees", debits[client.AccountRoleFees].Decimal(), fee)
	s.expect("the debit to the channel balance", debits[client.AccountRoleBalance].Decimal(), net)
}

// settlementOf returns what the order's settlement debited to each of the channel's accounts, less what it credited.
func (s *story) settlementOf(order client.Order) map[client.AccountRole]money.Money {
	timeline := get(s, s.api.GetPaymentTimeline, order.ID).Data
	line := slices.IndexFunc(timeline, func(item client.TimelineItem) bool {
		return item.Type == client.TimelineItemTypeStatementLine
	})
	if line < 0 {
		s.expect("the statement line", "missing", "on the timeline")
		return nil
	}
	debits := map[client.AccountRole]money.Money{}
	for _, entry := range get(s, s.api.GetTransaction, timeline[line].Object).Entries {
		role := get(s, s.api.GetAccount, entry.Account).Role
		amount, err := money.Parse(entry.Amount, money.Currency(entry.Currency))
		if err != nil {
			s.err = err
		}
		if entry.Direction == client.DirectionCredit {
			amount = amount.Neg()
		}
		debits[role] = amount.Currency.Of(debits[role].Minor + amount.Minor)
	}
	return debits
}

func (s *story) showChannelAccounts() {
	accounts := get(s, s.api.ListAccountsPage, client.ListAccountsParams{Channel: channel, Currency: currency})
	for _, account := range slices.Backward(accounts.Data) {
		s.say("%-20s %10s", account.Name, account.Balance)
	}
}
