package main

import (
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEveryCommandHasExamplesThatParse(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, file := range []string{
		"payloom.yaml", "march31.csv", "march.xml", "accounts.csv", "customers.xlsx", "balances.csv", "payees.csv",
		"cards.csv", "payments.csv",
	} {
		require.NoError(t, os.WriteFile(file, nil, 0o600))
	}
	t.Setenv("PAYLOOM_DATABASE_URL", "from the env file")
	t.Setenv("PAYLOOM_API_KEY", "from the env file")
	var paths []string
	for _, command := range newParser(t.Context(), &commands{}).Model.Leaves(true) {
		paths = append(paths, command.Path())
		for _, example := range examples[command.Path()] {
			parsed, err := newParser(t.Context(), &commands{}).Parse(strings.Fields(example)[1:])
			require.NoError(t, err, example)
			assert.Equal(t, command.Path(), parsed.Selected().Path(), example)
		}
	}
	assert.ElementsMatch(t, paths, slices.Collect(maps.Keys(examples)))
}
