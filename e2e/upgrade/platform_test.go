package upgrade

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/require"
)

const (
	startPatience = 5 * time.Minute // The first start may have to install PostgreSQL and Temporal.
	patience      = time.Minute
	pause         = 100 * time.Millisecond
)

// platform is a run of `payloom up`. It is spoken to in plain JSON, since no client fits both builds.
type platform struct {
	t       *testing.T
	program string
	env     map[string]string // its env file
	stop    func()
}

func cleanEnvironment() []string {
	return slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "PAYLOOM_")
	})
}

func up(t *testing.T, program, folder, port string) *platform {
	t.Helper()
	log, err := os.Create(filepath.Join(t.TempDir(), "up.log"))
	require.NoError(t, err)
	defer log.Close()
	said := func() string {
		text, _ := os.ReadFile(log.Name()) // It was made above.
		return string(text)
	}
	command := exec.CommandContext(t.Context(), program, "up", "--data", folder, "--port", port)
	command.Env, command.Stdout, command.Stderr = cleanEnvironment(), log, log
	command.Cancel, command.WaitDelay = func() error { return command.Process.Signal(syscall.SIGTERM) }, patience
	require.NoError(t, command.Start())
	exited, markExited := context.WithCancel(context.WithoutCancel(t.Context()))
	go func() {
		defer markExited()
		_ = command.Wait() // The exit code tells.
	}()
	t.Cleanup(func() { <-exited.Done() })

	p := &platform{t: t, program: program, env: map[string]string{}, stop: func() {
		require.NoError(t, command.Cancel())
		<-exited.Done()
		require.Zero(t, command.ProcessState.ExitCode(), said())
	}}
	p.untilWithin(startPatience, "up is ready", func() bool {
		require.NoError(t, exited.Err(), said())
		return strings.Contains(said(), "Payloom is ready")
	})
	file, err := os.ReadFile(filepath.Join(folder, "env"))
	require.NoError(t, err)
	for line := range strings.Lines(string(file)) {
		name, value, _ := strings.Cut(strings.TrimPrefix(strings.TrimSpace(line), "export PAYLOOM_"), "=")
		p.env[name] = strings.Trim(value, "'")
	}
	return p
}

func (p *platform) until(what string, holds func() bool) {
	p.t.Helper()
	p.untilWithin(patience, what, holds)
}

func (p *platform) untilWithin(limit time.Duration, what string, holds func() bool) {
	p.t.Helper()
	for deadline := time.Now().Add(limit); !holds(); time.Sleep(pause) {
		require.True(p.t, time.Now().Before(deadline), "gave up waiting until %s", what)
	}
}

func (p *platform) port() string {
	address, err := url.Parse(p.env["URL"])
	require.NoError(p.t, err)
	return address.Port()
}

// try runs a command of the same build with the env file loaded, and returns what it printed and its exit code.
func (p *platform) try(args ...string) (stdout, stderr string, code int) {
	var out, errs strings.Builder
	command := exec.CommandContext(p.t.Context(), p.program, args...)
	command.Env, command.Stdout, command.Stderr = cleanEnvironment(), &out, &errs
	for name, value := range p.env {
		command.Env = append(command.Env, "PAYLOOM_"+name+"="+value)
	}
	_ = command.Run() // The exit code tells.
	return out.String(), errs.String(), command.ProcessState.ExitCode()
}

func (p *platform) run(args ...string) string {
	p.t.Helper()
	stdout, stderr, code := p.try(args...)
	require.Zero(p.t, code, "payloom %s:\n%s%s", strings.Join(args, " "), stdout, stderr)
	return strings.TrimSpace(stdout)
}

func (p *platform) send(method, address, body string, header http.Header) []byte {
	p.t.Helper()
	request, err := http.NewRequestWithContext(p.t.Context(), method, address, strings.NewReader(body))
	require.NoError(p.t, err)
	request.Header = header
	response, err := http.DefaultClient.Do(request)
	require.NoError(p.t, err)
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	require.NoError(p.t, err)
	require.Less(p.t, response.StatusCode, http.StatusMultipleChoices, "%s %s: %s", method, address, reply)
	return reply
}

func (p *platform) download(path string) []byte {
	p.t.Helper()
	return p.send(http.MethodGet, p.env["URL"]+"/v1/"+path, "", p.bearer())
}

func (p *platform) bearer() http.Header {
	return http.Header{"Authorization": {"Bearer " + p.env["API_KEY"]}}
}

func (p *platform) get(path string) fields {
	p.t.Helper()
	return flatten(p.t, p.download(path))
}

// call is a POST that can be repeated.
type call struct{ key, idempotencyKey, path, body string }

func (p *platform) do(c call) fields {
	p.t.Helper()
	return flatten(p.t, p.send(http.MethodPost, p.env["URL"]+"/v1/"+c.path, c.body, http.Header{
		"Authorization": {"Bearer " + c.key}, "Idempotency-Key": {c.idempotencyKey},
	}))
}

func (p *platform) post(path, format string, args ...any) fields {
	p.t.Helper()
	return p.do(call{p.env["API_KEY"], rand.Text(), path, fmt.Sprintf(format, args...)})
}

// await reads an object until a field has one of the values.
func (p *platform) await(path, field string, values ...string) (object fields) {
	p.t.Helper()
	p.until(fmt.Sprintf("%s has %s in %v", path, field, values), func() bool {
		object = p.get(path)
		return slices.Contains(values, object[field])
	})
	return object
}

// payAtSandbox lets a waiting order succeed.
func (p *platform) payAtSandbox(order fields) {
	p.t.Helper()
	p.send(http.MethodPost, p.env["SANDBOX_URL"]+"/orders/"+order["order_no"]+"/pay", "", http.Header{})
}

// fields has each value of a JSON document under its path, as in "splits/0/amount".
type fields map[string]string

func flatten(t *testing.T, document []byte) fields {
	t.Helper()
	found := fields{}
	for decoder := jsontext.NewDecoder(bytes.NewReader(document)); ; {
		token, err := decoder.ReadToken()
		if errors.Is(err, io.EOF) {
			return found
		}
		require.NoError(t, err)
		within, count := decoder.StackIndex(decoder.StackDepth())
		if isName := within == '{' && count%2 == 1; !isName && !strings.ContainsRune("{}[]", rune(token.Kind())) {
			found[strings.TrimPrefix(string(decoder.StackPointer()), "/")] = token.String()
		}
	}
}
