package reconcile

import (
	"cmp"
	"strconv"

	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/files/filename"
	"github.com/payloom/payloom/internal/files/statement"
)

// Other formats come in several kinds of file, so an upload of one is given no extension.
var extensions = map[statement.Format]string{
	statement.CSV: ".csv", statement.XLSX: ".xlsx", statement.Stripe: ".csv",
	statement.Camt052: ".xml", statement.Camt053: ".xml", statement.Camt054: ".xml", statement.Pain002: ".xml",
	statement.MT940: ".sta", statement.BAI2: ".bai", statement.OFX: ".ofx", statement.NACHA: ".ach",
}

var downloadExtensions = map[statement.Format]string{
	statement.PayPal: ".json", statement.Alipay: ".zip", statement.WeChatPay: ".csv",
}

// OriginalName names one of a statement's files, which are counted from 1.
func OriginalName(kept wire.ChannelStatement, file int) string {
	var part string
	if len(kept.Files) > 1 {
		part = strconv.Itoa(file)
	}
	format := statement.Format(kept.Files[file-1].Format)
	extension := extensions[format]
	if kept.Source == wire.StatementSourceDownload {
		extension = cmp.Or(extension, downloadExtensions[format])
	}
	days := filename.Days(cmp.Or(kept.From, kept.Date), cmp.Or(kept.Through, kept.Date))
	return filename.Of("statement", kept.Channel, days, kept.ID.String(), part) + extension
}
