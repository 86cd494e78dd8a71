package audit

import (
	"context"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/infra/listing"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// A log has few actions and few actors, however long it is. A part of a name is looked for among those, and the log is
// then read by its indexes.
const (
	// Each step leaps to the next action in the index.
	selectActions = `
		WITH RECURSIVE found (action) AS (
			SELECT ''::text
			UNION ALL
			SELECT (SELECT a.action FROM audit_log a WHERE tenant = $1 AND a.action > found.action AND id <> ''
				ORDER BY a.action LIMIT 1)
			FROM found WHERE action IS NOT NULL
		)
		SELECT action, ARRAY[action] FROM found WHERE action <> ''`
	selectActors = `
		SELECT id, ARRAY[name, email] FROM operators WHERE tenant = $1
		UNION ALL SELECT id, ARRAY[label] FROM api_keys WHERE tenant = $1 AND operator IS NULL
		UNION ALL SELECT name, ARRAY[name]
			FROM unnest(ARRAY['` + string(access.SystemName) + `', '` + string(access.CommandLineName) + `']) name`
)

// named is a value in a column of the log, with the names that people know it by.
type named struct {
	Value string
	Names []string
}

var separators = strings.NewReplacer("_", " ", ".", " ", "-", " ")

// fold lets "Risk rule" find risk_rule.saved. It is not left to the database, whose locale may know only ASCII.
func fold(text string) string { return separators.Replace(strings.ToLower(text)) }

// narrowToNames applies the filters on parts of names.
func (l *Log) narrowToNames(ctx context.Context, query *listing.Query, tenant id.Tenant, filter listing.Filter) error {
	if filter.ActorContains != "" {
		actors, err := l.valuesNamed(ctx, selectActors, tenant, filter.ActorContains)
		if err != nil {
			return err
		}
		if len(actors) > listing.MaxOneOf {
			return problem.Invalid("actor_contains", "fits more than %d operators and keys: give more of the name",
				listing.MaxOneOf)
		}
		listing.OneOf(query, "actor", actors)
	}
	if filter.TypeContains == "" {
		return nil
	}
	actions, err := l.valuesNamed(ctx, selectActions, tenant, filter.TypeContains)
	// So many actions are most of the log.
	if filter.ActorContains != "" || len(actions) > listing.MaxOneOf {
		listing.Always(query, "action = ANY(?)", actions)
	} else {
		listing.OneOf(query, "action", actions)
	}
	return err
}

func (l *Log) valuesNamed(ctx context.Context, sql string, tenant id.Tenant, part string) (values []string, err error) {
	all, err := postgres.All(ctx, l.db, pgx.RowToStructByPos[named], sql, tenant)
	part = fold(part)
	for _, each := range all {
		if slices.ContainsFunc(each.Names, func(name string) bool { return strings.Contains(fold(name), part) }) {
			values = append(values, each.Value)
		}
	}
	return values, err
}
