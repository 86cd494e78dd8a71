package statemachine

import (
	"fmt"
	"strings"
)

var phases = [][2]string{
	{string(PhaseUnsent), "Nothing has left, so it can be canceled at once."},
	{string(PhaseUnknown), "A send has left with no answer. Funds stay reserved, and the channel is queried."},
	{string(PhaseAbsent), "The channel has no order under its number, so it is sent again."},
	{string(PhasePending), "The channel has it, and may still move the money. A bank payout waits for a file."},
	{string(PhaseAuthorized), "The buyer has agreed, and no money moves until it is [captured](capture.md)."},
	{string(PhaseCapturing), "A capture has left with no answer. It is sent again if a query still says authorized."},
	{string(PhaseSucceeded), "The money has moved, and is booked."},
	{string(PhaseFailed) + ", " + string(PhaseClosed), "The money will not move. A payment may fail over."},
	{string(PhaseReturned), "The money moved and came back."},
}

var steps = [][2]string{
	{
		string(Screen),
		"Asks risk, reserves the funds of a refund or payout, and starts paying. A transfer may be scheduled.",
	},
	{
		string(AwaitChallenge) + ", " + string(AwaitReview),
		"Waits for a verdict, and fails the order if none comes in time.",
	},
	{string(PostToLedger), "Books and settles an order that needs no channel."},
	{string(SendToChannel), "Hands it over, unless a freeze, a pause, a restore or a dispute is against that."},
	{
		string(AwaitBuyer),
		"Waits until the payment expires. Meanwhile shared workflows ask the channel, in case a callback is lost.",
	},
	{
		string(AwaitCapture),
		"Waits for a request to capture, with no run open and no polls. It warns before the authorization lapses.",
	},
	{string(CaptureAtChannel), "Takes the money of an authorized payment, unless its channel is paused."},
	{string(QueryChannel), "Asks where it stands, at growing distances, while no callback has come."},
	{
		string(CloseAtChannel),
		"Asks the channel not to take a payment that is canceled, expired or a duplicate, and voids any authorization.",
	},
	{string(ReleaseEscrow), "Frees the payees' shares at `release_at`."},
	{string(AwaitRestoreCheck), "Waits for `payloom restore check` to ask the channel about a restored order."},
	{string(AwaitOperator), "The channel never gave a verdict. It waits for a retry, or for two operators to fail it."},
	{string(Rest), "Nothing is left to do, and the run ends. A callback or a request starts another."},
}

func glossary(title, intro, term string, entries [][2]string) string {
	var page strings.Builder
	fmt.Fprintf(&page, "\n## %s\n\n%s\n\n| %s | Means |\n|---|---|\n", title, intro, term)
	for _, entry := range entries {
		fmt.Fprintf(&page, "| %s | %s |\n", entry[0], entry[1])
	}
	return page.String()
}

// Markdown draws the statuses, phases and steps as a page of the manual.
func Markdown() string {
	var diagram, rows strings.Builder
	for _, move := range table {
		for _, from := range move.From {
			fmt.Fprintf(&diagram, "    %s --> %s: %s\n", from, move.To, move.Event)
		}
		only := "all"
		if len(move.Only) > 0 {
			only = join(move.Only)
		}
		fmt.Fprintf(&rows, "| %s | %s | %s | %s |\n", join(move.From), move.To, only, move.When)
	}
	return "<!-- Generated from statemachine/ by `make generate`. -->\n\n" +
		"# Order statuses\n\n" +
		"An order makes no other moves than these. Each one writes a history row and an event.\n\n" +
		"```mermaid\nstateDiagram-v2\n    [*] --> " + string(Created) + "\n" + diagram.String() + "```\n\n" +
		"| From | To | Kinds | When |\n|---|---|---|---|\n" + rows.String() +
		glossary("Phases", "While an order is paying, its phase is where it stands at its channel.", "Phase", phases) +
		glossary("Steps", "An order's workflow takes the step that `Next` names, when that is due.", "Step", steps)
}

func join[S ~string](names []S) string {
	texts := make([]string, len(names))
	for i, name := range names {
		texts[i] = string(name)
	}
	return strings.Join(texts, ", ")
}
