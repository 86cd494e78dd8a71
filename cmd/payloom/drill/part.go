package drill

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"sync/atomic"

	"github.com/go-json-experiment/json"
)

// part is one of the processes that the drill kills and starts again.
type part struct {
	name   string
	launch func(ctx context.Context, life int) (running, error)

	lives int
	now   atomic.Pointer[running]
}

// running is one life of a part.
type running struct {
	address string
	kill    func() error
}

// address is empty while the part is down.
func (p *part) address() string {
	if now := p.now.Load(); now != nil {
		return now.address
	}
	return ""
}

func (p *part) start(ctx context.Context) error {
	p.lives++
	now, err := p.launch(ctx, p.lives)
	if err == nil {
		p.now.Store(&now)
	}
	return err
}

// restart persists, as a supervisor would: a process gives up if a link is cut while it starts.
func (p *part) restart(ctx context.Context) error { return persist(ctx, "restart "+p.name, p.start) }

func (p *part) kill() error {
	if now := p.now.Swap(nil); now != nil {
		return now.kill()
	}
	return nil
}

func (c *cluster) launchPostgres(ctx context.Context, _ int) (running, error) {
	server, err := c.stack.StartPostgres(ctx, 0)
	if err != nil {
		return running{}, err
	}
	if c.database == nil {
		c.postgresProgram = server.Program
		if c.database, err = url.Parse(server.URL(databaseName)); err == nil {
			err = server.EnsureDatabase(ctx, databaseName)
		}
	}
	return running{server.Address(), server.Kill}, err
}

func (c *cluster) launchTemporal(ctx context.Context, _ int) (running, error) {
	server, err := c.stack.StartTemporal(ctx, 0, 0)
	if err != nil {
		return running{}, err
	}
	return running{server.Address, server.Kill}, nil
}

func (c *cluster) withSecrets(env []string) []string {
	return slices.Concat(env, []string{
		"PAYLOOM_ALLOW_SANDBOX=true", "PAYLOOM_SANDBOX_SECRET=" + c.secret, "PAYLOOM_ENCRYPTION_KEY=" + c.secret,
	})
}

// ourselves returns a part that is this program, and that logs a line with ready once it is.
func (c *cluster) ourselves(name, ready string, env []string, args ...string) *part {
	env = c.withSecrets(env)
	p := &part{name: name, launch: func(ctx context.Context, life int) (running, error) {
		child, line, err := c.stack.StartChild(ctx, fmt.Sprintf("%s.%d", name, life), ready, env, c.program, args...)
		if err != nil {
			return running{}, err
		}
		var said struct {
			Address string `json:"address"`
		}
		if err := json.Unmarshal([]byte(line), &said); err != nil {
			_ = child.Kill() // The error below says more.
			return running{}, fmt.Errorf("start %s: it said %q: %w", name, line, err)
		}
		return running{said.Address, child.Kill}, nil
	}}
	c.children = append(c.children, p)
	return p
}
