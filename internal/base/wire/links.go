package wire

import (
	"fmt"
	"net/url"
	"strings"
)

// Links makes the addresses that replies point to.
type Links struct {
	TemporalUI string
	Namespace  string
}

func (l Links) workflows() string {
	return strings.TrimSuffix(l.TemporalUI, "/") + "/namespaces/" + url.PathEscape(l.Namespace) + "/workflows"
}

// Workflow returns the page in the Temporal UI of the workflow that drives an object.
func (l Links) Workflow(object fmt.Stringer) string { return l.workflows() + "/" + object.String() }

// Runs returns the list there of an order's runs: its own, and those that it has shared.
func (l Links) Runs(order fmt.Stringer) string {
	return l.workflows() + "?query=" + url.QueryEscape(fmt.Sprintf(`WorkflowId=%[1]q OR PayloomOrders=%[1]q`, order))
}
