package drill

import (
	"context"
	"fmt"
	"sync/atomic"

	"github.com/payloom/payloom/cmd/payloom/drill/audit"
	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/staff/identity/keys"
	"github.com/payloom/payloom/internal/staff/identity/operators"
)

// One operator proposes, and the other two compete to decide.
const staffSize = 3

// tenant is one of the two businesses that share the platform. The first has the sandbox, and the second the banks.
// Their clients use the same idempotency keys, and each has a journal and an audit of its own.
type tenant struct {
	name     id.Tenant
	clients  *clients
	receiver *receiver
	// webhookURL leads to the receiver through a link.
	webhookURL string
	staff      []audit.ID
	markets    []*market
	neighbour  *tenant
	// closes counts the past days that clients have asked to close.
	closes atomic.Int32
}

func newTenants(c *cluster) (first, second *tenant) {
	first = &tenant{name: "first", markets: []*market{{currency: "USD"}, {currency: "JPY"}, {currency: "KWD"}}}
	second = &tenant{name: "second", markets: []*market{
		{currency: "USD", bank: newACHBank(c.firstDay())}, {currency: "EUR", bank: newSEPABank(c.firstDay())},
	}}
	first.neighbour, second.neighbour = second, first
	for _, t := range []*tenant{first, second} {
		t.clients, t.receiver = newClients(c), newReceiver()
	}
	return first, second
}

// bankMarkets returns the markets that have a bank.
func (t *tenant) bankMarkets() (markets []*market) {
	for _, m := range t.markets {
		if m.bank != nil {
			markets = append(markets, m)
		}
	}
	return markets
}

// enrol makes the tenant, its program's key and its operators, as the command line would.
func (t *tenant) enrol(ctx context.Context, db *postgres.DB) error {
	issuer, admin := keys.NewService(db), access.CommandLine(t.name)
	if err := issuer.EnsureTenant(ctx, t.name, ""); err != nil {
		return err
	}
	key, err := issuer.Create(ctx, admin, "drill", access.AllScopes)
	if err != nil {
		return err
	}
	t.clients.keys[program] = string(key)
	for n := range staffSize {
		operator, err := operators.NewService(db).Create(ctx, admin,
			wire.NewOperator{Email: fmt.Sprintf("operator-%d@example.com", n), Role: wire.RoleApprover})
		if err != nil {
			return err
		}
		if key, err = issuer.CreateForOperator(ctx, admin, operator.ID); err != nil {
			return err
		}
		t.staff, t.clients.keys[audit.ID(operator.ID)] = append(t.staff, audit.ID(operator.ID)), string(key)
	}
	return nil
}
