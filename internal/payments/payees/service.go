package payees

import (
	"cmp"
	"context"
	"maps"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/ledger"
	"github.com/payloom/payloom/internal/infra/idempotency"
	"github.com/payloom/payloom/internal/infra/listing"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/infra/secrets"
	"github.com/payloom/payloom/internal/payments/provider"
	sm "github.com/payloom/payloom/statemachine"
)

// How long payout runs leave a payee alone after a change.
const (
	DefaultDelay = 24 * time.Hour
	MaxDelay     = 30 * 24 * time.Hour
)

// Channels is what payees need to know of the configured channels.
type Channels interface {
	// Route returns a problem if the channel that the order names cannot carry it.
	Route(tenant id.Tenant, order provider.Instruction) (channels []string, err error)
}

// Service holds the use cases of payees.
type Service struct {
	db       *postgres.DB
	channels Channels
	keyring  secrets.Keyring
	delay    time.Duration
	clock    func() time.Time
}

// NewService returns a service under which a change delays payout runs by that long.
func NewService(
	db *postgres.DB, channels Channels, keyring secrets.Keyring, delay time.Duration, clock func() time.Time,
) *Service {
	return &Service{db: db, channels: channels, keyring: keyring, delay: delay, clock: clock}
}

// Get returns a payee as it stands.
func (s *Service) Get(ctx context.Context, actor access.Actor, payee id.Payee) (wire.Payee, error) {
	p, err := find(ctx, s.db, actor.Tenant, payee, postgres.Unlocked)
	if err != nil {
		return wire.Payee{}, err
	}
	return p.Wire(), nil
}

// WholeDestination returns a payee's destination unmasked. It is only for a proposal, whose approver is audited.
func (s *Service) WholeDestination(ctx context.Context, actor access.Actor, payee id.Payee) (wire.Pairs, error) {
	if actor.Approval == "" {
		return nil, problem.New(problem.Forbidden, "a destination is shown only to the approver of a proposal")
	}
	p, err := find(ctx, s.db, actor.Tenant, payee, postgres.Unlocked)
	if err != nil {
		return nil, err
	}
	if err := p.checkNotRemoved(); err != nil {
		return nil, err
	}
	return p.Destination(s.keyring)
}

// List returns a page of payees.
func (s *Service) List(ctx context.Context, actor access.Actor, filter listing.Filter) (wire.Page[wire.Payee], error) {
	query := listing.Select(selectPayees, "p", actor.Tenant, filter)
	listing.When(query, "account_id = ?", filter.Account)
	listing.When(query, "status = ?", filter.Status)
	listing.When(query, "channel = ?", filter.Channel)
	return listing.Newest(ctx, s.db, query, scan)
}

// Create saves a destination for an account.
func (s *Service) Create(
	ctx context.Context, actor access.Actor, once *idempotency.Request, request wire.NewPayee,
) (wire.Payee, error) {
	if err := cmp.Or(mayChange(actor), checkNew(request)); err != nil {
		return wire.Payee{}, err
	}
	payee := id.New[id.Payee]()
	stored, err := idempotency.Do(ctx, s.db, once, payee, func(tx pgx.Tx) error {
		p, err := s.draft(ctx, tx, actor, payee, request)
		if err != nil {
			return err
		}
		p.givenUnder = keyOf(once)
		return p.save(ctx, tx, actor, p.CreatedAt, happening{event: "payee.created"})
	})
	if err != nil {
		return wire.Payee{}, err
	}
	return s.answer(ctx, actor, once, stored, request.Destination)
}

// CheckCreate returns the payee that [Service.Create] would make, or why it would make none.
func (s *Service) CheckCreate(ctx context.Context, actor access.Actor, request wire.NewPayee) (wire.Payee, error) {
	if err := checkNew(request); err != nil {
		return wire.Payee{}, err
	}
	p, err := s.draft(ctx, s.db, actor, id.New[id.Payee](), request)
	if err != nil {
		return wire.Payee{}, err
	}
	return p.Wire(), nil
}

func mayChange(actor access.Actor) error {
	return cmp.Or(actor.Need(wire.ScopeWrite), actor.NotAlone())
}

func checkNew(request wire.NewPayee) error {
	var in validate.Checker
	in.ID("account", request.Account)
	in.Required("channel", request.Channel, validate.MaxName)
	ReadDestination(&in, request.Destination)
	in.Notes("", request.Description, request.Metadata)
	return in.Err()
}

func (s *Service) draft(
	ctx context.Context, q postgres.Querier, actor access.Actor, payee id.Payee, request wire.NewPayee,
) (*Payee, error) {
	found, err := ledger.ReadAccountStates(ctx, q, []id.Account{request.Account})
	if err != nil {
		return nil, err
	}
	return s.draftFor(found, actor, payee, request)
}

func (s *Service) draftFor(
	found ledger.AccountStates, actor access.Actor, payee id.Payee, request wire.NewPayee,
) (*Payee, error) {
	account, err := payingAmong(found, actor, request.Account)
	if err != nil {
		return nil, problem.Blame(err, "account")
	}
	if refused := account.Refuses(ledger.Destination); refused != nil {
		return nil, refused.At("account")
	}
	now := s.clock()
	p := &Payee{
		ID: payee, Tenant: actor.Tenant, Account: account.ID, Status: wire.PayeeStatusActive,
		Description: request.Description, Metadata: orNone(request.Metadata), CreatedAt: now, ChangedAt: now,
	}
	return p, s.direct(p, account.Currency, request.Channel, request.Destination)
}

func orNone(metadata wire.Pairs) wire.Pairs {
	if len(metadata) == 0 {
		return nil
	}
	return metadata
}

// payingAccount returns the account if the actor could pay it out. Whoever decides where a payout run sends its money
// needs as much.
func payingAccount(
	ctx context.Context, q postgres.Querier, actor access.Actor, accountID id.Account,
) (*ledger.AccountState, error) {
	found, err := ledger.ReadAccountStates(ctx, q, []id.Account{accountID})
	if err != nil {
		return nil, err
	}
	return payingAmong(found, actor, accountID)
}

func payingAmong(found ledger.AccountStates, actor access.Actor, accountID id.Account) (*ledger.AccountState, error) {
	account, refused := found.Usable(actor, accountID, ledger.Source, wire.OrZero(found[accountID]).Currency)
	switch {
	case refused != nil:
		return nil, refused
	case account.Role != "":
		return nil, problem.New(problem.Forbidden, "account %s belongs to a channel, and is never paid out", accountID)
	case account.Credit:
		return nil, account.RefusesWithdrawal()
	case account.GrowsOnDebit():
		return nil, problem.Invalid("account", "an %s account cannot be paid out", account.Type)
	case account.Currency.IsUnit():
		return nil, problem.Invalid("account", "holds %s, which is not money", account.Currency)
	}
	return account, nil
}

// direct gives a payee a destination that its channel would pay an ordinary amount to.
func (s *Service) direct(p *Payee, currency money.Currency, channel string, destination wire.Pairs) error {
	const ordinary = 1000 // in minor units, and within the limits of every channel
	_, err := s.channels.Route(p.Tenant, provider.Instruction{
		Channel: channel, Kind: sm.Payout, Amount: currency.Of(ordinary), Destination: destination,
		CreatedAt: s.clock(),
	})
	if refused := problem.From(err); refused != nil && refused.Field == "currency" {
		return problem.Invalid("channel", "cannot pay the account's %s (%v)", currency, refused)
	}
	if err != nil {
		return err
	}
	p.Channel, p.Masked, p.Revision = channel, Masked(destination), p.Revision+1
	p.sealed, err = Seal(s.keyring, p.ID.String(), destination)
	return BlameMissingKey(err)
}

func keyOf(once *idempotency.Request) string { return wire.OrZero(once).Key.Name }

// answer returns the payee that a request concerns. The fingerprint of its key has the destination only masked, so a
// repeat's is compared with the encrypted one, while that is the one which the first request gave.
func (s *Service) answer(
	ctx context.Context, actor access.Actor, once *idempotency.Request, payee id.Payee, given wire.Pairs,
) (wire.Payee, error) {
	p, err := find(ctx, s.db, actor.Tenant, payee, postgres.Unlocked)
	if err != nil {
		return wire.Payee{}, err
	}
	if !wire.OrZero(once).Replayed || p.givenUnder != keyOf(once) {
		return p.Wire(), nil
	}
	stored, err := p.Destination(s.keyring)
	if err == nil && !maps.Equal(stored, given) {
		once.Replayed = false
		return wire.Payee{}, idempotency.ErrReused
	}
	return p.Wire(), err
}
