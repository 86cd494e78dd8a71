package console

import (
	"cmp"
	"slices"
	"time"

	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/files/tabular"
	"github.com/payloom/payloom/internal/payments/orders"
	sm "github.com/payloom/payloom/statemachine"
)

var (
	mainLine = []sm.Status{sm.Created, sm.Paying, sm.Paid, sm.Settled}
	sidings  = []sm.Status{sm.Failed, sm.Canceled, sm.Refunded, sm.Returned}
)

func texts[S ~string](values ...S) []string {
	all := make([]string, len(values))
	for n, value := range values {
		all[n] = string(value)
	}
	return all
}

func (c *Console) orders(v *visit) (page, error) {
	kind := sm.Kind(v.Param("kind"))
	if !slices.Contains(sm.Kinds, kind) {
		kind = "" // The filter refuses one that is unknown.
	}
	filters := []field{
		{Name: "kind", Label: "Kind", Type: "hidden", Options: texts(sm.Kinds...)},
		choiceFilter("status", "Status", texts(slices.Concat(mainLine, sidings)...)...),
		choiceFilter("channel", "Channel", append(v.Channels(), orders.BalanceChannel)...),
		textFilter("currency", "Currency"), textFilter("owner", "Owner"), textFilter("account", "Account"),
		fromFilter, toFilter,
	}
	if kind == sm.Payment {
		filters = append(filters, choiceFilter("awaits_capture", "Awaits capture", "yes", "no"))
	}
	if v.Param("held_by_pause") != "" { // A pause's banner leads here.
		filters = append(filters, choiceFilter("held_by_pause", "Held by a pause", "yes", "no"))
	}
	if v.wantsFile() {
		return page{}, export(v, c.Orders.ListAll, filters, v.orderLayout(kind))
	}
	found, err := browse(v, c.Orders.ListAll, filters...)
	if kind != "" {
		found.Clear += "?kind=" + string(kind)
	}
	return page{template: "orders", Title: "Orders", Data: struct {
		Kind  sm.Kind
		Kinds []sm.Kind
		List  list[wire.Order]
	}{kind, sm.Kinds, found}}, err
}

func (v *visit) orderLayout(kind sm.Kind) layout[wire.Order] {
	return layout[wire.Order]{
		cmp.Or(string(kind), "order") + "s",
		[]string{
			"id", "created_at", "status", "amount", "currency", "amount_refunded", "fee", "fee_currency", "channel",
			"channel_ref", "from", "to", "payment", "reference", "description", "failure_code", "paid_at", "settled_at",
			"kind", "amount_captured", "booked_at",
		},
		func(o wire.Order) tabular.Row {
			return tabular.Row{
				tabular.Text(o.ID), v.stamp(&o.CreatedAt), tabular.Text(o.Status), tabular.Number(o.Amount),
				tabular.Text(o.Currency), tabular.Number(o.AmountRefunded), tabular.Number(wire.OrZero(o.Fee)),
				tabular.Text(o.FeeCurrency), tabular.Text(o.Channel), tabular.Text(o.ChannelRef), tabular.Text(o.From),
				tabular.Text(o.To), tabular.Text(o.Payment), tabular.Text(o.Reference), tabular.Text(o.Description),
				tabular.Text(wire.OrZero(o.FailureCode)), v.stamp(paidAt(o)), v.stamp(o.SettledAt), tabular.Text(o.Kind),
				tabular.Number(o.AmountCaptured), v.stamp(o.PaidAt),
			}
		},
	}
}

// paidAt leaves out an order that failed or was canceled, even if its channel has moved money for it.
func paidAt(o wire.Order) *time.Time {
	if o.Status == sm.Failed || o.Status == sm.Canceled {
		return nil
	}
	return o.PaidAt
}

func (c *Console) disputes(v *visit) (page, error) {
	filters := []field{
		choiceFilter("status", "Status", "open", "won", "partly_won", "lost"),
		choiceFilter("channel", "Channel", v.Channels()...),
		textFilter("currency", "Currency"), textFilter("owner", "Owner"), fromFilter, toFilter,
	}
	if v.wantsFile() {
		return page{}, export(v, c.Orders.ListDisputes, filters, layout[wire.Dispute]{
			"disputes",
			[]string{
				"id", "created_at", "status", "amount", "currency", "fee", "fee_currency", "payment", "channel",
				"channel_ref", "reason", "closed_at", "evidence_due_by", "evidence_submitted_at",
			},
			func(d wire.Dispute) tabular.Row {
				return tabular.Row{
					tabular.Text(d.ID), v.stamp(&d.CreatedAt), tabular.Text(d.Status), tabular.Number(d.Amount),
					tabular.Text(d.Currency), tabular.Number(wire.OrZero(d.Fee)),
					tabular.Text(d.FeeCurrency), tabular.Text(d.Payment), tabular.Text(d.Channel),
					tabular.Text(d.ChannelRef), tabular.Text(d.Reason), v.stamp(d.ClosedAt),
					v.stamp(d.EvidenceDueBy), v.stamp(d.EvidenceSubmittedAt),
				}
			},
		})
	}
	found, err := browse(v, c.Orders.ListDisputes, filters...)
	return page{template: "disputes", Title: "Disputes", Data: found}, err
}
