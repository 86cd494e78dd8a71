package operators

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// Staffing is how well a tenant's staff can guard its money.
type Staffing struct {
	HasPair      bool     // two of them can approve for each other
	PasswordOnly []string // the addresses of approvers and admins who have no second factor
}

// StaffingOf surveys a tenant's staff.
func StaffingOf(ctx context.Context, tx pgx.Tx, tenant id.Tenant) (Staffing, error) {
	found, err := findPairs(ctx, tx, tenant)
	if err != nil {
		return Staffing{}, err
	}
	staff, err := postgres.All(ctx, tx, scanOperator, selectOperators+` WHERE tenant = $1 ORDER BY email`, tenant)
	staffing := Staffing{HasPair: found.forApprover}
	for _, o := range staff {
		// Whoever awaits a link cannot get in with the password alone.
		if o.actsAs(wire.RoleApprover) && len(o.SecondFactors) == 0 && !o.awaitsLink() {
			staffing.PasswordOnly = append(staffing.PasswordOnly, o.Email)
		}
	}
	return staffing, err
}

// CoversApprovers reports whether everybody who can approve must have a second factor.
func (p Policy) CoversApprovers() bool { return p.requires(wire.RoleApprover) }
