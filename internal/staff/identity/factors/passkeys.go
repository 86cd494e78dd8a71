package factors

import (
	"encoding/json" // The library's types are written for this package.
	"errors"
	"net/url"
	"strings"
	"time"

	"github.com/go-webauthn/webauthn/protocol"
	"github.com/go-webauthn/webauthn/webauthn"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
)

// challengeLife is how long after its page was shown a passkey can answer.
const challengeLife = 10 * time.Minute

// ErrStaleChallenge refuses an answer to a challenge that is too old, or has been answered before.
var ErrStaleChallenge = problem.New(problem.InvalidRequest, "the page was out of date: try the passkey again")

// Site is the console as browsers know it. A passkey works only on the host for which it was made.
type Site struct{ party *webauthn.WebAuthn }

// NewSite returns the site at a URL, or nil if browsers allow no passkeys there: they take a host name, and TLS on
// any but localhost.
func NewSite(consoleURL string) *Site {
	address, err := url.Parse(strings.ToLower(consoleURL))
	if err != nil {
		return nil
	}
	host := address.Hostname()
	isLocal := host == "localhost" || strings.HasSuffix(host, ".localhost")
	if host == "" || (address.Scheme != "https" && !isLocal) {
		return nil
	}
	party, err := webauthn.New(&webauthn.Config{
		RPID: host, RPDisplayName: productName, RPOrigins: []string{address.Scheme + "://" + address.Host},
		AttestationPreference: protocol.PreferNoAttestation,
		AuthenticatorSelection: protocol.AuthenticatorSelection{
			ResidentKey: protocol.ResidentKeyRequirementPreferred, UserVerification: protocol.VerificationPreferred,
		},
	})
	if err != nil {
		return nil
	}
	return &Site{party}
}

// Credential is what is kept of a passkey. None of it is secret.
type Credential = webauthn.Credential

// Holder is an operator with their passkeys. Its methods are those of a webauthn.User.
type Holder struct {
	ID          id.Operator
	Account     string
	Credentials []Credential
}

// WebAuthnID returns the name that an authenticator files the passkey under.
func (h Holder) WebAuthnID() []byte { return []byte(h.ID) }

// WebAuthnName returns what a browser calls the account.
func (h Holder) WebAuthnName() string { return h.Account }

// WebAuthnDisplayName returns what a browser calls the person.
func (h Holder) WebAuthnDisplayName() string { return h.Account }

// WebAuthnCredentials returns their passkeys.
func (h Holder) WebAuthnCredentials() []Credential { return h.Credentials }

// Challenge is what a passkey is asked to sign. The server keeps it, and gives the browser only its options.
type Challenge struct {
	Options  string // as JSON
	State    []byte
	IssuedAt time.Time
}

func newChallenge[Options any](options Options, state *webauthn.SessionData, now time.Time) (Challenge, error) {
	forBrowser, optionsErr := json.Marshal(options)
	forServer, stateErr := json.Marshal(state)
	return Challenge{Options: string(forBrowser), State: forServer, IssuedAt: now}, errors.Join(optionsErr, stateErr)
}

func (c Challenge) open(now time.Time) (state webauthn.SessionData, err error) {
	if now.Sub(c.IssuedAt) > challengeLife {
		return state, ErrStaleChallenge
	}
	err = json.Unmarshal(c.State, &state)
	return state, err
}

// AskForNew returns the challenge with which a browser makes a passkey, on a device that has none of the holder's.
func (s *Site) AskForNew(holder Holder, now time.Time) (Challenge, error) {
	creation, state, err := s.party.BeginRegistration(holder,
		webauthn.WithExclusions(webauthn.Credentials(holder.Credentials).CredentialDescriptors()))
	if err != nil {
		return Challenge{}, err
	}
	return newChallenge(creation.Response, state, now)
}

// CheckNew returns the passkey that a browser has made.
func (s *Site) CheckNew(holder Holder, asked Challenge, answer string, now time.Time) (*Credential, error) {
	state, err := asked.open(now)
	if err != nil {
		return nil, err
	}
	parsed, err := protocol.ParseCredentialCreationResponseBytes([]byte(answer))
	if err != nil {
		return nil, refusal(err)
	}
	made, err := s.party.CreateCredential(holder, state, parsed)
	if err != nil {
		return nil, refusal(err)
	}
	made.Attestation = webauthn.CredentialAttestation{} // Any make of device will do, so nothing reads it again.
	return made, nil
}

// Ask returns a challenge for any of the holder's passkeys.
func (s *Site) Ask(holder Holder, now time.Time) (Challenge, error) {
	assertion, state, err := s.party.BeginLogin(holder)
	if err != nil {
		return Challenge{}, err
	}
	return newChallenge(assertion.Response, state, now)
}

// Check returns the passkey that has signed the challenge, with its counter moved on.
func (s *Site) Check(holder Holder, asked Challenge, answer string, now time.Time) (*Credential, error) {
	state, err := asked.open(now)
	if err != nil {
		return nil, err
	}
	parsed, err := protocol.ParseCredentialRequestResponseBytes([]byte(answer))
	if err != nil {
		return nil, refusal(err)
	}
	used, err := s.party.ValidateLogin(holder, state, parsed)
	if err != nil {
		return nil, refusal(err)
	}
	if used.Authenticator.CloneWarning {
		return nil, problem.New(problem.InvalidRequest,
			"the passkey's counter has gone back, so there may be a copy of it: use another second factor")
	}
	return used, nil
}

func refusal(cause error) error {
	return problem.New(problem.InvalidRequest, "the passkey was not accepted: %.200q", cause.Error())
}
