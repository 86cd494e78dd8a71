package telemetry

import (
	"strconv"
	"time"
)

var (
	consoleRequests = counter("payloom_console_requests_total", "Requests to the console, by their HTTP status.",
		"page", "action", "status")
	consoleTime = histogram("payloom_console_request_seconds", "Time to answer a request to the console.", seconds,
		"page", "action")
)

// ServedConsole counts a request to the console. Page is its route's pattern, and action is one that the route knows.
func ServedConsole(page, action string, status int, took time.Duration) {
	consoleRequests.WithLabelValues(page, action, strconv.Itoa(status)).Inc()
	consoleTime.WithLabelValues(page, action).Observe(took.Seconds())
}
