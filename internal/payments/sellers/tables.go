package sellers

import (
	"cmp"
	"context"
	"time"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/files/tabular"
)

// filePart is about how many items are read at a time for a file.
const filePart = 1000

// PayoutTable returns all of a payout's items, which are read as the table is written.
// Its rows report any error.
func (s *Service) PayoutTable(
	ctx context.Context, actor access.Actor, order id.Order, zone *time.Location,
) tabular.Table {
	p, err := s.findPayout(ctx, actor, order)
	all := p.items(ctx, position{due: epoch}, filePart)
	if err != nil {
		all = func(yield func(item, error) bool) { yield(item{}, err) }
	}
	return p.itemTable(all, zone, totals{})
}

// Tables returns the statement's balances, its items, and their totals, which are summed as the items are written.
func (st Statement) Tables(ctx context.Context, zone *time.Location) []tabular.Table {
	balanceRow := func(name string, at time.Time, b wire.SellerBalances) tabular.Row {
		return tabular.Row{
			tabular.Text(name), timeCell(at, zone), tabular.Number(b.Balance), tabular.Number(b.Pending),
			tabular.Number(b.Reserved), tabular.Text(st.currency), tabular.Text(st.account),
		}
	}
	balances := []tabular.Row{
		balanceRow("opening", st.period.Since, st.opening), balanceRow("closing", st.period.Before, st.closing),
	}
	summed := totals{}
	totalRow := func(t wire.ItemTotal) tabular.Row {
		return tabular.Row{
			tabular.Text(cmp.Or(t.Type, "total")), tabular.Count(t.Count), tabular.Number(t.Gross),
			tabular.Number(t.Fee), tabular.Number(t.Net), tabular.Text(st.currency),
		}
	}
	return []tabular.Table{
		{
			Name:    "Balances",
			Columns: []string{"point", "time", "balance", "pending", "reserved", "currency", "account"},
			Rows:    tabular.Each(balances, func(row tabular.Row) tabular.Row { return row }),
		},
		st.itemTable(st.items(ctx, position{due: epoch}, filePart), zone, summed),
		{
			Name: "Totals", Columns: []string{"type", "count", "gross", "fee", "net", "currency"},
			Rows: func(yield func(tabular.Row, error) bool) {
				tabular.Each(append(summed.byType(st.currency), summed.whole(st.currency)), totalRow)(yield)
			},
		},
	}
}

// itemTable adds each item to summed as it is written.
func (s seller) itemTable(all items, zone *time.Location, summed totals) tabular.Table {
	return tabular.Table{
		Name: "Items",
		Columns: []string{
			"time", "type", "gross", "fee", "net", "currency", "order", "transaction", "reference", "description",
			"statement", "statement_date", "channel", "channel_ref",
		},
		Rows: func(yield func(tabular.Row, error) bool) {
			for each, err := range all {
				if err != nil {
					yield(nil, err)
					return
				}
				summed[each.kind] = summed[each.kind].plus(total{count: 1, fee: each.fee, net: each.net})
				if !yield(itemRow(each.wire(s.currency), zone), nil) {
					return
				}
			}
		},
	}
}

func itemRow(i wire.PayoutItem, zone *time.Location) tabular.Row {
	proof := wire.OrZero(i.Proof)
	return tabular.Row{
		timeCell(i.At, zone), tabular.Text(i.Type), tabular.Number(i.Gross), tabular.Number(i.Fee),
		tabular.Number(i.Net), tabular.Text(i.Currency), tabular.Text(i.Order), tabular.Text(i.Transaction),
		tabular.Text(i.Reference), tabular.Text(i.Description), tabular.Text(proof.Statement), tabular.Text(proof.Date),
		tabular.Text(proof.Channel), tabular.Text(proof.ChannelRef),
	}
}

func timeCell(at time.Time, zone *time.Location) tabular.Cell {
	return tabular.Text(at.In(zone).Format(time.RFC3339))
}
