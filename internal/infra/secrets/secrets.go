// Package secrets owns the encryption of stored secrets, under keys that can be rotated.
package secrets

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
)

const (
	minSecretLength = 32
	keyLength       = 32
	nameLength      = 4
)

// ErrNoKey means that nothing can be sealed, because the configuration has no key.
var ErrNoKey = errors.New("the configuration has no encryption_keys: add one, as from `openssl rand -base64 32`")

// Sealed is the name of a key, a colon, and what AES-256-GCM made of a secret under it.
type Sealed string

// Keyring seals with its first key, and opens with any.
type Keyring struct{ keys []key }

type key struct {
	name string
	aead cipher.AEAD
}

// NewKeyring derives a key from each secret.
func NewKeyring(secrets ...string) (Keyring, error) {
	var ring Keyring
	for n, secret := range secrets {
		if len(secret) < minSecretLength {
			return Keyring{}, fmt.Errorf("encryption_keys[%d] must be at least %d random characters, as from: openssl "+
				"rand -base64 32", n, minSecretLength)
		}
		derived, err := deriveKey(secret)
		if err != nil {
			return Keyring{}, err
		}
		ring.keys = append(ring.keys, derived)
	}
	return ring, nil
}

func deriveKey(secret string) (key, error) {
	material, err := hkdf.Key(sha256.New, []byte(secret), nil, "payloom seal", keyLength+nameLength)
	if err != nil {
		return key{}, err
	}
	block, err := aes.NewCipher(material[:keyLength])
	if err != nil {
		return key{}, err
	}
	aead, err := cipher.NewGCMWithRandomNonce(block)
	return key{name: hex.EncodeToString(material[keyLength:]), aead: aead}, err
}

// IsEmpty reports whether the configuration has no key.
func (r Keyring) IsEmpty() bool { return len(r.keys) == 0 }

// Seal encrypts a secret of the object with that ID. Copied to another object's row, it does not open.
func (r Keyring) Seal(owner string, secret []byte) (Sealed, error) {
	if len(r.keys) == 0 {
		return "", ErrNoKey
	}
	k := r.keys[0]
	return Sealed(k.name + ":" + base64.RawStdEncoding.EncodeToString(k.aead.Seal(nil, nil, secret, []byte(owner)))),
		nil
}

// Open undoes [Keyring.Seal].
func (r Keyring) Open(owner string, sealed Sealed) ([]byte, error) {
	name, encoded, _ := strings.Cut(string(sealed), ":")
	for _, k := range r.keys {
		if k.name != name {
			continue
		}
		data, err := base64.RawStdEncoding.DecodeString(encoded)
		if err == nil {
			data, err = k.aead.Open(nil, nil, data, []byte(owner))
		}
		if err != nil {
			return nil, fmt.Errorf("the secret of %s is damaged: %w", owner, err)
		}
		return data, nil
	}
	return nil, fmt.Errorf("the secret of %s is encrypted under key %.8s, which encryption_keys no longer has: put "+
		"that key back", owner, name)
}
