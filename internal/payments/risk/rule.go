package risk

import (
	"cmp"
	"context"
	"math"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/stale"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/audit"
	"github.com/payloom/payloom/internal/infra/idempotency"
	"github.com/payloom/payloom/internal/infra/listing"
	"github.com/payloom/payloom/internal/infra/postgres"
)

const (
	maxRules = 200 // that are not off
	maxWait  = 30 * 24 * time.Hour
)

// rule is one version of a rule.
type rule struct {
	ID          id.RiskRule
	Version     int
	Name        string
	Expression  string
	Decision    wire.Decision
	Mode        wire.RuleMode
	Wait        *int64
	Description string
	Actor       string
	CreatedAt   time.Time
	UpdatedAt   time.Time
}

const (
	ruleColumns = `id, version, name, expression, decision, mode, wait, description, actor, created_at, updated_at`
	selectRules = `SELECT ` + ruleColumns +
		` FROM (SELECT DISTINCT ON (tenant, id) * FROM risk_rules ORDER BY tenant, id, version DESC) r`
)

var scanRule = pgx.RowToStructByPos[rule]

func (r rule) Key() id.RiskRule { return r.ID }

func (r rule) Wire() wire.RiskRule {
	active := activeRule{rule: r}
	active.expression, active.broken = compile(r.Expression)
	return wire.RiskRule{
		ID: r.ID, Version: r.Version, Name: r.Name, Expression: r.Expression, Decision: r.Decision,
		Mode: r.Mode, Wait: r.Wait,
		Description: r.Description, GuardsLedger: active.guardsLedger(), Actor: r.Actor, CreatedAt: r.CreatedAt,
		UpdatedAt: r.UpdatedAt,
	}
}

func (r rule) check() error {
	var in validate.Checker
	in.Required("name", r.Name, validate.MaxName)
	in.Text("description", r.Description, validate.MaxDescription)
	in.Seconds("wait", r.Wait, 0, maxWait)
	if !r.Decision.Valid() {
		in.Fail("decision", "must be allow, deny, review or challenge")
	}
	if !r.Mode.Valid() {
		in.Fail("mode", "must be live, shadow or off")
	}
	if r.Wait != nil && !r.waits() {
		in.Fail("wait", "must be left out: only a review or a challenge waits")
	}
	return in.Err()
}

func (r rule) waits() bool {
	return r.Decision == wire.DecisionReview || r.Decision == wire.DecisionChallenge
}

// CreateRule adds a rule.
func (s *Service) CreateRule(
	ctx context.Context, actor access.Actor, once *idempotency.Request, request wire.NewRiskRule,
) (wire.RiskRule, error) {
	added := rule{
		ID: id.New[id.RiskRule](), Name: request.Name, Expression: request.Expression, Decision: request.Decision,
		Mode: cmp.Or(request.Mode, wire.RuleModeLive), Wait: request.Wait, Description: request.Description,
		CreatedAt: postgres.Now(),
	}
	return s.saveRule(ctx, actor, once, added.ID, "", func(pgx.Tx) (*wire.RiskRule, rule, error) {
		return nil, added, nil
	})
}

// UpdateRule saves a new version of a rule.
func (s *Service) UpdateRule(
	ctx context.Context, actor access.Actor, once *idempotency.Request, ruleID id.RiskRule, patch wire.RiskRulePatch,
) (wire.RiskRule, error) {
	return s.saveRule(ctx, actor, once, ruleID, patch.Reason, func(tx pgx.Tx) (*wire.RiskRule, rule, error) {
		r, err := findRule(ctx, tx, actor.Tenant, ruleID)
		err = cmp.Or(err, stale.Check("rule", patch.Version, r.Version))
		before := r.Wire()
		r.Name, r.Expression, r.Description = *cmp.Or(patch.Name, &r.Name), *cmp.Or(patch.Expression, &r.Expression),
			*cmp.Or(patch.Description, &r.Description)
		r.Decision, r.Mode = cmp.Or(patch.Decision, r.Decision), cmp.Or(patch.Mode, r.Mode)
		if patch.Wait.Given || !r.waits() {
			r.Wait = wire.Nullable(patch.Wait.Value)
		}
		return &before, r, err
	})
}

func (s *Service) saveRule(ctx context.Context, actor access.Actor, once *idempotency.Request,
	ruleID id.RiskRule, reason string, edit func(pgx.Tx) (before *wire.RiskRule, after rule, err error),
) (wire.RiskRule, error) {
	ruleID, err := change(ctx, s, actor, once, ruleID, reason, func(tx pgx.Tx, revision int64) error {
		before, r, err := edit(tx)
		if err := cmp.Or(err, r.check()); err != nil {
			return err
		}
		// Whatever is wrong with a stored expression, its rule can be turned off.
		if retired := r.Mode == wire.RuleModeOff && before != nil && before.Expression == r.Expression; !retired {
			if _, err := vet(ctx, tx, actor.Tenant, r.Expression); err != nil {
				return err
			}
		}
		others, err := postgres.All(ctx, tx, scanRule, selectRules+` WHERE tenant = $1 AND mode <> 'off' AND id <> $2`,
			actor.Tenant, r.ID)
		if err != nil {
			return err
		} else if len(others) >= maxRules && r.Mode != wire.RuleModeOff {
			return problem.New(problem.InvalidState, "a tenant may have %d rules that are not off: turn one off first",
				maxRules)
		}
		r.Version, r.Actor, r.UpdatedAt = r.Version+1, string(actor.Name), postgres.Now()
		_, err = tx.Exec(ctx, `INSERT INTO risk_rules (tenant, revision, `+ruleColumns+`) VALUES ($1, $2, `+
			postgres.Placeholders(3, ruleColumns)+`)`,
			actor.Tenant, revision, r.ID, r.Version, r.Name, r.Expression, r.Decision, r.Mode, r.Wait, r.Description,
			r.Actor, r.CreatedAt, r.UpdatedAt)
		if err != nil {
			return err
		}
		return audit.Record(ctx, tx, actor, audit.Act[wire.RiskRule]{
			Action: "risk_rule.saved", Object: r.ID, Reason: reason, Before: before, After: r.Wire(),
		})
	})
	if err != nil {
		return wire.RiskRule{}, err
	}
	return s.GetRule(ctx, actor, ruleID)
}

func findRule(ctx context.Context, q postgres.Querier, tenant id.Tenant, ruleID id.RiskRule) (rule, error) {
	return postgres.One(ctx, q, scanRule, problem.Missing("rule", ruleID), selectRules+` WHERE tenant = $1 AND id = $2`,
		tenant, ruleID)
}

// GetRule returns a rule with its hits.
func (s *Service) GetRule(ctx context.Context, actor access.Actor, ruleID id.RiskRule) (wire.RiskRule, error) {
	found, err := findRule(ctx, s.db, actor.Tenant, ruleID)
	if err != nil {
		return wire.RiskRule{}, err
	}
	rules := []wire.RiskRule{found.Wire()}
	err = s.countHits(ctx, rules)
	return rules[0], err
}

// ListRules returns a page of rules with their hits.
func (s *Service) ListRules(
	ctx context.Context, actor access.Actor, filter listing.Filter,
) (wire.Page[wire.RiskRule], error) {
	page, err := listing.Newest(ctx, s.db, listing.Select(selectRules, "r", actor.Tenant, filter), scanRule)
	if err != nil {
		return page, err
	}
	return page, s.countHits(ctx, page.Data)
}

func (s *Service) countHits(ctx context.Context, rules []wire.RiskRule) error {
	var batch pgx.Batch
	for n := range rules {
		hits := &wire.RuleHits{}
		rules[n].Hits = hits
		batch.Queue(`
			SELECT count(*) FILTER (WHERE created_at > business_now() - interval '24 hours'), count(*),
				count(*) FILTER (WHERE failed)
			FROM risk_hits WHERE rule_id = $1 AND created_at > business_now() - interval '720 hours'`, rules[n].ID,
		).QueryRow(func(row pgx.Row) error { return row.Scan(&hits.LastDay, &hits.Last30Days, &hits.Errors) })
	}
	return s.db.SendBatch(ctx, &batch).Close()
}

// ListVersions returns a page of a rule's versions, newest first.
func (s *Service) ListVersions(
	ctx context.Context, actor access.Actor, ruleID id.RiskRule, filter listing.Filter,
) (page wire.Page[wire.RiskRule], err error) {
	before, err := strconv.ParseInt(cmp.Or(filter.Cursor, strconv.Itoa(math.MaxInt32)), 10, 32)
	if err != nil {
		return page, listing.ErrBadCursor
	}
	if _, err := findRule(ctx, s.db, actor.Tenant, ruleID); err != nil {
		return page, err
	}
	query := listing.Select(`SELECT `+ruleColumns+` FROM risk_rules r`, "r", actor.Tenant, filter)
	listing.Always(query, "id = ?", ruleID)
	listing.Always(query, "version < ?", before)
	if page, err = listing.Ordered(ctx, s.db, query, "version DESC", scanRule); page.HasMore {
		page.NextCursor = new(strconv.Itoa(page.Data[len(page.Data)-1].Version))
	}
	return page, err
}
