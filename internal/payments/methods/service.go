package methods

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/audit"
	"github.com/payloom/payloom/internal/infra/idempotency"
	"github.com/payloom/payloom/internal/infra/listing"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/infra/secrets"
	"github.com/payloom/payloom/internal/payments/provider"
	"github.com/payloom/payloom/internal/payments/switches"
)

// Channels is what methods need of the configured channels. An error from a call means that its outcome is unknown.
type Channels interface {
	// CheckSetup returns a problem if the tenant has no such channel, or that cannot save such a method.
	CheckSetup(tenant id.Tenant, setup provider.MethodSetup) error
	SaveMethod(ctx context.Context, setup provider.MethodSetup) (provider.MethodOutcome, error)
	QueryMethod(ctx context.Context, setup provider.MethodSetup) (provider.MethodOutcome, error)
	RemoveMethod(ctx context.Context, setup provider.MethodSetup) error
}

// Service holds the use cases of saved methods, and makes their calls.
type Service struct {
	db       *postgres.DB
	channels Channels
	keyring  secrets.Keyring
	clock    func() time.Time
}

// NewService returns a service that reads the time from clock, in UTC and to the microsecond.
func NewService(db *postgres.DB, channels Channels, keyring secrets.Keyring, clock func() time.Time) *Service {
	return &Service{db: db, channels: channels, keyring: keyring, clock: clock}
}

// Get returns a method as it stands.
func (s *Service) Get(ctx context.Context, actor access.Actor, method id.PaymentMethod) (wire.PaymentMethod, error) {
	m, err := find(ctx, s.db, actor.Tenant, method, postgres.Unlocked)
	if err != nil {
		return wire.PaymentMethod{}, err
	}
	return m.Wire(), nil
}

// List returns a page of methods.
func (s *Service) List(
	ctx context.Context, actor access.Actor, filter listing.Filter,
) (wire.Page[wire.PaymentMethod], error) {
	query := listing.Select(selectMethods, "m", actor.Tenant, filter)
	listing.When(query, "owner = ?", filter.Owner)
	listing.When(query, "status = ?", filter.Status)
	listing.When(query, "channel = ?", filter.Channel)
	return listing.Newest(ctx, s.db, query, scan)
}

// Create begins to save a method with no charge. It is stored before its channel is called, so a sweep makes up for
// a call that fails.
func (s *Service) Create(
	ctx context.Context, actor access.Actor, once *idempotency.Request, request wire.NewPaymentMethod,
) (wire.PaymentMethod, error) {
	draft, err := readNew(actor, request, s.clock())
	if err = cmp.Or(actor.Need(wire.ScopeWrite), err); err != nil {
		return wire.PaymentMethod{}, err
	}
	stored, err := idempotency.Do(ctx, s.db, once, draft.ID, func(tx pgx.Tx) error {
		if err := s.channels.CheckSetup(actor.Tenant, draft.asSetup()); err != nil {
			return err
		}
		if err := checkNotPaused(ctx, tx, draft); err != nil {
			return err
		}
		m := *draft
		m.announce("payment_method.created", m.createdAt)
		if err := m.insert(ctx, tx); err != nil {
			return err
		}
		return audit.Record(ctx, tx, actor,
			audit.Act[wire.PaymentMethod]{Action: "payment_method.created", Object: m.ID, After: m.Wire()})
	})
	if err != nil {
		return wire.PaymentMethod{}, err
	}
	if stored == draft.ID {
		_ = s.takeStep(ctx, draft) // A sweep tries again, and reports the failure if it lasts.
	}
	return s.Get(ctx, actor, stored)
}

func readNew(actor access.Actor, request wire.NewPaymentMethod, now time.Time) (*Method, error) {
	var in validate.Checker
	m := &Method{
		ID: id.New[id.PaymentMethod](), Tenant: actor.Tenant, Status: Pending,
		Owner:   in.Required("owner", request.Owner, validate.MaxName),
		Channel: in.Required("channel", request.Channel, validate.MaxName),
		setup: setup{
			method:    in.Text("method", request.Method, validate.MaxName),
			options:   in.Pairs("channel_options", request.ChannelOptions),
			returnURL: in.ReturnURL("return_url", request.ReturnURL),
		},
		createdAt: now, dueAt: new(now.Add(lease)),
	}
	if request.Currency != "" {
		if m.setup.currency = in.Currency("currency", request.Currency); m.setup.currency.IsUnit() {
			in.Fail("currency", "%s is not money, so no channel can charge it", m.setup.currency)
		}
	}
	notes := in.Notes("", request.Description, request.Metadata)
	m.description, m.metadata = notes.Description, notes.Metadata
	return m, in.Err()
}

// checkNotPaused refuses at once, since a buyer cannot wait for a pause to end.
func checkNotPaused(ctx context.Context, tx pgx.Tx, m *Method) error {
	positions, err := switches.Read(ctx, tx, m.Tenant)
	if err == nil && slices.Contains(positions.PausedChannels, m.Channel) {
		return problem.New(problem.Unavailable, "%s is paused: use another channel, or repeat the request later",
			m.Channel).At("channel")
	}
	return err
}

// Remove ends a method for good. Removing it again changes nothing.
func (s *Service) Remove(
	ctx context.Context, actor access.Actor, once *idempotency.Request, method id.PaymentMethod, action wire.Action,
) (wire.PaymentMethod, error) {
	var in validate.Checker
	in.Text("reason", action.Reason, validate.MaxDescription)
	if err := cmp.Or(actor.Need(wire.ScopeWrite), in.Err()); err != nil {
		return wire.PaymentMethod{}, err
	}
	_, err := idempotency.Do(ctx, s.db, once, method, func(tx pgx.Tx) error {
		m, err := find(ctx, tx, actor.Tenant, method, postgres.ForUpdate)
		if err != nil || m.Status == Removed {
			return err
		}
		before := m.Wire()
		m.remove(cmp.Or(action.Reason, actor.Reason, "removed on request"), s.clock())
		if err := m.update(ctx, tx); err != nil {
			return err
		}
		return audit.Record(ctx, tx, actor, audit.Act[wire.PaymentMethod]{
			Action: "payment_method.removed", Object: m.ID, Reason: action.Reason, Before: &before, After: m.Wire(),
		})
	})
	if err != nil {
		return wire.PaymentMethod{}, err
	}
	return s.Get(ctx, actor, method)
}
