// Package proposals owns the list of what operators can propose: it joins each kind of approval to the use case that it
// guards.
package proposals

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/ledger"
	"github.com/payloom/payloom/internal/payments/orders"
	"github.com/payloom/payloom/internal/payments/reconcile"
	"github.com/payloom/payloom/internal/payments/remittance"
	"github.com/payloom/payloom/internal/staff/approvals"
	"github.com/payloom/payloom/internal/staff/identity/keys"
	"github.com/payloom/payloom/internal/staff/identity/operators"
)

// Subjects returns every kind of proposal.
func Subjects(
	books *ledger.Service, orderService *orders.Service, reconciler *reconcile.Service,
	remittances *remittance.Service, keyService *keys.Service, staff *operators.Service,
) approvals.Subjects {
	return approvals.Subjects{
		wire.ApprovalKindAdjustment:      adjustment(books),
		wire.ApprovalKindAccountOpening:  accountOpening(books),
		wire.ApprovalKindOverdraft:       overdraft(books),
		wire.ApprovalKindRefund:          refund(orderService),
		wire.ApprovalKindOrderFailure:    orderFailure(orderService),
		wire.ApprovalKindBreakResolution: breakResolution(reconciler),
		wire.ApprovalKindReconciliation:  reconciliation(reconciler),
		wire.ApprovalKindRemittanceVoid:  remittanceVoid(remittances),
		wire.ApprovalKindKey:             key(keyService),
		wire.ApprovalKindOperator:        operator(staff),
		wire.ApprovalKindPromotion:       promotion(staff),

		wire.ApprovalKindSecondFactorReset: secondFactorReset(staff),

		wire.ApprovalKindBulkBreakResolution: bulkResolution(reconciler),
	}
}

func summary(format string, args ...any) approvals.Draft {
	return approvals.Draft{Summary: fmt.Sprintf(format, args...)}
}

func adjustment(books *ledger.Service) approvals.Subject {
	return approvals.Kind[wire.NewTransaction]{
		Role: wire.RoleOperator,
		Draft: func(ctx context.Context, actor access.Actor, request wire.NewTransaction) (approvals.Draft, error) {
			postings, err := books.CheckAdjustment(ctx, actor, request)
			draft := summary("Move %s", strings.Join(slicex.Map(postings, func(p ledger.Posting) string {
				return fmt.Sprintf("%s from %s to %s", p.Amount, p.From, p.To)
			}), ", and "))
			if request.AccountingDate != "" {
				draft.Summary += ", with the accounting date " + request.AccountingDate
			}
			return draft, err
		},
		Apply: func(ctx context.Context, order approvals.Order, request wire.NewTransaction) (string, error) {
			request.Description = cmp.Or(request.Description, order.Reason)
			posted, err := books.Adjust(ctx, order.Actor, order.Once, request)
			return posted.ID.String(), err
		},
	}
}

func overdraft(books *ledger.Service) approvals.Subject {
	return approvals.Kind[wire.OverdraftChange]{
		Role: wire.RoleOperator,
		Draft: func(ctx context.Context, actor access.Actor, change wire.OverdraftChange) (approvals.Draft, error) {
			var in validate.Checker
			if in.ID("account", change.Account); in.Err() != nil {
				return approvals.Draft{}, in.Err()
			}
			account, err := books.GetAccount(ctx, actor, change.Account)
			if err != nil {
				return approvals.Draft{}, problem.Blame(err, "account")
			}
			limit := in.AmountOrZero("overdraft_limit", change.OverdraftLimit, account.Currency)
			return summary("Change the overdraft limit of %s from %s to %s", account.ID, account.OverdraftLimit,
				limit), in.Err()
		},
		Version: func(ctx context.Context, actor access.Actor, change wire.OverdraftChange) (approvals.Version, error) {
			account, err := books.GetAccount(ctx, actor, change.Account)
			return approvals.Exactly("account", account.Version), err
		},
		Apply: func(ctx context.Context, order approvals.Order, change wire.OverdraftChange) (string, error) {
			patch := wire.AccountPatch{OverdraftLimit: change.OverdraftLimit, Version: order.Version}
			_, err := books.UpdateAccount(ctx, order.Actor, order.Once, change.Account, patch)
			return change.Account.String(), err
		},
	}
}

func refund(service *orders.Service) approvals.Subject {
	return approvals.Kind[wire.NewRefund]{
		Role: wire.RoleOperator,
		Draft: func(ctx context.Context, actor access.Actor, request wire.NewRefund) (approvals.Draft, error) {
			amount, err := service.CheckRefund(ctx, actor, request)
			draft := summary("Refund %s of %s", amount, request.Payment)
			if request.Amount == "" {
				draft = summary("Refund what is left of %s, or its splits, now %s", request.Payment, amount)
			}
			if request.ShortfallFrom != "" {
				draft.Summary += ", with any shortfall from " + request.ShortfallFrom.String()
			}
			return draft, err
		},
		// A payment's version also rises when it settles. Only another refund makes this one stale, as Apply checks.
		Version: func(ctx context.Context, actor access.Actor, request wire.NewRefund) (approvals.Version, error) {
			payment, err := service.Explain(ctx, actor, request.Payment)
			return approvals.Version{Noun: "payment", Current: payment.Version}, err
		},
		Apply: func(ctx context.Context, order approvals.Order, request wire.NewRefund) (string, error) {
			ticket, err := service.AcceptProposedRefund(ctx, order.Actor, order.Once, request, order.ProposedAt)
			return ticket.Order.String(), err
		},
	}
}

func orderFailure(service *orders.Service) approvals.Subject {
	return approvals.Kind[wire.OrderFailure]{
		Role: wire.RoleOperator,
		Draft: func(ctx context.Context, actor access.Actor, failure wire.OrderFailure) (approvals.Draft, error) {
			o, err := service.CheckAbandon(ctx, actor, failure.Order)
			return summary("Fail %s of %s %s and free its funds, with no verdict from %s", o.ID, o.Amount, o.Currency,
				o.Channel), err
		},
		Version: func(ctx context.Context, actor access.Actor, failure wire.OrderFailure) (approvals.Version, error) {
			o, err := service.Explain(ctx, actor, failure.Order)
			return approvals.Exactly("order", o.Version), err
		},
		Apply: func(ctx context.Context, order approvals.Order, failure wire.OrderFailure) (string, error) {
			return failure.Order.String(), service.Abandon(ctx, order.Actor, order.Once, failure.Order, order.Reason)
		},
	}
}

func breakResolution(service *reconcile.Service) approvals.Subject {
	return approvals.Kind[wire.BreakResolution]{
		Role: wire.RoleOperator,
		Draft: func(ctx context.Context, actor access.Actor, request wire.BreakResolution) (approvals.Draft, error) {
			told, err := service.CheckResolution(ctx, actor, request)
			return approvals.Draft{Summary: told}, err
		},
		Version: func(
			ctx context.Context, actor access.Actor, request wire.BreakResolution,
		) (approvals.Version, error) {
			versions, err := service.BreakVersions(ctx, actor, request.Break)
			return approvals.Version{Noun: "break", Current: versions.Current, Oldest: versions.Facts}, err
		},
		Apply: func(ctx context.Context, order approvals.Order, request wire.BreakResolution) (string, error) {
			return request.Break.String(), service.Resolve(ctx, order.Actor, order.Once, request,
				order.Summary, order.Reason)
		},
	}
}
