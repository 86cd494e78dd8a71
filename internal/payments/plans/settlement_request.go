package plans

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/postgres"
)

const (
	maxDelayDays   = 365
	maxReserveDays = 730

	defaultTimeOfDay = "06:00"
	daysInWeek       = 7
	longestMonth     = 31
)

// plainAmount is an amount in no particular currency.
var plainAmount = regexp.MustCompile(`^[0-9]{1,15}(\.[0-9]{1,8})?$`)

func newSettlement(request wire.NewSettlementPlan) edit[Settlement] {
	return patchSettlement(wire.SettlementPlanPatch{
		Name: &request.Name, Description: &request.Description, Metadata: request.Metadata,
		Available: request.Available, DelayDays: &request.DelayDays, Reserve: request.Reserve, Payout: request.Payout,
	})
}

func patchSettlement(patch wire.SettlementPlanPatch) edit[Settlement] {
	return func(_ context.Context, _ postgres.Querier, named *labels, plan *Settlement) error {
		var in validate.Checker
		named.apply(&in, patch.Name, patch.Description, patch.Metadata)
		plan.apply(&in, "", patch)
		return in.Err()
	}
}

// apply changes the terms that a patch gives. The prefix leads to them in the request.
func (s *Settlement) apply(in *validate.Checker, prefix string, patch wire.SettlementPlanPatch) {
	if patch.Available != "" {
		if !patch.Available.Valid() {
			in.Fail(prefix+"available", "must be on_settled or on_paid")
		}
		s.OnPaid = patch.Available == wire.AvailabilityOnPaid
	}
	if patch.DelayDays != nil {
		if s.DelayDays = *patch.DelayDays; s.DelayDays < 0 || s.DelayDays > maxDelayDays {
			in.Fail(prefix+"delay_days", "must be from 0 to %d", maxDelayDays)
		}
	}
	if patch.Reserve != nil {
		s.setReserve(in, prefix+"reserve.", *patch.Reserve)
	}
	if patch.Payout != nil {
		s.Payout = readSchedule(in, prefix+"payout.", *patch.Payout)
	}
}

func (s *Settlement) setReserve(in *validate.Checker, prefix string, given wire.Reserve) {
	if given.Percent == "" && given.Days != 0 {
		in.Fail(prefix+"percent", "is required")
	}
	s.ReserveRate, s.ReserveDays = percentOrZero(in, prefix+"percent", cmp.Or(given.Percent, "0")), given.Days
	switch {
	case s.ReserveRate == 0 && given.Days >= 0:
		s.ReserveDays = 0
	case given.Days < 1 || given.Days > maxReserveDays:
		in.Fail(prefix+"days", "must be from 1 to %d", maxReserveDays)
	}
}

// readSchedule returns nil for an empty schedule.
func readSchedule(in *validate.Checker, prefix string, given wire.PayoutSchedule) *Schedule {
	if given == (wire.PayoutSchedule{}) {
		return nil
	}
	schedule, on := &Schedule{Every: given.Every}, cmp.Or(string(given.On), "1")
	switch given.Every {
	case wire.PayoutIntervalDay:
		if given.On != "" {
			in.Fail(prefix+"on", "must be left out of a daily schedule")
		}
	case wire.PayoutIntervalWeek:
		schedule.Weekday = readWeekday(in, prefix+"on", on)
	case wire.PayoutIntervalMonth:
		// What is not a number reads as 0.
		if schedule.MonthDay, _ = strconv.Atoi(on); schedule.MonthDay < 1 || schedule.MonthDay > longestMonth {
			in.Fail(prefix+"on", "must be a day of the month, from 1 to %d", longestMonth)
		}
	default:
		in.Fail(prefix+"every", "must be day, week or month")
	}
	at, err := time.Parse("15:04", cmp.Or(given.At, defaultTimeOfDay))
	if err != nil {
		in.Fail(prefix+"at", "must be a time of day such as %s", defaultTimeOfDay)
	}
	schedule.Hour, schedule.Minute = at.Hour(), at.Minute()
	if schedule.Minimum = given.Minimum; given.Minimum != "" && !plainAmount.MatchString(string(given.Minimum)) {
		in.Fail(prefix+"minimum", `must be an amount such as "25.00", with no sign, at most 15 digits and 8 decimals`)
	}
	return schedule
}

func readWeekday(in *validate.Checker, field, text string) time.Weekday {
	for number := 1; number <= daysInWeek; number++ {
		day := time.Weekday(number % daysInWeek)
		if text == strconv.Itoa(number) || strings.EqualFold(text, day.String()) {
			return day
		}
	}
	in.Fail(field, "must be a weekday such as friday, or its number from 1 for Monday to 7 for Sunday")
	return time.Monday
}

func renderSettlement(r record[id.SettlementPlan, Settlement]) wire.SettlementPlan {
	plan := r.Terms
	reply := wire.SettlementPlan{
		ID: r.ID, Name: r.Name, Available: wire.AvailabilityOnSettled, DelayDays: plan.DelayDays,
		Description: r.Description, Metadata: r.Metadata, Version: r.Version, Actor: r.Actor.String(),
		CreatedAt: r.CreatedAt, UpdatedAt: r.UpdatedAt,
	}
	if plan.OnPaid {
		reply.Available = wire.AvailabilityOnPaid
	}
	if plan.ReserveRate > 0 {
		reply.Reserve = &wire.Reserve{Percent: renderPercent(plan.ReserveRate), Days: plan.ReserveDays}
	}
	if plan.Payout != nil {
		reply.Payout = new(plan.Payout.render())
	}
	return reply
}

func (s Schedule) render() wire.PayoutSchedule {
	reply := wire.PayoutSchedule{Every: s.Every, At: fmt.Sprintf("%02d:%02d", s.Hour, s.Minute), Minimum: s.Minimum}
	switch s.Every {
	case wire.PayoutIntervalWeek:
		reply.On = wire.PayoutDay(strings.ToLower(s.Weekday.String()))
	case wire.PayoutIntervalMonth:
		reply.On = wire.PayoutDay(strconv.Itoa(s.MonthDay))
	case wire.PayoutIntervalDay:
	}
	return reply
}
