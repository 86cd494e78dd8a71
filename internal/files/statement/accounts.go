package statement

import (
	"regexp"
	"slices"
	"strings"

	"github.com/payloom/payloom/internal/base/money"
)

var (
	iban = regexp.MustCompile(`^[A-Z]{2}[0-9]{2}[A-Z0-9]{11,30}$`)
	// nationalAccount is a bank's code and a number, and perhaps a currency, as in 37040044/532013000EUR.
	nationalAccount = regexp.MustCompile(`^([0-9]+)/([0-9]+)(?:[A-Z]{3})?$`)
)

// shortestNumber is how many digits of an IBAN's end it takes to stand for it.
const shortestNumber = 7

// accounts tells the channel's account from the others in a file.
type accounts struct {
	// own has the name that the file gives the channel's account in each currency.
	own map[money.Currency]string
	// refusal is that of the first other account, and stands if the channel's never comes.
	refusal error
	// latest is the name that was last asked about, and isOther the answer.
	latest  string
	isOther bool
}

// passesOver reports whether an account's lines and statements are left out, as it is not the channel's.
func (r *reading) passesOver(row int, account string) bool {
	a := &r.accounts
	if r.Bank == nil || account == a.latest {
		return a.isOther
	}
	a.latest, a.isOther = account, account != "" && !r.isOwn(account)
	if a.isOther && a.refusal == nil {
		a.refusal = faultAt(row, "the statement is of the account %.64q, and the channel's is %q; if that is the "+
			"same one, set statement_account", account, r.Bank.Account)
	}
	return a.isOther
}

func (r *reading) isOwn(account string) bool {
	theirs, ours := strings.ToUpper(squeezed(account)), strings.ToUpper(squeezed(r.Bank.Account))
	switch {
	case ours != "" && allDigits(ours) && allDigits(theirs) && r.Format != Camt053 && r.Format != MT940:
		return significant(theirs) == significant(ours)
	case Says(account, r.Bank.Account):
		return true
	case !iban.MatchString(ours):
		return false
	}
	domestic := ours[len("DE89"):]
	if parts := nationalAccount.FindStringSubmatch(theirs); parts != nil {
		number, sameBank := strings.CutPrefix(domestic, parts[1])
		return sameBank && significant(number) == significant(parts[2])
	}
	return len(theirs) >= shortestNumber && strings.HasSuffix(domestic, theirs)
}

func significant(number string) string { return strings.TrimLeft(number, "0") }

// noteOwn refuses a second account that passes for the channel's, as one of the two is another's money.
func (r *reading) noteOwn(row int, s Statement) error {
	if r.accounts.own == nil {
		r.accounts.own = map[money.Currency]string{}
	}
	earlier := r.accounts.own[s.Currency]
	r.accounts.own[s.Currency] = s.Account
	if r.Bank == nil || slices.Contains([]string{earlier, s.Account, r.Bank.Account}, "") ||
		strings.EqualFold(squeezed(earlier), squeezed(s.Account)) {
		return nil
	}
	return faultAt(row, "the accounts %.64q and %.64q both fit the channel's %q; set statement_account to what only "+
		"one of them has", earlier, s.Account, r.Bank.Account)
}

// missing refuses a file that has only other accounts.
func (a *accounts) missing() error {
	if len(a.own) > 0 {
		return nil
	}
	return a.refusal
}
