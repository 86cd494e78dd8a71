// Package risk owns each tenant's rules and lists, the history that rules count, and the decisions that they make.
package risk

import (
	"maps"
	"strings"
	"time"

	"cel.dev/cel-go/cel"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/ledger"
	"github.com/payloom/payloom/internal/payments/payees"
	sm "github.com/payloom/payloom/statemachine"
)

// facts is what a rule sees. It is stored with decisions and for backtests, so its JSON must stay readable.
type facts struct {
	Kind         string         `json:"kind"`
	AmountMinor  int64          `json:"amount_minor"`
	Currency     money.Currency `json:"currency"`
	Channel      string         `json:"channel,omitempty"`
	Method       string         `json:"method,omitempty"`
	Owner        string         `json:"owner,omitempty"`
	SavedMethod  string         `json:"payment_method,omitempty"`
	BusinessLine string         `json:"business_line,omitempty"`
	Reference    string         `json:"reference,omitempty"`
	Description  string         `json:"description,omitempty"`
	Metadata     wire.Pairs     `json:"metadata,omitempty"`
	Context      wire.Pairs     `json:"context,omitempty"`
	Account      party          `json:"account"`
	Counterparty party          `json:"counterparty,omitzero"`
	Payee        payeeFacts     `json:"payee,omitzero"`
	Now          time.Time      `json:"now"`
	// Measures holds what has been counted, and Listed what has been looked up, each under the call that asks for it.
	Measures map[string]int64 `json:"measures,omitempty"`
	Listed   map[string]bool  `json:"listed,omitempty"`
}

type party struct {
	ID             id.Account       `json:"id"`
	Type           wire.AccountType `json:"type"`
	Owner          string           `json:"owner,omitempty"`
	BalanceMinor   int64            `json:"balance_minor"`
	AvailableMinor int64            `json:"available_minor"`
	Metadata       wire.Pairs       `json:"metadata,omitempty"`
	CreatedAt      time.Time        `json:"created_at"`
}

func partyOf(account *ledger.Profile) party {
	if account == nil {
		return party{}
	}
	return party{
		ID: account.ID, Type: account.Type, Owner: account.Owner, Metadata: account.Metadata,
		CreatedAt:    account.CreatedAt,
		BalanceMinor: account.Balance, AvailableMinor: account.Balance - account.Held,
	}
}

func (p *party) setBalances(account *ledger.AccountState) {
	p.BalanceMinor, p.AvailableMinor = account.Balance, account.Balance-account.Held
}

// payeeFacts is of the saved payee that a payout names. Where there is none, it seems old and unchanged.
type payeeFacts struct {
	ID        id.Payee  `json:"id"`
	Changed   bool      `json:"changed"`
	CreatedAt time.Time `json:"created_at"`
	ChangedAt time.Time `json:"changed_at"`
}

func payeeFactsOf(payee *payees.Payee) payeeFacts {
	if payee == nil {
		return payeeFacts{}
	}
	return payeeFacts{
		ID: payee.ID, Changed: payee.PayableFrom != nil, CreatedAt: payee.CreatedAt, ChangedAt: payee.ChangedAt,
	}
}

var (
	ledgerKinds = []string{string(ledger.DirectMovement), string(ledger.HoldMovement)}
	kinds       = append([]string{
		string(sm.Payment), string(sm.Refund),
		string(sm.Transfer), string(sm.Payout),
	}, ledgerKinds...)

	contextDimensions = []wire.RiskDimension{wire.RiskDimensionDevice, wire.RiskDimensionIP, wire.RiskDimensionUser}
	dimensions        = append([]wire.RiskDimension{wire.RiskDimensionAccount, wire.RiskDimensionOwner},
		contextDimensions...)
)

func (f *facts) valueOf(dimension wire.RiskDimension) string {
	switch dimension {
	case wire.RiskDimensionAccount:
		return f.Account.ID.String()
	case wire.RiskDimensionOwner:
		if f.Owner != "" && f.Counterparty.ID == "" { // The money comes from outside, so the account is the seller's.
			return f.Owner
		}
		return f.Account.Owner
	case wire.RiskDimensionIP:
		return canonicalAddress(f.Context[string(dimension)])
	default:
		return f.Context[string(dimension)]
	}
}

// variable is one name that an expression may use. CEL takes its values as any.
type variable struct {
	of    *cel.Type
	value func(*facts) any
}

var (
	pairsType = cel.MapType(cel.StringType, cel.StringType)
	variables = declareVariables()
)

func declareVariables() map[string]variable {
	all := map[string]variable{
		"kind":          {cel.StringType, func(f *facts) any { return f.Kind }},
		"amount_minor":  {cel.IntType, func(f *facts) any { return f.AmountMinor }},
		"currency":      {cel.StringType, func(f *facts) any { return string(f.Currency) }},
		"channel":       {cel.StringType, func(f *facts) any { return f.Channel }},
		"method":        {cel.StringType, func(f *facts) any { return f.Method }},
		"business_line": {cel.StringType, func(f *facts) any { return f.BusinessLine }},
		"reference":     {cel.StringType, func(f *facts) any { return f.Reference }},
		"description":   {cel.StringType, func(f *facts) any { return f.Description }},
		"now":           {cel.TimestampType, func(f *facts) any { return f.Now }},
		"metadata":      {pairsType, func(f *facts) any { return map[string]string(f.Metadata) }},
		"context": {pairsType, func(f *facts) any {
			context := map[string]string{"device": "", "ip": "", "user": ""}
			maps.Copy(context, f.Context)
			return context
		}},

		"owner":          {cel.StringType, func(f *facts) any { return f.Owner }},
		"payment_method": {cel.StringType, func(f *facts) any { return f.SavedMethod }},

		"payee.id":           {cel.StringType, func(f *facts) any { return f.Payee.ID.String() }},
		"payee.age":          {cel.DurationType, func(f *facts) any { return f.Now.Sub(f.Payee.CreatedAt) }},
		"payee.changed":      {cel.BoolType, func(f *facts) any { return f.Payee.Changed }},
		"payee.since_change": {cel.DurationType, func(f *facts) any { return f.Now.Sub(f.Payee.ChangedAt) }},
	}
	for name, side := range map[string]func(*facts) *party{
		"account":      func(f *facts) *party { return &f.Account },
		"counterparty": func(f *facts) *party { return &f.Counterparty },
	} {
		maps.Copy(all, map[string]variable{
			name + ".id":              {cel.StringType, func(f *facts) any { return side(f).ID.String() }},
			name + ".type":            {cel.StringType, func(f *facts) any { return string(side(f).Type) }},
			name + ".owner":           {cel.StringType, func(f *facts) any { return side(f).Owner }},
			name + ".balance_minor":   {cel.IntType, func(f *facts) any { return side(f).BalanceMinor }},
			name + ".available_minor": {cel.IntType, func(f *facts) any { return side(f).AvailableMinor }},
			name + ".metadata":        {pairsType, func(f *facts) any { return map[string]string(side(f).Metadata) }},
			name + ".age":             {cel.DurationType, func(f *facts) any { return f.Now.Sub(side(f).CreatedAt) }},
		})
	}
	return all
}

// ResolveName implements [cel.Activation]. A measure that has not been taken is missing, which is an error where it
// matters.
func (f *facts) ResolveName(name string) (any, bool) {
	if known, found := variables[name]; found {
		return known.value(f), true
	}
	if listed, found := f.Listed[name]; found {
		return listed, true
	}
	measured, found := f.Measures[name]
	return measured, found
}

// Parent implements [cel.Activation].
func (*facts) Parent() cel.Activation { return nil }

// partialFacts hides some variables. An expression that gives an answer without them gives the same with them.
type partialFacts struct {
	*facts
	hides func(name string) bool
}

// ResolveName implements [cel.Activation].
func (p partialFacts) ResolveName(name string) (any, bool) {
	if p.hides(name) {
		return nil, false
	}
	return p.facts.ResolveName(name)
}

func onlyKind(kind string) partialFacts {
	return partialFacts{&facts{Kind: kind}, func(name string) bool { return name != "kind" }}
}

func (f *facts) withoutBalances() partialFacts {
	return partialFacts{f, func(name string) bool {
		return strings.HasSuffix(name, ".balance_minor") || strings.HasSuffix(name, ".available_minor")
	}}
}
