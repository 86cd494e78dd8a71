package id

// OrderCheck names one check of a caller's own orders.
type OrderCheck = ID[orderCheck]

type orderCheck struct{}

func (orderCheck) prefixes() []string { return []string{"ock"} }
