package up

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/payloom/payloom/console"
	"github.com/payloom/payloom/internal/app"
	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/dev/devstack"
	"github.com/payloom/payloom/internal/staff/identity/keys"
)

// Env is how to reach a local platform.
type Env struct {
	URL             string
	APIKey          keys.Secret
	OperatorKey     keys.Secret // with which one of the first operators proposes
	DatabaseURL     string
	TemporalAddress string
	TemporalUIURL   string
	SandboxURL      string
	MetricsURL      string
}

func envPath(dir string) string { return filepath.Join(dir, "env") }

// LoadEnvCommand is what a shell needs to load the env file, if that is in the usual place.
func LoadEnvCommand() string {
	dir, err := devstack.DefaultDir()
	if err != nil {
		dir = "DATA_FOLDER"
	}
	return ". " + forShell(envPath(cmp.Or(os.Getenv("PAYLOOM_DATA"), dir)))
}

// removeEnv deletes the last run's file, so that the file exists only when the platform is ready.
func removeEnv(dir string) error {
	if err := os.Remove(envPath(dir)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func writeEnv(dir string, env Env) error {
	var lines strings.Builder
	for _, variable := range [][2]string{
		{"URL", env.URL},
		{"API_KEY", string(env.APIKey)},
		{"OPERATOR_KEY", string(env.OperatorKey)},
		{"DATABASE_URL", env.DatabaseURL},
		{"TEMPORAL_ADDRESS", env.TemporalAddress},
		{"TEMPORAL_UI_URL", env.TemporalUIURL},
		{"SANDBOX_URL", env.SandboxURL},
		{"METRICS_URL", env.MetricsURL},
		{"LOCAL_DATA", dir},
	} {
		fmt.Fprintf(&lines, "export PAYLOOM_%s=%s\n", variable[0], forShell(variable[1]))
	}
	return writePrivately(envPath(dir), lines.String())
}

// No shell expands these in an assignment.
var shellSafe = regexp.MustCompile(`^[A-Za-z0-9_./:@=?%+-]*$`)

func forShell(word string) string {
	if shellSafe.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

// writePrivately replaces a file in one step, so that no reader and no crash sees half of it.
func writePrivately(path, text string) error {
	draft := path + ".new"
	if err := os.WriteFile(draft, []byte(text), 0o600); err != nil {
		return err
	}
	return os.Rename(draft, path)
}

// keep returns the secret that is stored at path if it is still good, or else stores a new one.
func keep(path string, good func(string) (bool, error), create func() (string, error)) (string, error) {
	stored, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	ok, err := good(string(stored))
	if err != nil {
		return string(stored), err
	}
	if ok {
		return string(stored), nil
	}
	secret, err := create()
	if err != nil {
		return "", err
	}
	return secret, writePrivately(path, secret)
}

func ensureSecret(dir, name string) (string, error) {
	return keep(filepath.Join(dir, name),
		func(stored string) (bool, error) { return stored != "", nil },
		func() (string, error) { return rand.Text() + rand.Text(), nil })
}

// ensureKey returns the folder's API key.
func ensureKey(ctx context.Context, dir, databaseURL string) (keys.Secret, error) {
	db, err := app.OpenDatabase(ctx, databaseURL, 1)
	if err != nil {
		return "", err
	}
	defer db.Close()
	service := keys.NewService(db)
	if err := service.EnsureTenant(ctx, Tenant, ""); err != nil {
		return "", err
	}
	return keepKey(ctx, service, filepath.Join(dir, "api-key"), func() (keys.Secret, error) {
		return service.Create(ctx, access.CommandLine(Tenant), "", access.AllScopes)
	})
}

// keepKey returns the key that is stored at path, and makes another only if that one is missing or revoked.
func keepKey(
	ctx context.Context, service *keys.Service, path string, create func() (keys.Secret, error),
) (keys.Secret, error) {
	secret, err := keep(path,
		func(stored string) (bool, error) {
			_, err := service.Authenticate(ctx, keys.Secret(stored))
			if problem.Is(err, problem.Unauthorized) {
				return false, nil
			}
			return err == nil, err
		},
		func() (string, error) {
			secret, err := create()
			return string(secret), err
		})
	return keys.Secret(secret), err
}

func printWelcome(dir string, env Env, signIn string) {
	fmt.Printf(`
Payloom is ready. Ctrl-C stops it.

  Console      %s
  API          %s
  Reference    %s
  Temporal UI  %s
  Sandbox      %s
  Log          %s

Sign in to the console as one of these. What one proposes, another can approve:

%s
Open an account from another terminal:

  . %s && curl $PAYLOOM_URL/v1/accounts -H "Authorization: Bearer $PAYLOOM_API_KEY" -H 'Idempotency-Key: first-account' -d '{"currency": "USD"}'

`, env.URL+console.Root, env.URL, env.URL+"/reference", env.TemporalUIURL, env.SandboxURL, logPath(dir), signIn,
		forShell(envPath(dir)))
}
