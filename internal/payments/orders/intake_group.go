package orders

import (
	"cmp"
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/gather"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/ledger"
	"github.com/payloom/payloom/internal/infra/idempotency"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/payments/methods"
	"github.com/payloom/payloom/internal/payments/payees"
	"github.com/payloom/payloom/internal/payments/plans"
	"github.com/payloom/payloom/internal/payments/switches"
	sm "github.com/payloom/payloom/statemachine"
)

// application is a request for an order. Whatever depends on stored state or on the configuration is left to complete,
// so that a repeat gets its first answer even if those have changed.
type application struct {
	actor    access.Actor
	once     *idempotency.Request
	asked    Order
	parties  []party
	complete func(context.Context, *intake, *Order) error
}

type intakeJob = gather.Job[application, Ticket]

// accept stores an order under its idempotency key, in one commit with those that arrive at the same time.
func (s *Service) accept(ctx context.Context, a application) (Ticket, error) {
	if err := cmp.Or(a.actor.Need(wire.ScopeWrite), a.actor.NotAlone()); err != nil {
		return Ticket{}, err
	}
	ticket, err := s.groups.intake.Of(intakeLine{a.asked.Tenant, a.asked.Kind}).Do(ctx, a)
	if ticket.earlier == nil {
		return ticket, err
	}
	first, err := a.once.Replay(*ticket.earlier)
	return Ticket{Order: id.Order(first), Kind: a.asked.Kind, Repeated: true}, err
}

// acceptAll takes requests that share a key one after the other, so that the later ones find the first one's answer.
func (s *Service) acceptAll(ctx context.Context, all []*intakeJob) {
	keyOf := func(job *intakeJob) idempotency.Key {
		if job.In.once == nil {
			return idempotency.Key{Name: job.In.asked.ID.String()}
		}
		return job.In.once.Key
	}
	for _, jobs := range slicex.Rounds(all, keyOf) {
		postgres.Isolate(jobs, func(part []*intakeJob) error {
			var results []intakeResult
			err := s.db.InTxWith(ctx, postgres.OptionsFor(len(part)), func(tx pgx.Tx) (err error) {
				results, err = s.acceptIn(ctx, tx, slicex.Map(part, func(job *intakeJob) application { return job.In }))
				return err
			})
			if err != nil {
				return err
			}
			for n, job := range part {
				job.Finish(results[n].ticket, results[n].refusal)
			}
			return nil
		}, gather.Fail)
	}
}

type intakeResult struct {
	ticket  Ticket
	refusal error
}

func (s *Service) acceptIn(ctx context.Context, tx pgx.Tx, all []application) ([]intakeResult, error) {
	var claims []idempotency.Claim
	for _, a := range all {
		if a.once != nil {
			claims = append(claims, idempotency.Claim{Request: a.once, Object: a.asked.ID.String()})
		}
	}
	earlier, err := idempotency.Take(ctx, tx, claims)
	if err != nil {
		return nil, err
	}
	isRepeat := func(a application) bool {
		_, answered := earlier[wire.OrZero(a.once).Key]
		return answered
	}
	in, err := s.beginIntake(ctx, tx, slices.DeleteFunc(slices.Clone(all), isRepeat))
	if err != nil {
		return nil, err
	}
	results := make([]intakeResult, len(all))
	var refusals []idempotency.Refusal
	for n, a := range all {
		if isRepeat(a) {
			results[n].ticket.earlier = new(earlier[a.once.Key])
			continue
		}
		results[n].ticket, results[n].refusal = in.admit(ctx, a)
		refused := problem.From(results[n].refusal)
		if refused == nil && results[n].refusal != nil {
			return nil, results[n].refusal
		}
		if refused != nil && a.once != nil {
			refusals = append(refusals, idempotency.Refusal{Key: a.once.Key, Problem: refused})
		}
	}
	if err := in.write(ctx); err != nil {
		return nil, err
	}
	return results, idempotency.Refuse(ctx, tx, refusals)
}

// intake is a unit of work that opens orders, with what they are checked against.
type intake struct {
	*unitOfWork
	accounts ledger.AccountStates
	switches map[id.Tenant]wire.Switches
	payments map[id.Order]*Order      // locked, for their refunds
	claimed  map[id.Order]claims      // of those
	feePlans map[id.Account]plans.Fee // by payee
	inUse    map[reference]bool
	payees   payees.Set
	methods  methods.Set
}

// reference is what only one order that has not failed may have. An open checkout keeps one for its payment.
type reference struct {
	Tenant id.Tenant
	Kind   sm.Kind
	Value  string
}

func (o *Order) reference() reference { return reference{o.Tenant, o.Kind, o.Reference} }

// beginIntake reads for all the applications at once.
func (s *Service) beginIntake(ctx context.Context, tx pgx.Tx, all []application) (in *intake, err error) {
	in = &intake{
		switches: map[id.Tenant]wire.Switches{}, payments: map[id.Order]*Order{},
		claimed: map[id.Order]claims{}, inUse: map[reference]bool{},
	}
	var accounts []id.Account
	var references []reference
	var refunds []*Order
	var named []id.Payee
	for n := range all {
		o := &all[n].asked
		accounts = append(accounts, slicex.Map(all[n].parties, func(p party) id.Account { return p.account })...)
		if o.Reference != "" {
			references = append(references, o.reference())
		}
		if o.Kind == sm.Refund {
			refunds = append(refunds, o)
		}
		if o.PayeeID != "" {
			named = append(named, o.PayeeID)
		}
		if _, known := in.switches[o.Tenant]; !known && o.Kind == sm.Payment && o.Route != nil {
			if in.switches[o.Tenant], err = switches.Read(ctx, tx, o.Tenant); err != nil {
				return nil, err
			}
		}
	}
	var batch pgx.Batch
	in.queuePayments(&batch, refunds)
	in.queueReferences(&batch, references)
	in.payees = payees.Queue(&batch, named)
	if batch.Len() > 0 {
		if err := tx.SendBatch(ctx, &batch).Close(); err != nil {
			return nil, err
		}
	}
	for _, payment := range in.payments {
		accounts = append(accounts, payment.sourceAccounts()...)
	}
	if in.accounts, err = ledger.ReadAccountStates(ctx, tx, accounts); err != nil {
		return nil, err
	}
	in.unitOfWork = s.newUnitOfWork(tx)
	if err := in.readMethods(ctx, all); err != nil {
		return nil, err
	}
	return in, in.readFeePlans(ctx, all)
}

// queuePayments locks the payments before it reads what is claimed of them. Another tenant's is not even locked.
func (in *intake) queuePayments(batch *pgx.Batch, refunds []*Order) {
	if len(refunds) == 0 {
		return
	}
	payments := slicex.Map(refunds, func(o *Order) string { return o.Refund.Payment.String() })
	postgres.Each(batch.Queue(selectOrders+ownedByTenants+` AND (kind = 'payment') IS TRUE`+inLockOrder+
		string(postgres.ForUpdate), payments, slicex.Map(refunds, func(o *Order) string { return string(o.Tenant) })),
		scanOrder, func(payment *Order) { in.payments[payment.ID] = payment })
	postgres.Each(batch.Queue(selectClaims, payments), scanClaim, func(c claim) {
		in.claimed[c.Payment] = in.claimed[c.Payment].with(c)
	})
}

// queueReferences finds which are in use. Two transactions can still both find one free; then the unique index fails
// the second, which starts again and finds it taken.
func (in *intake) queueReferences(batch *pgx.Batch, wanted []reference) {
	if len(wanted) == 0 {
		return
	}
	query := batch.Queue(`
		SELECT wanted.* FROM unnest($1::text[], $2::text[], $3::text[]) AS wanted (tenant, kind, value), LATERAL (
			SELECT FROM orders WHERE tenant = wanted.tenant AND reference = wanted.value
				AND (kind = wanted.kind AND status NOT IN ('failed', 'canceled')) IS TRUE
			UNION ALL
			SELECT FROM checkouts WHERE wanted.kind = 'payment' AND tenant = wanted.tenant AND reference = wanted.value
				AND (status = 'open') IS TRUE
			LIMIT 1) taken`,
		postgres.Arrays(wanted, func(r reference) []any { return []any{&r.Tenant, &r.Kind, &r.Value} })...)
	postgres.Each(query, pgx.RowToStructByPos[reference], func(taken reference) { in.inUse[taken] = true })
}

// admit opens one order, and counts it against those that follow. A refusal leaves nothing to write.
func (in *intake) admit(ctx context.Context, a application) (Ticket, error) {
	o := &a.asked
	if err := a.complete(ctx, in, o); err != nil {
		return Ticket{}, err
	}
	if o.Reference != "" && in.inUse[o.reference()] {
		return Ticket{}, ledger.ReferenceInUse(string(o.Kind), o.Reference)
	}
	in.inUse[o.reference()], in.request = true, a.actor.Request
	if o.Kind == sm.Refund {
		in.claimed[o.Refund.Payment] = in.claimed[o.Refund.Payment].plus(o.division(), o.SourceShares())
	}
	cause, grace := "asked for by "+string(a.actor.Name), in.timing.SweepGrace
	if a.actor.Approval != "" { // Only the sweeper will start it.
		cause, grace = cause+", and approved in "+a.actor.Approval.String(), 0
	} else if o.isTopUp() {
		cause, grace = "its account is below its low balance", 0
	}
	err := in.open(ctx, o, cause, grace)
	ticket := o.ticket()
	ticket.accepted = o
	return ticket, err
}
