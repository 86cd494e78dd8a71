package id

// SecondFactor names an operator's authenticator app, or one of their passkeys.
type SecondFactor = ID[secondFactor]

type secondFactor struct{}

func (secondFactor) prefixes() []string { return []string{"fac"} }
