// Package id owns the names of things: typed, time-sorted IDs and tenant names.
package id

import (
	"encoding/binary"
	"fmt"
	"strings"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5/pgtype"
	"go.jetify.com/typeid"

	"github.com/payloom/payloom/internal/base/clock"
)

const (
	suffixLength = 26
	alphabet     = "0123456789abcdefghjkmnpqrstvwxyz"
)

// Tenant names one set of books.
type Tenant string

func (t Tenant) String() string { return string(t) }

// Kind is a sort of object, known by the prefixes that its IDs may have.
type Kind interface{ prefixes() []string }

// ID is a prefix, an underscore and 26 characters that sort by time of creation.
// The empty ID means "none", and is stored as NULL.
type ID[K Kind] string

type (
	// Account names an account.
	Account = ID[account]
	// Audit names a row of the audit log.
	Audit = ID[audit]
	// Break names a disagreement with a channel.
	Break = ID[discrepancy]
	// Dispute names a payer's dispute of a payment.
	Dispute = ID[dispute]
	// Entry names one leg of a posting.
	Entry = ID[entry]
	// Event names an outgoing event.
	Event = ID[event]
	// Hold names a hold.
	Hold = ID[hold]
	// Key names an API key, and is not its secret.
	Key = ID[key]
	// Order names a payment, a refund, a transfer or a payout.
	Order = ID[order]
	// Reconciliation names one run of reconciliation.
	Reconciliation = ID[reconciliation]
	// Request names one request to the API.
	Request = ID[request]
	// Transaction names a ledger transaction.
	Transaction = ID[transaction]
)

type (
	account        struct{}
	audit          struct{}
	discrepancy    struct{}
	dispute        struct{}
	entry          struct{}
	event          struct{}
	hold           struct{}
	key            struct{}
	order          struct{}
	reconciliation struct{}
	request        struct{}
	transaction    struct{}
)

func (account) prefixes() []string        { return []string{"acc"} }
func (audit) prefixes() []string          { return []string{"aud"} }
func (discrepancy) prefixes() []string    { return []string{"brk"} }
func (dispute) prefixes() []string        { return []string{"dsp"} }
func (entry) prefixes() []string          { return []string{"ent"} }
func (event) prefixes() []string          { return []string{"evt"} }
func (hold) prefixes() []string           { return []string{"hld"} }
func (key) prefixes() []string            { return []string{"key"} }
func (order) prefixes() []string          { return []string{"pay", "ref", "trf", "out"} }
func (reconciliation) prefixes() []string { return []string{"rec"} }
func (request) prefixes() []string        { return []string{"req"} }
func (transaction) prefixes() []string    { return []string{"txn"} }

// New returns a fresh ID of type I. Orders have a prefix for each kind: see [NewOrder].
func New[I ID[K], K Kind]() I {
	var kind K
	return I(generate(kind.prefixes()[0]))
}

// generate does not let typeid draw the UUID, because its counter wraps within a millisecond, and
// lists are ordered by ID. It fails only for a malformed prefix, or when the system has no randomness.
func generate(prefix string) string {
	ascending := uuid.Must(uuid.NewV7())
	// Its first 48 bits count milliseconds, and are moved on to business time.
	ahead := uint64(clock.Ahead().Milliseconds()) << 16
	binary.BigEndian.PutUint64(ascending[:], binary.BigEndian.Uint64(ascending[:])+ahead)
	return typeid.Must(typeid.FromUUIDBytesWithPrefix(prefix, ascending[:])).String()
}

// Valid reports whether the ID is well formed for its kind.
func (i ID[K]) Valid() bool {
	prefix, suffix, _ := strings.Cut(string(i), "_")
	if len(suffix) != suffixLength || strings.Trim(suffix, alphabet) != "" {
		return false
	}
	var kind K
	for _, allowed := range kind.prefixes() {
		if prefix == allowed {
			return true
		}
	}
	return false
}

// Fault says what is wrong with an ID that is not valid.
func (i ID[K]) Fault() string {
	var kind K
	return fmt.Sprintf("%.64q is not an ID of the right kind, which is %s_ and %d characters", string(i),
		strings.Join(kind.prefixes(), "_ or "), suffixLength)
}

// Prefix returns the letters before the underscore.
func (i ID[K]) Prefix() string {
	prefix, _, _ := strings.Cut(string(i), "_")
	return prefix
}

func (i ID[K]) String() string { return string(i) }

// TextValue implements [pgtype.TextValuer].
func (i ID[K]) TextValue() (pgtype.Text, error) {
	return pgtype.Text{String: string(i), Valid: i != ""}, nil
}

// ScanText implements [pgtype.TextScanner].
func (i *ID[K]) ScanText(text pgtype.Text) error {
	*i = ID[K](text.String)
	return nil
}
