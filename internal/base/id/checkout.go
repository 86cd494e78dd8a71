package id

type (
	// Checkout names a hosted page on which a buyer pays, and is not its link's secret.
	Checkout = ID[checkout]
	// PaymentMethod names a saved way to pay.
	PaymentMethod = ID[paymentMethod]
)

type (
	checkout      struct{}
	paymentMethod struct{}
)

func (checkout) prefixes() []string      { return []string{"chk"} }
func (paymentMethod) prefixes() []string { return []string{"pmt"} }
