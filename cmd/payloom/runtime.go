package main

import (
	"os"
	"runtime/debug"
)

// tuneMemory trades memory that a server has to spare for fewer collections, up to a soft limit.
// The runtime's own variables take precedence.
func tuneMemory() {
	const growthPercent, softLimit = 400, 200 << 20
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(growthPercent)
	}
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(softLimit)
	}
}
