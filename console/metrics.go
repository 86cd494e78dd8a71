package console

import (
	"net/http"
	"strings"
	"time"

	"github.com/payloom/payloom/internal/infra/telemetry"
)

// statusAbandoned is nginx's status for a request whose client left before its answer.
const statusAbandoned = 499

// measure counts a request that has ended. A file that broke off counts as a fault, although it began with a 200.
func (v *visit) measure(page string, took time.Duration, cutShort bool) {
	status := v.status
	switch failed := cutShort || status >= http.StatusInternalServerError; {
	case failed && v.r.Context().Err() != nil:
		status = statusAbandoned
	case cutShort:
		status = http.StatusInternalServerError
	}
	telemetry.ServedConsole("/"+strings.TrimPrefix(page, "/"), v.measuredAction(), status, took)
}

// measuredAction never returns what a request made up, so that the number of series is bounded.
func (v *visit) measuredAction() string {
	posted := v.posted.Get(actionField)
	if _, known := v.route.actions[posted]; known {
		return posted
	}
	switch {
	case v.r.Method == http.MethodPost:
		return "submit"
	case v.w.Header().Get("Content-Disposition") != "":
		return "export"
	}
	return "show"
}
