package main

import (
	"os"
	"runtime/debug"
)

// Soft limits on memory. An API's is higher, because under a flood its connections' stacks take a third of it.
const softLimit, apiSoftLimit = 200 << 20, 225 << 20

// tuneMemory trades memory that a server has to spare for fewer collections, up to a soft limit.
// The runtime's own variables take precedence.
func tuneMemory(limit int64) {
	const growthPercent = 400
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(growthPercent)
	}
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(limit)
	}
}
