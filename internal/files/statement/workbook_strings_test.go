package statement

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSharedStringsTakeBoundedRoomOnDisk(t *testing.T) {
	nearlyFull := sharedStrings{texts: tape{written: MaxSize - placeSize - 2}}
	add := func() error {
		tokens := newXML(strings.NewReader("<si><t>ab</t></si>"))
		_, err := tokens.next()
		require.NoError(t, err)
		return nearlyFull.readOne(tokens)
	}
	require.NoError(t, add())
	assert.ErrorContains(t, add(), "at most 4 GiB of shared strings")
}
