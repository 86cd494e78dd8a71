package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/payloom/payloom/console"
	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/dayclose"
	"github.com/payloom/payloom/internal/payments/orders"
	"github.com/payloom/payloom/internal/payments/reconcile"
	"github.com/payloom/payloom/internal/staff/identity/alerts"
	"github.com/payloom/payloom/internal/staff/identity/drafts"
	"github.com/payloom/payloom/internal/staff/identity/invitations"
	"github.com/payloom/payloom/internal/staff/views"
	"github.com/payloom/payloom/internal/staff/views/search"
	"github.com/payloom/payloom/starter"
)

// wireConsole gives the console the very services that the API has.
func (p *Platform) wireConsole(ctx context.Context, options Options) error {
	settings, s := options.Config.Console, p.api
	settings.URL = cmp.Or(settings.URL, options.PublicURL)
	for _, provider := range settings.OIDC {
		if err := p.Keys.CheckTenant(ctx, provider.Tenant); err != nil {
			return fmt.Errorf("the identity provider %q: %w", provider.Name, err)
		}
	}
	invites, mailServers := invitations.NewService(p.DB, settings.URL), s.Notify.MailServers()
	p.worker.MailInvitations = func(ctx context.Context) error {
		return errors.Join(invites.Mail(ctx, mailServers), alerts.Mail(ctx, p.DB, mailServers))
	}
	p.console = &console.Console{
		Workflows: consoleWorkflows{s.Starter}, Orders: s.Orders, Approvals: s.Starter.Approvals, Ledger: s.Ledger,
		Reconcile: s.Reconcile, Closing: s.Closing, Timelines: s.Timelines, Breaks: s.Breaks, Reports: s.Reports,
		Events: s.Events, Notify: s.Notify, Risk: s.Risk, Switches: s.Switches, Keys: s.Keys, Operators: s.Operators,
		Search: search.NewFinder(p.DB, s.Channels.Names), Oversight: views.NewReader(p.DB, s.Channels.Names),
		Audit: s.Audit, Remittances: s.Remittances, Invitations: invites, PayoutRuns: s.PayoutRuns, Payees: s.Payees,
		MonthEnds: s.MonthEnds, Imports: s.Imports,
		Plans: s.Plans, Evidence: s.Evidence, Sellers: s.Sellers, Cashier: s.Cashier, Methods: s.Methods,
		Drafts: drafts.NewStore(p.DB), Budget: cmp.Or(options.PageBudget, console.DefaultBudget),
		Channels: s.Channels.Names, IsBank: s.Channels.IsBank, Config: settings, Log: options.Log,
	}
	return nil
}

// consoleWorkflows implements [console.Workflows].
type consoleWorkflows struct{ starter *starter.Starter }

func (w consoleWorkflows) AwaitOrder(ctx context.Context, actor access.Actor, order orders.Ticket) (wire.Order, error) {
	return w.starter.Wake(ctx, actor, order, starter.WhenAtRest)
}

func (w consoleWorkflows) StartApproval(ctx context.Context, actor access.Actor, proposal wire.Approval) error {
	_, err := w.starter.WakeApproval(ctx, actor, proposal, starter.AtOnce)
	return err
}

func (w consoleWorkflows) AwaitApproval(ctx context.Context, actor access.Actor, proposal wire.Approval) error {
	_, err := w.starter.WakeApproval(ctx, actor, proposal, starter.WhenAtRest)
	return err
}

func (w consoleWorkflows) StartReconciliation(ctx context.Context, actor access.Actor, run reconcile.Run) error {
	_, err := w.starter.StartReconciliation(ctx, actor, run, starter.AtOnce)
	return err
}

func (w consoleWorkflows) StartClose(ctx context.Context, actor access.Actor, run dayclose.Run) error {
	_, err := w.starter.StartClose(ctx, actor, run, starter.AtOnce)
	return err
}

// Handler returns the API and the console.
func (p *Platform) Handler() (http.Handler, error) {
	routes, apiErr := p.api.Handler()
	pages, consoleErr := p.console.Handler()
	return p.api.TestClock.Steady(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if console.Serves(r.URL.Path) {
			pages.ServeHTTP(w, r)
		} else {
			routes.ServeHTTP(w, r)
		}
	})), cmp.Or(apiErr, consoleErr)
}
