package statement

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/payloom/payloom/internal/base/money"
)

type camtTally struct{ credits, debits, creditSum, debitSum int64 }

func (t *camtTally) add(amount money.Money, direction string) {
	if strings.TrimSpace(direction) == "DBIT" {
		t.debits, t.debitSum = t.debits+1, min(t.debitSum-amount.Minor, money.MaxTotal)
	} else {
		t.credits, t.creditSum = t.credits+1, min(t.creditSum+amount.Minor, money.MaxTotal)
	}
}

func (s camtSummary) check(tally camtTally, currency money.Currency) error {
	return cmp.Or(
		s.All.check("entries", tally.credits+tally.debits, currency.Of(tally.creditSum+tally.debitSum)),
		s.Credits.check("credits", tally.credits, currency.Of(tally.creditSum)),
		s.Debits.check("debits", tally.debits, currency.Of(tally.debitSum)))
}

func (t camtTotal) check(what string, count int64, sum money.Money) error {
	if stated := strings.TrimSpace(t.Count); stated != "" && int64(integer(stated)) != count {
		return fmt.Errorf("it counts %.20s %s, but the statement has %d", stated, what, count)
	}
	if t.Sum == "" {
		return nil
	}
	stated, err := isoDecimal(t.Sum, sum.Currency)
	if agrees := err == nil && stated == sum; !agrees {
		return fmt.Errorf("it sums the %s to %.40s, but they come to %s", what, t.Sum, sum.Decimal())
	}
	return nil
}
