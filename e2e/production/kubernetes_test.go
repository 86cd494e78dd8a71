package production_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const sandboxChannel = `channels:
  - {name: sandbox, type: sandbox, tenant: default, settings: {url: %q, secret: {env: PAYLOOM_SANDBOX_SECRET}}}`

// cluster is the manifests, applied.
type cluster struct {
	*caller
	site *site
	pods []*pod
	// command has the variables with which the program's commands run, as if in a pod.
	command    variables
	sandboxURL string
}

// apply takes the manual's steps for Kubernetes. The sandbox is the user's channel.
func (s *site) apply(servers ...database) *cluster {
	t, front := s.t, openGateway(s.t)
	sandbox := imageVariables(t).with(variables{"PAYLOOM_SANDBOX_SECRET": password})
	sandboxURL := "http://" + listenOnLoopback(t, sandbox, "sandbox")["8090"]
	s.start("sandbox", sandbox, "sandbox", "--data", t.TempDir())

	secret := variables{
		"PAYLOOM_DATABASE_URL": databaseURL(servers...), "PAYLOOM_ENCRYPTION_KEY": password,
		"PAYLOOM_SANDBOX_SECRET": password, "PAYLOOM_ALLOW_SANDBOX": "true",
	}
	m := s.renderManifests(secret)
	settings, files := m.holding("PAYLOOM_PUBLIC_URL"), m.holding("payloom.yaml")
	settings["PAYLOOM_PUBLIC_URL"], settings["PAYLOOM_TEMPORAL_ADDRESS"] = front.URL, s.temporal.Address
	files["payloom.yaml"] = strings.Replace(files["payloom.yaml"], "channels: []",
		fmt.Sprintf(sandboxChannel, sandboxURL), 1)

	createNamespace := regexp.MustCompile(`(?m)^temporal operator namespace create .*$`).
		FindString(read(t, repository, "docs/reference/deployment.md"))
	require.NotEmpty(t, createNamespace)
	s.run(variables{"TEMPORAL_ADDRESS": s.temporal.Address}, "sh", "-c", createNamespace)

	job, env := m.prepare(m.get("Job", "payloom-migrate").Spec.Template)
	s.payloom(env, job.Args...)
	apiKey := s.payloom(env, "keys", "create", "--tenant", "default", "--scope", "read,write,treasury")

	pods := m.startPods()
	require.Len(t, pods, 4)
	front.route(m, pods)
	awaitReady(t, pods)
	for _, p := range pods {
		scraped := p.ports[p.template.Metadata.Annotations["prometheus.io/port"]]
		assert.True(t, answers(t.Context(), scraped, "/metrics"), "Prometheus can read %s", p.name)
	}
	return &cluster{
		caller: &caller{t: t, url: front.URL, apiKey: apiKey}, site: s, pods: pods, sandboxURL: sandboxURL,
		command: pods[0].env.with(variables{"PAYLOOM_URL": front.URL, "PAYLOOM_API_KEY": apiKey}),
	}
}

const (
	accounts     = "/v1/accounts"
	transactions = "/v1/transactions"
	payments     = "/v1/payments"
	payouts      = "/v1/payouts"

	awaitingStandby = `pg_stat_activity WHERE wait_event = 'SyncRep'`
)

func TestTheManifestsLoseNothingInAFailover(t *testing.T) {
	s := openSite(t)
	s.createDatabase()
	synchronous := s.primary.startStandby(t)
	asynchronous := synchronous.startStandby(t)
	s.primary.set(t, "synchronous_standby_names", "*")
	await(t, "the standby is synchronous", func() bool {
		return s.primary.count(t, `pg_stat_replication WHERE sync_state = 'sync'`) == 1
	})
	c := s.apply(s.primary, asynchronous, synchronous)
	began := time.Now().UTC()

	cash := c.must(request{accounts, "cash", `{"currency": "USD", "type": "asset"}`})
	wallet := c.must(request{accounts, "wallet", `{"currency": "USD", "owner": "ana"}`})
	deposit := func(amount string) string {
		return fmt.Sprintf(`{"postings": [{"from": %q, "to": %q, "amount": %q, "currency": "USD"}]}`,
			cash.ID, wallet.ID, amount)
	}
	c.must(request{transactions, "funds", deposit("10000.00")})
	unpaid := c.must(request{payments, "unpaid", payment(wallet, "manual")})
	l := c.startLoad(map[string]string{
		accounts: `{"currency": "USD", "owner": "newcomer"}`, transactions: deposit("1.00"),
		payments: payment(wallet, "succeed"),
		payouts: fmt.Sprintf(`{"from": %q, "amount": "2.00", "currency": "USD", "channel": "sandbox",
			"destination": {"account": "12345678"}}`, wallet.ID),
	})
	l.awaitMore(20, accounts, transactions, payments, payouts)
	await(t, "payouts are leaving", func() bool {
		return s.primary.count(t, `orders WHERE kind = 'payout' AND status = 'paid'`) > 0
	})

	t.Log("The standby is cut off, so the primary has commits that are nowhere else. Clients give up and repeat.")
	synchronous.set(t, "primary_conninfo", "")
	await(t, "the standby is cut off", func() bool { return s.primary.count(t, `pg_stat_replication`) == 0 })
	awaitRepeats := func() {
		enough := c.timeouts.Load() + 12
		await(t, "clients have repeated their requests", func() bool {
			return c.timeouts.Load() >= enough || !c.pods[0].ready.Load()
		})
	}
	awaitRepeats()
	require.Positive(t, s.primary.count(t, awaitingStandby))
	t.Log("Somebody cancels the commits that wait, which PostgreSQL then shows to everybody.")
	s.primary.exec(t, `SELECT pg_cancel_backend(pid) FROM `+awaitingStandby)
	awaitRepeats()

	t.Log("The primary is lost, and the synchronous standby is promoted.")
	s.primary.destroy(t)
	synchronous.exec(t, `SELECT pg_promote()`)
	promoted := time.Now()
	l.awaitMore(1, accounts, transactions, payments, payouts)
	t.Logf("Every kind of request was acknowledged again after %s.", time.Since(promoted).Round(poll))
	l.awaitMore(20, accounts, transactions, payments, payouts)
	l.stop()
	awaitReady(t, c.pods)

	buyer := &caller{t: t, url: c.sandboxURL}
	buyer.must(request{path: "/orders/" + unpaid.OrderNo + "/pay", key: "pay"})
	await(t, "every order is paid", func() bool {
		require.Zero(t, synchronous.count(t, `restores`), "nothing was lost, so nobody should be needed")
		require.Zero(t, synchronous.count(t, `orders WHERE status IN ('failed', 'canceled')`))
		return synchronous.count(t, `orders WHERE status <> 'paid'`) == 0
	})
	t.Logf("Every order was paid after %s, of %d requests.", time.Since(promoted).Round(poll), len(l.acknowledged))

	for r, first := range l.acknowledged {
		assert.Equal(t, first.ID, c.must(r).ID, "what was acknowledged under %s is still there", r.key)
	}
	assert.Equal(t, l.count(accounts), synchronous.count(t, `accounts WHERE owner = 'newcomer'`))
	assert.Equal(t, 1+l.count(payments)+l.count(payouts), synchronous.count(t, `orders`))
	balance := 10000 + l.count(transactions) + 3*(1+l.count(payments)) - 2*l.count(payouts)
	assert.Equal(t, fmt.Sprint(balance, ".00"), c.must(request{path: accounts + "/" + wallet.ID}).Balance)
	c.reconcileSince(began)
	assert.Zero(t, synchronous.count(t, `breaks`), "the sandbox did what the books say, and no more")
	assert.Zero(t, synchronous.count(t, `orders WHERE status <> 'settled'`))
	s.payloom(c.command, "verify")

	t.Log("The new primary is lost too. Its standby was asynchronous, so a person must look before money leaves.")
	synchronous.destroy(t)
	asynchronous.exec(t, `SELECT pg_promote()`)
	await(t, "a restore has begun", func() bool { return asynchronous.count(t, `restores`) == 1 })

	terminate(t, c.pods)
}

// reconcileSince reconciles today, and yesterday if the test began then.
func (c *cluster) reconcileSince(began time.Time) {
	const day = 24 * time.Hour
	for date := began.Truncate(day); date.Before(time.Now()); date = date.Add(day) {
		c.site.payloom(c.command, "reconcile", "--channel", "sandbox", "--date", date.Format(time.DateOnly))
	}
}
