package drill

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"time"

	"go.temporal.io/sdk/client"
	"go.uber.org/zap"
	"golang.org/x/sync/errgroup"

	"github.com/payloom/payloom/internal/app"
	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/dev/devstack"
)

const (
	databaseName   = "payloom"
	sandboxChannel = "sandbox"
)

// The breaker opens for less than its default, so that a short drill is not mostly spent behind it.
const configuration = `
channels:
  - name: sandbox
    type: sandbox
    tenant: first
    fee_percent: "0.6"
    breaker: {open_for: 1s}
    settings:
      url: %s
      secret: {env: PAYLOOM_SANDBOX_SECRET}
  - name: sepa
    type: bank
    tenant: second
    settings:
      account: {name: Drill, iban: DE89370400440532013000}
      currencies: [EUR]
      charges: [` + bankCharge + `]
      remittance_format: pain.001.001.09
  - name: ach
    type: bank
    tenant: second
    settings:
      account: {name: Drill, number: "9000001", bank_code: "123456780"}
      currencies: [USD]
      charges: [` + bankCharge + `]
      remittance_format: nacha
      company_id: "1000000001"
      bank_name: Pretend Bank
encryption_keys:
  - {env: PAYLOOM_ENCRYPTION_KEY}
notifications:
  allow_networks: [127.0.0.1/32]
`

// cluster is the system under test, with a link in every connection.
type cluster struct {
	stack           *devstack.Stack
	program         string
	postgresProgram func(name string) (path string)
	secret          string
	began           time.Time

	postgres, temporal *part
	// children are the sandbox and the platform, which is the APIs and the workers.
	children, platform, workers []*part
	// links are those that faults may hit, by what they lead to.
	links map[string][]*link

	relay *relay

	database *url.URL
	apiURLs  []string
	// These are the drill's own ways in, which no fault hits.
	databaseURL, sandboxURL string
	operator                client.Client
	commandSettings         []string

	stops []func()
}

// What links lead to.
const (
	toPostgres = "PostgreSQL"
	toTemporal = "Temporal"
	toSandbox  = "sandbox"
	toAPI      = "API"
	toReceiver = "webhook receiver"
)

func (c *cluster) start(ctx context.Context, tenants []*tenant) (err error) {
	if c.program, err = os.Executable(); err != nil {
		return err
	}
	c.secret, c.links = rand.Text()+rand.Text(), map[string][]*link{}
	c.postgres, c.temporal = &part{name: toPostgres, launch: c.launchPostgres}, &part{
		name: toTemporal, launch: c.launchTemporal,
	}
	if err := startAll(ctx, c.postgres, c.temporal); err != nil {
		return err
	}
	if err := c.connect(tenants); err != nil {
		return err
	}
	if err := c.prepareDatabase(ctx, tenants); err != nil {
		return err
	}
	return startAll(ctx, c.children...)
}

func startAll(ctx context.Context, parts ...*part) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, p := range parts {
		group.Go(func() error { return p.start(ctx) })
	}
	return group.Wait()
}

func (c *cluster) restartWorkers(ctx context.Context) error {
	var group errgroup.Group
	for _, worker := range c.workers {
		group.Go(func() error { return worker.restart(ctx) })
	}
	return group.Wait()
}

// wiring opens listeners, and keeps the errors for the end.
type wiring struct {
	*cluster
	err error
}

// link returns the address of a new link. A link with no source is the drill's own.
func (w *wiring) link(from, kind string, to *part) string {
	l, err := openLink(to.address)
	if err != nil {
		w.err = errors.Join(w.err, err)
		return ""
	}
	w.stops = append(w.stops, l.close)
	if from != "" {
		w.links[kind] = append(w.links[kind], l)
	}
	return l.address()
}

func (w *wiring) databaseLink(from string) string {
	address := *w.database
	address.Host = w.link(from, toPostgres, w.postgres)
	return address.String()
}

// serve returns a part that runs inside the drill.
func (w *wiring) serve(name string, handler http.Handler) *part {
	p := &part{name: name}
	listener, err := devstack.Listen(0)
	if w.err = errors.Join(w.err, err); err == nil {
		server := &http.Server{Handler: handler, ReadTimeout: time.Minute}
		go func() { _ = server.Serve(listener) }() // It ends when it is closed.
		w.stops = append(w.stops, func() { _ = server.Close() })
		p.now.Store(&running{address: listener.Addr().String()})
	}
	return p
}

// connect lays out the parts and the links between them, and starts none.
func (c *cluster) connect(tenants []*tenant) (err error) {
	w := &wiring{cluster: c}
	c.relay = newRelay()
	c.stops = append(c.stops, c.relay.close)
	publicURL := "http://" + w.serve("callback relay", c.relay).address()
	for _, t := range tenants {
		t.webhookURL = "http://" + w.link("workers", toReceiver, w.serve(toReceiver, t.receiver))
	}

	sandbox := c.ourselves(toSandbox, "the sandbox is listening", nil, "sandbox", "--port=0", "--data=sandbox")
	settings := func(name, from, sandboxURL string) []string {
		file := filepath.Join(c.stack.Dir(), name+".yaml")
		w.err = errors.Join(w.err, os.WriteFile(file, fmt.Appendf(nil, configuration, sandboxURL), 0o600))
		return []string{
			"PAYLOOM_CONFIG=" + file, "PAYLOOM_PUBLIC_URL=" + publicURL,
			"PAYLOOM_DATABASE_URL=" + w.databaseLink(from),
			"PAYLOOM_TEMPORAL_ADDRESS=" + w.link(from, toTemporal, c.temporal),
		}
	}
	c.sandboxURL = "http://" + w.link("", toSandbox, sandbox)
	c.commandSettings = settings("commands", "", c.sandboxURL)
	for n := 1; n <= 2; n++ {
		api, worker := fmt.Sprint("api-", n), fmt.Sprint("worker-", n)
		served := c.ourselves(api, "the API is listening", settings(api, api, c.sandboxURL), "api", "--port=0")
		c.apiURLs = append(c.apiURLs, "http://"+w.link("clients", toAPI, served))
		working := c.ourselves(worker, "the worker is running",
			settings(worker, worker, "http://"+w.link(worker, toSandbox, sandbox)), "worker")
		c.workers, c.platform = append(c.workers, working), append(c.platform, served, working)
	}
	c.relay.apiURLs, c.databaseURL = c.apiURLs, w.databaseLink("")
	temporal := w.link("", toTemporal, c.temporal)
	if w.err != nil {
		return w.err
	}
	if c.operator, err = app.ConnectTemporal(temporal, app.DefaultNamespace, zap.NewNop()); err == nil {
		c.stops = append(c.stops, c.operator.Close)
	}
	return err
}

func (c *cluster) prepareDatabase(ctx context.Context, tenants []*tenant) error {
	if _, err := app.Migrate(ctx, c.databaseURL); err != nil {
		return err
	}
	db, err := app.OpenDatabase(ctx, c.databaseURL, 1)
	if err != nil {
		return err
	}
	defer db.Close()
	if _, err := db.Exec(ctx, poisonSchema); err != nil {
		return err
	}
	for _, t := range tenants {
		if err := t.enrol(ctx, db); err != nil {
			return err
		}
	}
	return nil
}

// firstDay is the earliest that the banks tell of, and that the tenants close.
func (c *cluster) firstDay() calendar.Date {
	return calendar.DateOf(c.began, time.UTC).AddDays(-pastDays)
}

// stop ends all but the two servers, which the stack stops.
func (c *cluster) stop() (err error) {
	for _, child := range c.children {
		err = errors.Join(err, child.kill())
	}
	for _, stop := range slices.Backward(c.stops) {
		stop()
	}
	return err
}
