package paypal

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"mime/multipart"
	"net/http"
	"net/textproto"
	"slices"
	"strings"

	"github.com/payloom/payloom/internal/payments/provider"
	sm "github.com/payloom/payloom/statemachine"
)

const (
	notesKind    = "notes"
	carrierKind  = "carrier_name"
	trackingKind = "tracking_number"
	// The kinds of file only name the files, which PayPal takes for a response as a whole.
	fulfillmentKind = "proof_of_fulfillment"
	refundKind      = "proof_of_refund"
	otherKind       = "other"

	maxNotes    = 2000
	maxTracking = 255
	// One file must be under 10 MB.
	maxFiles = 10_000_000 - 1
)

var (
	extensions = map[string]string{
		"application/pdf": "pdf", "image/jpeg": "jpg", "image/png": "png", "image/gif": "gif",
	}
	// PayPal has its own names for hundreds of carriers. Any but these is sent as free text.
	carriers = []string{"UPS", "USPS", "FEDEX", "DHL"}
)

// EvidenceRules implements [channels.DisputeResponder].
func (*channel) EvidenceRules() provider.EvidenceRules {
	return provider.EvidenceRules{
		Kinds: []provider.EvidenceKind{
			{Name: notesKind, MaxText: maxNotes},
			{Name: carrierKind, MaxText: maxTracking},
			{Name: trackingKind, MaxText: maxTracking},
			{Name: fulfillmentKind, IsFile: true},
			{Name: refundKind, IsFile: true},
			{Name: otherKind, IsFile: true},
		},
		FileTypes: []string{"application/pdf", "image/jpeg", "image/png", "image/gif"},
		MaxText:   maxNotes + 2*maxTracking, MaxFiles: maxFiles,
	}
}

// RespondToDispute implements [channels.DisputeResponder]. These calls take no key, so the dispute is read first.
func (c *channel) RespondToDispute(ctx context.Context, response provider.DisputeResponse) error {
	current, err := c.readDispute(ctx, response.ChannelRef)
	switch {
	case err != nil:
		return err
	case current.reflects(response):
		return nil
	case current.isResolved() || len(response.Evidence) > 0 && !current.awaitsUs():
		return &provider.ResponseRefusedError{
			Reason: fmt.Sprintf("PayPal takes no response to a dispute that is %.40s", current.Status),
		}
	}
	sent, err := requestFor(response)
	if err != nil {
		return err
	}
	_, refusal := do[nothing](ctx, c, sent)
	refused := refusalIn(refusal)
	definite := refused.status == http.StatusBadRequest || refused.status == http.StatusUnprocessableEntity
	if !definite || refused.Name == "" {
		return refusal
	}
	// An earlier send of this response may be why the dispute takes no other.
	if current, err = c.readDispute(ctx, response.ChannelRef); err != nil || current.reflects(response) {
		return err
	}
	return &provider.ResponseRefusedError{Reason: refused.Error()}
}

// reflects reports whether PayPal has the response already.
func (d dispute) reflects(response provider.DisputeResponse) bool {
	if len(response.Evidence) > 0 {
		return d.hasOurEvidenceSince(response.CreatedAt.Add(-maxClockSkew))
	}
	report, err := d.report()
	return err == nil && report.Status == sm.DisputeLost
}

type (
	responseInput struct {
		Note     string        `json:"note,omitempty"`
		Evidence []newEvidence `json:"evidences,omitempty"`
	}
	newEvidence struct {
		Type string `json:"evidence_type"`
		Info struct {
			Tracking []tracking `json:"tracking_info"`
		} `json:"evidence_info,omitzero"`
		Documents []document `json:"documents,omitempty"`
		Notes     string     `json:"notes,omitempty"`
	}
	tracking struct {
		Carrier      string `json:"carrier_name"`
		OtherCarrier string `json:"carrier_name_other,omitempty"`
		Number       string `json:"tracking_number"`
	}
	document struct {
		Name string `json:"name"`
		file *provider.EvidenceFile
	}
)

// evidenceOf makes one piece of it all. PayPal takes that as proof of fulfillment only with a tracking number.
func evidenceOf(given []provider.Evidence) (newEvidence, error) {
	evidence, texts := newEvidence{Type: strings.ToUpper(otherKind)}, map[string]string{}
	for n, each := range given {
		if each.File == nil {
			texts[each.Kind] = each.Text
			continue
		}
		// PayPal refuses most characters in a file's name.
		name := fmt.Sprintf("%s-%d.%s", each.Kind, n+1, extensions[each.File.MediaType])
		evidence.Documents = append(evidence.Documents, document{name, each.File})
	}
	evidence.Notes = texts[notesKind]
	carrier, number := texts[carrierKind], texts[trackingKind]
	if (carrier == "") != (number == "") {
		return evidence, &provider.ResponseRefusedError{
			Reason: fmt.Sprintf("PayPal takes %s and %s only together", carrierKind, trackingKind),
		}
	}
	if number != "" {
		shipment := tracking{Carrier: "OTHER", OtherCarrier: carrier, Number: number}
		if known := strings.ToUpper(carrier); slices.Contains(carriers, known) {
			shipment.Carrier, shipment.OtherCarrier = known, ""
		}
		evidence.Type, evidence.Info.Tracking = strings.ToUpper(fulfillmentKind), []tracking{shipment}
	}
	return evidence, nil
}

func requestFor(response provider.DisputeResponse) (request, error) {
	action, input := "/accept-claim", responseInput{Note: "The merchant accepts the claim."}
	var documents []document
	if len(response.Evidence) > 0 {
		evidence, err := evidenceOf(response.Evidence)
		if err != nil {
			return request{}, err
		}
		action, documents = "/provide-evidence", evidence.Documents
		input = responseInput{Evidence: []newEvidence{evidence}}
	}
	encoded, err := json.Marshal(input)
	if err != nil {
		return request{}, err
	}
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	if err := addPart(form, `form-data; name="input"`, "application/json", encoded); err != nil {
		return request{}, err
	}
	for _, each := range documents {
		disposition := multipart.FileContentDisposition("evidence-file", each.Name)
		if err := addPart(form, disposition, each.file.MediaType, each.file.Content); err != nil {
			return request{}, err
		}
	}
	err = form.Close()
	return request{
		method: http.MethodPost, path: disputesPath + "/" + response.ChannelRef + action,
		contentType: form.FormDataContentType(), body: body.Bytes(),
	}, err
}

func addPart(form *multipart.Writer, disposition, mediaType string, content []byte) error {
	header := textproto.MIMEHeader{"Content-Disposition": {disposition}, "Content-Type": {mediaType}}
	part, err := form.CreatePart(header)
	if err == nil {
		_, err = part.Write(content)
	}
	return err
}
