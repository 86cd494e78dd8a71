package payfile

import (
	"github.com/moov-io/ach"

	"github.com/payloom/payloom/internal/base/wire"
)

// BatchOf names the batch that a transfer to the destination is in, since a bank may debit each batch by itself.
// It is empty if the format has one batch for all.
func (f Format) BatchOf(destination wire.Pairs) string {
	switch {
	case f != NACHA:
		return ""
	case payeeOf(destination).isCompany:
		return ach.CCD
	}
	return ach.PPD
}
