package cashier_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/dev/pgtest"
	"github.com/payloom/payloom/internal/ops/restore"
	"github.com/payloom/payloom/internal/payments/cashier"
	"github.com/payloom/payloom/internal/payments/orders/ordertest"
	"github.com/payloom/payloom/internal/payments/provider"
)

func TestACheckoutFromBeforeARestoreIsNotPaidAgain(t *testing.T) {
	s := openShop(t)
	perhapsPaid := s.open()
	begun := s.open(func(c *wire.NewCheckout) { c.Reference = "cart-2" })
	attempt := s.begin(begun, card)
	restores := restore.Service{DB: s.Books.DB, Orders: s.Books.Orders, Query: ordertest.Says(provider.Succeeded)}
	gap, err := restores.Begin(t.Context(), time.Time{})
	require.NoError(t, err)
	for _, c := range []wire.Checkout{perhapsPaid, begun} {
		_, err := s.try(c, wallet)
		require.ErrorIs(t, err, cashier.ErrEnded)
	}

	_, err = s.ExpireSome(t.Context())
	require.NoError(t, err)
	assert.Equal(t, wire.CheckoutStatusExpired, s.reload(perhapsPaid).Status)
	pgtest.Exec(t, s.Books.DB, `DELETE FROM database_identity`) // No worker is there to compare the marks.
	_, err = restores.QueryOrders(t.Context())
	require.NoError(t, err)
	require.NoError(t, restores.Resume(t.Context(), gap, ""))
	assert.Equal(t, &attempt, s.reload(begun).Payment, "an attempt that the books know of still wins")
}

func TestTheLinkOfARevokedKeySpendsNoAccounts(t *testing.T) {
	s := openShop(t)
	key, actor := id.New[id.Key](), ordertest.Actor
	actor.Name = access.Name(key)
	pgtest.Exec(t, s.Books.DB, `INSERT INTO api_keys (id, tenant, digest, hint, label, scopes, created_at)
		VALUES ($1, $2, '', '', '', '{write}', now())`, key, actor.Tenant)
	plain, err := s.Create(t.Context(), actor, nil, s.cart())
	require.NoError(t, err)
	drawing, err := s.Create(t.Context(), actor, nil, s.cart(func(c *wire.NewCheckout) {
		c.Reference, c.Sources = "cart-2", []wire.NewSource{{From: s.Funded("4")}}
	}))
	require.NoError(t, err)
	seen := s.visit(drawing)
	require.NotEmpty(t, seen.Ways)

	pgtest.Exec(t, s.Books.DB, `UPDATE api_keys SET revoked_at = now() WHERE id = $1`, key)
	_, err = s.Choose(t.Context(), seen, card)
	require.ErrorIs(t, err, cashier.ErrEnded)
	assert.Empty(t, s.visit(drawing).Ways)
	s.choose(plain, card)
}
