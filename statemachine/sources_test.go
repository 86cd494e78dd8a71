package statemachine

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
)

func TestRefundsAndDisputesNeverTakeMoreThanEachSourceGave(t *testing.T) {
	t.Parallel()
	const usd = money.Currency("USD")
	for seed := range uint64(500) {
		dice := rand.New(rand.NewPCG(seed, 0))
		scale := []int64{3, 100, money.MaxAmount / 8}[seed%3]
		var sources []Share
		for n := range 1 + dice.IntN(4) {
			sources = AddShare(sources, id.Account(fmt.Sprint("source", n)), 1+dice.Int64N(scale))
		}
		atChannel := dice.Int64N(scale)
		whole := usd.Of(Total(sources) + atChannel)
		gross := ProRata(whole, []Share{{Account: "seller", Minor: 7}, {Account: "courier", Minor: 2}})
		payment := Divide(gross, []PlanFee{{Payee: "seller", To: "platform", Minor: gross[0].Minor / 7}})
		isClosed := func(account id.Account) bool { return seed%5 == 0 && account == "source0" }

		var taken Division
		for taken.Total() < whole.Minor {
			left := Unclaimed{Division: payment.Without(usd, taken), Sources: sources}
			if disputable := left.AtChannel(usd); disputable.Total() > 0 && dice.IntN(4) == 0 {
				dispute := disputable.ProRata(usd.Of(1 + dice.Int64N(disputable.Total())))
				taken, atChannel = taken.Plus(dispute), atChannel-dispute.Total()
			} else {
				refund := State{Amount: usd.Of(1 + dice.Int64N(left.Total()))}
				refund.Sources = left.ToSources(refund.Amount, isClosed)
				for _, source := range refund.Sources {
					require.LessOrEqual(t, source.Minor, ShareOf(sources, source.Account), "seed %d", seed)
				}
				require.GreaterOrEqual(t, refund.ChannelAmount().Minor, int64(0), "seed %d", seed)
				sources, atChannel = Subtract(sources, refund.SourceShares()), atChannel-refund.ChannelAmount().Minor
				taken = taken.Plus(left.ProRata(refund.Amount))
			}
			require.GreaterOrEqual(t, atChannel, int64(0), "seed %d", seed)
		}
		require.Empty(t, sources, "seed %d", seed)
		require.Zero(t, atChannel, "seed %d", seed)
		require.Empty(t, Subtract(payment.Shares, taken.Shares), "seed %d", seed)
	}
}
