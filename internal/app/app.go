// Package app owns the wiring: it builds every part of Payloom, by hand, from its options.
package app

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"go.opentelemetry.io/otel/trace"
	"go.temporal.io/sdk/client"
	"go.uber.org/zap"

	"github.com/payloom/payloom/api"
	"github.com/payloom/payloom/channels"
	"github.com/payloom/payloom/channels/alipay"
	"github.com/payloom/payloom/channels/bank"
	"github.com/payloom/payloom/channels/paypal"
	"github.com/payloom/payloom/channels/sandbox"
	"github.com/payloom/payloom/channels/stripe"
	"github.com/payloom/payloom/channels/wechatpay"
	"github.com/payloom/payloom/console"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/breaks"
	"github.com/payloom/payloom/internal/books/dayclose"
	"github.com/payloom/payloom/internal/books/ledger"
	"github.com/payloom/payloom/internal/books/reports"
	"github.com/payloom/payloom/internal/infra/audit"
	"github.com/payloom/payloom/internal/infra/config"
	"github.com/payloom/payloom/internal/infra/events"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/infra/secrets"
	"github.com/payloom/payloom/internal/infra/telemetry"
	"github.com/payloom/payloom/internal/ops/imports"
	"github.com/payloom/payloom/internal/ops/restore"
	"github.com/payloom/payloom/internal/payments/evidence"
	"github.com/payloom/payloom/internal/payments/methods"
	"github.com/payloom/payloom/internal/payments/orders"
	"github.com/payloom/payloom/internal/payments/payoutruns"
	"github.com/payloom/payloom/internal/payments/reconcile"
	"github.com/payloom/payloom/internal/payments/remittance"
	"github.com/payloom/payloom/internal/payments/risk"
	"github.com/payloom/payloom/internal/payments/sellers"
	"github.com/payloom/payloom/internal/payments/topups"
	"github.com/payloom/payloom/internal/staff/approvals"
	"github.com/payloom/payloom/internal/staff/approvals/proposals"
	"github.com/payloom/payloom/internal/staff/identity/keys"
	"github.com/payloom/payloom/internal/staff/identity/operators"
	"github.com/payloom/payloom/internal/staff/views/monthend"
	"github.com/payloom/payloom/internal/staff/views/timeline"
	"github.com/payloom/payloom/starter"
	"github.com/payloom/payloom/worker"
	"github.com/payloom/payloom/workflows"
)

// adapters has one line for each type of channel.
var adapters = map[string]channels.Adapter{
	"alipay":    alipay.New,
	"bank":      bank.New,
	"paypal":    paypal.New,
	"sandbox":   sandbox.New,
	"stripe":    stripe.New,
	"wechatpay": wechatpay.New,
}

// days has the types of channel whose providers do not keep the default day.
var days = map[string]channels.Day{"alipay": alipay.Day, "paypal": paypal.Day, "wechatpay": wechatpay.Day}

// WithDefaults returns a channel with its type's values for those that it leaves out.
func WithDefaults(channel config.Channel) config.Channel { return days[channel.Type].Complete(channel) }

// NewRegistry makes the configured channels.
func NewRegistry(configs []config.Channel, publicURL string) (*channels.Registry, error) {
	return channels.NewRegistry(slicex.Map(configs, WithDefaults), adapters, publicURL)
}

// Defaults of [Options].
const (
	DefaultConnections = 16
	DefaultNamespace   = "default"
	DefaultTaskQueue   = "payloom"
)

// Options says where the platform's servers are and how it behaves.
type Options struct {
	DatabaseURL     string
	TemporalAddress string
	TemporalUIURL   string
	PublicURL       string // where channels reach the API
	Config          config.File
	Log             *zap.Logger

	TemporalAccess TemporalAccess
	Tracer         trace.Tracer // nil turns tracing off

	// These have defaults.
	Connections   int32
	AttributeSize int // the most bytes that Temporal takes in one search attribute
	Namespace     string
	TaskQueue     string
	Timing        orders.Timing
	Batching      ledger.Batching
	Capacity      api.Capacity
	PageBudget    console.Budget
	Pools         PoolSource

	WorkflowPerOrder bool // the baseline of the benchmarks
	FollowsTestClock bool // Without it, a database whose clock has been moved is refused.
}

func (o *Options) fillDefaults() {
	o.Connections = cmp.Or(o.Connections, DefaultConnections)
	o.AttributeSize = cmp.Or(o.AttributeSize, workflows.DefaultAttributeSize)
	o.Namespace = cmp.Or(o.Namespace, DefaultNamespace)
	o.TaskQueue = cmp.Or(o.TaskQueue, DefaultTaskQueue)
	o.Timing = cmp.Or(o.Timing, orders.DefaultTiming)
	o.Timing.FlagAfter = cmp.Or(o.Config.AttentionAfter, o.Timing.FlagAfter)
	o.Batching = cmp.Or(o.Batching, ledger.DefaultBatching)
	if o.Pools == nil {
		o.Pools = newPool
	}
	// Each limit gets its own default, because a limit of zero would shed every request of its class.
	o.Capacity.Ledger = cmp.Or(o.Capacity.Ledger, api.DefaultCapacity.Ledger)
	o.Capacity.Batches = cmp.Or(o.Capacity.Batches, api.DefaultCapacity.Batches)
	o.Capacity.Orders = cmp.Or(o.Capacity.Orders, api.DefaultCapacity.Orders)
	o.Capacity.Callbacks = cmp.Or(o.Capacity.Callbacks, api.DefaultCapacity.Callbacks)
	o.Capacity.Other = cmp.Or(o.Capacity.Other, api.DefaultCapacity.Other)
}

func (o *Options) links() wire.Links {
	return wire.Links{TemporalUI: o.TemporalUIURL, Namespace: o.Namespace}
}

// Platform is the wired parts, of which a process runs the API, the worker or both.
type Platform struct {
	DB        *postgres.DB
	Temporal  client.Client
	Keys      *keys.Service
	Operators *operators.Service

	risk    *risk.Service
	keyring secrets.Keyring
	api     *api.Server
	console *console.Console
	worker  *worker.Worker
	metrics *prometheus.Registry
	books   *telemetry.Books
	stops   []func()
}

// Open connects to a migrated database. Temporal is reached only when it is first needed.
func Open(ctx context.Context, options Options) (*Platform, error) {
	options.fillDefaults()
	p := &Platform{metrics: prometheus.NewRegistry()}
	if err := p.wire(ctx, options); err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

func (p *Platform) wire(ctx context.Context, options Options) error {
	if err := CheckEncryption(options.Config); err != nil {
		return err
	}
	registry, err := NewRegistry(options.Config.Channels, options.PublicURL)
	if err != nil {
		return err
	}
	if p.keyring, err = NewKeyring(options.Config); err != nil {
		return err
	}
	if options.Timing.FlagAfter < time.Millisecond || options.Timing.FlagAfter > options.Timing.GiveUpAfter {
		return fmt.Errorf("attention_after must be from 1ms to %s", options.Timing.GiveUpAfter)
	}
	pools, err := p.openPools(ctx, options)
	if err != nil {
		return err
	}
	p.DB, p.Keys = pools.main, keys.NewService(pools.control)
	p.risk = risk.NewService(p.DB)
	if p.Operators, err = p.newOperators(options); err != nil {
		return err
	}
	for _, channel := range registry.All() {
		if err := cmp.Or(p.Keys.CheckTenant(ctx, channel.Tenant),
			channel.CheckSenders(options.Config.Channels)); err != nil {
			return fmt.Errorf("channel %q: %w", channel.Name, err)
		}
	}
	board, err := p.openControls(ctx, pools.control, options, registry)
	if err != nil {
		return err
	}
	if p.Temporal, err = options.ConnectTemporal(); err != nil {
		return err
	}
	p.onClose(p.Temporal.Close)
	committer := ledger.NewCommitter(pools.ledger, options.Batching)
	p.onClose(committer.Close)

	start := p.newStarter(p.DB, registry, options)
	p.api = &api.Server{
		Keys: p.Keys, Ledger: ledger.NewService(p.DB, committer, orders.FindOpen),
		Orders: start.Orders, Timelines: timeline.NewReader(p.DB, start.Orders), Reconcile: start.Reconcile,
		Breaks: breaks.NewService(p.DB), Events: events.NewFeed(p.DB, ledger.AsPosted), Switches: board,
		Audit:    audit.NewLog(p.DB),
		Channels: registry, Starter: start, Log: options.Log,
		Reserved: pools.reserved, Callbacks: p.newStarter(pools.reserved, registry, options),
		Closing: start.Closing, Reports: reports.NewService(p.DB), PayoutRuns: start.PayoutRuns, Methods: start.Methods,
		Limits: wire.Limits(options.Config.Limits), Capacity: options.Capacity, Risk: p.risk, Operators: p.Operators,
	}
	p.shareLimits(pools.limits, registry, options.Log)
	restores := restore.NewDetector(p.DB, starter.Marks{Temporal: p.Temporal, TaskQueue: options.TaskQueue},
		options.Log)
	p.onClose(restores.Close)
	if err := restores.Start(ctx); err != nil {
		return err
	}
	p.api.Remittances = remittance.NewService(p.DB, start.Orders, registry, restores.BeforeOutflow)
	p.api.Plans = p.newPlans(registry, start.Orders)
	p.api.Imports = imports.Service{DB: p.DB}
	p.api.MonthEnds = monthend.NewReader(p.DB, registry)
	p.api.Sellers = &sellers.Service{DB: p.DB, Ledger: p.api.Ledger}
	p.api.Ledger.GuardWith(p.risk.Guard)
	p.api.Ledger.CheckTopUp = start.Orders.CheckTopUp
	if err := p.wirePayees(options.Config); err != nil {
		return err
	}
	p.api.Evidence = evidence.NewService(p.DB, start.Orders, registry)
	subjects := proposals.Subjects(p.api.Ledger, start.Orders, start.Reconcile, p.api.Remittances, p.Keys, p.Operators)
	maps.Copy(subjects, proposals.OfPayees(p.api.Ledger, p.api.Payees))
	subjects[wire.ApprovalKindPayoutRun] = proposals.PayoutRun(start.PayoutRuns)
	subjects[wire.ApprovalKindDisputeAcceptance] = proposals.DisputeAcceptance(p.api.Evidence)
	maps.Copy(subjects, proposals.OfMovements(p.api.Ledger, start.Orders))
	maps.Copy(subjects, proposals.OfPlans(p.api.Ledger, p.api.Plans))
	start.Approvals = approvals.NewService(p.DB, subjects, options.links()).WithKeyring(p.keyring)
	p.worker = &worker.Worker{
		DB: p.DB, Starter: start, Channels: registry, Restores: restores, Namespace: options.Namespace,
		Remittances: p.api.Remittances, Evidence: p.api.Evidence, TopUps: &topups.Service{DB: p.DB, Orders: start.Orders}, Log: options.Log,
	}
	if p.worker.DailyCloses, err = p.dailyCloses(ctx, options.Config.DayClose); err != nil {
		return err
	}
	if err := p.wireCheckouts(ctx, options); err != nil {
		return err
	}
	if err := p.wireOperations(options); err != nil {
		return err
	}
	if err := p.wireNotifications(ctx, options); err != nil {
		return err
	}
	return p.wireConsole(ctx, options)
}

func (p *Platform) newStarter(db *postgres.DB, registry *channels.Registry, options Options) *starter.Starter {
	links := options.links()
	orderService := orders.NewService(db, registry, p.risk, options.Timing, links, p.keyring)
	dispatcher := &starter.Dispatcher{
		Temporal: p.Temporal, TaskQueue: options.TaskQueue, Log: options.Log, Orders: orderService,
		AttributeSize: options.AttributeSize, WorkflowPerOrder: options.WorkflowPerOrder,
	}
	p.onClose(dispatcher.Close)
	return &starter.Starter{
		Temporal: p.Temporal, TaskQueue: options.TaskQueue, Log: options.Log,
		Closing: dayclose.NewService(db, links, p.keyring),
		Orders:  orderService, Reconcile: reconcile.NewService(db, orderService, registry, links),
		Dispatcher: dispatcher, PayoutRuns: payoutruns.NewService(db, orderService, links),
		Methods: methods.NewService(db, registry, p.keyring, orderService.Now),
	}
}

// StartWorker starts the worker, and returns the function that stops it.
func (p *Platform) StartWorker(ctx context.Context) (stop func(), err error) {
	return p.worker.Start(ctx)
}

// Keyring returns the keys that protect what the platform stores encrypted.
func (p *Platform) Keyring() secrets.Keyring { return p.keyring }

func (p *Platform) onClose(stop func()) { p.stops = append(p.stops, stop) }

// Close lets go of the connections. Stop the API and the worker first.
func (p *Platform) Close() {
	for _, stop := range slices.Backward(p.stops) {
		stop()
	}
	p.stops = nil
}
