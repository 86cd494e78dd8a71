package reconcile

import (
	"context"
	"regexp"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/files/payfile"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// A NACHA batch's reference is looked for among the files of this many days before a statement.
const namedWithinDays = 60

// messageID requires the version digit of our IDs, since it is looked for in text whose spaces are removed.
var messageID = regexp.MustCompile(`RMT_?(0[0-9A-HJKMNP-TV-Z]{9}[EF][0-9A-HJKMNP-TV-Z]{15})`)

// fileNames has recent remittances by their NACHA references, which are the ends of their IDs.
type fileNames struct {
	byReference map[string]id.Remittance
	length      int
}

func newFileNames(files []id.Remittance) fileNames {
	names := fileNames{byReference: make(map[string]id.Remittance, len(files))}
	for _, file := range files {
		reference := payfile.BatchReference(file)
		names.byReference[reference], names.length = file, len(reference)
	}
	return names
}

func loadFileNames(ctx context.Context, q postgres.Querier, run Run) (fileNames, error) {
	first, _ := run.days()
	files, err := postgres.All(ctx, q, pgx.RowTo[id.Remittance],
		`SELECT id FROM remittances WHERE tenant = $1 AND channel = $2 AND created_at >= $3::date`,
		run.Tenant, run.Channel, first.AddDays(-namedWithinDays))
	return newFileNames(files), err
}

// in returns the remittance that a debit names, if it names just one. Banks change the case and break the lines.
func (n fileNames) in(l line) (named id.Remittance) {
	if l.Amount.Minor >= 0 || l.order != "" {
		return ""
	}
	text := l.Text
	if l.Bank != nil {
		text += "|" + l.Bank.Batch.MessageID + "|" + l.Bank.Batch.PaymentInfoID
	}
	text = strings.ToUpper(strings.Join(strings.Fields(text), ""))
	var found []id.Remittance
	for _, match := range messageID.FindAllStringSubmatch(text, -1) {
		found = append(found, id.Remittance("rmt_"+strings.ToLower(match[1])))
	}
	for end := n.length; n.length > 0 && end <= len(text); end++ {
		if file, known := n.byReference[text[end-n.length:end]]; known {
			found = append(found, file)
		}
	}
	for _, file := range found {
		if named != "" && file != named {
			return ""
		}
		named = file
	}
	return named
}
