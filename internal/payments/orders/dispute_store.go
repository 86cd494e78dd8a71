package orders

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/ledger"
	"github.com/payloom/payloom/internal/infra/events"
	"github.com/payloom/payloom/internal/infra/listing"
	"github.com/payloom/payloom/internal/infra/postgres"
	sm "github.com/payloom/payloom/statemachine"
)

// Dispute is money that a channel has taken back for a payer. Its payment's lock guards it.
type Dispute struct {
	sm.Dispute
	Tenant    id.Tenant
	Payment   id.Order
	Channel   string
	CreatedAt time.Time

	Version     int
	Fee         *int64
	FeeCurrency money.Currency
	Response    *DisputeResponse
	RemindedOf  *time.Time // the deadline for evidence that a reminder has been sent for

	// feeMoves has the plans' fees inside each of its transactions, by payee, with the sign of the payee's credit.
	feeMoves map[id.Transaction]map[id.Account]int64
}

const (
	disputeColumns = `id, tenant, payment_id, channel, channel_ref, amount, currency, reason, created_at,
		converted, converted_currency, ` + changingDisputeColumns
	changingDisputeColumns = `status, version, shares, in_suspense, fee, fee_currency, closed_at, part_won, parts_won,
		plan_fees, fee_moves, evidence_due_by, evidence_submitted_at, reminded_of, response`
	selectDisputes = `SELECT ` + disputeColumns + ` FROM disputes d`
)

var upsertDispute = `
	INSERT INTO disputes (` + disputeColumns + `) VALUES (` + postgres.Placeholders(1, disputeColumns) + `)
	ON CONFLICT (id) DO UPDATE SET
		(` + changingDisputeColumns + `) =
		(excluded.status, excluded.version, excluded.shares, excluded.in_suspense, excluded.fee, excluded.fee_currency,
			excluded.closed_at, excluded.part_won, excluded.parts_won, excluded.plan_fees, excluded.fee_moves,
			excluded.evidence_due_by, excluded.evidence_submitted_at, excluded.reminded_of, excluded.response)`

func (d *Dispute) fields() []any {
	return []any{
		&d.ID, &d.Tenant, &d.Payment, &d.Channel, &d.ChannelRef, &d.Amount.Minor, &d.Amount.Currency,
		&d.Reason, &d.CreatedAt, &d.Converted.Minor, &d.Converted.Currency,
		&d.Status, &d.Version, &d.Shares, &d.InSuspense, &d.Fee, &d.FeeCurrency, &d.ClosedAt, &d.PartWon, &d.PartsWon,
		&d.Fees, &d.feeMoves, &d.EvidenceDueBy, &d.EvidenceSubmittedAt, &d.RemindedOf, &d.Response,
	}
}

func scanDispute(row pgx.CollectableRow) (*Dispute, error) {
	var d Dispute
	return &d, row.Scan(d.fields()...)
}

// storeDispute stores a new version of a dispute, with its event.
func (u *unitOfWork) storeDispute(d *Dispute, what string) {
	d.Version++
	d.Shares = append([]sm.Share{}, d.Shares...) // Never null, and not shared with a later version.
	u.batch.Queue(upsertDispute, postgres.Values(d.fields())...)
	u.events = append(u.events, events.New(d.Tenant, events.Type("dispute."+what), d.Version, d.Wire()))
}

// DisputesOf returns the disputes of locked payments, oldest first.
func DisputesOf(ctx context.Context, tx pgx.Tx, payments ...id.Order) ([]*Dispute, error) {
	return postgres.All(ctx, tx, scanDispute, selectDisputes+` WHERE payment_id = ANY($1) ORDER BY id`, payments)
}

// Key returns the dispute's ID.
func (d *Dispute) Key() id.Dispute { return d.ID }

// Won returns what the channel has given back.
func (d *Dispute) Won() money.Money {
	if d.Status == sm.DisputeWon {
		return d.Amount
	}
	return d.Amount.Currency.Of(d.PartWon)
}

// Wins returns the steps in which the channel has given it back, oldest first. Each has a statement line.
func (d *Dispute) Wins() []int64 {
	if d.Status == sm.DisputeWon {
		return append(slices.Clone(d.PartsWon), d.Amount.Minor-d.PartWon)
	}
	return d.PartsWon
}

// Wire returns the dispute as replies and events give it.
func (d *Dispute) Wire() wire.Dispute {
	currency := d.InPaymentCurrency().Currency
	reply := wire.Dispute{
		ID: d.ID, Payment: d.Payment, Status: d.Status, Amount: d.Amount.Decimal(), Currency: d.Amount.Currency,
		PaymentAmount: d.InPaymentCurrency().Decimal(), PaymentCurrency: currency,
		Splits:           slicex.Map(d.Shares, func(share sm.Share) wire.Split { return splitOf(share, currency) }),
		AmountInSuspense: currency.Of(d.InSuspense).Decimal(), Channel: d.Channel, ChannelRef: d.ChannelRef,
		Reason: d.Reason, PlanFees: showPlanFees(d.Fees, currency),
		Version: d.Version, CreatedAt: d.CreatedAt, ClosedAt: d.ClosedAt, AmountWon: d.Won().Decimal(),
		EvidenceDueBy: d.EvidenceDueBy, EvidenceSubmittedAt: d.EvidenceSubmittedAt,
	}
	if d.Response != nil {
		reply.Response = new(d.Response.DisputeResponse)
	}
	if d.Fee != nil {
		reply.Fee, reply.FeeCurrency = new(d.FeeCurrency.Of(*d.Fee).Decimal()), d.FeeCurrency
	}
	return reply
}

// GetDispute returns a dispute as it stands.
func (s *Service) GetDispute(ctx context.Context, actor access.Actor, dispute id.Dispute) (wire.Dispute, error) {
	found, err := FindDispute(ctx, s.db, actor.Tenant, dispute)
	if err != nil {
		return wire.Dispute{}, err
	}
	return found.Wire(), nil
}

// ListDisputes returns a page of disputes.
func (s *Service) ListDisputes(
	ctx context.Context, actor access.Actor, filter listing.Filter,
) (wire.Page[wire.Dispute], error) {
	query := listing.Select(selectDisputes, "d", actor.Tenant, filter)
	listing.When(query, "status = ?", filter.Status)
	listing.When(query, "channel = ?", filter.Channel)
	listing.When(query, "currency = ?", filter.Currency)
	listing.When(query, "payment_id = ?", filter.Payment)
	if awaits := filter.AwaitsEvidence; awaits != nil && *awaits {
		listing.When(query, AwaitsEvidence+" AND evidence_due_by > ?", s.clock())
	} else if awaits != nil {
		listing.When(query, "NOT ("+AwaitsEvidence+" AND evidence_due_by > ?)", s.clock())
	}
	const names = "payment_id IN (SELECT order_id FROM order_parties WHERE account_id = ?)"
	listing.When(query, names, filter.Account)
	if err := ledger.NarrowToOwner(ctx, s.db, query, actor.Tenant, filter.Owner, names); err != nil {
		return wire.Page[wire.Dispute]{}, err
	}
	return listing.Newest(ctx, s.db, query, scanDispute)
}
