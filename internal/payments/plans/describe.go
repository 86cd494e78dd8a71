package plans

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/wire"
)

// DescribeFee puts all of a fee plan's terms into words.
func DescribeFee(plan wire.FeePlan) string {
	terms := []string{DescribePrice(plan)}
	for _, rate := range plan.Rates {
		when := ""
		if rate.Channel != "" {
			when += " through " + rate.Channel
		}
		if rate.Method != "" {
			when += fmt.Sprintf(" by %q", rate.Method)
		}
		terms = append(terms, DescribeRate(rate, plan.Currency)+when)
	}
	terms = append(terms, "paid to "+plan.To.String())
	if plan.ChannelFee == wire.ChannelFeeBearerPayee {
		terms = append(terms, "the seller bears the channel's fee")
	}
	if plan.OnRefund == wire.FeeOnRefundKeep {
		terms = append(terms, "kept on a refund")
	}
	return strings.Join(terms, "; ")
}

// DescribePrice puts into words what a plan takes where none of its rates applies.
func DescribePrice(plan wire.FeePlan) string {
	return DescribeRate(wire.FeeRate{
		Percent: plan.Percent, Fixed: plan.Fixed, Minimum: plan.Minimum, Maximum: plan.Maximum,
	}, plan.Currency)
}

// DescribeRate puts a rate's figures into words, as in "2.9% + 0.30 USD, at most 20.00 USD".
func DescribeRate(rate wire.FeeRate, currency money.Currency) string {
	price := fmt.Sprintf("%s%%", cmp.Or(rate.Percent, "0"))
	switch {
	case rate.Fixed != "" && rate.Percent != "":
		price += fmt.Sprintf(" + %s %s", rate.Fixed, currency)
	case rate.Fixed != "":
		price = fmt.Sprintf("%s %s", rate.Fixed, currency)
	}
	if rate.Minimum != "" {
		price += fmt.Sprintf(", at least %s %s", rate.Minimum, currency)
	}
	if rate.Maximum != "" {
		price += fmt.Sprintf(", at most %s %s", rate.Maximum, currency)
	}
	return price
}

// DescribeSettlement puts all of a settlement plan's terms into words.
func DescribeSettlement(plan wire.SettlementPlan) string {
	event := "settled"
	if plan.Available == wire.AvailabilityOnPaid {
		event = "paid"
	}
	terms := []string{"available when a payment is " + event}
	if plan.DelayDays > 0 {
		terms[0] = fmt.Sprintf("available %s after a payment is %s", counted(plan.DelayDays, "business day"), event)
	}
	if reserve := plan.Reserve; reserve != nil {
		terms = append(terms, fmt.Sprintf("%s%% in reserve for %s", reserve.Percent, counted(reserve.Days, "day")))
	}
	return strings.Join(append(terms, describeSchedule(plan.Payout)), "; ")
}

func describeSchedule(schedule *wire.PayoutSchedule) string {
	if schedule == nil {
		return "paid out on request"
	}
	when, on := "every day", string(schedule.On)
	switch {
	case schedule.Every == wire.PayoutIntervalMonth:
		when = "on day " + on + " of each month"
	case on != "":
		when = "every " + strings.ToUpper(on[:1]) + on[1:]
	}
	words := fmt.Sprintf("paid out %s at %s", when, schedule.At)
	if schedule.Minimum != "" {
		words += fmt.Sprintf(", with a minimum of %s", schedule.Minimum)
	}
	return words
}

func counted(number int, noun string) string {
	if number == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", number, noun)
}
