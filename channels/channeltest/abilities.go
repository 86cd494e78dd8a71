package channeltest

import (
	"github.com/payloom/payloom/channels"
	"github.com/payloom/payloom/internal/payments/provider"
)

// The plans for the charge of a saved method, beside [Succeed] and [Refuse], which is a decline that may pass.
const (
	// RefuseForGood declines the charge as for a stolen card or a closed account.
	RefuseForGood Plan = "refuse_for_good"
	// Authenticate has the bank ask for the buyer. Only an [Authenticator] is given this plan.
	Authenticate Plan = "authenticate"
)

// Lapser is the [Provider] of a [channels.Capturer]. For a payment with ManualCapture, its Pay and [Succeed] authorize.
type Lapser interface {
	// Lapse lets an authorization go, as when its time has run out. It need not call back.
	Lapse(payment channels.Order)
}

// Vault is the [Provider] of a [channels.MethodSaver].
type Vault interface {
	// ArrangeSetup returns a setup that is about to be sent, with any method or options that the channel needs.
	ArrangeSetup(setup provider.MethodSetup) provider.MethodSetup
	// Agree plays the buyer of a setup that waits, calls back, and reports whether the provider took the method.
	Agree(setup provider.MethodSetup) bool
}

// Authenticator is a [Vault] whose banks can ask for the buyer of a charge.
type Authenticator interface {
	// Authenticate plays the buyer who comes back and confirms the charge, and calls back.
	Authenticate(payment channels.Order)
}

// Arbiter is the [Provider] of a [channels.DisputeResponder]. Its disputes open with a deadline for evidence.
type Arbiter interface {
	Disputer
	// Submitted returns each text, and the content of each file, of all the evidence that the dispute has been given.
	Submitted(payment channels.Order) []string
}
