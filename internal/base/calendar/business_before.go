package calendar

// Before returns the last business day before a day.
func (b BusinessDays) Before(day Date) Date {
	for day = day.AddDays(-1); !b.Has(day); {
		day = day.AddDays(-1)
	}
	return day
}
