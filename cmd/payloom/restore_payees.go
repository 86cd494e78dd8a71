package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/payloom/payloom/internal/app"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/payments/payees"
)

type restorePayees struct {
	restoreFlags
	Confirm *string `env:"-" placeholder:"REASON" help:"Let them all be paid. Say how you know that they are right, for the audit log."`
}

func (c *restorePayees) Run(ctx context.Context) error {
	if c.Confirm == nil {
		return c.with(ctx, func(p *app.Platform) error {
			return payees.EachUnconfirmed(ctx, p.DB, func(each payees.Unconfirmed) error {
				line, err := json.Marshal(each, json.Deterministic(true))
				if err == nil {
					_, err = fmt.Printf("%s\n", line)
				}
				return err
			})
		})
	}
	var in validate.Checker
	if strings.TrimSpace(in.Text("--confirm", *c.Confirm, validate.MaxDescription)) == "" {
		in.Fail("--confirm", "needs a reason")
	}
	if err := in.Err(); err != nil {
		return err
	}
	return c.with(ctx, func(p *app.Platform) error {
		if err := p.Restore().ConfirmPayees(ctx, *c.Confirm); err != nil {
			return err
		}
		fmt.Println("Every payee is confirmed.")
		return nil
	})
}
