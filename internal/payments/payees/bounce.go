package payees

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// accountFaults are the codes of ISO 20022 and NACHA that would meet the next transfer to the same account as well.
var accountFaults = []string{
	"AC01", "AC03", "AC04", "AC06", "AC07", "AG01", "BE01", "BE04", "BE06", "CNOR", "MD07", "MS02", "RC01", "RR03",
	"R02", "R03", "R04", "R12", "R13", "R14", "R15", "R16", "R20", "R22", "R23", "R28",
}

// IsAccountFault reports whether a bank that rejects a transfer with that code blames the payee's account, and not the
// file, the amount or the sender.
func IsAccountFault(code string) bool { return slices.Contains(accountFaults, code) }

// Bounce is a payout that has not reached the destination which it copied from a payee.
type Bounce struct {
	Payout   id.Order
	Payee    id.Payee
	Revision int
	Reason   string
}

// Block blocks each bounce's payee, unless its destination has changed since the payout was made.
func Block(ctx context.Context, tx pgx.Tx, now time.Time, bounces []Bounce) error {
	if len(bounces) == 0 {
		return nil
	}
	locked, err := postgres.All(ctx, tx, scan,
		selectPayees+` WHERE id = ANY($1) ORDER BY id`+string(postgres.ForUpdate),
		slicex.Map(bounces, func(b Bounce) string { return b.Payee.String() }))
	if err != nil {
		return err
	}
	byID := slicex.Index(locked, (*Payee).Key)
	for _, b := range bounces {
		p := byID[b.Payee]
		if p == nil || p.Status == wire.PayeeStatusRemoved || p.BlockedBy != "" || p.Revision != b.Revision {
			continue
		}
		before := p.Wire()
		p.Status, p.BlockedBy, p.BlockedReason = wire.PayeeStatusBlocked, b.Payout, b.Reason
		err := p.save(ctx, tx, access.System(p.Tenant), now, happening{"payee.blocked", p.BlockedReason, &before})
		if err != nil {
			return err
		}
	}
	return nil
}
