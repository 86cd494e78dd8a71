package sandbox

import (
	"fmt"
	"net/http"
	"time"
)

const (
	evidenceWindow       = 7 * 24 * time.Hour
	maxResponseBodyBytes = 8 << 20
	maxEvidenceItems     = 50
	maxResponseKeyBytes  = 255
)

// evidenceItem is a text or a file with which the merchant contests a dispute.
type evidenceItem struct {
	Kind     string `json:"kind"`
	Text     string `json:"text,omitempty"`
	FileName string `json:"file_name,omitempty"`
	Content  []byte `json:"content,omitempty"`
}

// responseRequest contests a dispute, or with no evidence accepts it. Its key tells a repeat from a second response.
type responseRequest struct {
	Key      string         `json:"key"`
	Evidence []evidenceItem `json:"evidence"`
}

func (r responseRequest) validate() error {
	if r.Key == "" || len(r.Key) > maxResponseKeyBytes {
		return invalidRequest(fmt.Sprintf("key must be 1 to %d bytes", maxResponseKeyBytes))
	}
	if len(r.Evidence) > maxEvidenceItems {
		return invalidRequest(fmt.Sprintf("evidence must have at most %d items", maxEvidenceItems))
	}
	for _, item := range r.Evidence {
		if item.Kind == "" || (item.Text == "") == (len(item.Content) == 0) {
			return invalidRequest("each item of evidence needs a kind, and either a text or a file's content")
		}
	}
	return nil
}

func (p *Provider) serveResponse(w http.ResponseWriter, r *http.Request) {
	request, err := readBody[responseRequest](r.Body)
	if err == nil {
		err = request.validate()
	}
	if err != nil {
		p.refuse(w, err)
		return
	}
	p.serveOrder(func(no orderNo) (*order, error) { return p.respond(no, request) })(w, r)
}

func (p *Provider) respond(no orderNo, request responseRequest) (*order, error) {
	accepts := len(request.Evidence) == 0
	return p.store.updateOrder(no, func(t *txn, o *order) error {
		switch d := o.Dispute; {
		case d == nil:
			return invalidState("the order has no dispute")
		case d.EvidenceKey == request.Key, accepts && d.Status == disputeLost:
			return nil
		case d.Status != disputeOpen:
			return invalidState("the dispute is " + string(d.Status))
		case accepts:
			return p.moveDispute(t, o, disputeLost)
		case d.EvidenceKey != "":
			return invalidState("the dispute has its evidence already")
		case t.now.After(d.EvidenceDueBy):
			return invalidState("the time to give evidence has run out")
		}
		return p.takeEvidence(t, o, request)
	})
}

func (p *Provider) takeEvidence(t *txn, payment *order, request responseRequest) error {
	payment.Dispute.EvidenceKey = request.Key
	if err := put(t, evidenceBucket, []byte(payment.No), request.Evidence); err != nil {
		return err
	}
	if payment.script().wonOnEvidence {
		if err := p.owe(t, payment, stepWinDispute); err != nil {
			return err
		}
	}
	if err := t.save(payment); err != nil {
		return err
	}
	return p.callBack(t, payment)
}

func (p *Provider) serveEvidence(w http.ResponseWriter, r *http.Request) {
	evidence := []evidenceItem{}
	err := p.store.view(func(t *txn) error {
		payment, err := t.order(orderNoOf(r))
		if err != nil {
			return err
		}
		if value := t.bucket(evidenceBucket).Get([]byte(payment.No)); value != nil {
			evidence, err = decode[[]evidenceItem](value)
		}
		return err
	})
	if err != nil {
		p.refuse(w, err)
		return
	}
	writeJSON(w, http.StatusOK, evidence)
}
