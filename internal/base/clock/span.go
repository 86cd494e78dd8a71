package clock

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Day is 24 hours, whatever a time zone does meanwhile.
const Day = 24 * time.Hour

var spanPattern = regexp.MustCompile(`^(?:(\d{1,4})d)?(?:(\d{1,5})h)?(?:(\d{1,6})m)?(?:(\d{1,8})s)?$`)

var spanUnits = []struct {
	length time.Duration
	name   string
}{{Day, "day"}, {time.Hour, "hour"}, {time.Minute, "minute"}, {time.Second, "second"}}

// ParseSpan reads a length of time in days, hours, minutes and seconds, such as 3d or 1h30m.
func ParseSpan(text string) (span time.Duration, err error) {
	if parts := spanPattern.FindStringSubmatch(text); parts != nil {
		for n, unit := range spanUnits {
			count, _ := strconv.Atoi(parts[n+1]) // A unit that is left out counts as none.
			span += time.Duration(count) * unit.length
		}
	}
	if span == 0 {
		return 0, fmt.Errorf("%.40q is not a length of time such as 3d, 12h, 90m or 1d6h", text)
	}
	return span, nil
}

// Describe writes a length of time in its largest unit and the next, such as "3 days and 2 hours". It rounds,
// because the time that an advance itself takes leaves the clock a few seconds short of a whole number of days ahead.
func Describe(span time.Duration) string {
	largest := 0
	for largest < len(spanUnits)-2 && span < spanUnits[largest].length {
		largest++
	}
	span = span.Round(spanUnits[largest+1].length)
	var words []string
	for _, unit := range spanUnits {
		if count := span / unit.length; count == 1 {
			words = append(words, "1 "+unit.name)
		} else if count > 1 {
			words = append(words, fmt.Sprintf("%d %ss", count, unit.name))
		}
		span %= unit.length
	}
	if len(words) == 0 {
		return "less than a second"
	}
	return strings.Join(words, " and ")
}
