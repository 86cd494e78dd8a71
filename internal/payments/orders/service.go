package orders

import (
	"context"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/gather"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/ledger"
	"github.com/payloom/payloom/internal/files/payfile"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/infra/secrets"
	"github.com/payloom/payloom/internal/payments/provider"
	sm "github.com/payloom/payloom/statemachine"
)

// Channels is what orders need to know of the configured channels.
type Channels interface {
	// Names returns the tenant's channels.
	Names(tenant id.Tenant) []string
	// Route returns the channels that can carry the order, best first, or a problem that says why none can.
	Route(tenant id.Tenant, order provider.Instruction) (channels []string, err error)
	// Day returns the day of the channel's statement on which a moment falls.
	Day(channel string, moment time.Time) calendar.Date
	// RefundGap returns the time that the channel wants between two refunds of one payment, or zero.
	RefundGap(channel string) time.Duration
	// AsksByRepeating reports whether the channel finds an unanswered refund or payout only by sending it again.
	AsksByRepeating(channel string) bool
	// DefaultMethod returns the method by which the channel takes a payment that names none, if it has one.
	DefaultMethod(channel string) string
	// IsBank reports whether the channel's payouts leave in remittance files.
	IsBank(tenant id.Tenant, channel string) bool
	// PayingBank returns how such a channel is told to pay, and on which days it does.
	PayingBank(tenant id.Tenant, channel string) (payfile.Bank, bool)
	// OverdueDays returns how many calendar days its transfers may take to show on a statement.
	OverdueDays(channel string) int
}

// Gate screens an order before any money is reserved or any channel is called, and again after each
// review or challenge that it has passed.
type Gate interface {
	// Begin reads all that it takes to screen one tenant's locked orders. No hold or account is locked yet.
	Begin(ctx context.Context, tx pgx.Tx, orders []*Order, now time.Time) (Screening, error)
}

// Screening follows the orders of one step. None of its methods does I/O of its own.
type Screening interface {
	// Screen decides on an order. Accounts has those that the step has locked, as the orders before have left them.
	Screen(order *Order, accounts ledger.AccountStates) Decision
	// Count is told what became of an order of a slice, before the next is screened.
	Count(order *Order)
	QueueWrites(batch *pgx.Batch)
}

// Decision is a gate's answer.
type Decision struct {
	Verdict wire.Decision
	Reason  string
	Wait    time.Duration // for a review or a challenge, at most
}

// Timing holds the waits in an order's life, and those of the sweeper.
type Timing struct {
	sm.Timing
	SweepGrace  time.Duration // that a workflow gets to act, before the sweeper wakes it
	OrphanGrace time.Duration // that a callback's order gets to appear, before a break is raised
}

// DefaultTiming is the timing of a production system.
var DefaultTiming = Timing{
	Timing: sm.Timing{
		FirstQuery:  5 * time.Second,
		FirstRetry:  time.Second,
		LongestWait: 10 * time.Minute,
		FlagAfter:   time.Hour,
		GiveUpAfter: 14 * 24 * time.Hour,
		CallTimeout: 10 * time.Second,
		SendMargin:  10 * time.Second,
	},
	SweepGrace:  5 * time.Second,
	OrphanGrace: 30 * time.Second,
}

// Service holds the use cases and the steps of orders.
type Service struct {
	db       *postgres.DB
	channels Channels
	gate     Gate
	timing   Timing
	links    wire.Links
	keyring  secrets.Keyring
	clock    func() time.Time
	groups   groups
	watches  *sync.Map // id.Order → *Watch
}

// groups let callers share database transactions. Each has a line for those who wait for the same locks, so that a
// lock which is stuck holds up nobody else.
type groups struct {
	intake    *gather.Lines[intakeLine, application, Ticket]
	callbacks *gather.Lines[string, delivery, *Ticket]     // by channel
	answers   *gather.Lines[string, channelCall, Progress] // by channel
	looks     *gather.Group[look, *Order]
}

type intakeLine struct {
	tenant id.Tenant
	kind   sm.Kind
}

var groupLimits = gather.Limits{
	Lanes: 3, Size: 250, Waiting: 20_000, Patience: 500 * time.Millisecond, Timeout: 30 * time.Second,
}

func (s *Service) withOwnGroups() *Service {
	s.groups = groups{
		intake:    gather.NewLines[intakeLine](groupLimits, s.acceptAll),
		callbacks: gather.NewLines[string](groupLimits, s.storeCallbacks),
		answers:   gather.NewLines[string](groupLimits, s.endCalls),
		looks:     gather.New(groupLimits, s.lookAtAll),
	}
	return s
}

// NewService returns a service on db.
func NewService(
	db *postgres.DB, channels Channels, gate Gate, timing Timing, links wire.Links, keyring secrets.Keyring,
) *Service {
	s := &Service{
		db: db, channels: channels, gate: gate, timing: timing, links: links, keyring: keyring, clock: postgres.Now,
		watches: &sync.Map{},
	}
	return s.withOwnGroups()
}

// WithClock returns a service that reads the time from clock, in UTC and to the microsecond.
func (s *Service) WithClock(clock func() time.Time) *Service {
	other := *s
	other.clock = clock
	return other.withOwnGroups()
}

// Within returns a service whose steps are all part of tx.
func (s *Service) Within(tx pgx.Tx) *Service {
	other := *s
	other.db = s.db.Within(tx)
	return other.withOwnGroups()
}

// Keyring returns the keys that protect payees' details, which statements have too.
func (s *Service) Keyring() secrets.Keyring { return s.keyring }

func (s *Service) wire(o *Order) wire.Order { return view{o, s.links}.Wire() }
