package api

import (
	"context"
	"io"
	"time"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/files/tabular"
	"github.com/payloom/payloom/internal/payments/sellers"
	sm "github.com/payloom/payloom/statemachine"
)

func (s *Server) sellerEndpoints() map[string]endpoint {
	return map[string]endpoint{
		"listPayoutItems":       listWithin(s.Sellers.PayoutItems),
		"exportPayoutItems":     withID(s.exportPayoutItems),
		"getSellerStatement":    listWithin(s.Sellers.Statement),
		"exportSellerStatement": withID(s.exportSellerStatement),
	}
}

func (s *Server) exportPayoutItems(c *call, payout id.Order) error {
	order, err := s.Orders.Get(c.ctx, c.actor, sm.Payout, payout)
	if err != nil {
		return err
	}
	name := sellers.PayoutFileName(order, time.UTC)
	return c.download(name, func(ctx context.Context, format tabular.Format, w io.Writer) error {
		return tabular.Write(w, format, s.Sellers.PayoutTable(ctx, c.actor, payout, time.UTC))
	})
}

func (s *Server) exportSellerStatement(c *call, account id.Account) error {
	filter, err := readQuery(c, (*parameters).filter)
	if err != nil {
		return err
	}
	name, err := s.Ledger.FileName(c.ctx, c.actor, "seller-statement", account, filter, time.UTC)
	if err != nil {
		return err
	}
	return c.download(name, func(ctx context.Context, format tabular.Format, w io.Writer) error {
		statement, err := s.Sellers.OpenStatement(ctx, c.actor, account, filter.Since, filter.Before)
		if err != nil {
			return err
		}
		return tabular.Write(w, format, statement.Tables(ctx, time.UTC)...)
	})
}
