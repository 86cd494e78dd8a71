package telemetry

var standbyPassedOver = counter("payloom_standby_fallbacks_total",
	"Reads that went to the primary because the standby lagged or failed.").WithLabelValues()

// StandbyPassedOver counts a read that the standby could not serve.
func StandbyPassedOver() { standbyPassedOver.Inc() }
