package console

import (
	"context"
	"crypto/sha256"
	"errors"
	"io"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/files/filename"
	"github.com/payloom/payloom/internal/infra/stream"
	"github.com/payloom/payloom/internal/payments/evidence"
)

const (
	// evidencePrefix comes before the kind in the name of each input of the evidence form.
	evidencePrefix    = "evidence."
	maxEvidenceInputs = 100
	// dueOnOverview is how many of the disputes that await evidence the overview lists.
	dueOnOverview = 10
)

type disputeStory struct {
	wire.Dispute
	Evidence  wire.DisputeEvidence
	Proposals []wire.Approval
}

func (c *Console) dispute(v *visit) (page, error) {
	d, err := get(v, c.Orders.GetDispute)
	if err != nil {
		return page{}, err
	}
	story := disputeStory{Dispute: d}
	if story.Evidence, err = get(v, c.Evidence.Get); err != nil {
		return page{}, err
	}
	if v.query.Has("file") {
		return page{}, v.sendEvidence(story.Evidence.Files)
	}
	v.refreshSoon(d.Response != nil && d.Response.Status == wire.DisputeResponseStatusPending &&
		d.Response.FailureDetail == "")
	story.Proposals, err = c.pendingFor(v, d.ID.String())
	return page{
		template: "dispute", Title: "Dispute of " + amount(d.Amount, d.Currency), Status: string(d.Status),
		Of: d.ID.String(), About: "Payment " + d.Payment.String(), Data: story,
	}, err
}

// sendEvidence names a file by its kind and by what it is, so that it cannot pose as anything else.
func (v *visit) sendEvidence(files []wire.EvidenceFile) error {
	for _, file := range files {
		if file.Kind != v.Param("file") {
			continue
		}
		_, extension, _ := strings.Cut(file.MediaType, "/")
		return v.transfer(func(context.Context) error {
			name := filename.Of("evidence", file.Kind, v.subject())
			_, err := v.attachment(name+"."+extension, file.MediaType).Write(file.Content)
			return err
		})
	}
	return problem.New(problem.NotFound, "the dispute's evidence has no such file")
}

func (c *Console) submitEvidence(v *visit) (outcome, error) {
	var request wire.NewEvidence
	err := v.transfer(func(ctx context.Context) (err error) {
		request, err = v.readEvidence(ctx)
		return err
	})
	if err != nil {
		return outcome{}, err
	}
	whole, err := json.Marshal(request, json.Deterministic(true))
	if err != nil {
		return outcome{}, errBadForm
	}
	digest, err := json.Marshal(sha256.Sum256(whole))
	if err != nil {
		return outcome{}, err
	}
	if v.once, err = v.identify(digest); err != nil {
		return outcome{}, err
	}
	stored, err := act(v, c.Evidence.Submit, request)
	if err == nil {
		c.Evidence.Await(v.ctx, v.Actor, stored)
	}
	return outcome{}, err // The page says how it stands.
}

// readEvidence reads the rest of the form. It leaves out the inputs that are empty, and keeps the texts to be shown
// again if the form is refused.
func (v *visit) readEvidence(ctx context.Context) (wire.NewEvidence, error) {
	request := wire.NewEvidence{Evidence: map[string]string{}}
	room := int64(evidence.MaxRequestSize)
	for n, part := 0, v.file; part != nil; n++ {
		content, err := io.ReadAll(io.LimitReader(stream.In(ctx, v.w, part), room+1))
		if room -= int64(len(content)); room < 0 || n == maxEvidenceInputs {
			return request, problem.New(problem.TooLarge, "the evidence is too large: choose fewer or smaller files")
		}
		if err != nil {
			return request, errBadForm
		}
		kind := strings.TrimPrefix(part.FormName(), evidencePrefix)
		if part.FileName() != "" {
			request.Files = append(request.Files,
				wire.NewEvidenceFile{Kind: kind, Name: part.FileName(), Content: content})
		} else if text := strings.TrimSpace(strings.ReplaceAll(string(content), "\r\n", "\n")); text != "" {
			request.Evidence[kind] = text
			v.posted.Set(part.FormName(), strings.ToValidUTF8(text, "?"))
		}
		if part, err = v.parts.NextPart(); err != nil && !errors.Is(err, io.EOF) {
			return request, errBadForm
		}
	}
	return request, nil
}

func proposeAcceptance(v *visit) (outcome, error) {
	return propose(v, wire.ApprovalKindDisputeAcceptance, wire.DisputeAcceptance{Dispute: id.Dispute(v.subject())})
}
