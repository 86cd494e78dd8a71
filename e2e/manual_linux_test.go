package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/slicex"
)

// exampleDay stands for today in what a page says that a command prints.
const exampleDay = "2026-03-31"

// step is a page's block of shell commands, and the block after it that shows what they print.
type step struct{ commands, output string }

var fenced = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$")

func stepsOf(t *testing.T, page string) (steps []step) {
	text, err := os.ReadFile(filepath.Join("..", page))
	require.NoError(t, err)
	for _, block := range fenced.FindAllStringSubmatch(string(text), -1) {
		if block[1] == "sh" {
			steps = append(steps, step{commands: block[2]})
		} else {
			steps[len(steps)-1].output += block[2]
		}
	}
	return steps
}

// follow runs the steps in one shell, as a reader would in whose home the server has its data.
func follow(t *testing.T, steps []step, home string, server local) {
	for _, tool := range []string{"curl", "jq"} {
		if _, err := exec.LookPath(tool); err != nil {
			t.Skipf("the manual's commands need %s", tool)
		}
	}
	const separator = "\x1e"
	script := strings.Join(slicex.Map(steps, func(s step) string { return s.commands }), "printf '"+separator+"'\n")
	shell := environment{}.spawn(t, t.TempDir(), "env", "HOME="+home, "NO_PROXY=127.0.0.1",
		"PATH="+filepath.Dir(server.command.Path)+":"+os.Getenv("PATH"), "bash", "-euo", "pipefail", "-c", script)
	for n, step := range steps {
		eventually(t, "the end of: "+step.commands, func() (any, bool) {
			select {
			case <-shell.exited:
				return nil, true
			default:
				return nil, strings.Count(shell.stdout.String(), separator) > n
			}
		})
	}
	assert.Zero(t, shell.exitCode())
	assert.Empty(t, shell.stderr.String())
	printed := strings.Split(strings.ReplaceAll(shell.stdout.String(), time.Now().UTC().Format(time.DateOnly),
		exampleDay), separator)
	for n, output := range printed {
		assert.Equal(t, steps[n].output, output, "what this prints:\n%s", steps[n].commands)
	}
	assert.Len(t, printed, len(steps))
}

func TestTheTutorialPrintsWhatItShows(t *testing.T) {
	t.Parallel()
	steps := stepsOf(t, "docs/guides/tutorial.md")
	require.Equal(t, "payloom up --data ~/payloom-tutorial\n", steps[0].commands)
	if left := time.Until(time.Now().Truncate(24 * time.Hour).Add(24 * time.Hour)); left < 2*patience {
		<-time.After(left) // The page works on one day's statement.
	}
	home := dataFolder(t)
	follow(t, steps[1:], home, up(t, filepath.Join(home, "payloom-tutorial")))
}

// followReadme is for a server that was started as `make run` does it.
// The first block has the make targets, which CI runs: see .ci/check-install.
func followReadme(t *testing.T, home string, server local) {
	steps := stepsOf(t, "README.md")
	require.Regexp(t, `^(make (run|test|install) .*\n)+$`, steps[0].commands)
	follow(t, steps[1:], home, server)
}
