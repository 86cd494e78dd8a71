package app

import (
	"context"

	"go.uber.org/zap"

	"github.com/payloom/payloom/internal/books/reports"
	"github.com/payloom/payloom/internal/infra/telemetry"
)

// UseStandby has reports and exports read from a standby whenever it is current. Call it before serving.
// Nothing else is given the standby, so all that decides money or seals stays on the primary.
func (p *Platform) UseStandby(ctx context.Context, url string) error {
	db, closeStandby, err := p.DB.WithStandby(ctx, url, reports.AtOnce, func(why error) {
		telemetry.StandbyPassedOver()
		p.api.Log.Warn("the standby cannot be used, so the primary is", zap.Error(why))
	})
	if err != nil {
		return err
	}
	p.onClose(closeStandby)
	p.api.Reports.ReadFrom(db)
	return nil
}
