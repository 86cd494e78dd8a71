package operators

import (
	"cmp"
	"fmt"
	"time"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
)

// ProofLife is how long a password waits for its second step, and how long a proof allows changes to second factors.
const ProofLife = 10 * time.Minute

var (
	// ErrSecondStep refuses a session whose operator has yet to prove a second factor, or to add one.
	ErrSecondStep   = problem.New(problem.Forbidden, "finish signing in with a second factor first")
	errSessionEnded = problem.New(problem.Unauthorized, "the session has ended")
)

// Policy is the lowest role that must have a second factor, or [OptionalForAll]. If it is empty, that is approver.
type Policy string

// OptionalForAll is the policy under which nobody has to add a second factor. Whoever has one is still asked for it.
const OptionalForAll Policy = "none"

// Check returns an error unless there is such a policy.
func (p Policy) Check() error {
	if p == "" || p == OptionalForAll || wire.Role(p).Valid() {
		return nil
	}
	return fmt.Errorf("must be %s, or the lowest of the roles %v that needs one", OptionalForAll, access.Roles)
}

func (p Policy) requires(role wire.Role) bool {
	return p != OptionalForAll && !access.Outranks(cmp.Or(wire.Role(p), wire.RoleApprover), role)
}

// Proof is how the bearer of a pass has shown who they are. With no mark, it was by their password alone.
type Proof struct {
	Vouched bool      // by an identity provider, which asks for its own second factor
	Factor  bool      // by one of their second factors
	Link    bool      // by the link that a reset of their factors has sent them
	At      time.Time // of the latest proof
}

// isFresh reports whether the proof is recent, and by the best means that the operator has.
func (p Proof) isFresh(hasFactors bool, now time.Time) bool {
	return now.Sub(p.At) <= ProofLife && (p.Factor || !hasFactors)
}

// Step is what a session must do before it can do anything else.
type Step string

// The steps.
const (
	SignedIn    Step = "signed_in"
	ProveFactor Step = "prove_factor"
	AddFactor   Step = "add_factor"
	OpenLink    Step = "open_link"
)

// nextStep is asked at every request, so a promotion or a stricter policy holds in sessions that have already begun.
func (p Policy) nextStep(o operator, proof Proof, now time.Time) (Step, error) {
	hasFactors := len(o.SecondFactors) > 0
	switch {
	case proof.Vouched:
		return SignedIn, nil
	case o.awaitsLink() && proof.Link && proof.isFresh(hasFactors, now):
		return AddFactor, nil
	case o.awaitsLink():
		return OpenLink, nil
	case !hasFactors && p.requires(o.Role):
		return AddFactor, nil
	case !hasFactors || proof.Factor:
		return SignedIn, nil
	case now.Sub(proof.At) > ProofLife:
		return "", errSessionEnded
	}
	return ProveFactor, nil
}
