package e2e

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/console"
)

func TestAPageOverItsBudgetShowsNoFigureUntilItIsAsked(t *testing.T) {
	t.Parallel()
	s := start(t, func(chosen *setup) {
		chosen.PageBudget = console.Budget{Orders: 1, HourlyOrders: 1, OpenTransactions: 1, Payments: 1, Lookups: 1}
	})
	viewer, seller := s.signedIn(s.employ("viewer")), s.wallet()
	const backtest = "/console/plan-backtest?percent=100"
	pages := []string{
		"/console", "/console/activity", "/console/trial-balance", "/console/balances",
		"/console/days/" + string(s.day), backtest,
	}
	s.paid("100.00", seller)
	for _, address := range pages {
		viewer.open(address).shows(http.StatusOK, "100.00")
	}

	other := s.wallet()
	s.paid("23.00", other)
	for _, address := range pages {
		page := viewer.open(address).shows(http.StatusOK, "take a few seconds")
		assert.NotContains(t, page.Find("main").Text(), "123.00", address)
		viewer.open(page.Find(".empty a").AttrOr("href", "")).shows(http.StatusOK, "123.00")
	}
	viewer.open(backtest+"&account="+other.String()).shows(http.StatusOK, "23.00")

	s.paid("1.00", seller)
	found := viewer.open("/console/transactions?type=payment&account=" + seller.String())
	for _, says := range []string{"1.00", "None so far", "100.00"} {
		next, goesOn := found.shows(http.StatusOK, says, "has searched back to").Find("a[rel=next]").Attr("href")
		require.True(t, goesOn)
		found = viewer.open(next)
	}
}
