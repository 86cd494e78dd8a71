package notify_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/dev/pgtest"
	"github.com/payloom/payloom/internal/notify"
)

func TestWhatWaitsForARetryIsListedAndResentAsFailed(t *testing.T) {
	o := newOffice(t)
	failing, healthy := o.merchant(http.StatusInternalServerError), o.healthyMerchant()
	o.happen(2)
	stop := o.work()
	o.awaitFailures(2)
	o.await(healthy.id, delivered, 2)
	stop()
	pgtest.Exec(t, o.db, `UPDATE deliveries SET due_at = now() + interval '1 hour', claimed = false
		WHERE status = 'pending'`)
	receivers := func(failed bool) (all []id.Destination) {
		page, err := o.ListDeliveries(o.ctx, actor, notify.Filter{Failed: &failed})
		require.NoError(t, err)
		for _, d := range page.Data {
			all = append(all, d.Destination)
		}
		return all
	}
	assert.Equal(t, []id.Destination{failing.id, failing.id}, receivers(true))
	assert.Equal(t, []id.Destination{healthy.id, healthy.id}, receivers(false))

	assert.Zero(t, o.resendDead(nil, wire.Resend{}).Resent, "none is dead")
	assert.Equal(t, 2, o.resendDead(nil, wire.Resend{Failed: true}).Resent)
	assert.Zero(t, o.resendDead(nil, wire.Resend{Failed: true}).Resent, "none has been tried since")
	failing.Answer(http.StatusOK)
	o.work()
	o.await(failing.id, delivered, 2)
	assert.Empty(t, receivers(true))
}

func TestOnlyAnAdminAmongOperatorsChangesEndpoints(t *testing.T) {
	o := newOffice(t)
	m := o.healthyMerchant()
	for _, role := range access.Roles {
		who := access.Operator(pgtest.Tenant, id.New[id.Operator](), role)
		_, created := o.CreateEndpoint(o.ctx, who, nil, wire.NewWebhookEndpoint{URL: m.URL})
		_, updated := o.UpdateEndpoint(o.ctx, who, nil, m.id, wire.WebhookEndpointPatch{URL: new(m.URL + "/mine")})
		_, rotated := o.RotateSecret(o.ctx, who, nil, m.id, wire.SecretRotation{})
		_, deleted := o.DeleteEndpoint(o.ctx, who, nil, m.id, wire.Action{})
		for _, err := range []error{created, updated, rotated, deleted} {
			if role == wire.RoleAdmin {
				assert.NoError(t, err)
			} else {
				expectProblem(t, problem.Forbidden, err)
			}
		}
	}
}
