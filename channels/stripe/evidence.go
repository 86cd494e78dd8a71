package stripe

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"

	sdk "github.com/stripe/stripe-go/v85"

	"github.com/payloom/payloom/internal/payments/provider"
)

const (
	// Evidence is submitted with this in the dispute's metadata, by which a repeat knows its own work.
	responseKey = "payloom_response"

	// In characters.
	maxShortText, maxLongText, maxAllText = 5_000, 20_000, 150_000
	// In bytes.
	maxAllFiles = 4_500_000
)

var (
	longTexts = []string{
		"product_description", "access_activity_log", "cancellation_policy_disclosure", "cancellation_rebuttal",
		"duplicate_charge_explanation", "refund_policy_disclosure", "refund_refusal_explanation", "uncategorized_text",
	}
	shortTexts = []string{
		"customer_name", "customer_email_address", "customer_purchase_ip", "billing_address", "service_date",
		"shipping_address", "shipping_carrier", "shipping_date", "shipping_tracking_number", "duplicate_charge_id",
	}
	documents = []string{
		"receipt", "customer_communication", "customer_signature", "service_documentation", "shipping_documentation",
		"cancellation_policy", "refund_policy", "duplicate_charge_documentation", "uncategorized_file",
	}
	extensions = map[string]string{"application/pdf": ".pdf", "image/jpeg": ".jpg", "image/png": ".png"}
)

// EvidenceRules implements [channels.DisputeResponder].
func (*channel) EvidenceRules() provider.EvidenceRules {
	rules := provider.EvidenceRules{
		FileTypes: slices.Sorted(maps.Keys(extensions)), MaxText: maxAllText, MaxFiles: maxAllFiles,
	}
	for _, name := range longTexts {
		rules.Kinds = append(rules.Kinds, provider.EvidenceKind{Name: name, MaxText: maxLongText})
	}
	for _, name := range shortTexts {
		rules.Kinds = append(rules.Kinds, provider.EvidenceKind{Name: name, MaxText: maxShortText})
	}
	for _, name := range documents {
		rules.Kinds = append(rules.Kinds, provider.EvidenceKind{Name: name, IsFile: true})
	}
	return rules
}

// RespondToDispute implements [channels.DisputeResponder]. It goes by the dispute, and not by an idempotency key:
// a repeat uploads its files anew, and Stripe would refuse the key with their new IDs.
func (c *channel) RespondToDispute(ctx context.Context, response provider.DisputeResponse) error {
	dispute, err := c.retrieveDispute(ctx, response.ChannelRef)
	switch {
	case err != nil:
		return err
	case hasResponse(dispute, response):
		return nil
	case dispute.Status != sdk.DisputeStatusNeedsResponse:
		return &provider.ResponseRefusedError{
			Reason: fmt.Sprintf("the dispute takes no response, as it is %.40q at Stripe", dispute.Status),
		}
	case len(response.Evidence) == 0:
		_, err = c.api.V1Disputes.Close(ctx, dispute.ID, nil)
	default:
		err = c.submit(ctx, response)
	}
	if err != nil && !refusedWith(err, http.StatusBadRequest, http.StatusRequestEntityTooLarge) {
		return err
	}
	return c.confirmResponse(ctx, response, err)
}

// confirmResponse looks even after a refusal, whose cause may be that an earlier send has just arrived.
func (c *channel) confirmResponse(ctx context.Context, response provider.DisputeResponse, answer error) error {
	dispute, err := c.retrieveDispute(ctx, response.ChannelRef)
	if err != nil {
		return err
	}
	if hasResponse(dispute, response) {
		return nil
	}
	if refused, ok := errors.AsType[*refusal](answer); ok && !refused.retryable &&
		refused.code != sdk.ErrorCodeRateLimit {
		return &provider.ResponseRefusedError{Reason: refused.Error()}
	}
	return errors.Join(errors.New("the dispute does not show the response"), answer)
}

func (c *channel) retrieveDispute(ctx context.Context, ref string) (*sdk.Dispute, error) {
	dispute, err := c.api.V1Disputes.Retrieve(ctx, ref, nil)
	if err == nil && (dispute.ID != ref || dispute.Status == "") {
		err = fmt.Errorf("the answer is not the dispute %.64s", ref)
	}
	return dispute, err
}

// submit sends all the evidence in one request, as the bank is usually shown only the first submission.
func (c *channel) submit(ctx context.Context, response provider.DisputeResponse) error {
	params := &sdk.DisputeUpdateParams{Submit: new(true), Metadata: map[string]string{responseKey: response.Key}}
	for _, evidence := range response.Evidence {
		value := evidence.Text
		if document := evidence.File; document != nil {
			// The name tells the bank what the file is, and has the extension of its true type.
			file, err := c.api.V1Files.Create(ctx, &sdk.FileCreateParams{
				Purpose: new(string(sdk.FilePurposeDisputeEvidence)), FileReader: bytes.NewReader(document.Content),
				Filename: new(evidence.Kind + extensions[document.MediaType]),
			})
			if err != nil {
				return err
			}
			if value = file.ID; value == "" {
				return errors.New("the answer is not a file")
			}
		}
		params.AddExtra("evidence["+evidence.Kind+"]", value)
	}
	_, err := c.api.V1Disputes.Update(ctx, response.ChannelRef, params)
	return err
}

func hasResponse(dispute *sdk.Dispute, response provider.DisputeResponse) bool {
	if len(response.Evidence) == 0 {
		return dispute.Status == sdk.DisputeStatusLost
	}
	return hasEvidence(dispute) && dispute.Metadata[responseKey] == response.Key
}

func hasEvidence(dispute *sdk.Dispute) bool {
	return dispute.EvidenceDetails != nil && dispute.EvidenceDetails.SubmissionCount > 0
}

func evidenceDueBy(dispute *sdk.Dispute) time.Time {
	if dispute.Status != sdk.DisputeStatusNeedsResponse || dispute.EvidenceDetails == nil {
		return time.Time{}
	}
	return moment(dispute.EvidenceDetails.DueBy)
}
