// Package drafts owns the forms that were sent after their session had ended, until their authors have signed in again.
package drafts

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"net/url"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/infra/secrets"
)

const (
	// MaxSize bounds the names and values of a draft's fields, in bytes.
	MaxSize = 256 << 10
	// MaxKept is how many drafts an operator has. A further one replaces the oldest.
	MaxKept = 10

	tokenLife = 7 * 24 * time.Hour
	draftLife = 2 * time.Hour
)

// ErrTooLarge refuses a draft of more than [MaxSize].
var ErrTooLarge = problem.New(problem.TooLarge, "the form is too large to be kept")

// Key finds a draft and decrypts it. It is not stored, so neither the database nor a backup gives away what was typed.
type Key string

func (k Key) ring() (secrets.Keyring, error) { return secrets.NewKeyring(string(k)) }

func digest[T ~string](secret T) []byte {
	sum := sha256.Sum256([]byte(secret))
	return sum[:]
}

// Draft is a form as it was filled in.
type Draft struct {
	Author id.Operator
	Page   string // the path that it was sent to
	Fields url.Values
}

// Store keeps drafts where every process finds them.
type Store struct{ db *postgres.DB }

// NewStore returns the drafts of db.
func NewStore(db *postgres.DB) *Store { return &Store{db: db} }

// Register notes whose forms carry a session's token. Without that, any stranger could have something stored.
func (s *Store) Register(ctx context.Context, token string, author id.Operator) error {
	if err := s.purge(ctx); err != nil {
		return err
	}
	_, err := s.db.Exec(ctx, `INSERT INTO form_tokens VALUES ($1, $2, now() + $3::interval) ON CONFLICT DO NOTHING`,
		digest(token), author, tokenLife)
	return err
}

// AuthorOf returns who was given a token within the last week, or nothing.
func (s *Store) AuthorOf(ctx context.Context, token string) (id.Operator, error) {
	return postgres.One(ctx, s.db, pgx.RowTo[id.Operator], nil,
		`SELECT operator_id FROM form_tokens WHERE token_digest = $1 AND expires_at > now()`, digest(token))
}

// Keep stores a draft for two hours.
func (s *Store) Keep(ctx context.Context, draft Draft) (Key, error) {
	size := 0
	for name, values := range draft.Fields {
		for _, value := range values {
			size += len(name) + len(value)
		}
	}
	if size > MaxSize {
		return "", ErrTooLarge
	}
	key := Key(rand.Text() + rand.Text())
	ring, err := key.ring()
	if err != nil {
		return "", err
	}
	sealed, err := ring.Seal(draft.Author.String(), []byte(draft.Fields.Encode()))
	if err != nil {
		return "", err
	}
	_, err = s.db.Exec(ctx, `
		WITH replaced AS (
			DELETE FROM form_drafts WHERE key_digest = ANY(ARRAY(
				SELECT key_digest FROM form_drafts WHERE operator_id = $2 ORDER BY expires_at DESC OFFSET $5)))
		INSERT INTO form_drafts VALUES ($1, $2, $3, now() + $4::interval)`,
		digest(string(key)+draft.Page), draft.Author, sealed, draftLife, MaxKept-1)
	return key, err
}

// Take returns a draft's fields once, and only to its author on its page. Otherwise it returns none.
func (s *Store) Take(ctx context.Context, key Key, author id.Operator, page string) (url.Values, error) {
	sealed, err := postgres.One(ctx, s.db, pgx.RowTo[secrets.Sealed], nil, `
		DELETE FROM form_drafts WHERE key_digest = $1 AND operator_id = $2 AND expires_at > now() RETURNING fields`,
		digest(string(key)+page), author)
	if err != nil || sealed == "" {
		return nil, err
	}
	ring, err := key.ring()
	if err != nil {
		return nil, err
	}
	encoded, err := ring.Open(author.String(), sealed)
	if err != nil {
		return nil, err
	}
	return url.ParseQuery(string(encoded))
}

// purge removes more expired rows at each sign-in than one adds, so the tables need no chore.
func (s *Store) purge(ctx context.Context) error {
	for _, table := range []string{"form_tokens", "form_drafts"} {
		if _, err := s.db.Exec(ctx, `DELETE FROM `+table+` WHERE ctid = ANY(ARRAY(SELECT ctid FROM `+table+
			` WHERE expires_at < now() LIMIT 100 FOR UPDATE SKIP LOCKED))`); err != nil {
			return err
		}
	}
	return nil
}
