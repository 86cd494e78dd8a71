package up

import (
	"github.com/payloom/payloom/cmd/payloom/demo"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/files/payfile"
	"github.com/payloom/payloom/internal/infra/config"
)

// sandboxBank is an account at no real bank. Only an order that names it goes there.
func sandboxBank() (config.Channel, error) {
	settings, err := config.SettingsOf(struct {
		Account    wire.Pairs       `yaml:"account"`
		Currencies []money.Currency `yaml:"currencies"`
		Format     payfile.Format   `yaml:"remittance_format"`
		Charges    []string         `yaml:"charges"`
	}{
		Account:    wire.Pairs{"name": demo.BankAccount.Name, "iban": demo.BankAccount.Account},
		Currencies: []money.Currency{"EUR"}, Format: payfile.Pain09, Charges: []string{"Account fee"},
	})
	return config.Channel{
		Name: demo.BankChannel, Type: "bank", Tenant: Tenant, Routes: []config.Route{}, Settings: settings,
	}, err
}
