package statement

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"
)

// bankReference is the same for an entry in any file that has its day. Banks leave their reference out, and use one
// again on another day or account, so it is joined to a digest of those.
type bankReference struct {
	prefix string
	digest [8]byte
}

// reference takes the text in place of the bank's reference, if there is none.
func (e bankEntry) reference(account, text string) (ref bankReference) {
	if !isNoReference(e.bankRef) {
		ref.prefix, text = fmt.Sprintf("%.50s/", freeText(e.bankRef)), e.bankRef
	}
	facts := []string{squeezed(account), string(cmp.Or(e.refDay, dayOf(e.booked))), e.amount.String(), squeezed(text)}
	sum := sha256.Sum256([]byte(strings.Join(facts, "\n")))
	ref.digest = [8]byte(sum[:8])
	return ref
}

func (r bankReference) String() string { return r.prefix + hex.EncodeToString(r.digest[:]) }

// numbered tells the reference from those of earlier entries that are alike.
func (r bankReference) numbered(repeats *tally) (string, error) {
	count, err := repeats.add(r.digest)
	if count > 1 {
		return r.String() + "/" + strconv.Itoa(int(count)), err
	}
	return r.String(), err
}

// tidied returns the details as short text that can be stored, or nil if they tell nothing. An account that is our own
// is not the other party's.
func (d BankDetails) tidied(ownAccount string) *BankDetails {
	if d == (BankDetails{}) {
		return nil
	}
	p := &d.Party
	for _, text := range []*string{
		&p.Name, &p.Account, &p.BankCode, &d.Reason.Code, &d.Reason.Text, &d.Batch.MessageID, &d.Batch.PaymentInfoID,
	} {
		words := freeText(*text)
		if *text = clone(strings.ToValidUTF8(words[:min(len(words), maxCellLength)], "")); isNoReference(words) {
			*text = ""
		}
	}
	p.Account, p.BankCode = strings.ToUpper(squeezed(p.Account)), strings.ToUpper(squeezed(p.BankCode))
	if own := strings.ToUpper(squeezed(ownAccount)); p.Account == own || strings.HasSuffix(own, "/"+p.Account) {
		p.Account = ""
	}
	if d.Batch.Count = max(d.Batch.Count, 0); d == (BankDetails{}) {
		return nil
	}
	return &d
}
