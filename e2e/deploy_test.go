package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func repositoryFile(t *testing.T, path string) string {
	text, err := os.ReadFile(filepath.Join("..", path))
	require.NoError(t, err)
	return string(text)
}

func TestEveryAlertHasARunbookEntryAndATest(t *testing.T) {
	t.Parallel()
	runbook, tests := repositoryFile(t, "docs/reference/operations.md"), repositoryFile(t, "deploy/prometheus/alerts_test.yml")
	alerts := regexp.MustCompile(`alert: (\w+)`).FindAllStringSubmatch(repositoryFile(t,
		"deploy/prometheus/alerts.yml"), -1)
	require.NotEmpty(t, alerts)
	for _, alert := range alerts {
		assert.Equal(t, 1, strings.Count(runbook, "\n### "+alert[1]+"\n"), "entries for %s", alert[1])
		assert.GreaterOrEqual(t, strings.Count(tests, `alertname="`+alert[1]+`"`), 2, "tests of %s", alert[1])
	}
}

// A variable that no flag reads is ignored without a word.
func TestDeploymentsSetOnlyWhatTheProgramReads(t *testing.T) {
	t.Parallel()
	s := start(t, withoutWorker)
	env := s.production(nil)
	read := env.run(t, "api", "--help") + env.run(t, "sandbox", "--help")
	for _, file := range []string{"compose/payloom.yaml", "kubernetes/base/payloom.yaml"} {
		read += repositoryFile(t, "deploy/"+file)
		env.launch(t, "api", "--config", filepath.Join("..", "deploy", file)).awaitURL()
	}
	variables := namesIn(t, regexp.MustCompile(`PAYLOOM_\w+`), filepath.Join("..", "deploy"))
	require.NotEmpty(t, variables)
	for _, variable := range variables {
		assert.Regexp(t, variable+`\b`, read)
	}
}
