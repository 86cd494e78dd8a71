package sandbox

import (
	"context"
	"errors"
	"net/http"

	"github.com/payloom/payloom/channels"
	"github.com/payloom/payloom/internal/payments/provider"
)

var _ channels.DisputeResponder = (*channel)(nil)

// EvidenceRules uses some of Stripe's names, so that a program that is tried here can move there.
func (*channel) EvidenceRules() provider.EvidenceRules {
	const line, page = 500, 20_000
	return provider.EvidenceRules{
		Kinds: []provider.EvidenceKind{
			{Name: "product_description", MaxText: page},
			{Name: "customer_name", MaxText: line},
			{Name: "customer_email_address", MaxText: line},
			{Name: "shipping_carrier", MaxText: line},
			{Name: "shipping_date", MaxText: line},
			{Name: "shipping_tracking_number", MaxText: line},
			{Name: "access_activity_log", MaxText: page},
			{Name: "uncategorized_text", MaxText: page},
			{Name: "receipt", IsFile: true},
			{Name: "customer_communication", IsFile: true},
			{Name: "shipping_documentation", IsFile: true},
			{Name: "uncategorized_file", IsFile: true},
		},
		FileTypes: []string{"application/pdf", "image/jpeg", "image/png"},
		MaxText:   50_000, MaxFiles: 4 << 20,
	}
}

type disputeResponse struct {
	Key      string         `json:"key"`
	Evidence []evidenceItem `json:"evidence"`
}

type evidenceItem struct {
	Kind     string `json:"kind"`
	Text     string `json:"text,omitempty"`
	FileName string `json:"file_name,omitempty"`
	Content  []byte `json:"content,omitempty"`
}

func (c *channel) RespondToDispute(ctx context.Context, response provider.DisputeResponse) error {
	body := disputeResponse{Key: response.Key}
	for _, evidence := range response.Evidence {
		item := evidenceItem{Kind: evidence.Kind, Text: evidence.Text}
		if file := evidence.File; file != nil {
			item.FileName, item.Content = file.Name, file.Content
		}
		body.Evidence = append(body.Evidence, item)
	}
	payment := response.Payment
	_, err := c.call(ctx, http.MethodPost, merchantPath(payment, "/dispute/response"), payment.OrderNo, body)
	if refused, ok := errors.AsType[*refusal](err); ok {
		switch refused.Code {
		case "invalid_request", "invalid_state", "order_not_found", "body_too_large":
			return &provider.ResponseRefusedError{Reason: refused.Message}
		}
	}
	return err
}
