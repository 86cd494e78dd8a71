// Package invitations owns the single-use links by which a credential reaches its holder and nobody else.
//
// An invitation has no code until it is mailed or handed over, and then only the code's digest is stored.
// So no reply, event, delivery or audit row can show it.
package invitations

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/clock"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// Purpose is what an invitation lets its recipient do.
type Purpose string

// The purposes.
const (
	ChoosePassword Purpose = "password"
	CollectKey     Purpose = "key"
	TrustBrowser   Purpose = "browser"
	AddFactor      Purpose = "second_factor"
)

func (p Purpose) life() time.Duration {
	if p == TrustBrowser {
		return time.Hour
	}
	return 72 * time.Hour
}

// Code is an invitation's secret. It has 130 random bits, so a fast digest is as hard to undo as a slow one.
type Code string

func newCode() Code { return Code(rand.Text()) }

func (c Code) digest() []byte {
	sum := sha256.Sum256([]byte(c))
	return sum[:]
}

// Invitation is one that has not been used. It is JSON in the audit log.
type Invitation struct {
	ID         id.Invitation `json:"id"`
	Tenant     id.Tenant     `json:"-"`
	Purpose    Purpose       `json:"purpose"`
	Credential access.Name   `json:"credential"` // an operator or an API key
	Recipient  string        `json:"recipient"`  // an email address; with none it can only be handed over
	ExpiresAt  time.Time     `json:"expires_at"`
	Sender     access.Name   `json:"-"` // of a password's link
}

const columns = `id, tenant, purpose, credential, recipient, expires_at, sender`

var (
	scan = pgx.RowToStructByPos[Invitation]

	// ErrGone does not say which cause it was, as whoever asks has proved nothing.
	ErrGone = problem.New(problem.NotFound,
		"this link is unknown, used, replaced or expired: ask an admin for a new one")
)

// Send stores an invitation for delivery. It replaces the credential's earlier one, except that a browser's is
// left to expire first: strangers can cause those, and must not be able to void them or to flood a mailbox.
func Send(ctx context.Context, q postgres.Querier, wanted Invitation) error {
	now := clock.Real()
	var mailAt *time.Time
	if wanted.Recipient != "" {
		mailAt = &now
	}
	_, err := q.Exec(ctx, `
		INSERT INTO invitations AS i (`+columns+`, mail_at, created_at) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)
		ON CONFLICT (credential, purpose) DO UPDATE
		SET (id, recipient, expires_at, sender, mail_at, created_at, code_digest) = ($1, $5, $6, $7, $8, $9, NULL)
		WHERE i.purpose <> $10 OR i.expires_at <= $9`,
		id.New[id.Invitation](), wanted.Tenant, wanted.Purpose, wanted.Credential, wanted.Recipient,
		now.Add(wanted.Purpose.life()), wanted.Sender, mailAt, now, TrustBrowser)
	return err
}

// Cancel voids a credential's invitations.
func Cancel(ctx context.Context, tx pgx.Tx, credential access.Name) error {
	_, err := tx.Exec(ctx, `DELETE FROM invitations WHERE credential = $1`, credential)
	return err
}

// CancelFor voids a credential's invitations for those purposes.
func CancelFor(ctx context.Context, tx pgx.Tx, credential access.Name, purposes ...Purpose) error {
	_, err := tx.Exec(ctx, `DELETE FROM invitations WHERE credential = $1 AND purpose = ANY($2)`, credential, purposes)
	return err
}

// Find returns the invitation that a code opens, and leaves it unused.
func Find(ctx context.Context, q postgres.Querier, code Code) (Invitation, error) {
	return postgres.One(ctx, q, scan, ErrGone,
		`SELECT `+columns+` FROM invitations WHERE code_digest = $1 AND expires_at > now()`, code.digest())
}

// Use spends an invitation, in the transaction that does what it is for. Of two who race, one gets it.
func Use(ctx context.Context, tx pgx.Tx, code Code, purpose Purpose) (Invitation, error) {
	return postgres.One(ctx, tx, scan, ErrGone, `
		DELETE FROM invitations WHERE code_digest = $1 AND purpose = $2 AND expires_at > now() RETURNING `+columns,
		code.digest(), purpose)
}
