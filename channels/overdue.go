package channels

// OverdueDays returns how many calendar days a bank's transfer may take to show on a statement. It is 0 for any other
// channel.
func (r *Registry) OverdueDays(name string) int {
	if channel, err := r.Find(name); err == nil {
		if bank, isBank := channel.Channel.(Bank); isBank {
			return bank.TransitDays()
		}
	}
	return 0
}
