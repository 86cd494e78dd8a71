package sellers

import (
	"time"

	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/files/filename"
)

// PayoutFileName names the file of a payout's items.
func PayoutFileName(payout wire.Order, zone *time.Location) string {
	return filename.Of("payout-items", payout.Reference, payout.ID.String(),
		string(calendar.DateOf(payout.CreatedAt, zone)))
}
