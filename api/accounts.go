package api

import (
	"context"
	"encoding/csv"
	"strconv"
	"time"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/ledger"
	"github.com/payloom/payloom/internal/files/tabular"
	"github.com/payloom/payloom/internal/infra/stream"
)

func (s *Server) getEntry(c *call, account id.Account) error {
	entryID, err := pathID[id.Entry](c, "entry")
	if err != nil {
		return err
	}
	entry, err := s.Ledger.GetEntry(c.ctx, c.actor, account, entryID)
	return reply(c, entry, err)
}

func (s *Server) getBalance(c *call, account id.Account) error {
	given := c.parameters()
	at := given.time("at")
	if err := given.Err(); err != nil {
		return err
	}
	balance, err := s.Ledger.BalanceAt(c.ctx, c.actor, account, at)
	return reply(c, balance, err)
}

func (s *Server) exportStatement(c *call, account id.Account) error {
	filter, err := readQuery(c, (*parameters).filter)
	if err != nil {
		return err
	}
	period, err := s.Ledger.OpenPeriod(c.ctx, c.actor, account, filter.Since, filter.Before)
	if err != nil {
		return err
	}
	name, err := s.Ledger.FileName(c.ctx, c.actor, "statement", account, filter, time.UTC)
	if err != nil {
		return err
	}
	return stream.Run(c.w, c.r, func(ctx context.Context) error {
		return writeStatement(ctx, csv.NewWriter(c.attachment(name+".csv", tabular.CSV.ContentType())), period)
	})
}

var statementColumns = []string{
	"time", "type", "debit", "credit", "balance", "currency", "sequence", "entry", "transaction", "order", "reference",
	"description",
}

func writeStatement(ctx context.Context, file *csv.Writer, period ledger.Period) error {
	balanceRow := func(name string, at time.Time, balance money.Money) []string {
		return append([]string{at.Format(time.RFC3339Nano), name, "", "", balance.Decimal(), string(balance.Currency)},
			make([]string, 6)...)
	}
	if err := file.WriteAll([][]string{
		statementColumns, balanceRow("opening", period.Since, period.Opening),
	}); err != nil {
		return err
	}
	for entry, err := range period.Entries(ctx) {
		if err == nil {
			err = file.Write(entryRow(entry))
		}
		if err != nil {
			return err
		}
	}
	return file.WriteAll([][]string{balanceRow("closing", period.Before, period.Closing)})
}

func entryRow(e wire.Entry) []string {
	debit, credit := e.Amount, ""
	if e.Direction == wire.DirectionCredit {
		debit, credit = credit, debit
	}
	return []string{
		e.CreatedAt.Format(time.RFC3339Nano), string(e.Type), debit, credit, e.BalanceAfter, string(e.Currency),
		strconv.FormatInt(e.Sequence, 10), e.ID.String(), e.Transaction.String(), wire.OrZero(e.Order).String(),
		tabular.AsText(wire.OrZero(e.Reference)), tabular.AsText(e.Description),
	}
}
