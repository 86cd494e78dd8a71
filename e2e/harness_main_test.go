package e2e

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"os"
	"runtime/debug"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/zap"

	"github.com/payloom/payloom/api/apitest"
	"github.com/payloom/payloom/internal/app"
	"github.com/payloom/payloom/internal/dev/devstack"
	"github.com/payloom/payloom/internal/dev/pgtest"
	"github.com/payloom/payloom/worker"
)

const (
	patience = apitest.Patience
	// The tests mostly wait, so more of them run at once than there are cores. -parallel overrides it.
	testsAtOnce = "8"
)

// scratch is the folder of the shared Temporal and of the built program.
var scratch *devstack.Stack

func TestMain(m *testing.M) { pgtest.Main(suite{m}) }

type suite struct{ tests *testing.M }

func (s suite) Run() (code int) {
	debug.SetGCPercent(400) // as the program does
	var err error
	if scratch, err = devstack.OpenTemp(nil); err == nil {
		err = flag.Set("test.parallel", testsAtOnce)
		code = s.tests.Run()
		stopBrowser()
		err = cmp.Or(err, scratch.Close())
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return code
}

var sharedTemporal = sync.OnceValues(func() (*devstack.Temporal, error) {
	ctx := context.Background() // The server outlives the test that happens to start it.
	server, err := scratch.StartDisposableTemporal(ctx)
	if err != nil {
		return nil, err
	}
	temporal, err := app.ConnectTemporal(server.Address, app.DefaultNamespace, zap.NewNop())
	if err != nil {
		return nil, err
	}
	defer temporal.Close()
	return server, worker.RegisterSearchAttributes(ctx, temporal, app.DefaultNamespace)
})

// aheadOfADeadline is for a test that must get something done before a deadline of its own setting.
// If a busy machine makes it late, it gets another try with a longer lead.
func aheadOfADeadline(t *testing.T, try func(lead time.Duration) (inTime bool)) {
	t.Helper()
	for _, lead := range []time.Duration{3 * time.Second, 10 * time.Second, time.Minute} {
		if try(lead) {
			return
		}
	}
	require.FailNow(t, "no lead was long enough")
}

// orZero reads a nullable field.
func orZero[T any](field *T) T { return *cmp.Or(field, new(T)) }
