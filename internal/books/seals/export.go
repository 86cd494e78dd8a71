package seals

import (
	"bufio"
	"fmt"
	"io"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// An export is JSON Lines: a header, and then each transaction in order of ID.
const (
	Extension   = "jsonl"
	ContentType = "application/jsonl"

	format = "payloom-day/1"
)

// Signature is one key's signature of a seal. A day has one for each key that the installation has had since it closed.
type Signature struct {
	Key       KeyID  `json:"key"`
	Signature []byte `json:"signature"`
}

type header struct {
	Format     string      `json:"format"`
	Seal       Seal        `json:"seal"`
	Signatures []Signature `json:"signatures"`
}

// transaction has each value as the text that is hashed, so that a check needs no rule of conversion.
type transaction struct {
	Tenant         *string `json:"tenant"`
	ID             *string `json:"id"`
	CreatedAt      *string `json:"created_at"`
	AccountingDate *string `json:"accounting_date"`
	Type           *string `json:"type"`
	Actor          *string `json:"actor"`
	BusinessLine   *string `json:"business_line"`
	Description    *string `json:"description"`
	Order          *string `json:"order_id"`
	Reverses       *string `json:"reverses"`
	Reference      *string `json:"reference"`
	Metadata       *string `json:"metadata"`
	Entries        []entry `json:"entries"`
	// Hash proves nothing by itself. It lets a check name the transaction that was edited.
	Hash string `json:"hash"`
}

type entry struct {
	Tenant        *string `json:"tenant"`
	Position      *string `json:"position"`
	Account       *string `json:"account_id"`
	CreatedAt     *string `json:"created_at"`
	Sequence      *string `json:"sequence"`
	Amount        *string `json:"amount"`
	Currency      *string `json:"currency"`
	BalanceBefore *string `json:"balance_before"`
	BalanceAfter  *string `json:"balance_after"`
}

const transactionFields, entryFields = 12, 9

func transactionOf(f Fields) (transaction, error) {
	if len(f) < transactionFields || (len(f)-transactionFields)%entryFields != 0 {
		return transaction{}, fmt.Errorf("%d fields are no transaction with its entries", len(f))
	}
	t := transaction{f[0], f[1], f[2], f[3], f[4], f[5], f[6], f[7], f[8], f[9], f[10], f[11], nil, f.hexHash()}
	for e := range slices.Chunk(f[transactionFields:], entryFields) {
		t.Entries = append(t.Entries, entry{e[0], e[1], e[2], e[3], e[4], e[5], e[6], e[7], e[8]})
	}
	return t, nil
}

func (t transaction) fields() Fields {
	fields := Fields{
		t.Tenant, t.ID, t.CreatedAt, t.AccountingDate, t.Type, t.Actor, t.BusinessLine, t.Description, t.Order,
		t.Reverses, t.Reference, t.Metadata,
	}
	for _, e := range t.Entries {
		fields = append(fields, e.Tenant, e.Position, e.Account, e.CreatedAt, e.Sequence, e.Amount, e.Currency,
			e.BalanceBefore, e.BalanceAfter)
	}
	return fields
}

// Writer writes a day's export.
type Writer struct {
	buffer *bufio.Writer
	lines  *jsontext.Encoder
}

// NewWriter begins an export with its seal.
func NewWriter(w io.Writer, seal Seal, signatures []Signature) (Writer, error) {
	buffer := bufio.NewWriter(w)
	export := Writer{buffer: buffer, lines: jsontext.NewEncoder(buffer)}
	return export, json.MarshalEncode(export.lines, header{Format: format, Seal: seal, Signatures: signatures})
}

// Add writes the next transaction, which is given as to [Digest.Add].
func (w Writer) Add(fields Fields) error {
	line, err := transactionOf(fields)
	if err != nil {
		return err
	}
	return json.MarshalEncode(w.lines, line)
}

// Finish writes what is still buffered.
func (w Writer) Finish() error { return w.buffer.Flush() }
