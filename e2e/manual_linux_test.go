package e2e

import (
	"net/url"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/dev/devstack"
)

// goingLive needs a bare PostgreSQL with a standby, so the tests in e2e/production run its commands.
const goingLive = "docs/guides/going-live.md"

// startsServer is the step with which a page gets empty books and a clock of its own.
var startsServer = regexp.MustCompile(`^payloom up --data ~/([a-z-]+)\n$`)

func TestTheGuidesPrintWhatTheyShow(t *testing.T) {
	t.Parallel()
	for _, page := range append(pagesIn(t, "docs/start"), pagesIn(t, "docs/guides")...) {
		t.Run(strings.TrimSuffix(path.Base(page), ".md"), func(t *testing.T) {
			t.Parallel()
			if page == goingLive {
				assert.NotEmpty(t, namesIn(t, regexp.MustCompile(regexp.QuoteMeta(path.Base(page))), "production"))
				return
			}
			steps, home := stepsOf(t, page), dataFolder(t)
			if len(steps) == 0 {
				return
			}
			if path.Dir(page) == "docs/guides" && !*slow {
				t.Skip("each guide needs servers of its own: use -slow, or make check-guides")
			}
			needTools(t, "curl", "jq")
			if folder := startsServer.FindStringSubmatch(steps[0].commands); folder != nil {
				require.Empty(t, steps[0].output, "what the server prints is not compared")
				if left := time.Until(time.Now().Truncate(24 * time.Hour).Add(24 * time.Hour)); left < 2*patience {
					<-time.After(left) // A page may work on one day's statement.
				}
				up(t, filepath.Join(home, folder[1]))
				steps = steps[1:]
			}
			follow(t, steps, home)
		})
	}
}

// followReadme is for a home in which a server was started as `make run` does it.
func followReadme(t *testing.T, home string) {
	needTools(t, "curl", "jq")
	follow(t, stepsOf(t, "README.md"), home)
}

func needTools(t *testing.T, tools ...string) {
	for _, tool := range tools {
		if _, err := exec.LookPath(tool); err != nil {
			require.Empty(t, os.Getenv("CI"), "the manual's commands need %s", tool)
			t.Skipf("the manual's commands need %s", tool)
		}
	}
}

// readersPort is where a page has the reader's own program listen. The test puts a free port in its place.
var readersPort = regexp.MustCompile(`\b3000\b`)

// follow runs the steps in one shell and an empty folder, as a reader would whose home that is.
func follow(t *testing.T, steps []step, home string) {
	const (
		separator = "\x1e"
		// What a page has started in the background ends with the shell, also after a failure.
		prelude = "trap 'kill $(jobs -p) 2>/dev/null || true' EXIT\n"
	)
	script := strings.Join(slicex.Map(steps, func(s step) string { return s.commands }), "printf '"+separator+"'\n")
	if strings.Contains(script, "python3") {
		needTools(t, "python3")
	}
	payloom, err := program()
	require.NoError(t, err)
	shell := environment{}.spawn(t, t.TempDir(), "env", "-u", "PAYLOOM_ALLOW_SANDBOX", "HOME="+home,
		"NO_PROXY=127.0.0.1", "PATH="+filepath.Dir(payloom)+":"+os.Getenv("PATH"),
		"bash", "-euo", "pipefail", "-c", prelude+readersPort.ReplaceAllString(script, freePort(t)))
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
	exitCode := shell.exitCode()
	printed := strings.Split(shell.stdout.String(), separator)
	assert.Zero(t, exitCode, "of the shell, which stopped in:\n%s", steps[len(printed)-1].commands)
	assert.Empty(t, shell.stderr.String())
	for n, output := range printed {
		assert.True(t, steps[n].shows(output), "this:\n%s\nprints:\n%s\nbut the page shows:\n%s",
			steps[n].commands, output, steps[n].output)
	}
	assert.Len(t, printed, len(steps))
}

func freePort(t *testing.T) string {
	listener, err := devstack.Listen(0)
	require.NoError(t, err)
	defer listener.Close()
	return (&url.URL{Host: listener.Addr().String()}).Port()
}
