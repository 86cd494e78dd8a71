package operators

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/clock"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// Staffer is a signed-in operator as they stand now.
type Staffer struct {
	wire.Operator
	Actor access.Actor
	Zone  *time.Location // their tenant's
}

// Resume returns the operator behind a pass. It is read anew each time, so a change of role holds at once.
// A pass that has yet to take its second step gets [ErrSecondStep].
func (s *Service) Resume(ctx context.Context, pass Pass) (Staffer, error) {
	type zoned struct {
		operator
		Zone string
	}
	o, err := postgres.One(ctx, s.db, pgx.RowToStructByPos[zoned], errSessionEnded, `
		SELECT o.*, (SELECT time_zone FROM tenants WHERE name = o.tenant) FROM (`+selectOperators+
		` WHERE id = $1 AND epoch = $2 AND NOT disabled) o`,
		pass.Operator, pass.Epoch)
	if err != nil {
		return Staffer{}, err
	}
	step, err := s.factors.Policy.nextStep(o.operator, pass.Proof, clock.Real())
	if err != nil {
		return Staffer{}, err
	}
	if step != SignedIn {
		return Staffer{}, ErrSecondStep
	}
	zone, err := time.LoadLocation(o.Zone)
	return Staffer{Operator: o.Wire(), Actor: access.Operator(o.Tenant, o.ID, o.Role), Zone: zone}, err
}

// Sessions keeps sessions where every process finds them. Its methods are those of an scs.CtxStore.
type Sessions struct{ service *Service }

// Sessions returns the store of sessions.
func (s *Service) Sessions() Sessions { return Sessions{s} }

// FindCtx returns a session that has not ended.
func (s Sessions) FindCtx(ctx context.Context, digest string) (data []byte, found bool, err error) {
	data, err = postgres.One(ctx, s.service.db, pgx.RowTo[[]byte], nil,
		`SELECT data FROM sessions WHERE token_digest = $1 AND expires_at > now()`, digest)
	return data, data != nil, err
}

// CommitCtx saves a session, unless it has ended.
func (s Sessions) CommitCtx(ctx context.Context, digest string, data []byte, expiry time.Time) error {
	if err := s.service.purge(ctx, "sessions"); err != nil {
		return err
	}
	_, err := s.service.db.Exec(ctx, `
		INSERT INTO sessions AS s (token_digest, data, expires_at) VALUES ($1, $2, $3)
		ON CONFLICT (token_digest) DO UPDATE SET data = $2, expires_at = $3 WHERE s.data IS NOT NULL`,
		digest, data, expiry)
	return err
}

// DeleteCtx ends a session.
func (s Sessions) DeleteCtx(ctx context.Context, digest string) error {
	_, err := s.service.db.Exec(ctx, `UPDATE sessions SET data = NULL WHERE token_digest = $1`, digest)
	return err
}
