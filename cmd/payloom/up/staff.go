package up

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/staff/identity/keys"
	"github.com/payloom/payloom/internal/staff/identity/operators"
)

// StaffDomain ends the addresses of the first operators, and so tells a database that `payloom up` has made.
const StaffDomain = "payloom.localhost"

// firstOperators are enough for one to propose and another to approve.
var firstOperators = []wire.NewOperator{
	{Email: "admin@" + StaffDomain, Role: wire.RoleAdmin},
	{Email: "approver@" + StaffDomain, Role: wire.RoleApprover},
	{Email: "operator@" + StaffDomain, Role: wire.RoleOperator},
}

// ensureStaff adds those of the first operators who are missing, and returns how each signs in.
func (l *Local) ensureStaff(ctx context.Context) (signIn string, err error) {
	staff, actor := l.Platform.Operators, access.CommandLine(Tenant)
	var lines strings.Builder
	var operator wire.Operator
	for _, wanted := range firstOperators {
		path := filepath.Join(l.stack.Dir(), string(wanted.Role)+"-password")
		operator, err = staff.Find(ctx, actor, wanted.Email)
		password := "first password in " + path
		if problem.Is(err, problem.NotFound) {
			var created operators.Created
			if created, err = staff.Create(ctx, actor, wanted); err == nil {
				operator, password, err = created.Operator, created.Password, writePrivately(path,
					created.Password+"\n")
			}
		}
		if err != nil {
			return "", err
		}
		fmt.Fprintf(&lines, "  %-27s %s\n", wanted.Email, password)
	}
	if !operator.Disabled {
		l.OperatorKey, err = keepKey(ctx, l.Platform.Keys, filepath.Join(l.stack.Dir(), "operator-key"),
			func() (keys.Secret, error) {
				return l.Platform.Keys.CreateForOperator(ctx, actor, operator.ID)
			})
	}
	return lines.String(), err
}
