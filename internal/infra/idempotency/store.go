package idempotency

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// Claim asks for a request's key, on behalf of the object that the request will make or change.
type Claim struct {
	Request *Request
	Object  string
}

// Take claims distinct keys, as the first locks of a transaction, and returns the answers under
// those that were taken already. It waits for any that another transaction is claiming.
func Take(ctx context.Context, tx pgx.Tx, claims []Claim) (map[Key]Answer, error) {
	if len(claims) == 0 {
		return nil, nil
	}
	tenants := slicex.Map(claims, func(c Claim) string { return string(c.Request.Key.Tenant) })
	names := slicex.Map(claims, func(c Claim) string { return c.Request.Key.Name })
	claimed, err := postgres.All(ctx, tx, scanKey, `
		INSERT INTO idempotency_keys (tenant, key, fingerprint, object_id)
		SELECT * FROM unnest($1::text[], $2::text[], $3::bytea[], $4::text[]) AS claim (tenant, key)
		ORDER BY tenant COLLATE "C", key COLLATE "C"
		ON CONFLICT DO NOTHING RETURNING tenant, key`,
		tenants, names,
		slicex.Map(claims, func(c Claim) []byte { return c.Request.fingerprint }),
		slicex.Map(claims, func(c Claim) string { return c.Object }))
	if err != nil {
		return nil, fmt.Errorf("claim idempotency keys: %w", err)
	}
	if len(claimed) == len(claims) {
		return nil, nil
	}

	// This is a separate statement, so that it sees the rows which the insert waited for.
	// Locking them is a write, so the repeat's commit waits for a synchronous standby. The first commit may not have
	// reached that, if its wait was cut short.
	rows, _ := tx.Query(ctx, `
		SELECT tenant, key, fingerprint, object_id, decline
		FROM unnest($1::text[], $2::text[]) AS claim (tenant, key)
		CROSS JOIN LATERAL (
			SELECT fingerprint, object_id, decline FROM idempotency_keys WHERE tenant = claim.tenant
				AND key = claim.key LIMIT 1 FOR KEY SHARE
		) stored`, tenants, names)
	earlier := make(map[Key]Answer, len(claims))
	for rows.Next() {
		var key Key
		var answer Answer
		if err := rows.Scan(&key.Tenant, &key.Name, &answer.fingerprint, &answer.Object, &answer.Decline); err != nil {
			return nil, err
		}
		earlier[key] = answer
	}
	for _, key := range claimed {
		delete(earlier, key)
	}
	return earlier, rows.Err()
}

func scanKey(row pgx.CollectableRow) (key Key, err error) {
	err = row.Scan(&key.Tenant, &key.Name)
	return key, err
}

// Refusal is the problem that a request met after its key was claimed.
type Refusal struct {
	Key     Key
	Problem *problem.Problem
}

// Refuse remembers declines under their keys, and frees the keys of requests that were at fault.
func Refuse(ctx context.Context, tx pgx.Tx, refusals []Refusal) error {
	if len(refusals) == 0 {
		return nil
	}
	var batch pgx.Batch
	for _, refusal := range refusals {
		if key := refusal.Key; refusal.Problem.Code.IsDecline() {
			batch.Queue(`UPDATE idempotency_keys SET decline = $3 WHERE tenant = $1 AND key = $2`, key.Tenant, key.Name,
				refusal.Problem)
		} else {
			batch.Queue(`DELETE FROM idempotency_keys WHERE tenant = $1 AND key = $2`, key.Tenant, key.Name)
		}
	}
	return tx.SendBatch(ctx, &batch).Close()
}
