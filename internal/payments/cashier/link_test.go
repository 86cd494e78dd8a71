package cashier_test

import (
	"path"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/listing"
	"github.com/payloom/payloom/internal/payments/orders/ordertest"
)

func TestOnlyAKeyThatCouldMakeThePaymentLearnsTheLink(t *testing.T) {
	s := openShop(t)
	c := s.open()
	require.NotEmpty(t, c.URL)
	writer, reader, operator := ordertest.Actor, ordertest.Actor, ordertest.Actor
	reader.Scopes, operator.Role = []wire.Scope{wire.ScopeRead}, wire.RoleAdmin
	for want, actors := range map[string][]access.Actor{c.URL: {writer}, "": {reader, operator}} {
		for _, actor := range actors {
			one, err := s.Service.Get(t.Context(), actor, c.ID)
			require.NoError(t, err)
			assert.Equal(t, want, one.URL)
			page, err := s.List(t.Context(), actor, listing.Filter{})
			require.NoError(t, err)
			assert.Equal(t, want, page.Data[0].URL)
		}
	}

	_, err := s.Expire(t.Context(), operator, nil, c.ID, wire.Action{})
	require.NoError(t, err)
	told := ordertest.Column[string](s.Books, `
		SELECT data::text FROM events WHERE type ^@ 'checkout.' UNION ALL SELECT a::text FROM audit_log a WHERE a::text ~ $1`,
		c.ID)
	require.Len(t, told, 3)
	for _, text := range told {
		assert.NotContains(t, text, path.Base(c.URL))
	}
}
