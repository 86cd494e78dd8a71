package app

import (
	"cmp"
	"fmt"

	"github.com/payloom/payloom/internal/staff/identity/factors"
	"github.com/payloom/payloom/internal/staff/identity/operators"
)

func (p *Platform) newOperators(options Options) (*operators.Service, error) {
	console := options.Config.Console
	settings := operators.FactorSettings{
		Policy: operators.Policy(console.RequireSecondFactor), Keyring: p.keyring,
		Site: factors.NewSite(cmp.Or(console.URL, options.PublicURL)),
	}
	if err := settings.Policy.Check(); err != nil {
		return nil, fmt.Errorf("console.require_second_factor %w", err)
	}
	// This is no error, because the API must not stop for the console's sake.
	if settings.Policy != operators.OptionalForAll && settings.Keyring.IsEmpty() && settings.Site == nil {
		options.Log.Warn("staff who need a second factor cannot add one, and so cannot sign in by password: " +
			"add encryption_keys, or give the console an https URL")
	}
	return operators.NewService(p.DB).WithFactors(settings), nil
}
