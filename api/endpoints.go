package api

import (
	"context"
	"maps"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/idempotency"
	sm "github.com/payloom/payloom/statemachine"
)

// endpoints joins each operation of the OpenAPI file to its use case.
func (s *Server) endpoints() map[string]endpoint {
	all := map[string]endpoint{
		"postTransaction":      create(s.Ledger.PostTransaction),
		"postTransactionBatch": s.postTransactionBatch,
		"listTransactions":     list(s.Ledger.ListTransactions),
		"getTransaction":       get(s.Ledger.GetTransaction),
		"reverseTransaction":   act(s.Ledger.ReverseTransaction),

		"placeHold":   create(s.Ledger.PlaceHold),
		"listHolds":   list(s.Ledger.ListHolds),
		"getHold":     get(s.Ledger.GetHold),
		"captureHold": act(s.Ledger.CaptureHold),
		"releaseHold": act(s.Ledger.ReleaseHold),

		"openAccount":     create(s.Ledger.OpenAccount),
		"listAccounts":    list(s.Ledger.ListAccounts),
		"getAccount":      get(s.Ledger.GetAccount),
		"updateAccount":   act(s.Ledger.UpdateAccount),
		"freezeAccount":   act(s.Ledger.FreezeAccount),
		"unfreezeAccount": act(s.Ledger.UnfreezeAccount),
		"closeAccount":    act(s.Ledger.CloseAccount),
		"getBalance":      withID(s.getBalance),
		"getStatement":    listWithin(s.Ledger.Statement),
		"exportStatement": withID(s.exportStatement),
		"listEntries":     listWithin(s.Ledger.ListEntries),
		"getEntry":        withID(s.getEntry),

		"createPayment":  createOrder(s.Starter, s.Orders.AcceptPayment),
		"createRefund":   createOrder(s.Starter, s.Orders.AcceptRefund),
		"createTransfer": createOrder(s.Starter, s.Orders.AcceptTransfer),
		"createPayout":   createOrder(s.Starter, s.Orders.AcceptPayout),
		"releasePayment": act(s.releasePayment),
		"capturePayment": askOrder(s.Starter, sm.Payment, s.Orders.Capture),
		"listOrders":     list(s.Orders.ListAll),
		"getOrder":       get(s.Orders.GetAny),

		"uploadStatement":       s.uploadStatement,
		"listChannelStatements": list(s.Reconcile.ListStatements),
		"getChannelStatement":   get(s.Reconcile.GetStatement),
		"exportOriginal":        withID(s.exportOriginal),

		"createReconciliation": s.createReconciliation,
		"listReconciliations":  list(s.Reconcile.List),
		"getReconciliation":    get(s.Reconcile.Get),
		"listBreaks":           list(s.Reconcile.ListBreaks),
		"getBreak":             get(s.Reconcile.GetBreak),
		"assignBreak":          act(s.Breaks.Assign),
		"addBreakNote":         act(s.Breaks.AddNote),
		"reopenBreak":          act(s.Breaks.Reopen),

		"openAccountBatch": s.openAccountBatch,
		"listImports":      list(s.Imports.List),
		"getImport":        get(s.Imports.Get),

		"listEvents": list(s.Events.List),
		"getEvent":   get(s.Events.Get),

		"getSwitches":  s.getSwitches,
		"flipSwitches": create(s.Switches.Flip),
		"listAudit":    list(s.Audit.List),
		"getAudit":     get(s.Audit.Get),

		"getTestClock":     s.getTestClock,
		"advanceTestClock": s.advanceTestClock,

		"listKeys":  list(s.Keys.List),
		"getKey":    get(s.Keys.Get),
		"revokeKey": act(s.Keys.Revoke),

		"receiveCallback": s.receiveCallback,
		"getOpenAPI":      getOpenAPI,
		"getReference":    getReference,
		"checkHealth":     checkHealth,
		"checkReadiness":  s.checkReadiness,
	}
	maps.Copy(all, s.disputeEndpoints())
	maps.Copy(all, s.bankEndpoints())
	maps.Copy(all, s.payeeEndpoints())
	maps.Copy(all, s.checkoutEndpoints())
	maps.Copy(all, s.paymentMethodEndpoints())
	maps.Copy(all, s.closingEndpoints())
	maps.Copy(all, s.planEndpoints())
	maps.Copy(all, s.payoutRunEndpoints())
	maps.Copy(all, s.reportEndpoints())
	maps.Copy(all, s.sellerEndpoints())
	maps.Copy(all, s.controlEndpoints())
	maps.Copy(all, s.notificationEndpoints())
	maps.Copy(all, s.orderEndpoints(sm.Payment, "Payment"))
	maps.Copy(all, s.orderEndpoints(sm.Refund, "Refund"))
	maps.Copy(all, s.orderEndpoints(sm.Transfer, "Transfer"))
	maps.Copy(all, s.orderEndpoints(sm.Payout, "Payout"))
	return all
}

func (s *Server) getSwitches(c *call) error {
	positions, err := s.Switches.Get(c.ctx, c.actor)
	return reply(c, positions, err)
}

func (s *Server) createReconciliation(c *call) error {
	return create(func(
		ctx context.Context, actor access.Actor, once *idempotency.Request, request wire.NewReconciliation,
	) (wire.Reconciliation, error) {
		run, err := s.Reconcile.Accept(ctx, actor, once, request)
		if err != nil {
			return wire.Reconciliation{}, err
		}
		return s.Starter.StartReconciliation(ctx, actor, run, c.answer())
	})(c)
}
