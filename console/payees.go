package console

import (
	"cmp"
	"context"
	"strings"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/listing"
)

// detailsField has a payee's destination, one "name: value" a line.
const detailsField = "payee_details"

func (c *Console) payees(v *visit) (page, error) {
	found, err := browse(v, c.Payees.List, choiceFilter("status", "Status", "active", "blocked", "removed"),
		choiceFilter("channel", "Channel", v.Channels()...), textFilter("account", "Account"))
	return page{template: "payees", Title: "Payees", Data: found}, err
}

type payeeStory struct {
	wire.Payee
	Chosen    bool // by its account, for payout runs
	Delayed   bool
	Payouts   list[wire.Order]
	Proposals []wire.Approval
}

func (c *Console) payee(v *visit) (_ page, err error) {
	var s payeeStory
	if s.Payee, err = get(v, c.Payees.Get); err != nil {
		return page{}, err
	}
	account, err := c.Ledger.GetAccount(v.ctx, v.Actor, s.Account)
	if err != nil {
		return page{}, err
	}
	s.Chosen, s.Delayed = account.Payee == s.ID, c.Orders.Now().Before(wire.OrZero(s.PayableFrom))
	s.Payouts, err = browse(v,
		func(ctx context.Context, actor access.Actor, filter listing.Filter) (wire.Page[wire.Order], error) {
			filter.Payee, filter.Kind = s.ID, "payout"
			return c.Orders.ListAll(ctx, actor, filter)
		})
	if err != nil {
		return page{}, err
	}
	s.Proposals, err = c.pendingFor(v, s.ID.String())
	return page{
		template: "payee", Title: "Payee of " + cmp.Or(account.Name, account.ID.String()), Status: string(s.Status),
		Of: s.ID.String(), Data: s,
	}, err
}

// readDetails never quotes a line, since a refusal may be logged.
func readDetails(text string) (wire.Pairs, error) {
	details := wire.Pairs{}
	for n, line := range strings.Split(text, "\n") {
		name, value, found := strings.Cut(line, ":")
		name = strings.TrimSpace(name)
		_, repeated := details[name]
		switch {
		case name == "" && !found:
		case name == "" || !found:
			return nil, problem.Invalid(detailsField, "line %d must be a name, a colon and a value", n+1)
		case repeated:
			return nil, problem.Invalid(detailsField, "line %d repeats the name of an earlier one", n+1)
		default:
			details[name] = strings.TrimSpace(value)
		}
	}
	if len(details) == 0 {
		return nil, problem.Invalid(detailsField, "is required")
	}
	return details, nil
}

func proposePayee(v *visit) (outcome, error) {
	details, err := readDetails(v.text(detailsField))
	if err != nil {
		return outcome{}, err
	}
	return propose(v, wire.ApprovalKindPayee, wire.NewPayee{
		Account: id.Account(v.text("account")), Channel: v.text("channel"), Destination: details,
		Description: v.text("description"),
	})
}

func proposePayeeChange(v *visit) (outcome, error) {
	details, err := readDetails(v.text(detailsField))
	if err != nil {
		return outcome{}, err
	}
	return propose(v, wire.ApprovalKindPayeeChange,
		wire.PayeeChange{Payee: id.Payee(v.subject()), Channel: v.text("channel"), Destination: details})
}

func proposeOfPayee(kind wire.ApprovalKind) func(*visit) (outcome, error) {
	return func(v *visit) (outcome, error) {
		return propose(v, kind, wire.PayeeAction{Payee: id.Payee(v.subject())})
	}
}

func (c *Console) proposePayeeChoice(v *visit) (outcome, error) {
	payee, err := get(v, c.Payees.Get)
	if err != nil {
		return outcome{}, err
	}
	return propose(v, wire.ApprovalKindPayeeChoice, wire.PayeeChoice{Account: payee.Account, Payee: payee.ID})
}
