package paypal

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"time"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/files/statement"
	sm "github.com/payloom/payloom/statemachine"
)

// mayBeOfDispute includes a refund that is not ours, which may be how a dispute was settled.
func mayBeOfDispute(row statement.PayPalRow) bool {
	ours := labels{InvoiceID: string(row.OrderNo)}.number(sm.Refund) != ""
	return !row.Void &&
		(row.Type == statement.Dispute || row.Type == statement.DisputeWon || row.Type == statement.Refund && !ours)
}

// payment returns our number for the payment, or else its capture's ID, by which it may have been imported.
func (d dispute) payment() id.OrderNo {
	disputed := d.Disputed[0]
	return cmp.Or(labels{disputed.InvoiceID, disputed.CustomID}.number(sm.Payment), id.OrderNo(disputed.CaptureID))
}

func (d dispute) explains(row statement.PayPalRow) bool {
	samePayment := row.RelatedID != "" && row.RelatedID == d.Disputed[0].CaptureID ||
		row.OrderNo != "" && row.OrderNo == d.payment()
	return samePayment && d.payment() != "" && d.precedes(row.Time) &&
		(row.Type != statement.Refund || d.settledBy(row.Amount.Neg(), row.Time))
}

// withDisputes gives the rows of each dispute its ID, which PayPal leaves out of them.
func (c *channel) withDisputes(
	ctx context.Context, rows []statement.PayPalRow, since time.Time,
) ([]statement.PayPalRow, error) {
	if !slices.ContainsFunc(rows, mayBeOfDispute) {
		return rows, nil
	}
	// Money may move some days after the verdict. The list goes back 180 days.
	since = slices.MaxFunc([]time.Time{since.AddDate(0, 0, -14), time.Now().AddDate(0, 0, -179)}, time.Time.Compare)
	disputes, err := c.disputes(ctx, url.Values{"update_time_after": {since.UTC().Format("2006-01-02T15:04:05.000Z")}})
	if err != nil {
		return nil, err
	}
	slices.Reverse(disputes) // Of several disputes of one payment, a row is of the last that had opened.
	own := make([][]statement.PayPalRow, len(disputes))
	rows = slices.DeleteFunc(rows, func(row statement.PayPalRow) bool {
		if !mayBeOfDispute(row) {
			return false
		}
		n := slices.IndexFunc(disputes, func(d dispute) bool { return d.explains(row) })
		if n >= 0 {
			own[n] = append(own[n], row)
		}
		return n >= 0
	})
	for n, d := range disputes {
		if err := c.grossUp(ctx, d, own[n]); err != nil {
			return nil, err
		}
		rows = append(rows, d.steps(own[n])...)
	}
	return rows, nil
}

// grossUp restates a hold that leaves out the payment's fee as the disputed sum and that fee. Its net stays the same.
func (c *channel) grossUp(ctx context.Context, d dispute, rows []statement.PayPalRow) error {
	whole, err := d.Amount.ours()
	if err != nil {
		return err
	}
	for n, row := range rows {
		held := max(row.Amount.Minor, -row.Amount.Minor)
		if !row.Hold || row.Amount.Currency != whole.Currency || held == 0 || held >= whole.Minor {
			continue
		}
		capture, err := fetch[transaction](ctx, c, capturesPath, d.Disputed[0].CaptureID)
		if err != nil {
			return err
		}
		if fee, err := capture.Breakdown.Fee.ours(); err == nil && fee == whole.Currency.Of(whole.Minor-held) {
			sign := row.Amount.Minor / held
			rows[n].Amount.Minor, rows[n].Fee.Minor = sign*whole.Minor, row.Fee.Minor+sign*fee.Minor
		}
	}
	return nil
}

// steps turns a dispute's rows of one day into what the books know: money that is taken once, and may come back.
// When a dispute is lost, PayPal lifts its hold and then takes the money, and the two cancel out.
func (d dispute) steps(rows []statement.PayPalRow) (steps []statement.PayPalRow) {
	isRelease := func(row statement.PayPalRow) bool { return row.Hold && row.Amount.Minor > 0 }
	if at := slices.IndexFunc(rows, isRelease); at >= 0 {
		release := rows[at]
		rows = slices.DeleteFunc(slices.Delete(rows, at, at+1), func(row statement.PayPalRow) bool {
			settles := !row.Hold && row.Amount.Minor < 0 && row.Amount.Currency == release.Amount.Currency
			if settles {
				release.Amount.Minor += row.Amount.Minor
				release.Fee.Minor += row.Fee.Minor
			}
			return settles
		})
		rows = append(rows, release)
	}
	for _, row := range rows {
		switch {
		case row.Amount.Minor < 0:
			row.Type, row.OrderNo, row.ChannelRef = statement.Dispute, d.payment(), d.ID
		case row.Amount.Minor > 0:
			row.Type, row.OrderNo, row.ChannelRef = statement.DisputeWon, d.payment(), d.ID
		case row.Fee.Minor != 0:
			row.Type, row.OrderNo = statement.Fee, ""
		default:
			continue
		}
		steps = append(steps, row)
	}
	return steps
}
