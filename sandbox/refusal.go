package sandbox

import (
	"fmt"
	"net/http"
)

// errorCode is the part of a refusal that programs read.
type errorCode string

// refusalError is an answer other than success, and the body that carries it.
type refusalError struct {
	httpStatus int
	Code       errorCode `json:"code"`
	Message    string    `json:"message"`
}

func (e *refusalError) Error() string {
	return string(e.Code) + ": " + e.Message
}

var (
	errEmptyBody    = invalidRequest("the body is empty")
	errUnauthorized = &refusalError{
		http.StatusUnauthorized, "unauthorized", "send the sandbox's secret as a bearer token",
	}
	errNoSuchPath = &refusalError{
		http.StatusNotFound, "not_found", "there is nothing at this path",
	}
	errOrderNotFound = &refusalError{
		http.StatusNotFound, "order_not_found", "there is no order with this number",
	}
	errStatementNotReady = &refusalError{
		http.StatusNotFound, "statement_not_ready", "this day has not begun in UTC",
	}
	errMethodNotAllowed = &refusalError{
		http.StatusMethodNotAllowed, "method_not_allowed", "this path does not take this method",
	}
	errOrderNoReused = &refusalError{
		http.StatusConflict, "order_no_reused", "this number belongs to an order with other values",
	}
	errOrderExpired = &refusalError{
		http.StatusConflict, "order_expired", "the time to pay this order has run out",
	}
	errInternal = &refusalError{
		http.StatusInternalServerError, "internal_error", "the sandbox failed; its log has the cause",
	}
	errQueryFailed = &refusalError{
		http.StatusServiceUnavailable, "unavailable", "this query fails, as the order's scenario asks",
	}
	errShuttingDown = &refusalError{
		http.StatusServiceUnavailable, "unavailable", "the sandbox is shutting down",
	}
)

func invalidRequest(message string) error {
	return &refusalError{http.StatusBadRequest, "invalid_request", message}
}

func bodyTooLarge(limit int64) error {
	return &refusalError{
		http.StatusRequestEntityTooLarge, "body_too_large", fmt.Sprintf("the body must be at most %d KiB", limit>>10),
	}
}

func invalidState(message string) error {
	return &refusalError{http.StatusConflict, "invalid_state", message}
}

func wrongStatus(current status) error {
	return invalidState("the order's status is " + string(current))
}

func disputeExceedsPayment(taken decimalText) error {
	return &refusalError{
		http.StatusUnprocessableEntity, "dispute_exceeds_payment", "the payment took only " + string(taken),
	}
}

func captureExceedsAuthorization(authorized decimalText) error {
	return &refusalError{
		http.StatusUnprocessableEntity, "capture_exceeds_authorization",
		"only " + string(authorized) + " is authorized",
	}
}

func paymentNotRefundable(message string) error {
	return &refusalError{http.StatusUnprocessableEntity, "payment_not_refundable", message}
}

func refundExceedsPayment(left decimalText) error {
	message := "only " + string(left) + " of the payment is left to refund"
	return &refusalError{http.StatusUnprocessableEntity, "refund_exceeds_payment", message}
}
