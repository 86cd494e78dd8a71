package id

type (
	// Payee names a saved destination of payouts.
	Payee = ID[payee]
	// FeePlan names a fee plan, in all its versions.
	FeePlan = ID[feePlan]
	// SettlementPlan names a settlement plan, in all its versions.
	SettlementPlan = ID[settlementPlan]
	// PayoutRun names one round of payouts to a plan's sellers.
	PayoutRun = ID[payoutRun]
)

type (
	payee          struct{}
	feePlan        struct{}
	settlementPlan struct{}
	payoutRun      struct{}
)

func (payee) prefixes() []string          { return []string{"pye"} }
func (feePlan) prefixes() []string        { return []string{"fpl"} }
func (settlementPlan) prefixes() []string { return []string{"spl"} }
func (payoutRun) prefixes() []string      { return []string{"run"} }
