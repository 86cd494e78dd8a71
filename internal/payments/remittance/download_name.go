package remittance

import (
	"time"

	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/files/filename"
)

// DownloadName is [FileName] for a person, who must tell one bank's file from another's.
func DownloadName(of wire.Remittance) string {
	made := of.CreatedAt.UTC().Format(time.DateOnly)
	return filename.Of("payouts", of.Channel, string(of.Currency), made) + "-" + FileName(of)
}
