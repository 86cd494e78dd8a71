package methods

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/infra/secrets"
	"github.com/payloom/payloom/internal/payments/provider"
)

// Set is methods by their IDs.
type Set map[id.PaymentMethod]*Method

// Read returns methods of any tenant. For no IDs it makes no query.
func Read(ctx context.Context, q postgres.Querier, ids []id.PaymentMethod) (Set, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	found, err := postgres.All(ctx, q, scan, selectMethods+` WHERE id = ANY($1)`,
		slicex.Map(ids, id.PaymentMethod.String))
	return slicex.Index(found, (*Method).Key), err
}

// Chargeable is the one rule for naming a method in a request's field `payment_method`.
// A request that names no owner means the method's.
func (s Set) Chargeable(tenant id.Tenant, owner string, method id.PaymentMethod) (*Method, error) {
	const field = "payment_method"
	switch m := s[method]; {
	case m == nil || m.Tenant != tenant:
		return nil, problem.Missing("payment method", method).At(field)
	case owner != "" && m.Owner != owner:
		return nil, problem.Invalid(field, "belongs to another owner than %q", owner)
	case m.Status == Pending:
		return nil, problem.New(problem.InvalidState,
			"payment method %s is pending: its owner has yet to finish saving it", method).At(field)
	case m.Status == Removed:
		return nil, problem.New(problem.InvalidState, "payment method %s is removed (%s): have its owner save another",
			method, m.removedReason).At(field)
	default:
		return m, nil
	}
}

// FromPayment is a token that a payment's channel has given.
type FromPayment struct {
	Tenant         id.Tenant
	Owner, Channel string
	Payment        id.Order
	Saved          provider.SavedMethod
	// Unwanted means that the payment is called off, so the token is only stored until the channel has deleted it.
	Unwanted bool
}

// Keep stores a payment's token as a new method.
func Keep(
	ctx context.Context, tx pgx.Tx, keyring secrets.Keyring, now time.Time, from FromPayment,
) (id.PaymentMethod, error) {
	m := &Method{
		ID: id.New[id.PaymentMethod](), Tenant: from.Tenant, Owner: from.Owner, Channel: from.Channel, Status: Pending,
		Payment: from.Payment, card: cardOf(from.Saved), createdAt: now,
	}
	if err := m.setToken(keyring, from.Saved); err != nil {
		return "", err
	}
	if m.announce("payment_method.created", now); from.Unwanted {
		m.remove("the payment that saved it was called off", now)
	} else {
		m.activate(now)
	}
	return m.ID, m.insert(ctx, tx)
}

// Retire removes methods that can never be charged again, each for its reason.
func Retire(ctx context.Context, tx pgx.Tx, now time.Time, reasons map[id.PaymentMethod]string) error {
	if len(reasons) == 0 {
		return nil
	}
	locked, err := postgres.All(ctx, tx, scan,
		selectMethods+` WHERE id = ANY($1) AND (status = 'active') IS TRUE ORDER BY id`+string(postgres.ForUpdate),
		slicex.Map(slices.Collect(maps.Keys(reasons)), id.PaymentMethod.String))
	if err != nil {
		return err
	}
	for _, m := range locked {
		m.remove(reasons[m.ID], now)
		if err := m.update(ctx, tx); err != nil {
			return err
		}
	}
	return nil
}
