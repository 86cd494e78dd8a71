package proposals

import (
	"context"
	"fmt"
	"strings"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/ledger"
	"github.com/payloom/payloom/internal/payments/orders"
	"github.com/payloom/payloom/internal/staff/approvals"
	sm "github.com/payloom/payloom/statemachine"
)

// OfMovements returns the proposals that finish or undo what an application has begun. Each can happen only once, and
// is checked under its object's lock, so only the top-up pins a version.
func OfMovements(books *ledger.Service, orderService *orders.Service) approvals.Subjects {
	return approvals.Subjects{
		wire.ApprovalKindReversal:       reversal(books),
		wire.ApprovalKindHoldCapture:    holdCapture(books),
		wire.ApprovalKindHoldRelease:    holdRelease(books),
		wire.ApprovalKindPaymentCapture: paymentCapture(orderService),
		wire.ApprovalKindEscrowRelease:  escrowRelease(orderService),
		wire.ApprovalKindTopUp:          topUp(books),
	}
}

func describePostings(postings []ledger.Posting) string {
	return strings.Join(slicex.Map(postings, func(p ledger.Posting) string {
		return fmt.Sprintf("%s from %s to %s", p.Amount, p.From, p.To)
	}), ", and ")
}

func reversal(books *ledger.Service) approvals.Subject {
	return approvals.Kind[wire.ProposedReversal]{
		Role: wire.RoleOperator,
		Draft: func(ctx context.Context, actor access.Actor, request wire.ProposedReversal) (approvals.Draft, error) {
			postings, err := books.CheckReversal(ctx, actor, request.Transaction)
			return summary("Reverse %s: move %s", request.Transaction, describePostings(postings)), err
		},
		Apply: func(ctx context.Context, order approvals.Order, request wire.ProposedReversal) (string, error) {
			posted, err := books.ReverseTransaction(ctx, order.Actor, order.Once, request.Transaction, wire.Reversal{
				Description: order.Reason, Metadata: wire.Pairs{"approval": order.Actor.Approval.String()},
			})
			return posted.ID.String(), err
		},
	}
}

func holdCapture(books *ledger.Service) approvals.Subject {
	type payload = wire.ProposedHoldCapture
	return approvals.Kind[payload]{
		Role: wire.RoleOperator,
		Draft: func(ctx context.Context, actor access.Actor, request payload) (approvals.Draft, error) {
			hold, amount, err := books.CheckHoldCapture(ctx, actor, request.Hold, wire.Capture{Amount: request.Amount})
			draft := summary("Capture %s: move %s from %s to %s", hold.ID, amount, hold.From, hold.To)
			if amount != hold.Amount {
				draft.Summary += fmt.Sprintf(", and free the rest of its %s", hold.Amount)
			}
			return draft, err
		},
		Apply: func(ctx context.Context, order approvals.Order, request payload) (string, error) {
			hold, err := books.CaptureHold(ctx, order.Actor, order.Once, request.Hold,
				wire.Capture{Amount: request.Amount})
			return hold.Transaction.String(), err
		},
	}
}

func holdRelease(books *ledger.Service) approvals.Subject {
	type payload = wire.ProposedHoldRelease
	return approvals.Kind[payload]{
		Role: wire.RoleOperator,
		Draft: func(ctx context.Context, actor access.Actor, request payload) (approvals.Draft, error) {
			hold, err := books.CheckHoldRelease(ctx, actor, request.Hold)
			return summary("Release %s: free %s in %s, which was held for %s", hold.ID, hold.Amount, hold.From,
				hold.To), err
		},
		Apply: func(ctx context.Context, order approvals.Order, request payload) (string, error) {
			_, err := books.ReleaseHold(ctx, order.Actor, order.Once, request.Hold, wire.Release{})
			return request.Hold.String(), err
		},
	}
}

// The sweeper takes the capture to its channel.
func paymentCapture(service *orders.Service) approvals.Subject {
	type payload = wire.ProposedPaymentCapture
	return approvals.Kind[payload]{
		Role: wire.RoleOperator,
		Draft: func(ctx context.Context, actor access.Actor, request payload) (approvals.Draft, error) {
			taken, authorized, err := service.CheckCapture(ctx, actor, request.Payment,
				wire.PaymentCapture{Amount: request.Amount})
			draft := summary("Capture %s of %s", taken, request.Payment)
			if taken != authorized {
				draft.Summary += fmt.Sprintf(", and let the rest of its %s go", authorized)
			}
			return draft, err
		},
		Apply: func(ctx context.Context, order approvals.Order, request payload) (string, error) {
			_, err := service.Capture(ctx, order.Actor, order.Once, sm.Payment, request.Payment,
				wire.PaymentCapture{Amount: request.Amount})
			return request.Payment.String(), err
		},
	}
}

func escrowRelease(service *orders.Service) approvals.Subject {
	type payload = wire.ProposedEscrowRelease
	return approvals.Kind[payload]{
		Role: wire.RoleOperator,
		Draft: func(ctx context.Context, actor access.Actor, request payload) (approvals.Draft, error) {
			freed, err := service.CheckRelease(ctx, actor, request.Payment, wire.EscrowRelease{To: request.To})
			shares := slicex.Map(freed, func(share orders.Escrowed) string {
				return fmt.Sprintf("%s, now %s", share.Payee, share.Amount)
			})
			return summary("Release from escrow what %s holds for %s", request.Payment,
				strings.Join(shares, ", and for ")), err
		},
		Apply: func(ctx context.Context, order approvals.Order, request payload) (string, error) {
			_, err := service.Release(ctx, order.Actor, order.Once, request.Payment, wire.EscrowRelease{To: request.To})
			return request.Payment.String(), err
		},
	}
}

func topUp(books *ledger.Service) approvals.Subject {
	return approvals.Kind[wire.TopUpChange]{
		Role: wire.RoleOperator,
		Draft: func(ctx context.Context, actor access.Actor, change wire.TopUpChange) (approvals.Draft, error) {
			account, err := books.CheckTopUpChange(ctx, actor, change)
			if err != nil {
				return approvals.Draft{}, err
			}
			rule := account.TopUp
			return summary("Top up %[1]s while it has less than %[3]s %[2]s: charge %[4]s %[2]s to %[5]s, and at most "+
				"%[6]s %[2]s a day", account.ID, account.Currency, account.LowBalance, rule.Amount, rule.PaymentMethod,
				rule.DailyCap), nil
		},
		Version: func(ctx context.Context, actor access.Actor, change wire.TopUpChange) (approvals.Version, error) {
			account, err := books.GetAccount(ctx, actor, change.Account)
			return approvals.Exactly("account", account.Version), err
		},
		Apply: func(ctx context.Context, order approvals.Order, change wire.TopUpChange) (string, error) {
			_, err := books.UpdateAccount(ctx, order.Actor, order.Once, change.Account, wire.AccountPatch{
				LowBalance: new(string(change.LowBalance)), TopUp: &change.TopUp, Version: order.Version,
			})
			return change.Account.String(), err
		},
	}
}
