package production_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var fenced = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$")

// The other guides need only `payloom up`, and are run by the tests of e2e.
func TestGoingLivePrintsWhatItShows(t *testing.T) {
	s := openSite(t)
	standby := s.primary.startStandby(t)
	await(t, "the standby is streaming", func() bool {
		return s.primary.countIn(t, "postgres", `pg_stat_replication WHERE state = 'streaming'`) == 1
	})

	const separator = "\x1e"
	script := `trap 'kill $(jobs -p) 2>/dev/null || true' EXIT; cd "$FOLDER"` + "\n"
	var commands, shown []string
	for _, block := range fenced.FindAllStringSubmatch(read(t, repository, "docs/guides/going-live.md"), -1) {
		if block[1] == "sh" {
			script += block[2] + "printf '" + separator + "'\n"
			commands, shown = append(commands, block[2]), append(shown, "")
		} else {
			shown[len(shown)-1] += block[2]
		}
	}
	api := freeAddress(t)
	_, port, _ := strings.Cut(api, ":")
	printed := strings.Split(s.run(variables{
		"ADMIN_URL": s.primary.URL("postgres"), "DATABASE": s.primary.Address() + "," + standby.Address() + "/payloom",
		"TEMPORAL_ADDRESS": s.temporal.Address, "PUBLIC_URL": "http://" + api, "PAYLOOM_URL": "http://" + api,
		"PAYLOOM_PORT": port, "FOLDER": t.TempDir(),
	}, "bash", "-euo", "pipefail", "-c", script), separator)

	require.Len(t, printed, len(commands)+1)
	for n, command := range commands {
		assert.Equal(t, shown[n], printed[n], "what this prints:\n%s", command)
	}
}
