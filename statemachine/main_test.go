package statemachine

import (
	"flag"
	"os"
	"runtime/debug"
	"testing"
)

var depth = flag.Int("depth", 10, "how many events the walk goes deep")

func TestMain(m *testing.M) {
	debug.SetGCPercent(400) // The walks make little but garbage, and would spend half of their time collecting it.
	os.Exit(m.Run())
}
