package methods

import (
	"crypto/sha256"
	"encoding/json"

	"github.com/payloom/payloom/internal/infra/secrets"
	"github.com/payloom/payloom/internal/payments/provider"
)

// SealedTokens is where the channels' tokens are kept.
var SealedTokens = secrets.Column{Table: "payment_methods", Name: "token"}

// Seal encrypts what a channel has saved, for the object of that name.
func Seal(keyring secrets.Keyring, object string, saved provider.SavedMethod) (secrets.Sealed, error) {
	plain, err := json.Marshal(saved)
	if err != nil {
		return "", err
	}
	return keyring.Seal(object, plain)
}

// Open undoes [Seal].
func Open(keyring secrets.Keyring, object string, sealed secrets.Sealed) (*provider.SavedMethod, error) {
	plain, err := keyring.Open(object, sealed)
	if err != nil {
		return nil, err
	}
	saved := &provider.SavedMethod{}
	return saved, json.Unmarshal(plain, saved)
}

// Token returns what the channel has saved, in clear. It is nil before that, and once the channel has deleted it.
func (m *Method) Token(keyring secrets.Keyring) (*provider.SavedMethod, error) {
	if m.sealed == nil {
		return nil, nil
	}
	return Open(keyring, m.ID.String(), *m.sealed)
}

func (m *Method) setToken(keyring secrets.Keyring, saved provider.SavedMethod) error {
	sealed, err := Seal(keyring, m.ID.String(), saved)
	if err != nil {
		return err
	}
	m.sealed, m.digest = &sealed, digestOf(m.Channel, saved.Token)
	return nil
}

// digestOf takes no key, so that it outlasts a rotation. A token is too random to be found from it.
func digestOf(channel, token string) []byte {
	digest := sha256.Sum256([]byte(channel + "\x00" + token))
	return digest[:]
}

func cardOf(saved provider.SavedMethod) card {
	return card{brand: saved.Brand, last4: saved.Last4, expMonth: saved.ExpMonth, expYear: saved.ExpYear}
}
