package seals

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/payloom/payloom/internal/base/calendar"
)

const (
	// MaxFaults is how many of one export's faulty lines are named.
	MaxFaults = 100
	// The longest line is the first, which has the report.
	maxLineSize = 64 << 20
)

// ErrNotAnExport means that a file is of another kind. A spreadsheet leaves out most of what the seal covers.
var ErrNotAnExport = errors.New(
	"it does not begin with a seal: download the day from /v1/days/{date}/export?format=jsonl")

// Result is what the check of one export found. The export is as it was sealed if there are no faults.
type Result struct {
	Seal     Seal  // without its report
	SignedBy KeyID // empty unless one of the given keys made a signature
	Faults   []string
}

// Check holds an export against its seal, and the seal against the keys, of which one must have signed it.
// It keeps one line in memory at a time. An error means that the file could not be read as an export.
func Check(export io.Reader, keys ...PublicKey) (Result, error) {
	lines := bufio.NewScanner(export)
	lines.Buffer(nil, maxLineSize)
	if !lines.Scan() {
		return Result{}, cmp.Or(readError(lines), ErrNotAnExport)
	}
	first, err := parseHeader(lines.Bytes())
	if err != nil {
		return Result{}, err
	}
	result := Result{Seal: first.Seal}
	result.checkSignatures(first.Signatures, keys)
	if first.Seal.Sum() != first.Seal.Hash {
		result.fault("the seal or its report has been changed: they do not give the hash")
	}
	result.checkTransactions(lines)
	result.Seal.Report = ""
	return result, readError(lines)
}

func readError(lines *bufio.Scanner) error {
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("a line is longer than %d MiB, which none of an export is", maxLineSize>>20)
	}
	return lines.Err()
}

// A member that no hash covers could say anything, so there may be none.
var strictly = json.RejectUnknownMembers(true)

func parseHeader(line []byte) (first header, err error) {
	var kind struct {
		Format string `json:"format"`
	}
	if json.Unmarshal(line, &kind) != nil {
		return first, ErrNotAnExport
	}
	if kind.Format == "" {
		return first, ErrNotAnExport
	}
	if kind.Format != format {
		return first, fmt.Errorf("its format is %.40q, and this build reads %q", kind.Format, format)
	}
	if err := json.Unmarshal(line, &first, strictly); err != nil {
		return first, fmt.Errorf("its seal cannot be read: %w", err)
	}
	if _, err := calendar.ParseDate(string(first.Seal.Date)); err != nil {
		return first, fmt.Errorf("its seal cannot be read: %w", err)
	}
	return first, nil
}

func (r *Result) fault(format string, args ...any) {
	r.Faults = append(r.Faults, fmt.Sprintf(format, args...))
}

func (r *Result) checkSignatures(signatures []Signature, keys []PublicKey) {
	if len(signatures) == 0 {
		r.fault("the seal has no signature")
		return
	}
	for _, key := range keys {
		keyID := key.ID()
		n := slices.IndexFunc(signatures, func(s Signature) bool { return s.Key == keyID })
		switch {
		case n < 0:
		case key.Verifies(r.Seal.Claim(), signatures[n].Signature):
			r.SignedBy = keyID
		default:
			r.fault("the signature of key %s is not for this tenant, date and hash", keyID)
		}
	}
	if r.SignedBy == "" && len(r.Faults) == 0 {
		r.fault("the seal has no signature of the given key: it names the key %.64q", signatures[0].Key)
	}
}

func (r *Result) checkTransactions(lines *bufio.Scanner) {
	digest, faulty, unread := NewDigest(), 0, int64(0)
	for number := 2; lines.Scan(); number++ {
		if len(bytes.TrimSpace(lines.Bytes())) == 0 {
			continue
		}
		fields, err := parseTransaction(lines.Bytes())
		if fields == nil {
			unread++
		} else {
			digest.Add(fields)
		}
		if err == nil {
			continue
		}
		if faulty++; faulty <= MaxFaults {
			r.fault("line %d: %v", number, err)
		}
	}
	if faulty > MaxFaults {
		r.fault("%d more lines are not listed", faulty-MaxFaults)
	}
	switch read, sum := digest.Finish(); {
	case read+unread != r.Seal.Transactions:
		r.fault("the day was sealed with %d transactions, but the file has %d", r.Seal.Transactions, read+unread)
	case faulty == 0 && sum != r.Seal.Digest:
		r.fault("the transactions or their order are not those that were sealed: they do not give the digest")
	}
}

// parseTransaction returns the fields of a line that can be read, even if they have been changed.
func parseTransaction(line []byte) (Fields, error) {
	var t transaction
	if err := json.Unmarshal(line, &t, strictly); err != nil {
		return nil, fmt.Errorf("it is not a transaction: %w", err)
	}
	if t.ID == nil {
		return nil, errors.New("it is not a transaction: it has no id")
	}
	fields := t.fields()
	if fields.hexHash() != t.Hash {
		return fields, fmt.Errorf("transaction %.64q or one of its entries has been changed", *t.ID)
	}
	return fields, nil
}

// CheckChain returns what keeps each tenant's seals, given in any order, from being one run of days.
func CheckChain(chain []Seal) (faults []string) {
	chain = slices.SortedFunc(slices.Values(chain), func(a, b Seal) int {
		return cmp.Or(cmp.Compare(a.Tenant, b.Tenant), cmp.Compare(a.Date, b.Date))
	})
	for n := 1; n < len(chain); n++ {
		if fault := checkLink(chain[n-1], chain[n]); fault != "" {
			faults = append(faults, fmt.Sprintf("%s of %.64q: %s", chain[n].Date, chain[n].Tenant, fault))
		}
	}
	return faults
}

func checkLink(before, day Seal) string {
	switch {
	case before.Tenant != day.Tenant:
	case before.Date == day.Date:
		if before.Hash != day.Hash {
			return "two files have different seals for it"
		}
	case before.Date.AddDays(1) != day.Date:
		return fmt.Sprintf("the days between it and %s are missing: add their files, or check it alone", before.Date)
	case day.PreviousHash == nil || *day.PreviousHash != before.Hash:
		return fmt.Sprintf("it does not follow the hash of %s", before.Date)
	}
	return ""
}
