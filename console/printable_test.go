package console

import (
	"html/template"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	sm "github.com/payloom/payloom/statemachine"
)

func show[T any](t *testing.T, text string, data T) (string, error) {
	parsed, err := parseGuarded(functions(time.UTC), func(blank *template.Template) (*template.Template, error) {
		return blank.Parse(text)
	})
	require.NoError(t, err)
	var page strings.Builder
	err = parsed.Execute(&page, data)
	return page.String(), err
}

func TestNoPageCanShowAPointerOrAStruct(t *testing.T) {
	for _, text := range []string{
		`{{.}}`, `{{print .}}`, `{{printf "%s" .}}`, `{{if false}}{{else}}{{range 1}}{{with $}}{{.}}{{end}}{{end}}{{end}}`,
	} {
		shown, err := show(t, text, new(sm.ReviewPending))
		require.NoError(t, err)
		assert.Equal(t, "pending", shown, text)

		shown, err = show(t, text, (*sm.Review)(nil))
		require.NoError(t, err)
		assert.Empty(t, shown, text)

		shown, err = show(t, text, "<b>")
		require.NoError(t, err)
		assert.Equal(t, "&lt;b&gt;", shown, text)

		_, err = show(t, text, &sm.Attention{})
		assert.ErrorContains(t, err, "cannot show a statemachine.Attention", text)
		_, err = show(t, text, []string{"a"})
		assert.ErrorContains(t, err, "cannot show a []string", text)
	}
}
