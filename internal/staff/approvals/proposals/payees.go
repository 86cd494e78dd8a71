package proposals

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/ledger"
	"github.com/payloom/payloom/internal/payments/payees"
	"github.com/payloom/payloom/internal/staff/approvals"
)

// OfPayees returns the kinds of proposal that decide where an account's money is paid out to.
func OfPayees(books *ledger.Service, service *payees.Service) approvals.Subjects {
	return approvals.Subjects{
		wire.ApprovalKindPayee:        newPayee(service),
		wire.ApprovalKindPayeeChange:  payeeChange(service),
		wire.ApprovalKindPayeeUnblock: payeeUnblock(service),
		wire.ApprovalKindPayeeRemoval: payeeAction(service, "Remove", payees.Removing),
		wire.ApprovalKindPayeeChoice:  payeeChoice(books, service),
	}
}

// destinationOf says where a payee's money goes, masked.
func destinationOf(payee wire.Payee) string {
	var details []string
	for _, field := range slices.Sorted(maps.Keys(payee.Destination)) {
		details = append(details, field+" "+payee.Destination[field])
	}
	return fmt.Sprintf("%s through %s", strings.Join(details, ", "), payee.Channel)
}

func newPayee(service *payees.Service) approvals.Subject {
	return approvals.Kind[wire.NewPayee]{
		Role: wire.RoleOperator,
		Draft: func(ctx context.Context, actor access.Actor, request wire.NewPayee) (approvals.Draft, error) {
			payee, err := service.CheckCreate(ctx, actor, request)
			return summary("Add a payee to %s: %s", payee.Account, destinationOf(payee)), err
		},
		Mask: func(request wire.NewPayee) wire.NewPayee {
			request.Destination = payees.Masked(request.Destination)
			return request
		},
		Destination: func(_ context.Context, _ access.Actor, request wire.NewPayee) (wire.Pairs, error) {
			return request.Destination, nil
		},
		Apply: func(ctx context.Context, order approvals.Order, request wire.NewPayee) (string, error) {
			payee, err := service.Create(ctx, order.Actor, order.Once, request)
			return payee.ID.String(), err
		},
	}
}

func payeeChange(service *payees.Service) approvals.Subject {
	patching := func(change wire.PayeeChange, seen *int) payees.Change {
		return payees.Patching(wire.PayeePatch{
			Channel: change.Channel, Destination: change.Destination, Description: change.Description,
			Metadata: change.Metadata, Version: seen,
		})
	}
	return approvals.Kind[wire.PayeeChange]{
		Role: wire.RoleOperator,
		Draft: func(ctx context.Context, actor access.Actor, change wire.PayeeChange) (approvals.Draft, error) {
			before, after, err := service.Try(ctx, actor, change.Payee, patching(change, nil))
			if after.ChangedAt.Equal(before.ChangedAt) {
				return summary("Change the notes of %s of %s, which keeps %s", before.ID, before.Account,
					destinationOf(before)), err
			}
			return summary("Change %s of %s from %s to %s", before.ID, before.Account, destinationOf(before),
				destinationOf(after)), err
		},
		Mask: func(change wire.PayeeChange) wire.PayeeChange {
			change.Destination = payees.Masked(change.Destination)
			return change
		},
		Destination: func(ctx context.Context, actor access.Actor, change wire.PayeeChange) (wire.Pairs, error) {
			switch {
			case len(change.Destination) > 0:
				return change.Destination, nil
			case change.Channel != "":
				return service.WholeDestination(ctx, actor, change.Payee)
			}
			return nil, approvals.ErrNoDestination
		},
		Version: func(ctx context.Context, actor access.Actor, change wire.PayeeChange) (approvals.Version, error) {
			return payeeVersion(ctx, service, actor, change.Payee)
		},
		Apply: func(ctx context.Context, order approvals.Order, change wire.PayeeChange) (string, error) {
			_, err := service.Apply(ctx, order.Actor, order.Once, change.Payee, patching(change, order.Version))
			return change.Payee.String(), err
		},
	}
}

func payeeUnblock(service *payees.Service) approvals.Subject {
	kind := payeeAction(service, "Unblock", payees.Unblocking)
	kind.Destination = func(ctx context.Context, actor access.Actor, action wire.PayeeAction) (wire.Pairs, error) {
		return service.WholeDestination(ctx, actor, action.Payee)
	}
	return kind
}

func payeeAction(
	service *payees.Service, verb string, change func(reason string, seen *int) payees.Change,
) approvals.Kind[wire.PayeeAction] {
	return approvals.Kind[wire.PayeeAction]{
		Role: wire.RoleOperator,
		Draft: func(ctx context.Context, actor access.Actor, action wire.PayeeAction) (approvals.Draft, error) {
			payee, _, err := service.Try(ctx, actor, action.Payee, change("", nil))
			return summary("%s %s of %s: %s", verb, payee.ID, payee.Account, destinationOf(payee)), err
		},
		Version: func(ctx context.Context, actor access.Actor, action wire.PayeeAction) (approvals.Version, error) {
			return payeeVersion(ctx, service, actor, action.Payee)
		},
		Apply: func(ctx context.Context, order approvals.Order, action wire.PayeeAction) (string, error) {
			_, err := service.Apply(ctx, order.Actor, order.Once, action.Payee, change(order.Reason, order.Version))
			return action.Payee.String(), err
		},
	}
}

func payeeVersion(
	ctx context.Context, service *payees.Service, actor access.Actor, payee id.Payee,
) (approvals.Version, error) {
	found, err := service.Get(ctx, actor, payee)
	return approvals.Exactly("payee", found.Version), err
}

func payeeChoice(books *ledger.Service, service *payees.Service) approvals.Subject {
	return approvals.Kind[wire.PayeeChoice]{
		Role: wire.RoleOperator,
		Draft: func(ctx context.Context, actor access.Actor, choice wire.PayeeChoice) (approvals.Draft, error) {
			var in validate.Checker
			if in.ID("account", choice.Account); in.Err() != nil {
				return approvals.Draft{}, in.Err()
			}
			account, err := books.GetAccount(ctx, actor, choice.Account)
			switch {
			case err != nil:
				return approvals.Draft{}, problem.Blame(err, "account")
			case choice.Payee == account.Payee:
				return approvals.Draft{}, problem.New(problem.InvalidState, "the account has %s already",
					cmp.Or(choice.Payee.String(), "no payee")).At("payee")
			case choice.Payee == "":
				return summary("Stop paying %s to %s in payout runs", account.ID, account.Payee), nil
			}
			payee, err := service.CheckChoice(ctx, actor, account.ID, choice.Payee)
			return summary("Pay %s to %s in payout runs: %s", account.ID, payee.ID, destinationOf(payee)), err
		},
		Destination: func(ctx context.Context, actor access.Actor, choice wire.PayeeChoice) (wire.Pairs, error) {
			if choice.Payee == "" {
				return nil, approvals.ErrNoDestination
			}
			return service.WholeDestination(ctx, actor, choice.Payee)
		},
		// What the approver has seen is the payee's destination, so it is the payee that must not change meanwhile.
		Version: func(ctx context.Context, actor access.Actor, choice wire.PayeeChoice) (approvals.Version, error) {
			if choice.Payee != "" {
				return payeeVersion(ctx, service, actor, choice.Payee)
			}
			account, err := books.GetAccount(ctx, actor, choice.Account)
			return approvals.Exactly("account", account.Version), err
		},
		Apply: func(ctx context.Context, order approvals.Order, choice wire.PayeeChoice) (string, error) {
			patch := wire.AccountPatch{Payee: &choice.Payee}
			_, err := books.UpdateAccount(ctx, order.Actor, order.Once, choice.Account, patch)
			return choice.Account.String(), err
		},
	}
}
