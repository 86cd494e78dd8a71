package up

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/payloom/payloom/internal/infra/config"
)

// Configuration adds to a configuration the channels and the encryption key that the platform in a data folder adds to
// its own, for a command that checks rows against channels and calls none. It adds nothing unless that platform's
// database is the one at the URL, so that a variable left in a shell never brings this key to another database.
func Configuration(dir, databaseURL string, file config.File) (config.File, error) {
	if dir == "" {
		return file, nil
	}
	env, err := os.ReadFile(envPath(dir))
	if errors.Is(err, fs.ErrNotExist) {
		return file, nil
	} else if err != nil {
		return file, err
	}
	if !strings.Contains(string(env), "export PAYLOOM_DATABASE_URL="+forShell(databaseURL)+"\n") {
		return file, nil
	}
	if _, err := os.Stat(filepath.Join(dir, keyFile)); err != nil {
		return file, err
	}
	settings, err := config.SettingsOf(map[string]string{"url": "http://sandbox.invalid", "secret": "never used"})
	if err != nil {
		return file, err
	}
	return withOwnChannels(dir, file, config.Channel{Name: Channel, Type: "sandbox", Tenant: Tenant, Settings: settings})
}

const keyFile = "encryption-key"

// withOwnChannels adds the sandbox, the pretend bank and the folder's encryption key.
func withOwnChannels(dir string, file config.File, sandbox config.Channel) (config.File, error) {
	key, err := ensureSecret(dir, keyFile)
	if err != nil {
		return file, err
	}
	bank, err := sandboxBank()
	file.EncryptionKeys = append(slices.Clone(file.EncryptionKeys), config.SecretOf(key))
	file.Channels = append(slices.Clone(file.Channels), sandbox, bank)
	return file, err
}
