package invitations

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/notify/send"
)

const (
	mailTimeout = 15 * time.Second
	// A letter that did not go out is tried again this much later, with a new code, until its invitation expires.
	mailRetry     = time.Minute
	lettersAtOnce = 20
)

// The wording is fixed, and the letters go straight to the configured server. A template or a delivery
// would let an admin reword, pause or read them.
var wordings = map[Purpose]struct{ subject, text string }{
	ChoosePassword: {
		"Choose your Payloom password",
		"An admin has invited you to choose your password for the Payloom console.",
	},
	CollectKey: {
		"Collect your Payloom API key",
		"An API key has been issued for you. Its secret is shown once, when you collect it.",
	},
	AddFactor: {
		"Your Payloom second factors were reset",
		"Your second factors for the Payloom console were removed, and any API key of your own was revoked.\n" +
			"If you did not ask for that, tell an admin. To add a factor, open this link and give your password.",
	},
	TrustBrowser: {
		"Somebody is guessing your Payloom password",
		"Your address has had too many wrong passwords. Browsers in which you have signed in still work.\n" +
			"To sign in from another, open this link in it. You will still need your password.",
	},
}

// Mail sends the invitations that are due, for the tenants that have a mail server.
func (s *Service) Mail(ctx context.Context, servers map[id.Tenant]send.Sender) (err error) {
	for tenant, server := range servers {
		for range lettersAtOnce {
			sent, failure := s.mailNext(ctx, tenant, server)
			if err = errors.Join(err, failure); !sent {
				break
			}
		}
	}
	return err
}

func (s *Service) mailNext(ctx context.Context, tenant id.Tenant, server send.Sender) (sent bool, err error) {
	code := newCode()
	due, err := postgres.One(ctx, s.db, scan, nil, `
		UPDATE invitations SET code_digest = $2, mail_at = now() + $3::interval
		WHERE id = (
			SELECT id FROM invitations WHERE tenant = $1 AND mail_at <= now() AND expires_at > now()
			ORDER BY mail_at LIMIT 1 FOR UPDATE SKIP LOCKED
		) RETURNING `+columns, tenant, code.digest(), mailRetry)
	if err != nil {
		return false, err
	}
	if due.ID == "" {
		return false, nil
	}
	attempt, cancel := context.WithTimeout(ctx, mailTimeout)
	defer cancel()
	if result := server.Send(attempt, s.letter(due, code)); result.Err != nil {
		return false, fmt.Errorf("mail the invitation %s: %w", due.ID, result.Err)
	}
	return true, s.db.InTx(ctx, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, `UPDATE invitations SET mail_at = NULL WHERE code_digest = $1`,
			code.digest()); err != nil {
			return err
		}
		return due.record(ctx, tx, access.System(tenant), "invitation.mailed")
	})
}

func (s *Service) letter(i Invitation, code Code) send.Message {
	wording := wordings[i.Purpose]
	return send.Message{
		// Each attempt has a code of its own, so a mail reader must not take it for a copy of an earlier one.
		ID: id.New[id.Request]().String(), To: i.Recipient, Subject: wording.subject,
		Body: fmt.Sprintf("%s\n\n%s\n\nThe link works once, until %s. It is for you alone: no colleague needs it.\n",
			wording.text, s.link(code), i.ExpiresAt.Format("2 January 2006, 15:04 UTC")),
	}
}
