package seals

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/sha256"
	"crypto/x509"
	"encoding/hex"
	"encoding/pem"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"

	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/id"
)

// Algorithm names how seals are signed.
const Algorithm = "ed25519"

const publicBlock, privateBlock = "PUBLIC KEY", "PRIVATE KEY"

// KeyID is the SHA-256 of a public key, in hex.
type KeyID string

func (k KeyID) String() string { return string(k) }

// Claim is what a signature says: that a tenant's day was sealed with this hash.
type Claim struct {
	Tenant id.Tenant
	Date   calendar.Date
	Hash   string
}

// Claim returns what the seal's signatures say.
func (s Seal) Claim() Claim { return Claim{Tenant: s.Tenant, Date: s.Date, Hash: s.Hash} }

// The first words keep a signature from standing for anything else, if the key has another use.
func (c Claim) message() []byte {
	return fmt.Appendf(nil, "payloom seal %s %s %s", c.Tenant, c.Date, c.Hash)
}

// PublicKey checks signatures.
type PublicKey [ed25519.PublicKeySize]byte

// ID returns the key's fingerprint.
func (k PublicKey) ID() KeyID {
	sum := sha256.Sum256(k[:])
	return KeyID(hex.EncodeToString(sum[:]))
}

// Verifies reports whether the key's owner made the signature.
func (k PublicKey) Verifies(claim Claim, signature []byte) bool {
	return ed25519.Verify(k[:], claim.message(), signature)
}

// PEM returns the key as OpenSSL reads it.
func (k PublicKey) PEM() string {
	encoded, _ := x509.MarshalPKIXPublicKey(ed25519.PublicKey(k[:])) // It fails only for other types of key.
	return string(pem.EncodeToMemory(&pem.Block{Type: publicBlock, Bytes: encoded}))
}

// ParsePublicKey reads a key in PEM, or the API's reply that has one.
func ParsePublicKey(text []byte) (PublicKey, error) {
	var reply struct {
		PublicKey string `json:"public_key"`
	}
	if json.Unmarshal(text, &reply) == nil {
		text = []byte(reply.PublicKey)
	}
	key, err := parse[ed25519.PublicKey](text, publicBlock, x509.ParsePKIXPublicKey)
	if err != nil {
		return PublicKey{}, err
	}
	return PublicKey(key), nil
}

// PrivateKey signs seals.
type PrivateKey struct{ key ed25519.PrivateKey }

// NewPrivateKey returns a random key.
func NewPrivateKey() PrivateKey {
	seed := make([]byte, ed25519.SeedSize)
	_, _ = rand.Read(seed) // It never fails.
	return PrivateKey{ed25519.NewKeyFromSeed(seed)}
}

// ParsePrivateKey reads a key in PEM, as `openssl genpkey -algorithm ed25519` writes it.
func ParsePrivateKey(text []byte) (PrivateKey, error) {
	key, err := parse[ed25519.PrivateKey](text, privateBlock, x509.ParsePKCS8PrivateKey)
	return PrivateKey{key}, err
}

// PEM returns the secret itself, to be stored encrypted.
func (k PrivateKey) PEM() []byte {
	encoded, _ := x509.MarshalPKCS8PrivateKey(k.key) // It fails only for other types of key.
	return pem.EncodeToMemory(&pem.Block{Type: privateBlock, Bytes: encoded})
}

// Public returns the half that anyone may have.
func (k PrivateKey) Public() PublicKey { return PublicKey(k.key[ed25519.SeedSize:]) }

// Sign returns the claim's signature.
func (k PrivateKey) Sign(claim Claim) []byte { return ed25519.Sign(k.key, claim.message()) }

// parse quotes nothing of the text, which may be a secret.
func parse[K ed25519.PublicKey | ed25519.PrivateKey](
	text []byte, kind string, decode func([]byte) (any, error),
) (K, error) {
	block, _ := pem.Decode(text)
	if block == nil || block.Type != kind {
		return nil, fmt.Errorf("it must be a key in PEM, which begins with -----BEGIN %s-----", kind)
	}
	decoded, err := decode(block.Bytes)
	if err != nil {
		return nil, errors.New("the key is damaged: copy it again")
	}
	key, ok := decoded.(K)
	if !ok {
		return nil, errors.New("it must be an Ed25519 key")
	}
	return key, nil
}
