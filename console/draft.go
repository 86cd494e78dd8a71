package console

import (
	"errors"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"

	"go.uber.org/zap"

	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/staff/identity/drafts"
)

const (
	// draftParam has a draft's key, in the address to which signing in leads.
	draftParam = "draft"
	// registeredKey is where a session notes that the drafts know its token.
	registeredKey = "registered_token"
)

var (
	errUnsent = problem.New(problem.Unauthorized,
		"your sign-in had expired, so nothing was done. Check what you typed, and send it again")
	errEarlierSession = problem.New(problem.Forbidden,
		"the form is from another session of yours, so nothing was done. Check what you typed, and send it again")
)

// isUnsent reports whether the form was turned away for its session alone. It then keeps its idempotency key, since
// it may be a repeat of one that was carried out.
func (v *visit) isUnsent() bool {
	return errors.Is(v.refusal, errUnsent) || errors.Is(v.refusal, errEarlierSession)
}

// keepDraft stores a form that came without a session. It returns the address to go to after signing in.
func (v *visit) keepDraft() string {
	key, err := v.storeDraft()
	if err != nil && problem.From(err) == nil {
		v.console.Log.Warn("a form could not be kept", zap.Stringer("request_id", v.request), zap.Error(err))
	}
	if err != nil || key == "" {
		return v.Here()
	}
	query := v.r.URL.Query()
	query.Set(draftParam, string(key))
	return v.r.URL.Path + "?" + query.Encode()
}

func (v *visit) storeDraft() (drafts.Key, error) {
	if v.r.Method != http.MethodPost || !v.route.keepsDrafts() {
		return "", nil
	}
	if err := v.readForm(); err != nil {
		return "", err
	}
	author, err := v.console.Drafts.AuthorOf(v.ctx, v.posted.Get(tokenField))
	if err != nil || author == "" {
		return "", err
	}
	v.readEvidenceTexts()
	fields := maps.Clone(v.posted)
	maps.DeleteFunc(fields, func(name string, _ []string) bool { return isCredential(name) })
	return v.console.Drafts.Keep(v.ctx, drafts.Draft{Author: author, Page: v.r.URL.Path, Fields: fields})
}

// keepsDrafts leaves out one's own account, whose forms take nothing but credentials.
func (r route) keepsDrafts() bool { return len(r.actions) > 0 && r.section != "/profile" }

func isCredential(field string) bool {
	return field == tokenField || field == "code" ||
		strings.Contains(field, "password") || strings.Contains(field, "secret") || strings.Contains(field, "token")
}

// readEvidenceTexts adds to the form what was typed as a dispute's evidence, which comes before its files.
// It stops at a text that cannot be read, or that a draft has no room for.
func (v *visit) readEvidenceTexts() {
	room := drafts.MaxSize - maxFormSize
	for part := v.file; part != nil && part.FileName() == ""; part, _ = v.parts.NextPart() {
		name := part.FormName()
		if room -= len(name); room < 0 || !strings.HasPrefix(name, evidencePrefix) {
			return
		}
		content, err := io.ReadAll(io.LimitReader(part, int64(room)+1))
		if room -= len(content); err != nil || room < 0 {
			return
		}
		v.posted.Set(name, strings.ToValidUTF8(string(content), "?"))
	}
}

// resumeDraft puts a form that was kept back on its page, which shows it as it shows one that was refused.
// It is never carried out: its author sends it again.
func (v *visit) resumeDraft() error {
	if sessions := v.console.sessions; sessions.GetString(v.ctx, registeredKey) != v.Token() {
		if err := v.console.Drafts.Register(v.ctx, v.Token(), v.ID); err != nil {
			return err
		}
		sessions.Put(v.ctx, registeredKey, v.Token())
	}
	key := drafts.Key(v.Param(draftParam))
	if key == "" || v.r.Method != http.MethodGet {
		return nil
	}
	v.query.Del(draftParam)
	v.r.URL.RawQuery = v.query.Encode()
	fields, err := v.console.Drafts.Take(v.ctx, key, v.ID, v.r.URL.Path)
	if len(fields) > 0 {
		v.posted, v.refusal = fields, errUnsent
	}
	return err
}

// returnToAuthor takes the refusal of a form's token. If the form is from an earlier session of the same operator,
// as in a second tab, its page shows it again.
func (v *visit) returnToAuthor(refusal error) error {
	author, err := v.console.Drafts.AuthorOf(v.ctx, v.posted.Get(tokenField))
	if err != nil {
		return err
	}
	if author != v.ID || !v.route.keepsDrafts() {
		return refusal
	}
	v.readEvidenceTexts()
	v.refusal = errEarlierSession
	return nil
}

// AwaitsDraft reports whether signing in leads back to a form that was kept.
func (v *visit) AwaitsDraft() bool {
	next, err := url.Parse(v.Param("next"))
	return err == nil && next.Query().Has(draftParam)
}
