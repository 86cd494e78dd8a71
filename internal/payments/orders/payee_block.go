package orders

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/payments/payees"
	sm "github.com/payloom/payloom/statemachine"
)

// A refusal may have a cause that passes, and that every seller shares, such as a channel that is short of funds.
// So runs try a destination this often before they leave it to a person.
const refusalsInARow = 3

var refusalCodes = []sm.FailureCode{sm.ChannelDeclined, sm.RiskDenied, sm.ReviewExpired, sm.ChallengeExpired}

// noteBounce has a payout's payee blocked if what has just happened to the payout would happen to the next one too,
// or if the next run would overrule somebody who has rejected it.
func (u *unitOfWork) noteBounce(o *Order, before sm.State) {
	returned := before.ReturnedAt == nil && o.ReturnedAt != nil
	failed := before.Status != sm.Failed && o.Status == sm.Failed
	if o.PayeeID == "" || !returned && !failed {
		return
	}
	bounce := payees.Bounce{
		Payout: o.ID, Payee: o.PayeeID, Revision: wire.OrZero(o.PayeeRevision),
		Reason: cmp.Or(o.FailureDetail, o.Channel()+" returned it"),
	}
	switch {
	case returned, before.Status == sm.Paying && payees.IsAccountFault(o.BankReason):
		u.bounces = append(u.bounces, bounce)
	case o.PayoutRun == "": // Nothing repeats it.
	case o.FailureCode == sm.ChallengeFailed, o.FailureCode == sm.RiskDenied && o.Review == sm.ReviewRejected:
		u.bounces = append(u.bounces, bounce)
	case o.FailureCode == sm.ChannelDeclined && u.channels.IsBank(o.Tenant, o.Channel()):
		// A bank's code tells when the payee is at fault, and this one does not.
	case slices.Contains(refusalCodes, o.FailureCode):
		bounce.Reason = fmt.Sprintf("%d payouts in a row were refused, the last as %s: %s",
			refusalsInARow, o.FailureCode, o.FailureDetail)
		u.refusals = append(u.refusals, bounce)
	}
}

// selectRepeatedRefusals finds the payouts that end a row of $2 refused ones to one destination.
const selectRepeatedRefusals = `
	SELECT id FROM orders o WHERE id = ANY($1) AND $2 = (
		SELECT count(*) FROM (
			SELECT status, failure_code, payee_revision FROM orders
			WHERE payee_id = o.payee_id AND id <> '' AND id <= o.id ORDER BY id DESC LIMIT $2
		) latest WHERE status = 'failed' AND failure_code = ANY($3) AND payee_revision = o.payee_revision)`

// blockPayees needs the payouts written.
func (u *unitOfWork) blockPayees(ctx context.Context, bounces, refusals []payees.Bounce) error {
	if len(refusals) > 0 {
		repeated, err := postgres.All(ctx, u.tx, pgx.RowTo[id.Order], selectRepeatedRefusals,
			slicex.Map(refusals, func(b payees.Bounce) id.Order { return b.Payout }), refusalsInARow, refusalCodes)
		if err != nil {
			return err
		}
		bounces = append(bounces,
			slices.DeleteFunc(refusals, func(b payees.Bounce) bool { return !slices.Contains(repeated, b.Payout) })...)
	}
	return payees.Block(ctx, u.tx, u.now, bounces)
}
