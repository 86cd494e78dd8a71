package api

import (
	"strconv"
	"time"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/payments/remittance"
)

func (s *Server) bankEndpoints() map[string]endpoint {
	return map[string]endpoint{
		"listInTransit":        list(s.Reconcile.ListInTransit),
		"createRemittance":     create(s.Remittances.Create),
		"listRemittances":      list(s.Remittances.List),
		"getRemittance":        get(s.Remittances.Get),
		"listRemittanceOrders": listWithin(s.Remittances.ListOrders),
		"voidRemittance":       act(s.Remittances.Void),
		"exportRemittance":     withID(s.exportRemittance),
	}
}

func (s *Server) exportRemittance(c *call, wanted id.Remittance) error {
	file, err := s.Remittances.File(c.ctx, c.actor, wanted)
	if err != nil {
		return err
	}
	taken, err := s.Remittances.Get(c.ctx, c.actor, wanted)
	if err != nil {
		return err
	}
	c.w.Header().Set("Payloom-Downloads", strconv.Itoa(taken.Downloads))
	c.w.Header().Set("Payloom-Handed-Over-By", taken.HandedOverBy)
	c.w.Header().Set("Payloom-Handed-Over-At", taken.HandedOverAt.UTC().Format(time.RFC3339))
	c.w.Header().Set("Cache-Control", "no-store")
	c.w.Header().Set("Content-Length", strconv.Itoa(len(file)))
	_, err = c.attachment(remittance.DownloadName(taken), remittance.ContentType(taken)).Write(file)
	return err
}
