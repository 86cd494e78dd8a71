package console

import (
	"fmt"

	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/payments/orders"
	sm "github.com/payloom/payloom/statemachine"
)

// retryNotice takes the answer to the call that the retry caused, which is empty if that has not ended.
func retryNotice(o wire.Order, now sm.Headline, answer sm.Phase) outcome {
	told := fmt.Sprintf("The %s has been told to look again", o.Kind)
	switch {
	case answer == sm.PhaseUnsent || answer == sm.PhaseUnknown:
		return outcome{tone: sm.Bad, notice: fmt.Sprintf("%s, but %s did not answer. Nothing new is known, and it is %s.",
			told, o.Channel, now.Status)}
	case answer != "":
		return outcome{tone: now.Tone, notice: fmt.Sprintf("%s, and %s has answered. It is %s.",
			told, o.Channel, now.Status)}
	case o.Channel == "" || o.Channel == orders.BalanceChannel:
		return outcome{tone: sm.Neutral, notice: fmt.Sprintf("%s. It has no channel to ask, and is %s.", told, now.Status)}
	}
	return outcome{tone: sm.Waiting, notice: fmt.Sprintf("%s. No word has come from %s since, and it is %s.",
		told, o.Channel, now.Status)}
}

func cancelNotice(o wire.Order, now sm.Headline) outcome {
	switch {
	case sm.IsOpen(now.Status):
		return outcome{tone: sm.Waiting, notice: fmt.Sprintf(
			"The %s is not canceled yet. It will be once no money can move, unless it is paid first.", o.Kind)}
	case now.Status != sm.Canceled:
		return outcome{tone: sm.Bad, notice: fmt.Sprintf("The %s was not canceled: it is %s.", o.Kind, now.Status)}
	case now.Tone != sm.Neutral:
		return outcome{tone: now.Tone, notice: now.Text}
	}
	return outcome{notice: fmt.Sprintf("The %s is canceled.", o.Kind)}
}

func reviewNotice(o wire.Order, now sm.Headline, approved bool) outcome {
	done := outcome{tone: now.Tone, notice: "Your review is recorded. " + nameOrder(o) + ": " + now.Text}
	if !approved {
		done.tone = sm.Neutral // Its failure is what was asked for.
	}
	return done
}
