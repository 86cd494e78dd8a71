package statement

import (
	"cmp"
	"context"
	"io"
	"regexp"
	"strings"

	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
)

// The formats of a bank's reports on our payment files. A report moves no money, and stands for no day.
const (
	// Pain002 is an ISO 20022 payment status report, of any version.
	Pain002 Format = "pain002"
	// NACHA is a file of ACH returns and notifications of change.
	NACHA Format = "nacha"
)

// Limits of one report.
const (
	maxReportSize = 64 << 20
	maxNotices    = 100_000
)

var reportReaders = map[Format]func(*io.SectionReader) (Report, error){Pain002: parsePain002, NACHA: parseNACHA}

// IsReport reports whether the format is that of a report, and not of a statement.
func (f Format) IsReport() bool { return f == Pain002 || f == NACHA }

var (
	pain002Start = regexp.MustCompile(`(?s)^\s*<.*<(?:[\w.-]+:)?(?:CstmrPmtStsRpt|pain\.002\.001\.0[12])[\s>]`)
	nachaStart   = regexp.MustCompile(`^\s*101[ 0-9]{10}[^\r\n]{10}[0-9]{6}[ 0-9]{4}[A-Za-z0-9]094101`)
)

// detectReport returns the format of a report that begins so, or none.
func detectReport(head []byte) Format {
	switch {
	case pain002Start.Match(head):
		return Pain002
	case nachaStart.Match(head):
		return NACHA
	}
	return ""
}

// Report is what a bank says of payment files that it was given.
type Report struct {
	Date calendar.Date // on which the bank made it, if it says
	// MessageID names the payment file, if the report is on one, and Taken means that the bank has not rejected it
	// whole.
	MessageID string
	Taken     bool
	Notices   []Notice

	accounts []string // of ours, as far as it names any
}

// NoticeKind is what a report says of a transfer or a file.
type NoticeKind string

// The kinds of notice.
const (
	// Accepted says that the bank has the file. It is no proof of payment.
	Accepted NoticeKind = "acceptance"
	// Rejected says that the bank will not pay.
	Rejected NoticeKind = "rejection"
	// PartlyRejected says so of some transfers that the report does not name.
	PartlyRejected NoticeKind = "partial_rejection"
	// Duplicate rejects or returns a second copy, which means that the first may be paid.
	Duplicate NoticeKind = "duplicate"
	// Returned says that the payee's bank has sent the money back.
	Returned NoticeKind = "return"
	// Changed asks for other details in later transfers. This one was paid.
	Changed NoticeKind = "change"
)

// Notice is one thing that a report says. What the bank leaves out is zero.
type Notice struct {
	Kind   NoticeKind
	Reason Reason
	// BatchID names the batch of a pain.001 that the notice is in, or on.
	BatchID string
	// Whole marks a notice on all of a file or batch, of which the bank has counted Count transfers of Total.
	Whole bool
	Count int
	Total string // in major units, with no currency

	// A transfer is named by its EndToEndID, or in NACHA by its Trace and Identification.
	EndToEndID            string
	Trace, Identification string
	Amount                money.Money // negative if the entry was a debit
	Account               string      // the payee's
}

// Order returns the order whose number the notice quotes, if any.
func (n Notice) Order() id.Order { return OrderIn(n.EndToEndID).Order() }

// Ref returns what the report calls the subject of one of its notices.
func (r Report) Ref(n Notice) string {
	if n.Whole {
		return cmp.Or(n.BatchID, r.MessageID)
	}
	return cmp.Or(n.EndToEndID, n.Trace, n.Identification)
}

// ReadReport reads a file whose format [Format.IsReport].
func ReadReport(ctx context.Context, part Part) (report Report, err error) {
	err = examine(cancelableFile{part.Content, ctx.Err}, func(file *io.SectionReader) (err error) {
		report, err = parseReport(part.Layout, file)
		return err
	})
	return report, err
}

func parseReport(layout Layout, file *io.SectionReader) (Report, error) {
	parse, known := reportReaders[layout.Format]
	if !known {
		return Report{}, faultAt(1, "%.40q is not the format of a report", layout.Format)
	}
	if file.Size() > maxReportSize {
		return Report{}, faultAt(1, "a report may have at most %d MiB", maxReportSize>>20)
	}
	report, err := parse(file)
	if err != nil {
		return Report{}, err
	}
	if len(report.Notices) > maxNotices {
		return Report{}, faultAt(1, "a report may tell of at most %d transfers", maxNotices)
	}
	for _, account := range report.accounts {
		if layout.Bank != nil && !Says(account, layout.Bank.Account) && !Says(layout.Bank.Account, account) {
			return Report{}, faultAt(1, "the report is on the account %.64q, and the channel's is %q", account,
				layout.Bank.Account)
		}
	}
	return report, nil
}

// readReportAsLines gives each notice as a line of its kind, so that a report is checked, counted and printed as any
// other file is.
func readReportAsLines(r *reading, file *io.SectionReader) error {
	report, err := parseReport(r.Layout, file)
	if err != nil {
		return err
	}
	for _, n := range report.Notices {
		line := Line{
			Type: Type(n.Kind), OrderNo: OrderIn(n.EndToEndID), ChannelRef: report.Ref(n), Amount: n.Amount,
			Fee:  n.Amount.Currency.Of(0),
			Text: strings.Join(strings.Fields(n.Reason.Code+" "+cmp.Or(n.Reason.Text, n.Reason.Meaning())), " "),
		}
		if report.Date != "" {
			line.Time = report.Date.Start(r.Zone)
		}
		if !r.use(line) {
			return errUnwanted
		}
	}
	return r.ended(Statement{From: report.Date, Through: report.Date, Interim: true})
}
