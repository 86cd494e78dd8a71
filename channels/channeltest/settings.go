package channeltest

import (
	"testing"

	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/payloom/payloom/internal/infra/config"
)

// ParseSettings reads a channel's settings as they would be written in a configuration file.
func ParseSettings(t *testing.T, text string) (settings config.Settings) {
	require.NoError(t, yaml.Unmarshal([]byte(text), &settings))
	return settings
}
