package verify

import (
	"context"
	"crypto/ed25519"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/infra/postgres"
)

// SignatureRule names the rule that every closed day is signed with the installation's key, once it has one.
const SignatureRule = "day_signature"

var daySignature = rule{name: SignatureRule, inGo: checkSignatures}

// It is one statement, so that a rotation cannot come between the key and the signatures.
var signedDays = `
	SELECT d.tenant || '/' || ` + day("d.date") + `,
		concat_ws(' ', 'payloom seal', d.tenant, ` + day("d.date") + `, d.hash), k.public_key, s.signature
	FROM closed_days d LEFT JOIN seal_key k ON true
	LEFT JOIN seal_signatures s ON (s.tenant, s.date, s.key_id) = (d.tenant, d.date, k.id)
	WHERE k.id IS NOT NULL OR EXISTS (SELECT FROM any_seal_signatures) ORDER BY 1`

// Signatures checks that rule alone, for every tenant.
func Signatures(ctx context.Context, tx pgx.Tx) ([]Violation, error) {
	return daySignature.check(ctx, tx, scope{})
}

func checkSignatures(ctx context.Context, tx pgx.Tx, within scope) (found []Violation, err error) {
	var object, message string
	var key, signature []byte
	total := 0
	rows, _ := tx.Query(ctx, within.with(signedDays), pgx.QueryExecModeExec)
	_, err = pgx.ForEachRow(rows, []any{&object, &message, &key, &signature}, func() error {
		detail := signatureFault(key, message, signature)
		if detail == "" {
			return nil
		}
		if total++; total <= MaxListed {
			found = append(found, Violation{Rule: SignatureRule, Object: object, Detail: detail})
		}
		return nil
	})
	if total > MaxListed {
		found = append(found,
			Violation{Rule: SignatureRule, Detail: fmt.Sprintf("%d more violations are not listed", total-MaxListed)})
	}
	return found, err
}

func signatureFault(key []byte, message string, signature []byte) string {
	switch {
	case len(key) != ed25519.PublicKeySize:
		return "seals have been signed, but the seal key is gone"
	case signature == nil:
		return "its seal has no signature of the seal key"
	case !ed25519.Verify(key, []byte(message), signature):
		return "its signature is not for this seal"
	}
	return ""
}

// SealKey holds the stored key against a copy that was kept outside the database.
// Whoever has the database could store another key, and sign every day with that.
func SealKey(ctx context.Context, q postgres.Querier, kept ed25519.PublicKey) ([]Violation, error) {
	var stored []byte
	if err := q.QueryRow(ctx, `SELECT (SELECT public_key FROM seal_key)`).Scan(&stored); err != nil {
		return nil, err
	}
	if kept.Equal(ed25519.PublicKey(stored)) {
		return nil, nil
	}
	return []Violation{{Rule: SignatureRule, Detail: "the given public key is not the one that the database has"}}, nil
}
