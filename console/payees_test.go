package console

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/wire"
)

func TestPayeesDetailsAreReadByTheLine(t *testing.T) {
	details, err := readDetails("name: Linden: Pottery\r\n\r\n iban :DE89370400440532013000 ")
	require.NoError(t, err)
	require.Equal(t, wire.Pairs{"name": "Linden: Pottery", "iban": "DE89370400440532013000"}, details)

	for text, fault := range map[string]string{
		"": "is required", "name: A\nDE89": "line 2 must be", ": DE89": "line 1 must be",
		"iban: DE89\niban: DE89": "line 2 repeats",
	} {
		_, err := readDetails(text)
		require.ErrorContains(t, err, fault)
		require.NotContains(t, err.Error(), "DE89")
	}
}
