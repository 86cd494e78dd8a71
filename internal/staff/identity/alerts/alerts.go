// Package alerts mails operators when something happens to their own second factors, so that they notice a thief.
//
// The wording is fixed, and the letters go straight to the configured server. A template or a delivery
// would let an admin reword or pause them.
package alerts

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/notify/send"
)

const (
	mailTimeout = 15 * time.Second
	// A letter that did not go out is tried again this much later, until it is too old.
	mailRetry     = time.Minute
	life          = 72 * time.Hour
	lettersAtOnce = 20
)

// Kind is what has happened.
type Kind string

// The kinds.
const (
	FactorAdded   Kind = "factor_added"
	FactorRemoved Kind = "factor_removed"
	WrongCodes    Kind = "wrong_codes"
)

const takenOver = "somebody can sign in as you: have an admin disable your account now."

var wordings = map[Kind]struct{ subject, event, otherwise string }{
	FactorAdded: {
		"A second factor was added to your Payloom account",
		"A passkey or an authenticator app was added to your account", takenOver,
	},
	FactorRemoved: {
		"A second factor was removed from your Payloom account",
		"A passkey or an authenticator app was removed from your account", takenOver,
	},
	WrongCodes: {
		"Somebody is guessing your Payloom codes", "Your account had too many wrong one-time codes in a row",
		"somebody has your password or one of your sessions: change your password, and tell an admin.",
	},
}

// Alert is one thing to tell an operator.
type Alert struct {
	Operator   id.Operator
	Kind       Kind
	Tenant     id.Tenant
	Recipient  string
	HappenedAt time.Time
}

// Raise stores an alert, in the transaction that does what it tells of. It replaces one of its kind that still waits.
func Raise(ctx context.Context, tx pgx.Tx, a Alert) error {
	_, err := tx.Exec(ctx, `
		INSERT INTO operator_alerts (operator, kind, tenant, recipient, happened_at, mail_at)
		VALUES ($1, $2, $3, $4, $5, now())
		ON CONFLICT (operator, kind) DO UPDATE SET happened_at = $5, mail_at = now()`,
		a.Operator, a.Kind, a.Tenant, a.Recipient, a.HappenedAt)
	return err
}

// Mail sends the alerts that are due, for the tenants that have a mail server.
func Mail(ctx context.Context, db *postgres.DB, servers map[id.Tenant]send.Sender) (err error) {
	for tenant, server := range servers {
		for sent, left := true, lettersAtOnce; sent && left > 0; left-- {
			var failure error
			sent, failure = mailNext(ctx, db, tenant, server)
			err = errors.Join(err, failure)
		}
	}
	return err
}

func mailNext(ctx context.Context, db *postgres.DB, tenant id.Tenant, server send.Sender) (sent bool, err error) {
	due, err := postgres.One(ctx, db, pgx.RowToStructByPos[Alert], nil, `
		UPDATE operator_alerts SET mail_at = now() + $2::interval
		WHERE (operator, kind) = (
			SELECT operator, kind FROM operator_alerts
			WHERE tenant = $1 AND mail_at <= now() AND happened_at > now() - $3::interval
			ORDER BY mail_at LIMIT 1 FOR UPDATE SKIP LOCKED
		) RETURNING operator, kind, tenant, recipient, happened_at`, tenant, mailRetry, life)
	if err != nil {
		return false, err
	}
	if due.Operator == "" {
		return false, nil
	}
	attempt, cancel := context.WithTimeout(ctx, mailTimeout)
	defer cancel()
	if result := server.Send(attempt, due.letter()); result.Err != nil {
		return false, fmt.Errorf("mail the alert %s to %s: %w", due.Kind, due.Operator, result.Err)
	}
	// One that has replaced it meanwhile stays.
	_, err = db.Exec(ctx, `DELETE FROM operator_alerts WHERE (operator, kind, happened_at) = ($1, $2, $3)`,
		due.Operator, due.Kind, due.HappenedAt)
	return true, err
}

// letter has no text that a user chose, such as a passkey's name, since a thief could reassure their victim with it.
func (a Alert) letter() send.Message {
	wording := wordings[a.Kind]
	return send.Message{
		ID: fmt.Sprintf("%s.%s.%d", a.Operator, a.Kind, a.HappenedAt.UnixMicro()), To: a.Recipient,
		Subject: wording.subject,
		Body: fmt.Sprintf("%s in the Payloom console (%s) on %s.\n\nIf that was not you, %s\n",
			wording.event, a.Tenant, a.HappenedAt.UTC().Format("2 January 2006, 15:04 UTC"), wording.otherwise),
	}
}
