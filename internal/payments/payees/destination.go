package payees

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/secrets"
)

// SealedDestinations is where the destinations of payees are kept.
var SealedDestinations = secrets.Column{Table: "payees", Name: "destination"}

// stars begins every masked detail.
const stars = "****"

// Mask hides a payee's detail, but for the end of one that is long enough to stay a secret without it.
func Mask(detail string) string {
	const shown = 4
	masked := stars
	if letters := []rune(detail); len(letters) >= 2*shown {
		masked += string(letters[len(letters)-shown:])
	}
	return masked
}

// Masked returns a destination as replies show it.
func Masked(destination wire.Pairs) wire.Pairs {
	masked := maps.Clone(destination)
	for key, detail := range masked {
		masked[key] = Mask(detail)
	}
	return masked
}

// ReadDestination checks what can be told of a destination without its channel. It catches one that was copied from a
// reply, whatever the channel would make of it.
func ReadDestination(in *validate.Checker, destination wire.Pairs) {
	if in.Pairs("destination", destination) == nil {
		in.Fail("destination", "is required")
	}
	for _, key := range slices.Sorted(maps.Keys(destination)) {
		if strings.HasPrefix(strings.TrimSpace(destination[key]), stars) {
			in.Fail("destination."+key, "is masked, as replies show it: send the payee's details in full")
		}
	}
}

// Seal encrypts a destination for the payee or the order with that ID.
func Seal(keyring secrets.Keyring, owner string, destination wire.Pairs) (*secrets.Sealed, error) {
	plain, err := json.Marshal(destination)
	if err != nil {
		return nil, err
	}
	sealed, err := keyring.Seal(owner, plain)
	return &sealed, err
}

// Open undoes [Seal]. Where nothing is sealed, there is no destination.
func Open(keyring secrets.Keyring, owner string, sealed *secrets.Sealed) (destination wire.Pairs, err error) {
	if sealed == nil {
		return nil, nil
	}
	plain, err := keyring.Open(owner, *sealed)
	if err == nil {
		err = json.Unmarshal(plain, &destination)
	}
	return destination, err
}

// BlameMissingKey turns the lack of an encryption key into a refusal of the destination.
func BlameMissingKey(err error) error {
	if errors.Is(err, secrets.ErrNoKey) {
		return problem.Invalid("destination", "cannot be stored, because %v", err)
	}
	return err
}
