package orders

import (
	"context"

	"github.com/payloom/payloom/internal/books/ledger"
)

// postsToPayees reports whether recording the line may change what a payment's payees have.
func (m Match) postsToPayees() bool {
	return m.TakenBack && m.Order.hasPlans() || m.Order.PassesChannelFee()
}

// expectSettling names what the lines may post to, so that it is locked once and in order. The channel's accounts are
// among it, because the lines' own postings follow, and a new payment locks those together with its payees'.
// An operator's run is one long transaction, and leaves them until its end.
func (u *unitOfWork) expectSettling(ctx context.Context, matches []Match) (expected ledger.Expected, err error) {
	for _, match := range matches {
		if match.Dispute != nil || !match.postsToPayees() {
			continue
		}
		payment := match.Order
		expected.Accounts = append(expected.Accounts, payment.Parties()...)
		expected.Holds = append(expected.Holds, payment.holds()...)
		if u.db.IsWithin() {
			continue
		}
		accounts, err := u.channelAccounts(ctx, payment, payment.Amount.Currency)
		if err != nil {
			return expected, err
		}
		expected.Accounts = append(expected.Accounts,
			accounts.Receivable, accounts.Payable, accounts.Balance, accounts.Fees, accounts.Suspense)
	}
	return expected, nil
}
