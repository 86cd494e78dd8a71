package stripe

import (
	"cmp"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"net/url"
	"time"

	sdk "github.com/stripe/stripe-go/v85"

	"github.com/payloom/payloom/channels"
	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/files/statement"
	sm "github.com/payloom/payloom/statemachine"
)

var columns = []string{
	"type", "order_no", "channel_ref", "amount", "fee", "currency", "time", "settled_amount", "settled_currency",
}

// Statement writes the balance transactions that were created on a day in UTC.
func (c *channel) Statement(ctx context.Context, date calendar.Date, newFile channels.NewFile) error {
	from, until := date.Start(time.UTC), date.AddDays(1).Start(time.UTC)
	if from.After(time.Now()) {
		return channels.ErrStatementNotReady
	}
	file, err := newFile(statement.Layout{Format: statement.CSV})
	if err != nil {
		return err
	}
	rows := csv.NewWriter(file)
	if err := rows.Write(columns); err != nil {
		return err
	}
	day := url.Values{"created[gte]": seconds(from), "created[lt]": seconds(until), "expand[]": {"data.source"}}
	for transaction, err := range list[sdk.BalanceTransaction](ctx, c, transactionsPath, day,
		statement.MaxLines/pageSize) {
		if err != nil {
			return err
		}
		line, err := c.lineOf(ctx, transaction)
		if err != nil {
			return fmt.Errorf("balance transaction %.64s: %w", transaction.ID, err)
		}
		if err := rows.Write(cells(line)); err != nil {
			return err
		}
	}
	rows.Flush()
	return rows.Error()
}

func cells(line statement.Line) []string {
	settled := ""
	if line.Settled.Currency != "" {
		settled = line.Settled.Decimal()
	}
	return []string{
		string(line.Type), string(line.OrderNo), line.ChannelRef, line.Amount.Decimal(), line.Fee.Decimal(),
		string(line.Amount.Currency), line.Time.Format(time.RFC3339), settled, string(line.Settled.Currency),
	}
}

func (c *channel) lineOf(ctx context.Context, transaction *sdk.BalanceTransaction) (line statement.Line, err error) {
	if transaction.Net != transaction.Amount-transaction.Fee {
		return line, errors.New("its net is not its amount less its fee")
	}
	line = statement.Line{
		Type:       statement.StripeType(string(transaction.ReportingCategory)),
		ChannelRef: transaction.ID, Time: time.Unix(transaction.Created, 0).UTC(),
	}
	if line.Amount, err = ourAmount(transaction.Amount, transaction.Currency); err != nil {
		return line, err
	}
	if line.Fee, err = ourAmount(transaction.Fee, transaction.Currency); err != nil {
		return line, err
	}
	switch line.Type {
	case statement.Payment, statement.Refund, statement.Payout, statement.Return, statement.Dispute,
		statement.DisputeWon,
		statement.PaymentFailure:
		if transaction.Amount != 0 {
			return c.withSource(ctx, line, transaction)
		}
		line.Type = statement.Fee // such as for contesting a dispute
	default:
	}
	return line, nil
}

// withSource gives a line its order, its object's ID as reference, and its amount from before any conversion.
func (c *channel) withSource(
	ctx context.Context, line statement.Line, transaction *sdk.BalanceTransaction,
) (statement.Line, error) {
	if transaction.Source == nil {
		return line, nil
	}
	from, err := c.originOf(ctx, transaction)
	if err != nil {
		return line, err
	}
	line.OrderNo = from.order
	// A transfer may be reversed in several parts. Each names the whole transfer, whose ID and amount are not the
	// part's.
	if line.Type == statement.Return && transaction.Source.Transfer != nil {
		return line, nil
	}
	line.ChannelRef = transaction.Source.ID
	if from.order != "" && from.currency != transaction.Currency {
		line.Settled = line.Amount
		line.Amount, err = ourAmount(from.amount*int64(cmp.Compare(transaction.Amount, 0)), from.currency)
	}
	return line, err
}

// origin is the object that caused a balance transaction.
type origin struct {
	order    id.OrderNo
	amount   int64
	currency sdk.Currency
}

func (c *channel) originOf(ctx context.Context, transaction *sdk.BalanceTransaction) (origin, error) {
	switch source := transaction.Source; {
	case source.Type == "":
		return origin{}, errors.New("its source is not expanded")
	case source.Charge != nil: // It has a copy of its PaymentIntent's metadata.
		// Its amount stays what was authorized. Only a debit that has not cleared may have nothing captured.
		taken := cmp.Or(source.Charge.AmountCaptured, source.Charge.Amount)
		return origin{paymentName(source.Charge.Metadata, source.Charge.PaymentIntent), taken, source.Charge.Currency}, nil
	case source.Refund != nil:
		return c.originInRefund(ctx, source.Refund)
	case source.Transfer != nil:
		return origin{
			orderIn(source.Transfer.Metadata, sm.Payout), source.Transfer.Amount, source.Transfer.Currency,
		}, nil
	case source.TransferReversal != nil && source.TransferReversal.Transfer != nil:
		reversal := source.TransferReversal
		transfer, err := c.api.V1Transfers.Retrieve(ctx, reversal.Transfer.ID, nil)
		if err != nil {
			return origin{}, err
		}
		return origin{orderIn(transfer.Metadata, sm.Payout), reversal.Amount, reversal.Currency}, nil
	case source.Dispute != nil:
		return c.originInDispute(ctx, source.Dispute, transaction.Amount > 0)
	}
	return origin{}, nil
}

// originInRefund names the payment of a refund that is not ours, so that reconciliation knows what to ask about.
func (c *channel) originInRefund(ctx context.Context, refund *sdk.Refund) (origin, error) {
	from := origin{orderIn(refund.Metadata, sm.Refund), refund.Amount, refund.Currency}
	if from.order != "" {
		return from, nil
	}
	intent, err := c.fetchIntent(ctx, refund.PaymentIntent)
	if err != nil {
		return origin{}, err
	}
	from.order = paymentName(intent.Metadata, intent)
	return from, nil
}

func (c *channel) originInDispute(ctx context.Context, dispute *sdk.Dispute, comesBack bool) (origin, error) {
	intent, err := c.fetchIntent(ctx, dispute.PaymentIntent)
	if err != nil {
		return origin{}, err
	}
	from := origin{paymentName(intent.Metadata, intent), dispute.Amount, dispute.Currency}
	_, reinstated, err := fundsOf(dispute)
	if comesBack && reinstated > 0 {
		from.amount = reinstated
	}
	return from, err
}
