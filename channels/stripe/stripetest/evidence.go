package stripetest

import (
	"encoding/json"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/payloom/payloom/channels"
)

const (
	responseTime = 10 * 24 * time.Hour
	maxUpload    = 5 << 20
)

// The kinds of evidence that are IDs of files.
var fileEvidence = regexp.MustCompile(`^receipt$|_(communication|signature|documentation|policy|file)$`)

type evidenceDetails struct {
	DueBy           int64 `json:"due_by"`
	SubmissionCount int   `json:"submission_count"`
}

// readForm puts the content of an upload's file among the parameters.
func readForm(r *http.Request) error {
	if !strings.HasPrefix(r.Header.Get("Content-Type"), "multipart/") {
		return r.ParseForm()
	}
	upload, _, err := r.FormFile("file")
	if err != nil {
		return err
	}
	defer upload.Close()
	content, err := io.ReadAll(upload)
	r.Form.Set("file", string(content))
	return err
}

func (s *Simulator) createFile(r request) (json.RawMessage, *fault) {
	content := r.Get("file")
	switch {
	case r.Get("purpose") != "dispute_evidence":
		return nil, invalid("", "purpose", "The purpose is not known.")
	case len(content) > maxUpload || !slices.Contains([]string{"application/pdf", "image/jpeg", "image/png"},
		http.DetectContentType([]byte(content))):
		return nil, invalid("", "file", "Evidence must be a PDF, a JPEG or a PNG of at most 5 MB.")
	}
	return s.render(s.add(&object{Object: file, content: content})), nil
}

func (s *Simulator) unanswered(id string) (*object, *fault) {
	found, missing := s.named(dispute, id, "id")
	if missing == nil && found.Status != "needs_response" {
		return nil, invalid("", "", "The dispute is %s, and takes no response.", found.Status)
	}
	return found, missing
}

func (s *Simulator) updateDispute(r request) (json.RawMessage, *fault) {
	contested, refused := s.unanswered(r.id)
	if refused != nil {
		return nil, refused
	}
	var evidence []string
	for name, value := range r.hash("evidence") {
		if fileEvidence.MatchString(name) {
			upload, missing := s.named(file, value, "evidence["+name+"]")
			if missing != nil {
				return nil, missing
			}
			value = upload.content
		}
		evidence = append(evidence, value)
	}
	contested.Metadata = r.hash("metadata")
	if r.Get("submit") != "false" {
		s.submit(contested, evidence)
	}
	return s.render(contested), nil
}

func (s *Simulator) submit(contested *object, evidence []string) {
	contested.Status, contested.submitted = "under_review", append(contested.submitted, evidence...)
	contested.EvidenceDetails.SubmissionCount++
	s.emit("charge.dispute.updated", contested, "needs_response")
}

func (s *Simulator) closeDispute(r request) (json.RawMessage, *fault) {
	conceded, refused := s.unanswered(r.id)
	if refused != nil {
		return nil, refused
	}
	conceded.Status = "lost"
	s.emit("charge.dispute.closed", conceded, "")
	return s.render(conceded), nil
}

// ContestInDashboard submits a text as the evidence of a payment's dispute.
func (s *Simulator) ContestInDashboard(payment channels.Order, text string) {
	s.steer(payment, func(paid *object) { s.submit(s.disputeOf(paid), []string{text}) }, intent)
}

// Submitted implements [channeltest.Arbiter].
func (s *Simulator) Submitted(payment channels.Order) (evidence []string) {
	s.steer(payment, func(paid *object) { evidence = slices.Clone(s.disputeOf(paid).submitted) }, intent)
	return evidence
}
