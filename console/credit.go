package console

import "github.com/payloom/payloom/internal/base/wire"

func (c *Console) stopTopUps(v *visit) (outcome, error) {
	_, err := act(v, c.Ledger.UpdateAccount, wire.AccountPatch{TopUp: &wire.NewTopUp{}, Version: v.seen})
	return outcome{notice: "The account is no longer topped up."}, err
}
