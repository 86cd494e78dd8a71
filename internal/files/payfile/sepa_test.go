package payfile_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestALongNameEndsWhereItsSEPAFieldDoes(t *testing.T) {
	t.Parallel()
	for _, format := range sepaFormats {
		var document bytes.Buffer
		file := fileTo(format, destination(format, "name", strings.Repeat("ä", 140)))
		require.NoError(t, bankOf(t, format).Write(&document, file))
		assert.Contains(t, document.String(), "<Nm>"+strings.Repeat("a", 70)+"</Nm>")
	}
}
