package stripe

import (
	"cmp"
	"fmt"
	"slices"

	sdk "github.com/stripe/stripe-go/v85"

	sm "github.com/payloom/payloom/statemachine"
)

const authenticationRequired = "authentication_required"

var (
	// The card networks forbid another try after these.
	hardDeclines = []string{
		"incorrect_number", "lost_card", "pickup_card", "stolen_card", "revocation_of_authorization",
		"revocation_of_all_authorizations", "highest_risk_level", "transaction_not_allowed",
	}
	// Only the buyer can put these right.
	buyersDeclines = []string{
		authenticationRequired, "payment_intent_authentication_failure", "expired_card", "incorrect_cvc", "invalid_cvc",
		"incorrect_zip", "invalid_expiry_month", "invalid_expiry_year", "invalid_number", "invalid_account",
		"new_account_information_available", "card_not_supported", "currency_not_supported", "restricted_card",
	}
)

// decline is why an attempt to pay failed. It is zero if none has.
type decline struct {
	code       string
	bankAdvice sdk.ChargeOutcomeAdviceCode
}

// declineOf falls back on the intent's latest charge, because canceling an intent clears its last error.
func declineOf(intent *sdk.PaymentIntent) (d decline) {
	if charge := intent.LatestCharge; charge != nil && charge.Status == sdk.ChargeStatusFailed {
		outcome := cmp.Or(charge.Outcome, &sdk.ChargeOutcome{})
		d = decline{cmp.Or(outcome.Reason, charge.FailureCode, "unknown"), outcome.AdviceCode}
	}
	// An attempt that failed in authentication made no charge, so the latest one is an earlier attempt's.
	if last := intent.LastPaymentError; last != nil && (d.code == "" || last.ChargeID != intent.LatestCharge.ID) {
		d = decline{code: cmp.Or(string(last.DeclineCode), string(last.Code), "unknown")}
	}
	if last := intent.LastPaymentError; last != nil && last.Code == authenticationRequired {
		d.code = authenticationRequired // whichever decline code goes with it
	}
	return d
}

func (d decline) advice() sm.RetryAdvice {
	switch {
	case d.code == "":
		return ""
	case slices.Contains(hardDeclines, d.code):
		return sm.DoNotRetry
	case slices.Contains(buyersDeclines, d.code) || d.bankAdvice == sdk.ChargeOutcomeAdviceCodeConfirmCardData:
		return sm.AskBuyer
	case d.bankAdvice == sdk.ChargeOutcomeAdviceCodeDoNotTryAgain:
		return sm.DoNotRetry
	}
	return sm.TryLater
}

func (d decline) String() string {
	return fmt.Sprintf("the card was declined, for the reason %.64q", cmp.Or(d.code, "unknown"))
}
