package e2e

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// step is a page's block of shell commands, and the block after it that shows what they print.
type step struct{ commands, output string }

var (
	// strayCode is any other way in which Markdown shows a block of code.
	strayCode = regexp.MustCompile("^(    |\t|[ >*-]*(```|~~~))|<pre")
	// onlyMake is a block that builds or tests Payloom, which no test can do from inside a test.
	onlyMake   = regexp.MustCompile(`^(make [a-z-]+( +#.*)?\n)+$`)
	makeTarget = regexp.MustCompile(`(?m)^make ([a-z-]+)`)
	anyDay     = regexp.MustCompile(`\b20\d\d-\d\d(-\d\d)?`)
)

// stepsOf returns the steps that a test must run. For a block of make targets, it checks that CI runs each.
func stepsOf(t *testing.T, page string) []step {
	steps, err := parseSteps(repositoryFile(t, page))
	require.NoError(t, err, page)
	ci := repositoryFile(t, ".ci/run") + repositoryFile(t, ".ci/check-install")
	return slices.DeleteFunc(steps, func(s step) bool {
		if !onlyMake.MatchString(s.commands) || s.output != "" {
			return false
		}
		for _, target := range makeTarget.FindAllStringSubmatch(s.commands, -1) {
			assert.True(t, regexp.MustCompile(`(?m)^[^#"\n]*\bmake (.* )?`+target[1]+`( |$)`).MatchString(ci),
				"%s has `%s`, which CI does not run", page, target[0])
		}
		return true
	})
}

// parseSteps refuses every block that is neither commands nor their output, so that none can escape the test.
func parseSteps(page string) (steps []step, err error) {
	var block *string
	var outputMayFollow bool
	for line := range strings.Lines(page) {
		switch text := strings.TrimSuffix(line, "\n"); {
		case block != nil && text == "```":
			block = nil
		case block != nil:
			*block += line
		case text == "```sh":
			steps = append(steps, step{})
			block, outputMayFollow = &steps[len(steps)-1].commands, true
		case (text == "```text" || text == "```json") && outputMayFollow:
			block, outputMayFollow = &steps[len(steps)-1].output, false
		case strayCode.MatchString(text):
			return nil, fmt.Errorf("%q begins a block that is neither sh, nor text or json right after sh", text)
		case text != "":
			outputMayFollow = false
		}
	}
	if block != nil {
		return nil, errors.New("the last block does not end")
	}
	return steps, nil
}

// shows reports whether the page shows what was printed. In the page, a day or a month stands for any other,
// and an ellipsis for any part of one line.
func (s step) shows(printed string) bool {
	pattern := strings.ReplaceAll(regexp.QuoteMeta(anyDay.ReplaceAllString(s.output, "DAY")), "…", ".+")
	return regexp.MustCompile("^" + pattern + "$").MatchString(anyDay.ReplaceAllString(printed, "DAY"))
}

func TestNoBlockOfAPageEscapesItsTest(t *testing.T) {
	t.Parallel()
	const commands = "```sh\necho 1\n```\n"
	steps, err := parseSteps(commands + "\n```text\n1\n```\n\nThen:\n\n" + commands)
	require.NoError(t, err)
	assert.Equal(t, []step{{"echo 1\n", "1\n"}, {"echo 1\n", ""}}, steps)

	for _, page := range []string{
		"```bash\nls\n```\n", "```\nls\n```\n", "~~~sh\nls\n~~~\n", "    ls\n", "- List:\n  ```sh\n  ls\n  ```\n",
		"> ```sh\n> ls\n> ```\n", "<pre>ls</pre>\n", "```text\nls\n```\n", commands + "Or:\n```text\nls\n```\n",
		"```sh\nls\n",
	} {
		_, err := parseSteps(page)
		assert.Error(t, err, page)
	}
}

func TestAPageMayLeaveOutOnlyWhatItMarks(t *testing.T) {
	t.Parallel()
	shown := step{output: "2026-03-31 pay_… 1.00\n"}
	for printed, fits := range map[string]bool{
		"2031-01-02 pay_abc 1.00\n":       true,
		"2031-01-02 pay_abc 1000\n":       false,
		"2031-01-02 pay_a\nbc 1.00\n":     false,
		"2031-01-02 pay_abc 1.00\nmore\n": false,
		"":                                false,
	} {
		assert.Equal(t, fits, shown.shows(printed), printed)
	}
	assert.False(t, step{}.shows("anything\n"))
}
