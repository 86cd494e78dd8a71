package stripe

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"

	sdk "github.com/stripe/stripe-go/v85"
)

// The codes with which Stripe turns down an order itself, rather than our key or our pace.
// Many of its refusals, such as of a currency that the account cannot take, have no code.
var definiteCodes = []sdk.ErrorCode{
	"", "amount_too_large", "amount_too_small", "invalid_charge_amount", "invalid_characters", "email_invalid",
	"url_invalid",
	"parameter_invalid_empty", "parameter_invalid_integer", "parameter_invalid_string_blank",
	"parameter_invalid_string_empty",
	"parameter_missing", "payment_intent_invalid_parameter", "payment_method_unactivated", "country_unsupported",
	"charge_already_refunded", "charge_disputed", "charge_not_refundable", "refund_disputed_payment",
	"balance_insufficient", "insufficient_funds", "insufficient_capabilities_for_transfer", "transfers_not_allowed",
	"account_closed", "card_declined", "expired_card", "payment_method_unexpected_state",
}

// Stripe's messages quote accounts, saved methods, keys and client secrets.
var confidential = regexp.MustCompile(`\b(acct|cus|pm|[srp]k|whsec)_[\w*]+|\w+_secret_\w+`)

// refusal is an error in Stripe's own format.
type refusal struct {
	status    int
	kind      sdk.ErrorType
	code      sdk.ErrorCode
	param     string
	message   string
	intent    string // that the request made or was about
	replayed  bool
	retryable bool
}

func refusalOf(answer *sdk.Error) *refusal {
	return &refusal{
		intent: cmp.Or(answer.PaymentIntent, &sdk.PaymentIntent{}).ID,
		status: answer.HTTPStatusCode, kind: answer.Type, code: answer.Code, param: answer.Param,
		message:   confidential.ReplaceAllString(answer.Msg, "***"),
		replayed:  replayed(answer.LastResponse),
		retryable: answer.LastResponse.Header.Get("Stripe-Should-Retry") == "true",
	}
}

func (r *refusal) name() string {
	return fmt.Sprintf("%.64s", cmp.Or(string(r.code), string(r.kind), "none"))
}

func (r *refusal) Error() string {
	text := fmt.Sprintf("Stripe answered %d (%s): %.300s", r.status, r.name(), r.message)
	if r.replayed && r.status >= http.StatusInternalServerError {
		text += " It repeats this answer for a day, and may yet carry the order out."
	}
	if r.code == sdk.ErrorCodeBalanceInsufficient {
		text += " Only the available balance counts: wait for pending payments or top it up, " +
			"and keep the payout schedule manual so that Stripe does not empty it."
	}
	return text
}

// definite reports whether the request was turned down for good. An earlier one may still have worked.
func (r *refusal) definite() bool {
	switch {
	case r.retryable || (r.kind != sdk.ErrorTypeInvalidRequest && r.kind != sdk.ErrorTypeCard):
		return false
	case r.code == sdk.ErrorCodeResourceMissing:
		// Stripe deletes nothing else, so the key is another account's.
		return r.param == "destination" || r.param == "customer"
	}
	return (r.status == http.StatusBadRequest || r.status == http.StatusPaymentRequired) &&
		slices.Contains(definiteCodes, r.code)
}

func refusedWith(err error, statuses ...int) bool {
	refused, ok := errors.AsType[*refusal](err)
	return ok && slices.Contains(statuses, refused.status)
}
