package console

import (
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"
)

// apiOffers returns the operations that take a key, and each kind of proposal as "propose:KIND".
func apiOffers(t *testing.T) map[string]bool {
	file, err := os.ReadFile("../api/openapi.yaml")
	require.NoError(t, err)
	var spec struct {
		Paths map[string]map[string]struct {
			ID    string `yaml:"operationId"`
			Scope string `yaml:"x-scope"`
		}
		Components struct {
			Schemas struct {
				ApprovalKind struct{ Enum []string } `yaml:"ApprovalKind"`
			}
		}
	}
	require.NoError(t, yaml.Unmarshal(file, &spec))
	offers := map[string]bool{}
	for _, operations := range spec.Paths {
		for _, operation := range operations {
			if operation.Scope != "" {
				offers[operation.ID] = true
			}
		}
	}
	require.Contains(t, offers, "propose")
	require.NotEmpty(t, spec.Components.Schemas.ApprovalKind.Enum)
	delete(offers, "propose")
	for _, kind := range spec.Components.Schemas.ApprovalKind.Enum {
		offers["propose:"+kind] = true
	}
	return offers
}

// consoleOffers returns each page as its path, and each form as its page's path and its name.
func consoleOffers() (all []string) {
	for _, r := range new(Console).routes() {
		all = append(all, r.path)
		for name := range r.actions {
			all = append(all, r.path+" "+name)
		}
	}
	return all
}

func TestTheConsoleOffersAllThatTheAPILetsStaffDo(t *testing.T) {
	api, pages, servedBy := apiOffers(t), consoleOffers(), map[string]string{}
	for place, operations := range serves {
		assert.True(t, slices.Contains(pages, place), "the console has no %q", place)
		assert.NotEmpty(t, operations, "%q serves nothing, so it belongs in consoleOnly", place)
		for operation := range strings.FieldsSeq(operations) {
			assert.True(t, api[operation], "%q serves %s, which the API does not have", place, operation)
			servedBy[operation] = place
		}
	}
	for _, place := range pages {
		assert.NotEqual(t, serves[place] != "", consoleOnly[place] != "",
			"%q must be in either serves or consoleOnly", place)
	}
	for place := range consoleOnly {
		assert.True(t, slices.Contains(pages, place), "the console has no %q", place)
	}

	excused := map[string]bool{}
	for _, operation := range ApplicationOperations() {
		excused[operation] = true
	}
	for operation, kind := range proposedAs {
		excused[operation] = true
		assert.NotEmpty(t, servedBy["propose:"+kind], "no form proposes %s for %s", kind, operation)
	}
	for operation := range excused {
		assert.True(t, api[operation], "the API has no %s", operation)
		assert.Empty(t, servedBy[operation], "%s is served, so it needs no excuse", operation)
	}
	for _, operation := range slices.Sorted(maps.Keys(api)) {
		assert.True(t, servedBy[operation] != "" || excused[operation],
			"the API lets staff do %s, and the console does not: give it a page, and add that to serves", operation)
	}
}
