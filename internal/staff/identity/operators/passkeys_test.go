package operators_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/staff/identity/factors"
	"github.com/payloom/payloom/internal/staff/identity/operators"
)

// device is an authenticator with one Ed25519 passkey, in a browser that shows the origin.
type device struct {
	t       *testing.T
	key     ed25519.PrivateKey
	origin  string
	counter uint32
}

func newDevice(t *testing.T) device {
	_, key, err := ed25519.GenerateKey(rand.Reader)
	require.NoError(t, err)
	return device{t: t, key: key, origin: "https://" + consoleHost}
}

var encode = base64.RawURLEncoding.EncodeToString

// public is also the passkey's ID.
func (d device) public() []byte { return d.key[ed25519.SeedSize:] }

func (d device) clientData(ceremony string, asked factors.Challenge) []byte {
	var options struct {
		Challenge string `json:"challenge"`
	}
	require.NoError(d.t, json.Unmarshal([]byte(asked.Options), &options))
	return fmt.Appendf(nil, `{"type":"webauthn.%s","challenge":%q,"origin":%q}`, ceremony, options.Challenge, d.origin)
}

func (d device) authenticatorData(flags byte) []byte {
	host := sha256.Sum256([]byte(consoleHost))
	return binary.BigEndian.AppendUint32(append(host[:], flags), d.counter)
}

func (d device) answer(clientData []byte, rest string) string {
	return fmt.Sprintf(`{"id":%[1]q,"rawId":%[1]q,"type":"public-key","response":{"clientDataJSON":%q,%s}}`,
		encode(d.public()), encode(clientData), rest)
}

const userPresent, hasCredential = 0x01, 0x40

func (d device) create(asked factors.Challenge) operators.NewPasskey {
	// These two are CBOR, up to the bytes that end each.
	const publicKey, attestation = "\xa4\x01\x01\x03\x27\x20\x06\x21\x58\x20", "\xa3cfmtdnonegattStmt\xa0hauthData\x58"
	data := slices.Concat(d.authenticatorData(userPresent|hasCredential), make([]byte, 16),
		[]byte{0, ed25519.PublicKeySize}, d.public(), []byte(publicKey), d.public())
	object := slices.Concat([]byte(attestation), []byte{byte(len(data))}, data)
	return operators.NewPasskey{
		Name: "Laptop", Asked: asked,
		Answer: d.answer(d.clientData("create", asked), fmt.Sprintf(`"attestationObject":%q`, encode(object))),
	}
}

func (d device) sign(asked factors.Challenge) string {
	clientData, data := d.clientData("get", asked), d.authenticatorData(userPresent)
	digest := sha256.Sum256(clientData)
	return d.answer(clientData, fmt.Sprintf(`"authenticatorData":%q,"signature":%q`, encode(data),
		encode(ed25519.Sign(d.key, slices.Concat(data, digest[:])))))
}

func (o office) addPasskey(pass operators.Pass, d device) operators.Pass {
	pass, err := o.AddPasskey(o.t.Context(), "", pass, d.create(*o.state(pass).Challenge))
	require.NoError(o.t, err)
	return pass
}

func TestAPasskeyAnswersOneChallengeOnceAtOneSite(t *testing.T) {
	o, laptop := openWithFactors(t), newDevice(t)
	ada := o.employ(wire.RoleAdmin)
	enrolled := o.addPasskey(o.enter(ada), laptop)
	assert.Equal(t, "Laptop", o.state(enrolled).SecondFactors[0].Name)
	_, err := o.AddPasskey(t.Context(), "", enrolled, laptop.create(*o.state(enrolled).Challenge))
	assert.ErrorContains(t, err, "added that passkey already")

	waiting := o.enter(ada)
	ask := func() factors.Challenge { return *o.state(waiting).Challenge }
	try := func(asked factors.Challenge, answer string) error {
		pass, err := o.ProveByPasskey(t.Context(), "", waiting, asked, answer)
		assert.Equal(t, err == nil, o.admits(pass))
		return err
	}
	asked, elsewhere := ask(), laptop
	elsewhere.origin = "https://pay.other.example"
	for fault, answer := range map[string]string{
		"another site": elsewhere.sign(asked), "another passkey": newDevice(t).sign(asked),
		"another challenge": laptop.sign(ask()), "no answer": "",
	} {
		assert.ErrorContains(t, try(asked, answer), "not accepted", fault)
	}
	old := asked
	old.IssuedAt = old.IssuedAt.Add(-time.Hour)
	assert.ErrorIs(t, try(old, laptop.sign(old)), factors.ErrStaleChallenge)
	assert.NoError(t, try(asked, laptop.sign(asked)))
	assert.ErrorIs(t, try(asked, laptop.sign(asked)), factors.ErrStaleChallenge)

	laptop.counter, asked = 7, ask()
	assert.NoError(t, try(asked, laptop.sign(asked)))
	laptop.counter, asked = 6, ask()
	assert.ErrorContains(t, try(asked, laptop.sign(asked)), "a copy of it")
}
