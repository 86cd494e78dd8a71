package evidence

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/payments/orders"
	"github.com/payloom/payloom/internal/payments/provider"
	sm "github.com/payloom/payloom/statemachine"
)

// Payloom's own limits, which hold where a channel would take more.
const (
	maxCharacters = 150_000
	maxFileBytes  = 5 << 20
	// MaxRequestSize has room for both, with the files in base64 and the texts escaped.
	MaxRequestSize = 9 << 20
)

func withinLimits(rules provider.EvidenceRules) provider.EvidenceRules {
	rules.MaxText, rules.MaxFiles = min(rules.MaxText, maxCharacters), min(rules.MaxFiles, maxFileBytes)
	return rules
}

// checkOpen says why a dispute can have no new response. One whose deadline is unknown is left to its channel.
func checkOpen(d *orders.Dispute, now time.Time) error {
	switch {
	case d.Status != sm.DisputeOpen:
		return problem.New(problem.InvalidState, "the dispute is %s, and takes no response", d.Status)
	case d.Response != nil && d.Response.Status == wire.DisputeResponseStatusPending:
		return problem.New(problem.InvalidState, "the dispute's %s is still on its way to the channel", d.Response.Type)
	case d.EvidenceSubmittedAt != nil:
		return problem.New(problem.InvalidState, "the channel has had the dispute's evidence since %s",
			d.EvidenceSubmittedAt.UTC().Format(time.RFC3339))
	case d.EvidenceDueBy != nil && now.After(*d.EvidenceDueBy):
		return problem.New(problem.InvalidState, "the time to respond to the dispute ran out at %s",
			d.EvidenceDueBy.UTC().Format(time.RFC3339))
	}
	return nil
}

// readEvidence returns the texts by kind, and then the files as they were given. It never returns none, which a
// channel would take for an acceptance.
func readEvidence(request wire.NewEvidence, rules provider.EvidenceRules) (items []provider.Evidence, err error) {
	var in validate.Checker
	if len(request.Evidence)+len(request.Files) == 0 {
		in.Fail("evidence", "must have a text, unless there is a file")
	}
	characters, size := 0, 0
	for _, name := range slices.Sorted(maps.Keys(request.Evidence)) {
		field, text := fmt.Sprintf("evidence.%.64s", name), request.Evidence[name]
		kind := kindOf(&in, field, rules, name, false)
		if strings.TrimSpace(text) == "" {
			in.Fail(field, "must not be empty")
		}
		in.Text(field, text, cmp.Or(kind.MaxText, rules.MaxText))
		characters += utf8.RuneCountInString(text)
		items = append(items, provider.Evidence{Kind: name, Text: text})
	}
	for n, file := range request.Files {
		field := fmt.Sprintf("files[%d]", n)
		kindOf(&in, field+".kind", rules, file.Kind, true)
		if slices.ContainsFunc(items, func(item provider.Evidence) bool { return item.Kind == file.Kind }) {
			in.Fail(field+".kind", "is given twice: join the files of one kind into one")
		}
		size += len(file.Content)
		items = append(items, provider.Evidence{Kind: file.Kind, File: readFile(&in, field, file, rules)})
	}
	if characters > rules.MaxText {
		in.Fail("evidence", "has %d characters, and may have %d in all", characters, rules.MaxText)
	}
	if size > rules.MaxFiles {
		in.Fail("files", "have %d bytes, and may have %d in all", size, rules.MaxFiles)
	}
	return items, in.Err()
}

func kindOf(
	in *validate.Checker, field string, rules provider.EvidenceRules, name string, isFile bool,
) provider.EvidenceKind {
	var known []string
	for _, kind := range rules.Kinds {
		if kind.IsFile != isFile {
			continue
		}
		if kind.Name == name {
			return kind
		}
		known = append(known, kind.Name)
	}
	in.Fail(field, "is not a kind that the channel takes here: %s", strings.Join(known, ", "))
	return provider.EvidenceKind{}
}

// readFile goes by what a file begins with, and not by its name.
func readFile(
	in *validate.Checker, field string, file wire.NewEvidenceFile, rules provider.EvidenceRules,
) *provider.EvidenceFile {
	in.Required(field+".name", file.Name, validate.MaxName)
	// A name goes into the headers of an upload and of a download.
	if strings.ContainsAny(file.Name, `/\"`) || strings.ContainsFunc(file.Name, unicode.IsControl) {
		in.Fail(field+".name", "must have no slash, double quote or control character")
	}
	mediaType, _, _ := strings.Cut(http.DetectContentType(file.Content), ";")
	if len(file.Content) == 0 {
		in.Fail(field+".content", "is required")
	} else if !slices.Contains(rules.FileTypes, mediaType) {
		in.Fail(field+".content", "is %s, and the channel takes only %s",
			mediaType, strings.Join(rules.FileTypes, ", "))
	}
	return &provider.EvidenceFile{Name: file.Name, MediaType: mediaType, Content: file.Content}
}
