package main

import (
	"context"
	"fmt"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/staff/identity/operators"
)

type operatorsCommand struct {
	Create createOperatorCommand `cmd:"" help:"Add an operator, and print their password."`
	Key    operatorKeyCommand    `cmd:"" help:"Print a new API key with which an operator acts in their own name and role."`
	Reset  resetPasswordCommand  `cmd:"" help:"Give an operator a new password, print it, and end their sessions."`

	ResetSecondFactor resetSecondFactorCommand `cmd:"" help:"Remove an operator's second factors, keys and sessions."`
}

type operatorFlags struct {
	tenantFlags
	Email string `required:"" help:"The operator's address."`
}

func (f operatorFlags) find(ctx context.Context, admin tenantAdmin) (id.Operator, error) {
	if err := admin.keys.CheckTenant(ctx, f.Tenant); err != nil {
		return "", err
	}
	operator, err := admin.staff.Find(ctx, admin.actor, f.Email)
	if problem.Is(err, problem.NotFound) {
		err = fmt.Errorf("%w: check --tenant and --email, or add them with `payloom operators create`", err)
	}
	return operator.ID, err
}

type createOperatorCommand struct {
	operatorFlags
	Role wire.Role `required:"" enum:"viewer,operator,approver,admin" help:"viewer, operator, approver or admin."`
	Name string    `help:"The operator's name."`
}

func (c *createOperatorCommand) Run(ctx context.Context) error {
	return c.run(ctx, func(admin tenantAdmin) error {
		if err := admin.keys.CheckTenant(ctx, c.Tenant); err != nil {
			return err
		}
		created, err := admin.staff.Create(ctx, admin.actor,
			wire.NewOperator{Email: c.Email, Name: c.Name, Role: c.Role})
		return printSecret(created.Password, err)
	})
}

type operatorKeyCommand struct{ operatorFlags }

func (c *operatorKeyCommand) Run(ctx context.Context) error {
	return c.run(ctx, func(admin tenantAdmin) error {
		operator, err := c.find(ctx, admin)
		if err != nil {
			return err
		}
		return printSecret(admin.keys.CreateForOperator(ctx, admin.actor, operator))
	})
}

type resetPasswordCommand struct{ operatorFlags }

func (c *resetPasswordCommand) Run(ctx context.Context) error {
	return c.run(ctx, func(admin tenantAdmin) error {
		operator, err := c.find(ctx, admin)
		if err != nil {
			return err
		}
		return printSecret(admin.staff.ResetPassword(ctx, admin.actor, operator))
	})
}

type resetSecondFactorCommand struct{ operatorFlags }

func (c *resetSecondFactorCommand) Run(ctx context.Context) error {
	return c.run(ctx, func(admin tenantAdmin) error {
		operator, err := c.find(ctx, admin)
		if err != nil {
			return err
		}
		if err := admin.staff.Recover(ctx, admin.actor, nil, operators.Recovery{Operator: operator}); err != nil {
			return err
		}
		fmt.Printf("%s has no second factor and no API key now. To add a factor they need their password and a link.\n"+
			"Where no mail is set up, hand it over: see `payloom invitations list`.\n", c.Email)
		return nil
	})
}
