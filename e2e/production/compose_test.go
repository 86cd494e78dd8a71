package production_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"
)

// service has the fields of a Compose service that say what runs.
type service struct {
	Entrypoint, Command []string
	Environment         variables
	Volumes             []struct{ Type, Source, Target string }
	Ports               []struct{ Target string }
}

func (s *site) renderCompose() map[string]service {
	secrets := variables{}
	for _, name := range []string{
		"DATABASE_PASSWORD", "TEMPORAL_PASSWORD", "GRAFANA_PASSWORD", "ENCRYPTION_KEY", "SANDBOX_SECRET",
	} {
		secrets[name] = password
	}
	rendered := s.run(secrets, "docker-compose", "--file", filepath.Join(repository, "deploy/compose/compose.yaml"),
		"config")
	var project struct{ Services map[string]service }
	// Compose leaves a dollar sign doubled until it starts the container.
	require.NoError(s.t, yaml.Unmarshal([]byte(strings.ReplaceAll(rendered, "$$", "$")), &project))
	return project.Services
}

// The images of PostgreSQL and Temporal are not run: the site's servers stand in for them.
func TestComposesServicesTakeAPayment(t *testing.T) {
	s := openSite(t)
	s.createDatabase()
	services := s.renderCompose()
	listening := map[string]ports{}
	for _, name := range []string{"migrate", "sandbox", "api", "worker"} {
		service := services[name]
		service.Environment = imageVariables(t).with(service.Environment)
		listening[name], services[name] = listenOnLoopback(t, service.Environment, service.Command[0]), service
		for _, published := range service.Ports {
			require.Contains(t, listening[name], published.Target, "%s does not listen on a port it publishes", name)
		}
	}
	local := strings.NewReplacer(
		"postgres://payloom:"+password+"@postgres/payloom", databaseURL(s.primary), "temporal:7233", s.temporal.Address,
		"api:8080", listening["api"]["8080"], "sandbox:8090", listening["sandbox"]["8090"],
	)
	prepare := func(name string) (env variables, command []string) {
		service := services[name]
		env = variables{}
		for variable, value := range service.Environment {
			if env[variable] = local.Replace(value); strings.HasSuffix(variable, "TEMPORAL_NAMESPACE") {
				env[variable] += "-new" // The development server is born with "default", so that would not be made.
			}
		}
		for _, volume := range service.Volumes {
			path := filepath.Join(t.TempDir(), "volume")
			if volume.Type == "bind" {
				write(t, path, local.Replace(read(t, volume.Source)))
			}
			for variable, value := range env {
				if value == volume.Target {
					env[variable] = path
				}
			}
			for n, arg := range service.Command {
				if arg == volume.Target {
					service.Command[n] = path
				}
			}
		}
		return env, append(service.Entrypoint, service.Command...)
	}

	env, command := prepare("temporal-namespace")
	s.run(env, command...)
	s.run(env, command...) // It runs at every start.
	env, command = prepare("migrate")
	s.payloom(env, command...)
	c := &caller{t: t, url: "http://" + listening["api"]["8080"]}
	c.apiKey = s.payloom(env, "keys", "create", "--tenant", "default")
	for _, name := range []string{"sandbox", "api", "worker"} {
		env, command := prepare(name)
		s.start(name, env, command...)
	}

	wallet := c.must(request{accounts, "wallet", `{"currency": "USD", "owner": "ana"}`})
	c.awaitPaid(c.must(request{payments, "top-up", payment(wallet, "succeed")}))
	await(t, "the sandbox's callback has come", func() bool { return s.primary.count(t, `inbox`) > 0 })
	s.payloom(env, "verify")
}
