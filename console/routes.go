package console

import (
	"cmp"
	"net/http"

	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/base/wire"
)

const (
	viewer   = wire.RoleViewer
	operator = wire.RoleOperator
	approver = wire.RoleApprover
	admin    = wire.RoleAdmin
)

// route is a page, the least role that may see it, and the forms that are posted to it.
type route struct {
	path    string
	section string // of the menu
	role    wire.Role
	show    func(*visit) (page, error)
	actions actions
}

// actions has a page's forms by name. A role that lacks one is neither shown it nor obeyed.
type actions map[string]struct {
	role wire.Role
	do   func(*visit) (outcome, error)
}

func (c *Console) routes() []route {
	review := actions{"approve": {operator, c.review(true)}, "reject": {operator, c.review(false)}}
	return []route{
		{"", "", viewer, c.overview, nil},
		{"/search", "/search", viewer, c.search, nil},
		{
			"/profile", "/profile", viewer, profile,
			actions{"password": {viewer, c.changePassword}, "sign-out": {viewer, c.signOut}},
		},

		{"/orders", "/orders", viewer, c.orders, nil},
		{"/orders/{id}", "/orders", viewer, c.order, actions{
			"approve": review["approve"], "reject": review["reject"], "retry": {operator, c.retry},
			"cancel": {operator, c.cancel},
			"refund": {operator, c.proposeRefund}, "fail": {operator, c.proposeFailure},
			"capture": {operator, proposePaymentCapture}, "release": {operator, proposeEscrowRelease},
		}},
		{"/payment-methods", "/payment-methods", viewer, c.paymentMethods, actions{
			"save": {operator, c.savePaymentMethod},
		}},
		{"/payment-methods/{id}", "/payment-methods", viewer, c.paymentMethod, actions{
			"remove": {operator, c.removePaymentMethod},
		}},
		{"/checkouts", "/checkouts", viewer, c.checkouts, nil},
		{"/checkouts/{id}", "/checkouts", viewer, c.checkout, actions{"expire": {operator, c.expireCheckout}}},
		{"/disputes", "/disputes", viewer, c.disputes, nil},
		{"/disputes/{id}", "/disputes", viewer, c.dispute, actions{
			"evidence": {operator, c.submitEvidence}, "accept": {operator, proposeAcceptance},
		}},
		{"/accounts", "/accounts", viewer, c.accounts, actions{"open": {operator, c.openAccount}}},
		{"/accounts/{id}", "/accounts", viewer, c.account, actions{
			"freeze": {operator, c.freeze}, "unfreeze": {operator, c.unfreeze},
			"edit": {operator, c.editAccount}, "close": {operator, c.closeAccount},
			"adjust": {operator, c.proposeAdjustment}, "overdraft": {operator, c.proposeOverdraft},
			"plans": {operator, proposeAccountPlans}, "stop-top-ups": {operator, c.stopTopUps},
			"low-balance": {operator, c.setLowBalance}, "top-up": {operator, proposeTopUp},
		}},
		{"/fee-plans", "/fee-plans", viewer, c.feePlans, actions{"add": {operator, proposeFeePlan}}},
		{"/fee-plans/{id}", "/fee-plans", viewer, c.feePlan, actions{"change": {operator, proposeFeePlan}}},
		{"/settlement-plans", "/settlement-plans", viewer, c.settlementPlans, actions{
			"add": {operator, proposeSettlementPlan},
		}},
		{"/settlement-plans/{id}", "/settlement-plans", viewer, c.settlementPlan, actions{
			"change": {operator, proposeSettlementPlan},
		}},
		{"/plan-backtest", "/fee-plans", viewer, c.planBacktest, nil},
		{"/payees", "/payees", viewer, c.payees, actions{"add": {operator, proposePayee}}},
		{"/payees/{id}", "/payees", viewer, c.payee, actions{
			"change": {operator, proposePayeeChange}, "choose": {operator, c.proposePayeeChoice},
			"unblock": {operator, proposeOfPayee(wire.ApprovalKindPayeeUnblock)},
			"remove":  {operator, proposeOfPayee(wire.ApprovalKindPayeeRemoval)},
		}},
		{"/seller-statements/{id}", "/accounts", viewer, c.sellerStatement, nil},
		{"/payout-items/{id}", "/orders", viewer, c.payoutItems, nil},
		{"/holds", "/accounts", viewer, c.holds, nil},
		{"/holds/{id}", "/accounts", viewer, c.hold, actions{
			"capture": {operator, proposeHoldCapture}, "release": {operator, proposeHoldRelease},
		}},
		{"/past-balance/{id}", "/accounts", viewer, c.pastBalance, nil},
		{"/transactions", "/transactions", viewer, c.transactions, nil},
		{"/transactions/{id}", "/transactions", viewer, c.transaction, actions{"reverse": {operator, proposeReversal}}},

		{"/imports", "/imports", viewer, c.imports, nil},
		{"/imports/{id}", "/imports", viewer, c.oneImport, nil},
		{"/payout-runs", "/payout-runs", viewer, c.payoutRuns, nil},
		{"/payout-runs/{id}", "/payout-runs", viewer, c.payoutRun, nil},
		{"/payout-preview/{id}", "/payout-runs", viewer, c.payoutPreview, actions{"run": {operator, proposePayoutRun}}},

		{"/reviews", "/reviews", viewer, c.reviews, review},
		{"/risk-events", "/reviews", viewer, c.riskEvents, actions{"report": {operator, c.reportRiskEvent}}},
		{"/decisions", "/reviews", viewer, c.decisions, nil},
		{"/decisions/{id}", "/reviews", viewer, c.decision, nil},
		{"/stuck", "/stuck", viewer, c.stuck, nil},
		{"/approvals", "/approvals", viewer, c.approvals, nil},
		{"/approvals/{id}", "/approvals", viewer, c.approval, actions{
			"approve": {approver, c.approve}, "reject": {approver, c.reject}, "withdraw": {operator, c.reject},
			"reveal": {approver, c.reveal},
		}},

		{
			"/reconciliation", "/reconciliation", viewer, c.calendar,
			actions{"upload": {operator, c.upload}, "download": {operator, c.download}},
		},
		{"/runs", "/reconciliation", viewer, c.runs, nil},
		{"/runs/{id}", "/reconciliation", viewer, c.run, nil},
		{"/statements", "/reconciliation", viewer, c.statements, nil},
		{"/statements/{id}", "/reconciliation", viewer, c.statement, actions{"run": {operator, c.runStatement}}},
		{"/in-transit", "/in-transit", viewer, c.inTransit, nil},
		{"/remittances", "/remittances", viewer, c.remittances, actions{"remit": {approver, c.remit}}},
		{"/remittances/{id}", "/remittances", viewer, c.remittance, actions{
			"void": {approver, c.voidRemittance}, "withdraw": {operator, proposeVoid},
			"download": {approver, c.downloadRemittance},
		}},
		{"/breaks", "/breaks", viewer, c.breaks, nil},
		{"/breaks/{id}", "/breaks", viewer, c.discrepancy, actions{
			"resolve": {operator, proposeResolution}, "assign": {operator, c.assign}, "note": {operator, c.addNote},
			"reopen": {operator, c.reopen},
		}},
		{"/resolve-breaks", "/breaks", operator, c.resolveBreaks, actions{
			"resolve": {operator, proposeBulkResolution},
		}},
		{"/order-check", "/order-check", viewer, c.orderChecks, actions{"check": {viewer, c.checkOrders}}},
		{"/order-checks/{id}", "/order-check", viewer, c.orderCheck, nil},
		{"/trial-balance", "/trial-balance", viewer, c.trialBalance, nil},
		{"/balances", "/trial-balance", viewer, c.balances, actions{"code": {operator, c.setGLCode}}},
		{"/journal", "/journal", viewer, c.journal, nil},
		{"/activity", "/activity", viewer, c.activity, nil},
		{"/month-end", "/month-end", viewer, c.monthEnd, nil},
		{"/days", "/days", viewer, c.days, actions{"close": {operator, c.closeDays}}},
		{"/days/{date}", "/days", viewer, c.day, nil},
		{"/closes", "/days", viewer, c.closes, nil},
		{"/closes/{id}", "/days", viewer, c.close, nil},

		{"/webhooks", "/webhooks", viewer, c.webhooks, actions{
			"add": {admin, c.addEndpoint}, "resend-dead": {operator, c.resendDead},
		}},
		{"/webhook-endpoints/{id}", "/webhooks", viewer, c.endpoint, actions{
			"edit": {admin, c.editEndpoint}, "rotate": {admin, c.rotateSecret}, "delete": {admin, c.deleteEndpoint},
			"pause":  {admin, c.switchEndpoint(wire.DestinationStatusPaused)},
			"resume": {admin, c.switchEndpoint(wire.DestinationStatusEnabled)},
		}},
		{"/transports/{id}", "/webhooks", admin, c.transport, actions{
			"edit":   {admin, c.editTransport},
			"pause":  {admin, c.switchTransport(wire.DestinationStatusPaused)},
			"resume": {admin, c.switchTransport(wire.DestinationStatusEnabled)},
		}},
		{"/notice-templates/{id}", "/webhooks", admin, c.noticeTemplate, actions{
			"save":   {admin, c.rewordNotice},
			"enable": {admin, c.switchNotice(true)}, "disable": {admin, c.switchNotice(false)},
		}},
		{"/events", "/webhooks", viewer, c.events, nil},
		{"/deliveries/{id}", "/webhooks", viewer, c.delivery, actions{"resend": {operator, c.resend}}},
		{"/events/{id}", "/webhooks", viewer, c.event, nil},

		{"/rules", "/rules", admin, c.rules, nil},
		{"/rules/new", "/rules", admin, newRule, actions{"save": {admin, c.saveRule}}},
		{"/rules/{id}", "/rules", admin, c.rule, actions{"save": {admin, c.saveRule}}},
		{
			"/lists", "/rules", admin, c.lists,
			actions{"add": {admin, c.addListEntry}, "remove": {admin, c.removeListEntry}},
		},
		{"/switches", "/switches", admin, c.switches, actions{"flip": {admin, c.flip}, "limits": {admin, c.limit}}},
		{"/keys", "/keys", admin, c.keys, actions{"issue": {admin, c.issueKey}, "revoke": {admin, c.revokeKey}}},
		{"/operators", "/operators", admin, c.operators, actions{
			"add": {admin, c.addOperator}, "role": {admin, c.changeRole}, "disable": {admin, c.disableOperator},
			"invite": {admin, c.inviteAgain}, "reset-factors": {admin, proposeFactorReset},
		}},
		{"/test-clock", "/test-clock", viewer, c.testClock, actions{"advance": {admin, c.advanceClock}}},
		{"/audit", "/audit", admin, c.audit, nil},
		{"/audit/{id}", "/audit", admin, c.auditRecord, nil},
	}
}

var errBusy = problem.New(problem.Unavailable, "the console is busy: try again in a moment")

func (r route) handle(v *visit) error {
	turn, admitted := v.console.visits.Enter(v.ctx)
	defer turn.Leave()
	if !admitted {
		return errBusy
	}
	v.route = r
	if err := v.resume(); err != nil {
		return err
	}
	if err := v.Actor.NeedRole(r.role); err != nil {
		return err
	}
	if err := v.resumeDraft(); err != nil {
		return err
	}
	if v.r.Method == http.MethodPost {
		answered, err := r.act(v)
		if err != nil {
			return err
		}
		if answered {
			return nil
		}
	}
	shown, err := r.show(v)
	if err != nil {
		return err
	}
	if v.status != 0 { // It has sent a file or a redirect instead.
		return nil
	}
	return v.render(shown)
}

// act carries a form out. If that is refused, the page is shown again, with the reason and what was typed.
func (r route) act(v *visit) (answered bool, err error) {
	if err := v.readForm(); err != nil {
		return false, err
	}
	if err := v.checkToken(); err != nil {
		return false, v.returnToAuthor(err)
	}
	action, known := r.actions[v.posted.Get(actionField)]
	if !known {
		return false, problem.New(problem.InvalidRequest, "this page has no such form")
	}
	if err := v.Actor.NeedRole(action.role); err != nil {
		return false, err
	}
	var in validate.Checker
	v.Actor.Reason = in.Text("reason", v.text("reason"), validate.MaxDescription)
	if v.refusal = cmp.Or(in.Err(), v.readVersion()); v.refusal != nil {
		return false, nil
	}
	if v.once, err = v.identify(nil); err != nil {
		return false, err
	}
	done, err := action.do(v)
	if v.status != 0 { // It has sent a file.
		return true, err
	}
	if v.refusal = err; err != nil {
		return false, nil //nolint:nilerr // The page shows it.
	}
	if done.stay {
		return false, nil
	}
	return true, v.conclude(done)
}
