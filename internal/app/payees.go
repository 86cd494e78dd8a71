package app

import (
	"cmp"
	"fmt"

	"github.com/payloom/payloom/internal/infra/config"
	"github.com/payloom/payloom/internal/payments/payees"
)

func (p *Platform) wirePayees(file config.File) error {
	delay := *cmp.Or(file.PayeeChangeDelay, new(payees.DefaultDelay))
	if delay < 0 || delay > payees.MaxDelay {
		return fmt.Errorf("payee_change_delay must be from 0s to %s", payees.MaxDelay)
	}
	p.api.Payees = payees.NewService(p.DB, p.api.Channels, p.keyring, delay, p.api.Orders.Now)
	p.api.Ledger.ChoosePayee = p.api.Payees.Choose
	return nil
}
