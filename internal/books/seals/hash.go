// Package seals owns the format of a day's seal: what is hashed, what is signed, and the export from which anyone can
// check both. It needs no database.
package seals

import (
	"crypto/sha256"
	"encoding/hex"
	"hash"
	"strconv"

	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/id"
)

// Transactions are hashed in blocks of this many, so that SQL can check a day of any size.
// This and the order of the fields are the format of every seal that exists: they cannot change.
const blockSize = 10_000

// Fields are the texts that one hash covers, with nil for a null.
type Fields []*string

// hash writes each field after its length, so that no two lists of fields give the same bytes.
func (f Fields) hash() [sha256.Size]byte {
	var text []byte
	for _, field := range f {
		if field == nil {
			text = append(text, '-')
		} else {
			text = append(append(strconv.AppendInt(text, int64(len(*field)), 10), ':'), *field...)
		}
	}
	return sha256.Sum256(text)
}

func (f Fields) hexHash() string {
	sum := f.hash()
	return hex.EncodeToString(sum[:])
}

// Digest hashes a day's transactions, which are added in order of ID.
type Digest struct {
	day, block   hash.Hash
	transactions int64
}

// NewDigest returns the digest of an empty day.
func NewDigest() *Digest { return &Digest{day: sha256.New(), block: sha256.New()} }

// Add takes the fields of a transaction, followed by those of each of its entries.
func (d *Digest) Add(transaction Fields) {
	sum := transaction.hash()
	d.block.Write(sum[:])
	if d.transactions++; d.transactions%blockSize == 0 {
		d.endBlock()
	}
}

func (d *Digest) endBlock() {
	d.day.Write(d.block.Sum(nil))
	d.block.Reset()
}

// Finish returns the number of transactions and their digest. It is called once.
func (d *Digest) Finish() (transactions int64, digest string) {
	if d.transactions%blockSize != 0 {
		d.endBlock()
	}
	return d.transactions, hex.EncodeToString(d.day.Sum(nil))
}

// Seal is a closed day's hash, with all that it is made from.
type Seal struct {
	Tenant       id.Tenant     `json:"tenant"`
	Date         calendar.Date `json:"date"`
	Close        string        `json:"close_id"`
	ClosedAt     int64         `json:"closed_at,string"` // microseconds since 1970
	Transactions int64         `json:"transactions,string"`
	Digest       string        `json:"digest"`
	// Report is JSON, and is kept as a text because the hash covers its very bytes.
	Report       string  `json:"report"`
	PreviousHash *string `json:"previous_hash"`
	Hash         string  `json:"hash"`
}

// Sum returns the hash that the other fields give.
func (s Seal) Sum() string {
	return Fields{
		new(string(s.Tenant)), new(string(s.Date)), &s.Close, new(strconv.FormatInt(s.ClosedAt, 10)),
		new(strconv.FormatInt(s.Transactions, 10)), &s.Digest, &s.Report, s.PreviousHash,
	}.hexHash()
}
