package console

import (
	"cmp"
	"crypto/rand"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json"

	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/stale"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/idempotency"
	sm "github.com/payloom/payloom/statemachine"
)

// The hidden fields of every form.
const (
	actionField = "do"
	targetField = "target"
	tokenField  = "csrf"
	keyField    = "idempotency_key"
)

// versionField is in each form that edits something.
const versionField = "version"

const (
	maxFormSize   = 64 << 10
	maxFormFields = 20
)

var errBadForm = problem.New(problem.InvalidRequest,
	"the form is not readable, or too large: shorten what you typed, and send it again")

func (v *visit) readForm() (err error) {
	if strings.HasPrefix(v.r.Header.Get("Content-Type"), "multipart/") {
		v.posted, err = v.readUpToFile()
	} else {
		v.r.Body = http.MaxBytesReader(v.w, v.r.Body, maxFormSize)
		err = v.r.ParseForm()
		v.posted = v.r.PostForm
	}
	for name, values := range v.posted {
		if !utf8.ValidString(name + " " + strings.Join(values, " ")) {
			return errBadForm
		}
	}
	if err != nil {
		return errBadForm
	}
	return nil
}

// readUpToFile leaves the file, which is a form's last field, unread until its sender's token and role have been
// checked. It does the same with all the inputs of a dispute's evidence.
func (v *visit) readUpToFile() (url.Values, error) {
	parts, err := v.r.MultipartReader()
	if err != nil {
		return nil, err
	}
	fields := url.Values{}
	for range maxFormFields {
		part, err := parts.NextPart()
		if err != nil {
			return nil, err
		}
		if part.FormName() == "file" || strings.HasPrefix(part.FormName(), evidencePrefix) {
			v.file, v.parts = part, parts
			return fields, nil
		}
		value, err := io.ReadAll(http.MaxBytesReader(v.w, part, maxFormSize/maxFormFields))
		if err != nil {
			return nil, err
		}
		fields.Add(part.FormName(), string(value))
	}
	return nil, errBadForm
}

// identify returns the form as a request under its key, so that sending it twice acts once.
// A form that does a second thing names that step.
func (v *visit) identify(step []byte) (*idempotency.Request, error) {
	key := v.posted.Get(keyField)
	if key == "" {
		return nil, problem.New(problem.InvalidRequest, "the form has no key: load the page again")
	}
	values := maps.Clone(v.posted)
	values.Del(tokenField)
	values.Del(detailsField) // A fingerprint could give them away, so a repeat is held against the encrypted ones.
	body, err := json.Marshal(values)
	if err != nil {
		return nil, err
	}
	name := "console/" + v.ID.String() + "/" + key
	if step != nil {
		name, body = name+"/file", step
	}
	return idempotency.NewRequest(idempotency.Key{Tenant: v.Actor.Tenant, Name: name}, v.r.URL.EscapedPath(), body)
}

// text returns a posted field without the spaces that come along when it is pasted.
func (v *visit) text(name string) string { return strings.TrimSpace(v.posted.Get(name)) }

func (v *visit) readVersion() error {
	seen, err := v.whole(versionField)
	if seen != nil {
		v.seen = new(int(*seen))
	}
	return err
}

func (v *visit) reason() wire.Action { return wire.Action{Reason: v.text("reason")} }

const noticeToneKey = "notice-tone"

// outcome is what follows a form that was carried out.
type outcome struct {
	notice string
	tone   sm.Tone // of the notice; good by default
	next   string  // by default, the form's own page
	secret string  // to show once, in this reply, because a session is stored
	stay   bool    // the form is shown again as it was filled in
}

func (v *visit) conclude(done outcome) error {
	next := cmp.Or(done.next, v.Here())
	if done.secret != "" {
		return v.render(page{template: "secret", Title: "Copy this now", Data: struct{ Notice, Secret, Next string }{
			done.notice, done.secret, next,
		}})
	}
	if done.notice != "" {
		v.console.sessions.Put(v.ctx, noticeKey, done.notice)
		v.console.sessions.Put(v.ctx, noticeToneKey, string(done.tone))
	}
	v.redirect(next)
	return nil
}

// form is one form as a template shows it.
type form struct {
	Name, Target, Label, Tone string
	Token, Key, Address       string
	Version                   string // of what it edits
	About                     string // names what it acts on
	Problem                   *problem.Problem

	typed     url.Values // if it is the form that was just posted
	placement *placement
}

// Form returns one of the page's forms, or nil if the operator's role lacks it.
func (v *visit) Form(name, label string) *form { return v.RowForm(name, label, "") }

// RowForm is [visit.Form] for one of a list's rows.
func (v *visit) RowForm(name, label, target string) *form {
	if action, known := v.route.actions[name]; !known || !v.Actor.HasRole(action.role) {
		return nil
	}
	f := &form{Name: name, Target: target, Label: label, Token: v.Token(), Key: v.NewKey(), Address: v.Here()}
	f.About = v.about
	if v.posted.Get(actionField) == name && v.posted.Get(targetField) == target {
		f.typed, f.Problem, f.placement = v.posted, v.explain(v.refusal), v.placement
		if stale.Is(v.refusal) {
			f.typed = url.Values{} // Sent again, what was typed would undo a change that its author has not seen.
		}
		if v.isUnsent() || (f.Problem != nil && f.Problem.Code.Status() >= http.StatusInternalServerError) {
			f.Key = v.posted.Get(keyField) // It may have been carried out.
		}
	}
	return f
}

// NewKey returns an idempotency key for a form.
func (*visit) NewKey() string { return rand.Text() }

// ID is unique in its page.
func (f *form) ID() string { return strings.TrimSuffix(f.Name+"-"+f.Target, "-") }

// Editing has a form carry the version of what it shows. One that comes back as it was typed keeps its own.
func (*visit) Editing(version int, f *form) *form {
	if f != nil {
		f.Version = cmp.Or(f.typed.Get(versionField), strconv.Itoa(version))
	}
	return f
}

func toned(tone string) func(*form) *form {
	return func(f *form) *form {
		if f != nil {
			f.Tone = tone
		}
		return f
	}
}

// field is one input of a form, or one filter of a list.
type field struct {
	ID, Name, Label, Type string
	Value, Hint           string
	Options               []string
	Choices               []choice // options that are shown by another name than their value
	Required, Invalid     bool

	typed     bool
	problem   *problem.Problem
	placement *placement
}

// Field returns an input. Its type is HTML's, or else textarea or code.
func (f *form) Field(inputType, name, label string) field {
	input := field{ID: f.ID() + "-" + name, Name: name, Label: label, Type: inputType, typed: len(f.typed) > 0}
	input.blame(f.Problem, f.placement)
	if inputType != "password" {
		input.Value = f.typed.Get(name)
	}
	return input
}

// Reason returns the input for why something is done, which goes to the audit log.
func (f *form) Reason() field { return f.Field("textarea", "reason", "Reason") }

// Checked reports whether a box was ticked when the form was posted.
func (f *form) Checked(name, value string) bool { return slices.Contains(f.typed[name], value) }

// These shape a field in a template's pipeline.

func withHint(hint string, f field) field {
	f.Hint = hint
	return f
}

func required(f field) field {
	f.Required = true
	return f
}

func withOptions(options []string, f field) field {
	f.Type, f.Options = "select", options
	return f
}

type choice struct{ Value, Label string }

func withChoices(choices []choice, f field) field {
	f.Type, f.Choices = "select", choices
	return f
}

func preset(value string, f field) field {
	if !f.typed {
		f.Value = value
	}
	return f
}
