package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"go.uber.org/zap"

	"github.com/payloom/payloom/cmd/payloom/doctor"
	"github.com/payloom/payloom/internal/books/seals"
)

const mostProcesses = 1000

type doctorCommand struct {
	platformFlags
	Processes int    `default:"4" help:"How many APIs and workers may run at once, which PostgreSQL must have connections for."`
	PublicKey string `placeholder:"FILE" help:"Your copy of the public seal key, from 'payloom seals key'."`
	JSON      bool   `name:"json" help:"Print the findings as JSON."`
	LocalData string `hidden:"" help:"The data folder of the payloom up whose env file is loaded."`
}

func (c *doctorCommand) Run(ctx context.Context) error {
	if c.Processes < 1 || c.Processes > mostProcesses {
		return fmt.Errorf("--processes must be from 1 to %d", mostProcesses)
	}
	installation := doctor.Installation{
		Options: c.options(zap.NewNop()), ConfigPath: c.Config, StandbyURL: c.StandbyURL,
		AllowSandbox: c.AllowSandbox, Processes: c.Processes, LocalData: c.LocalData,
	}
	if c.PublicKey != "" {
		kept, err := readKey("--public-key", c.PublicKey, seals.ParsePublicKey)
		if err != nil {
			return err
		}
		installation.KeptSealKey = &kept
	}
	report := doctor.Examine(ctx, installation)
	if err := ctx.Err(); err != nil {
		return err // An interrupted check has found nothing.
	}
	write := report.WriteText
	if c.JSON {
		write = report.WriteJSON
	}
	if err := write(os.Stdout); err != nil {
		return err
	}
	if report.Count(doctor.Fail) > 0 {
		return errors.New("this installation is not ready for real money: correct what failed, and run this again")
	}
	return nil
}
