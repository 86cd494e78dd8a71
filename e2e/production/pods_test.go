package production_test

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/dev/devstack"
)

// direct uses no proxy, so that nothing leaves loopback.
var direct = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 32}}

// pod is a process that is probed as the kubelet would probe it.
type pod struct {
	name     string
	template podTemplate
	env      variables
	process  *devstack.Child
	// ports are by number and by name.
	ports       ports
	ready       atomic.Bool
	stopProbing func()
}

// startPods starts every Deployment's least number of replicas.
func (m *manifests) startPods() (pods []*pod) {
	for _, deployment := range m.all("Deployment") {
		for n := range m.replicas(deployment.Metadata.Name) {
			pods = append(pods, m.startPod(fmt.Sprint(deployment.Metadata.Name, "-", n), deployment.Spec.Template))
		}
	}
	return pods
}

func (m *manifests) startPod(name string, template podTemplate) *pod {
	c, env := m.prepare(template)
	p := &pod{name: name, template: template, env: env, ports: listenOnLoopback(m.t, env, c.Args[0])}
	for _, port := range c.Ports {
		require.Contains(m.t, p.ports, port.ContainerPort, "%s does not listen on a port that it declares", name)
		p.ports[port.Name] = p.ports[port.ContainerPort]
	}
	p.process = m.start(name, env, c.Args...)

	ctx, cancel := context.WithCancel(m.t.Context())
	var probes sync.WaitGroup
	probes.Go(func() {
		survives := func(passes bool) bool { return assert.True(m.t, passes, "Kubernetes would restart %s", name) }
		p.watch(ctx, c.StartupProbe, func(passes bool) bool { survives(passes); return false })
		probes.Go(func() { p.watch(ctx, c.LivenessProbe, survives) })
		p.watch(ctx, c.ReadinessProbe, func(passes bool) bool { p.ready.Store(passes); return true })
	})
	p.stopProbing = func() { cancel(); probes.Wait() }
	m.t.Cleanup(p.stopProbing)
	return p
}

// watch reports each success, and each failure from the probe's threshold on, until report returns false.
// What a probe leaves out has Kubernetes' default.
func (p *pod) watch(ctx context.Context, probe probe, report func(passes bool) bool) {
	ticks := time.NewTicker(time.Duration(cmp.Or(probe.PeriodSeconds, 10)) * time.Second)
	defer ticks.Stop()
	for failures := 0; ctx.Err() == nil; {
		attempt, cancel := context.WithTimeout(ctx, time.Duration(cmp.Or(probe.TimeoutSeconds, 1))*time.Second)
		passes := answers(attempt, p.ports[probe.HTTPGet.Port], probe.HTTPGet.Path)
		cancel()
		if failures++; passes {
			failures = 0
		}
		decided := passes || (failures >= cmp.Or(probe.FailureThreshold, 3) && ctx.Err() == nil)
		if decided && !report(passes) {
			return
		}
		select {
		case <-ticks.C:
		case <-ctx.Done():
		}
	}
}

func answers(ctx context.Context, address, path string) bool {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+address+path, nil)
	if err != nil || address == "" {
		return false
	}
	response, err := direct.Do(request)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode == http.StatusOK
}

func awaitReady(t *testing.T, pods []*pod) {
	t.Helper()
	for _, p := range pods {
		await(t, p.name+" is ready", p.ready.Load)
	}
}

// terminate deletes the pods as Kubernetes does, and expects each to exit by itself within its grace period.
func terminate(t *testing.T, pods []*pod) {
	var all sync.WaitGroup
	for _, p := range pods {
		all.Go(func() {
			p.stopProbing()
			assert.NoError(t, p.process.Terminate(time.Duration(p.template.Spec.GraceSeconds)*time.Second), p.name)
		})
	}
	all.Wait()
}

// gateway hands requests in turn to the ready pods that the route leads to.
type gateway struct {
	*httptest.Server
	backends atomic.Pointer[[]backend]
	turn     atomic.Uint64
}

type backend struct {
	pod   *pod
	proxy http.Handler
}

func openGateway(t *testing.T) *gateway {
	g := &gateway{}
	g.backends.Store(new([]backend))
	g.Server = httptest.NewServer(g)
	t.Cleanup(g.Close)
	return g
}

func (g *gateway) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	ready := slices.DeleteFunc(slices.Clone(*g.backends.Load()), func(b backend) bool { return !b.pod.ready.Load() })
	if len(ready) == 0 {
		w.WriteHeader(http.StatusServiceUnavailable)
		return
	}
	ready[g.turn.Add(1)%uint64(len(ready))].proxy.ServeHTTP(w, r)
}

// route follows the HTTPRoute to its Service, and that to the pods which it selects.
func (g *gateway) route(m *manifests, pods []*pod) {
	ref := m.get("HTTPRoute", "payloom").Spec.Rules[0].BackendRefs[0]
	service := m.get("Service", ref.Name).Spec
	require.Equal(m.t, ref.Port, service.Ports[0].Port)
	var selector map[string]string
	require.NoError(m.t, service.Selector.Decode(&selector))

	var backends []backend
	for _, p := range pods {
		selected := true
		for label, value := range selector {
			selected = selected && p.template.Metadata.Labels[label] == value
		}
		if selected {
			target := &url.URL{Scheme: "http", Host: p.ports[service.Ports[0].TargetPort]}
			proxy := httputil.NewSingleHostReverseProxy(target)
			proxy.Transport, proxy.ErrorLog = direct.Transport, log.New(io.Discard, "", 0)
			backends = append(backends, backend{p, proxy})
		}
	}
	require.Len(m.t, backends, 2, "the route leads to both APIs")
	g.backends.Store(&backends)
}
