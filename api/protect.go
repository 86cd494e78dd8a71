package api

import (
	"net/http"
	"slices"
	"strings"

	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/limits"
)

// Capacity is how many requests of each class a process works on at once. Any more are shed.
// The classes do not share, so that a flood of one leaves room for the others.
type Capacity struct {
	Ledger    int // transactions and holds
	Batches   int
	Orders    int // new orders, whose requests mostly sleep until their workflows answer
	Callbacks int
	Other     int
}

// DefaultCapacity keeps a process within 300 MB under a flood of any one class.
var DefaultCapacity = Capacity{Ledger: 2048, Batches: 2, Orders: 2048, Callbacks: 2048, Other: 512}

const (
	// A request that stands aside has not been read, and costs only its connection.
	floodLine = 4096
	// Batches take turns rather than being shed: one that waits has not been read, and costs little.
	batchLine = 64
	// A request counts once more for each kibibyte of its body.
	bytesPerWeight = 1 << 10
	// The switches must stay within reach, to undo a limit or to tame an overload.
	switchesAtOnce = 8
	// An export lasts as long as its reader likes, so exports have room of their own.
	exportsAtOnce = 16
	// Evidence is held in memory with its files.
	evidenceAtOnce, evidenceLine = 4, 64
	// Anybody can ask for a checkout's page, so those requests have room of their own too.
	buyersAtOnce = 256
)

type class uint8

const (
	otherClass class = iota
	ledgerClass
	batchClass
	orderClass
	callbackClass
	exportClass
	uploadClass
	evidenceClass
	switchClass
	buyerClass
	probeClass // never shed
)

func classOf(op *operation, tag string) class {
	switch {
	case op.id == "postTransactionBatch", op.id == "openAccountBatch":
		return batchClass
	case op.id == "uploadStatement", op.id == "checkOrders", op.id == "exportOrderCheck":
		return uploadClass
	case op.id == "submitEvidence", op.id == "getEvidence":
		return evidenceClass
	case strings.HasPrefix(op.id, "export"):
		return exportClass
	case op.method == http.MethodPost && (tag == "Transactions" || tag == "Holds"):
		return ledgerClass
	case op.id == "createPayment", op.id == "createRefund", op.id == "createTransfer", op.id == "createPayout":
		return orderClass
	case tag == "Switches":
		return switchClass
	case op.scope == "" && op.method == http.MethodPost:
		return callbackClass
	case op.scope == "":
		return probeClass
	}
	return otherClass
}

func (op *operation) limitable() bool { return op.scope != "" && op.class != switchClass }

// LimitableRoutes returns the operations that a rate limit may name.
func LimitableRoutes() ([]string, error) {
	operations, err := loadOperations()
	var routes []string
	for _, op := range operations {
		if op.limitable() {
			routes = append(routes, op.id)
		}
	}
	return routes, err
}

// newGates returns the gates that shed load.
func newGates(capacity Capacity) map[class]*limits.Gate {
	return map[class]*limits.Gate{
		ledgerClass:   limits.NewFloodGate(capacity.Ledger, floodLine),
		orderClass:    limits.NewFloodGate(capacity.Orders, floodLine),
		batchClass:    limits.NewGate(capacity.Batches, batchLine),
		callbackClass: limits.NewFloodGate(capacity.Callbacks, floodLine),
		exportClass:   limits.NewGate(exportsAtOnce, exportsAtOnce),
		uploadClass:   limits.NewGate(uploadsAtOnce, exportsAtOnce),
		evidenceClass: limits.NewGate(evidenceAtOnce, evidenceLine),
		switchClass:   limits.NewGate(switchesAtOnce, switchesAtOnce),
		buyerClass:    limits.NewGate(buyersAtOnce, floodLine),
		otherClass:    limits.NewGate(capacity.Other, capacity.Other),
	}
}

var errShed = problem.New(problem.Unavailable, "the server is at its capacity: repeat the request with the same key")

// admit takes room for the call at its class's gate.
func (s *Server) admit(c *call) error {
	gate := s.gates[c.op.class]
	if gate == nil {
		return nil
	}
	var admitted bool
	if c.pass, admitted = gate.Enter(c.ctx); !admitted {
		return errShed
	}
	return nil
}

// allow counts by tenant, so that one cannot use up another's limit by naming its account.
func (s *Server) allow(c *call, kind, name string, rate wire.Rate) bool {
	return rate == 0 || s.Limiter.Allow(c.ctx, string(c.actor.Tenant)+"/"+kind+"/"+name, rate)
}

// limitCaller applies the limits on the call's key and route.
func (s *Server) limitCaller(c *call) error {
	if !c.op.limitable() {
		return nil
	}
	tightened := c.switches.Limits
	rate := limits.Tighter(s.Limits.PerKey, tightened.PerKey)
	if !s.allow(c, "key", string(c.actor.Name), rate) {
		return problem.New(problem.RateLimited, "this key is limited to %d requests a second", rate)
	}
	rate = limits.Tighter(s.Limits.PerRoute[c.op.id], tightened.PerRoute[c.op.id])
	if !s.allow(c, "route", c.op.id, rate) {
		return problem.New(problem.RateLimited, "this route is limited to %d requests a second", rate)
	}
	return nil
}

// limitDebits applies the limit on each account that a request takes money from.
func (s *Server) limitDebits(c *call, request wire.Debiting) error {
	rate := limits.Tighter(s.Limits.PerAccount, c.switches.Limits.PerAccount)
	if rate == 0 {
		return nil
	}
	accounts := request.Debits()
	slices.Sort(accounts)
	for _, account := range slices.Compact(accounts) {
		if account.Valid() && !s.allow(c, "account", string(account), rate) {
			return problem.New(problem.RateLimited, "account %s is limited to %d debits a second", account, rate)
		}
	}
	return nil
}
