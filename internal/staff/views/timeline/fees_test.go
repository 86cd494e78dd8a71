package timeline_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/payments/provider"
)

func TestFeesAreToldWithTheirPlansVersion(t *testing.T) {
	b := openBooks(t)
	seller := b.PricedSeller(wire.NewFeePlan{Percent: "10"})
	payment := b.Payment(seller.Wallet, "100", provider.Succeeded)
	refund := b.Refund(payment, "40", provider.Succeeded)

	whose := fmt.Sprintf("%s, by version 1 of %s", seller.Wallet, seller.Plan)
	assert.Contains(t, story(read(b, payment)), "transaction | fee of 10.00 USD taken from "+whose)
	assert.Contains(t, story(read(b, refund)), "transaction | fee of 4.00 USD given back for "+whose)
}
