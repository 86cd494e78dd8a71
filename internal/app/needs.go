package app

import (
	"go.temporal.io/sdk/client"

	"github.com/payloom/payloom/internal/notify"
)

// MostConnections returns how many connections to the primary one process may open.
func (o Options) MostConnections() int {
	o.fillDefaults()
	const fixed = reservedConnections + controlConnections + limitsConnections + notify.Connections
	return int(o.Connections+o.ledgerConnections()) + fixed
}

func (o Options) ledgerConnections() int32 {
	return int32(o.Batching.Lanes + o.Capacity.Batches + spareLedgerConnections)
}

// ConnectTemporal returns a client that reaches Temporal as the platform does.
func (o Options) ConnectTemporal() (client.Client, error) {
	o.fillDefaults()
	return ConnectTemporal(o.TemporalAddress, o.Namespace, o.Log, o.TemporalAccess.apply, traced(o.Tracer))
}
