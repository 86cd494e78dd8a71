package provider

import (
	"time"

	"github.com/payloom/payloom/internal/base/id"
)

// EvidenceRules says what a channel takes as the answer to a dispute.
type EvidenceRules struct {
	Kinds []EvidenceKind
	// FileTypes are media types, such as application/pdf.
	FileTypes []string
	// MaxText is in characters and MaxFiles in bytes, each for all the evidence together.
	MaxText, MaxFiles int
}

// EvidenceKind is one thing that can be shown, under the channel's own name for it.
type EvidenceKind struct {
	Name   string
	IsFile bool
	// MaxText is the most characters of a text.
	MaxText int
}

// Evidence is a text or a file.
type Evidence struct {
	Kind string
	Text string
	File *EvidenceFile
}

// EvidenceFile is a document or a picture.
type EvidenceFile struct {
	Name, MediaType string
	Content         []byte
}

// DisputeResponse contests a dispute with evidence, or with none accepts it.
type DisputeResponse struct {
	Dispute    id.Dispute
	ChannelRef string // of the dispute
	// Key is the same each time that this response is sent, and another for the next after a refusal.
	Key       string
	CreatedAt time.Time
	Payment   Instruction
	Evidence  []Evidence
}

// ResponseRefusedError is a channel's definite no to a [DisputeResponse].
type ResponseRefusedError struct{ Reason string }

func (e *ResponseRefusedError) Error() string { return e.Reason }
