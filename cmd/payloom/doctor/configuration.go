package doctor

import (
	"fmt"

	"github.com/payloom/payloom/channels"
	"github.com/payloom/payloom/cmd/payloom/up"
	"github.com/payloom/payloom/internal/app"
	"github.com/payloom/payloom/internal/infra/config"
	"github.com/payloom/payloom/internal/infra/secrets"
	"github.com/payloom/payloom/internal/staff/identity/operators"
)

// fileFacts is what the configuration says.
type fileFacts struct {
	config.File
	keyring secrets.Keyring
	modes   map[channels.Mode][]string // the names of the channels that can tell theirs
}

func (f fileFacts) policy() operators.Policy { return operators.Policy(f.Console.RequireSecondFactor) }

func readFile(installation Installation) (f fileFacts, err error) {
	if f.File, err = config.Load(installation.ConfigPath); err != nil {
		return f, err
	}
	if f.File, err = up.Configuration(installation.LocalData, installation.DatabaseURL, f.File); err != nil {
		return f, err
	}
	if f.keyring, err = app.NewKeyring(f.File); err != nil {
		return f, err
	}
	if err := f.policy().Check(); err != nil {
		return f, fmt.Errorf("console.require_second_factor %w", err)
	}
	registry, err := app.NewRegistry(f.Channels, installation.PublicURL)
	if err != nil {
		return f, err
	}
	f.modes = map[channels.Mode][]string{}
	for _, channel := range registry.All() {
		if teller, tells := channel.Channel.(channels.ModeTeller); tells {
			f.modes[teller.Mode()] = append(f.modes[teller.Mode()], channel.Name)
		}
	}
	return f, nil
}

func judgeConfiguration(f facts) Finding {
	switch {
	case f.fileErr != nil:
		return found(Fail, "The configuration cannot be used: %v.", f.fileErr).
			advise("Correct it, and run this with the variables and files that the API has.")
	case f.ConfigPath == "":
		return found(Warn, "No configuration was given, so the other checks do not know what is in yours.").
			advise("Give the --config that the API and the workers have.")
	}
	return found(Pass, "The file can be read, and its channels' settings and its keys are well formed.")
}

func judgeSandbox(f facts) Finding {
	var sandboxes []string
	for _, channel := range f.file.Channels {
		if channel.Type == "sandbox" {
			sandboxes = append(sandboxes, channel.Name)
		}
	}
	switch {
	case len(sandboxes) > 0:
		return found(Fail, "Anybody can fill a wallet with money that is not real through: %s.", list(sandboxes)).
			advise("Remove every channel of type sandbox, and --allow-sandbox.")
	case f.AllowSandbox:
		return found(Warn, "No sandbox is configured, but one would be accepted.").advise("Remove --allow-sandbox.")
	}
	return found(Pass, "No sandbox is configured, and none would be accepted.")
}

func judgeModes(f facts) Finding {
	test, unknown := f.file.modes[channels.ModeTest], f.file.modes[channels.ModeUnknown]
	switch {
	case len(test) > 0:
		return found(Fail, "These channels are in their provider's test mode: %s.", list(test)).
			advise("Give them live credentials and addresses, and try those with 'payloom channels check'.")
	case len(unknown) > 0:
		return found(Warn, "These channels call an address that is not their provider's usual one: %s.", list(unknown)).
			advise("Remove settings.url, unless it leads to the provider's live service.")
	}
	return found(Pass, "No channel is in its provider's test mode.")
}
