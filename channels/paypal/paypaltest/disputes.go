package paypaltest

import (
	"bytes"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/channels"
	"github.com/payloom/payloom/internal/base/wire"
	sm "github.com/payloom/payloom/statemachine"
)

const awaitsSeller = "WAITING_FOR_SELLER_RESPONSE"

var fileName = regexp.MustCompile(`^[\w ,-]+\.(pdf|jpg|png|gif)$`)

type (
	dispute struct {
		ID        string      `json:"dispute_id"`
		Status    string      `json:"status"`
		Reason    string      `json:"reason"`
		Amount    sum         `json:"dispute_amount"`
		CreatedAt time.Time   `json:"create_time"`
		DueBy     time.Time   `json:"seller_response_due_date"`
		Disputed  [1]disputed `json:"disputed_transactions"`
		Outcome   struct {
			Code string `json:"outcome_code"`
		} `json:"dispute_outcome,omitzero"`
		Movements []movement `json:"money_movements,omitempty"`
		Evidence  []evidence `json:"evidences,omitempty"`

		order     *order
		holdID    string
		held      int64
		submitted []string
	}
	disputed struct {
		CaptureID string `json:"seller_transaction_id"`
		InvoiceID string `json:"invoice_number"`
	}
	movement struct {
		Party  string `json:"affected_party"`
		Type   string `json:"type"`
		Reason string `json:"reason"`
		Amount sum    `json:"amount"`
	}
	evidence struct {
		Source string    `json:"source"`
		Date   time.Time `json:"date"`
	}
)

// Dispute implements [channeltest.Disputer]. PayPal holds what the payment brought in after its fee.
func (s *Simulator) Dispute(payment channels.Order) {
	s.change(func() {
		o := s.orderOf(payment)
		capture := o.Units[0].Payments.Captures[0]
		capture.Status, capture.Details.Reason = "PENDING", "BUYER_COMPLAINT"
		d := &dispute{
			ID: "PP-D-" + newID(), Status: awaitsSeller, Reason: "MERCHANDISE_OR_SERVICE_NOT_RECEIVED",
			Amount: capture.Amount, CreatedAt: now(), DueBy: now().AddDate(0, 0, 10),
			Disputed: [1]disputed{{capture.ID, capture.InvoiceID}},
			order:    o, holdID: newID(), held: capture.Amount.units() - capture.Breakdown.Fee.units(),
		}
		s.disputes = append(s.disputes, d)
		s.list("T1110", d.holdID, capture.ID, capture.labels, d.Amount.of(-d.held), 0)
		s.emit("CUSTOMER.DISPUTE.CREATED", resource{DisputeID: d.ID})
	})
}

func (s *Simulator) disputeOf(payment channels.Order) *dispute {
	d := find(s.disputes, func(d *dispute) bool { return d.order == s.orderOf(payment) })
	require.NotNil(s.t, d, "%s has no dispute", payment.OrderNo)
	return d
}

// Decide implements [channeltest.Disputer]. Of a dispute that is partly won, half is.
func (s *Simulator) Decide(payment channels.Order, verdict wire.DisputeStatus) {
	s.change(func() {
		d := s.disputeOf(payment)
		lost := map[wire.DisputeStatus]int64{
			sm.DisputeLost: d.Amount.units(), sm.DisputePartlyWon: d.Amount.units() / 2,
		}
		s.resolve(d, lost[verdict], func(amount sum) {
			s.list("T1201", newID(), d.Disputed[0].CaptureID, d.order.Units[0].labels, amount.of(-amount.units()), 0)
		})
	})
}

// resolve lifts the hold, and then has the buyer paid whatever is lost.
func (s *Simulator) resolve(d *dispute, lost int64, pay func(sum)) {
	capture := d.order.Units[0].Payments.Captures[0]
	capture.Status, capture.Details.Reason = "COMPLETED", ""
	d.Status, d.Outcome.Code = "RESOLVED", "RESOLVED_SELLER_FAVOUR"
	s.list("T1111", newID(), d.holdID, capture.labels, d.Amount.of(d.held), 0)
	if lost > 0 {
		d.Outcome.Code = "RESOLVED_BUYER_FAVOUR"
		d.Movements = []movement{
			{"SELLER", "DEBIT", "DISPUTE_SETTLEMENT", d.Amount.of(lost)},
			{"BUYER", "CREDIT", "DISPUTE_SETTLEMENT", d.Amount.of(lost)},
		}
		pay(d.Amount.of(lost))
	}
	s.emit("CUSTOMER.DISPUTE.RESOLVED", resource{DisputeID: d.ID})
}

// Submitted implements [channeltest.Arbiter].
func (s *Simulator) Submitted(payment channels.Order) (all []string) {
	s.change(func() { all = slices.Clone(s.disputeOf(payment).submitted) })
	return all
}

// listDisputes gives one a page, so that every caller has to turn pages.
func (s *Simulator) listDisputes(c call) answer {
	query := c.URL.Query()
	if size, err := strconv.Atoi(query.Get("page_size")); err != nil || size > 50 {
		return s.malformed(c)
	}
	found := slices.DeleteFunc(slices.Clone(s.disputes), func(d *dispute) bool {
		return query.Has("disputed_transaction_id") && d.Disputed[0].CaptureID != query.Get("disputed_transaction_id")
	})
	var page struct {
		Items []resource `json:"items"`
		Links []link     `json:"links"`
	}
	at, _ := strconv.Atoi(query.Get("next_page_token")) // The first page has none.
	if at < len(found) {
		page.Items = []resource{{DisputeID: found[at].ID}}
	}
	if at+1 < len(found) {
		query.Set("next_page_token", strconv.Itoa(at+1))
		page.Links = []link{{s.URL + c.URL.Path + "?" + query.Encode(), "next"}}
	}
	return reply(http.StatusOK, page)
}

func (s *Simulator) disputeByID(id string) *dispute {
	return find(s.disputes, func(d *dispute) bool { return d.ID == id })
}

func (s *Simulator) showDispute(c call) answer {
	if d := s.disputeByID(c.id()); d != nil {
		return reply(http.StatusOK, d)
	}
	return notFound()
}

// readForm returns a form's part of JSON, and the content of each file by its name.
func readForm(c call) (input []byte, files map[string]string, ok bool) {
	_, parameters, err := mime.ParseMediaType(c.Header.Get("Content-Type"))
	if err != nil {
		return nil, nil, false
	}
	files = map[string]string{}
	for form := multipart.NewReader(bytes.NewReader(c.body), parameters["boundary"]); ; {
		part, err := form.NextPart()
		if err != nil {
			return input, files, err == io.EOF //nolint:errorlint // A form that is cut short wraps it.
		}
		content, err := io.ReadAll(part)
		switch {
		case err == nil && part.FormName() == "input" && part.Header.Get("Content-Type") == "application/json":
			input = content
		case err == nil && fileName.MatchString(part.FileName()):
			files[part.FileName()] = string(content)
		default:
			return nil, nil, false
		}
	}
}

type evidenceRequest struct {
	Evidence [1]struct {
		Type string `json:"evidence_type"`
		Info struct {
			Tracking []struct {
				Carrier      string `json:"carrier_name"`
				OtherCarrier string `json:"carrier_name_other"`
				Number       string `json:"tracking_number"`
			} `json:"tracking_info"`
		} `json:"evidence_info"`
		Documents []struct {
			Name string `json:"name"`
		} `json:"documents"`
		Notes string `json:"notes"`
	} `json:"evidences"`
}

func (s *Simulator) provideEvidence(c call) answer {
	input, files, whole := readForm(c)
	request, ok := decode[evidenceRequest](input)
	d, given := s.disputeByID(c.id()), request.Evidence[0]
	switch {
	case !whole || !ok || given.Type == "" || utf8.RuneCountInString(given.Notes) > 2000,
		given.Type == "PROOF_OF_FULFILLMENT" && len(given.Info.Tracking) == 0:
		return s.malformed(c)
	case d == nil:
		return notFound()
	case d.Status != awaitsSeller:
		return unprocessable("ACTION_NOT_ALLOWED_IN_CURRENT_DISPUTE_STATE")
	}
	d.submitted = append(d.submitted, given.Notes)
	for _, shipment := range given.Info.Tracking {
		d.submitted = append(d.submitted, shipment.Carrier+"/"+shipment.OtherCarrier+"/"+shipment.Number)
	}
	for _, document := range given.Documents {
		d.submitted = append(d.submitted, files[document.Name])
	}
	d.Status, d.Evidence = "UNDER_REVIEW", append(d.Evidence, evidence{"SUBMITTED_BY_SELLER", now()})
	s.emit("CUSTOMER.DISPUTE.UPDATED", resource{DisputeID: d.ID})
	return reply(http.StatusOK, struct{}{})
}

// acceptClaim pays the buyer by a refund.
func (s *Simulator) acceptClaim(c call) answer {
	input, _, whole := readForm(c)
	request, ok := decode[struct {
		Note string `json:"note"`
	}](input)
	switch d := s.disputeByID(c.id()); {
	case !whole || !ok || request.Note == "":
		return s.malformed(c)
	case d == nil:
		return notFound()
	case d.Status == "RESOLVED":
		return unprocessable("ACTION_NOT_ALLOWED_IN_CURRENT_DISPUTE_STATE")
	default:
		s.resolve(d, d.Amount.units(), func(amount sum) { s.refund(d.order, d.order.Units[0].labels, amount) })
		return reply(http.StatusOK, struct{}{})
	}
}
