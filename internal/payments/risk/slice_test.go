package risk_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/payments/orders/ordertest"
	"github.com/payloom/payloom/internal/payments/provider"
	sm "github.com/payloom/payloom/statemachine"
)

func (d desk) share(slice ...id.Order) []string {
	return ordertest.Fates(d.Share(ordertest.Says(provider.Pending), slice...))
}

func TestEachOrderOfASliceCountsThoseBeforeItThatStand(t *testing.T) {
	d := openDesk(t)
	d.rule(wire.DecisionDeny, `sum("payout", "account", "1h") > 150000`)
	d.fate(d.payout("400"))

	fates := d.share(d.payout("1200"), d.payout("700"), d.payout("500"), d.payout("601"), d.payout("100"))

	assert.Equal(t, []string{"risk_denied", "insufficient_funds", "paying", "risk_denied", "paying"}, fates)
}

func TestASliceCountsRefusedOrdersAsAttempts(t *testing.T) {
	d := openDesk(t)
	d.rule(wire.DecisionDeny, `attempts("payout", "account", "1h") > 2`)

	assert.Equal(t, []string{"insufficient_funds", "paying", "risk_denied"},
		d.share(d.payout("2000"), d.payout("1"), d.payout("1")))
}

func TestAnOrderThatIsScreenedAgainInASliceCountsOnce(t *testing.T) {
	d := openDesk(t)
	d.rule(wire.DecisionReview, `kind == "payout" && amount_minor == 500`)
	d.rule(wire.DecisionDeny, `count("payout", "account", "1h") > 3`)
	reviewed := d.payout("5")
	d.fate(reviewed)
	d.pass(reviewed, sm.ReviewHold)

	fates := d.share(d.payout("1"), reviewed, d.payout("1"), d.payout("1"))

	assert.Equal(t, []string{"paying", "paying", "paying", "risk_denied"}, fates)
	assert.EqualValues(t, 2, d.counted(reviewed))
}

// counted returns the one measure that the order's last decision saw.
func (d desk) counted(order id.Order) int64 {
	return ordertest.Column[int64](d.Books, `
		SELECT value::bigint FROM risk_decisions, json_each_text(facts -> 'measures') WHERE order_id = $1
		ORDER BY id DESC`, order)[0]
}

func TestEachOrderOfASliceSeesTheBalanceThatThoseBeforeItHaveLeft(t *testing.T) {
	d := openDesk(t)
	d.rule(wire.DecisionDeny,
		`account.available_minor - amount_minor < 50000 && count("payout", "account", "1h") > 1`)

	fates := d.share(d.payout("200"), d.payout("200"), d.payout("200"), d.payout("100"))

	assert.Equal(t, []string{"paying", "paying", "risk_denied", "paying"}, fates)
}
