// Package problem owns the errors that are a caller's to act on. Their text is safe to show.
package problem

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
)

// Code names what went wrong. Codes are part of the API.
type Code string

// Faults of the request itself. It is not remembered under its idempotency key.
const (
	InvalidRequest        Code = "invalid_request"
	IdempotencyKeyMissing Code = "idempotency_key_missing"
	IdempotencyKeyReused  Code = "idempotency_key_reused"
	Unauthorized          Code = "unauthorized"
	Forbidden             Code = "forbidden"
	NotFound              Code = "not_found"
	MethodNotAllowed      Code = "method_not_allowed"
	TooLarge              Code = "request_too_large"
	RateLimited           Code = "rate_limited"
)

// Declines: a sound request that the state of the books refuses. A repeat gets the same answer.
const (
	InvalidState                Code = "invalid_state"
	ReferenceInUse              Code = "reference_in_use"
	InsufficientFunds           Code = "insufficient_funds"
	AccountFrozen               Code = "account_frozen"
	AccountClosed               Code = "account_closed"
	CurrencyMismatch            Code = "currency_mismatch"
	BalanceOverflow             Code = "balance_overflow"
	CaptureExceedsHold          Code = "capture_exceeds_hold"
	RefundExceedsPayment        Code = "refund_exceeds_payment"
	CaptureExceedsAuthorization Code = "capture_exceeds_authorization"
	NotWithdrawable             Code = "not_withdrawable"
	CreditExpired               Code = "credit_expired"
	RiskDenied                  Code = "risk_denied"
)

// Faults on our side. The caller repeats the request with the same key.
const (
	Unavailable Code = "unavailable"
	Internal    Code = "internal_error"
)

// IsDecline reports whether the code is an answer to remember under the request's idempotency key.
func (c Code) IsDecline() bool {
	switch c {
	case InvalidState, ReferenceInUse, InsufficientFunds, AccountFrozen, AccountClosed,
		CurrencyMismatch, BalanceOverflow, CaptureExceedsHold, RefundExceedsPayment, RiskDenied,
		CaptureExceedsAuthorization, NotWithdrawable, CreditExpired:
		return true
	default:
		return false
	}
}

var statuses = map[Code]int{
	InvalidRequest:        http.StatusBadRequest,
	IdempotencyKeyMissing: http.StatusBadRequest,
	Unauthorized:          http.StatusUnauthorized,
	Forbidden:             http.StatusForbidden,
	NotFound:              http.StatusNotFound,
	MethodNotAllowed:      http.StatusMethodNotAllowed,
	InvalidState:          http.StatusConflict,
	ReferenceInUse:        http.StatusConflict,
	TooLarge:              http.StatusRequestEntityTooLarge,
	RateLimited:           http.StatusTooManyRequests,
	Internal:              http.StatusInternalServerError,
	Unavailable:           http.StatusServiceUnavailable,
}

// Status returns the code's HTTP status. One that is not listed is for a sound request that cannot be carried out.
func (c Code) Status() int { return cmp.Or(statuses[c], http.StatusUnprocessableEntity) }

// Problem is an error with a code, and the request's field at fault where there is one.
type Problem struct { //nolint:errname // It is the name that RFC 9457 gives.
	Code   Code   `json:"code"`
	Detail string `json:"detail"`
	Field  string `json:"field,omitempty"`
}

// New returns a problem whose detail is formatted as by [fmt.Sprintf].
func New(code Code, format string, args ...any) *Problem {
	return &Problem{Code: code, Detail: fmt.Sprintf(format, args...)}
}

// Invalid returns an [InvalidRequest] problem in a field.
func Invalid(field, format string, args ...any) *Problem {
	return New(InvalidRequest, format, args...).At(field)
}

// Missing returns the problem for an object that does not exist, or not for this tenant.
func Missing[I ~string](noun string, id I) *Problem {
	return New(NotFound, "there is no %s %.64q", noun, string(id))
}

// At returns the problem, blamed on a field.
func (p *Problem) At(field string) *Problem {
	return &Problem{Code: p.Code, Detail: p.Detail, Field: field}
}

func (p *Problem) Error() string {
	if p.Field == "" {
		return p.Detail
	}
	return p.Field + ": " + p.Detail
}

// From returns the problem in err's chain, or nil.
func From(err error) *Problem {
	found, _ := errors.AsType[*Problem](err)
	return found
}

// Is reports whether err is a problem with that code.
func Is(err error, code Code) bool {
	found := From(err)
	return found != nil && found.Code == code
}

// Blame attaches a field to err if it is a problem, and returns any other error as it is.
func Blame(err error, field string) error {
	if found := From(err); found != nil {
		return found.At(field)
	}
	return err
}
