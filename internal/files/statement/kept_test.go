package statement_test

import (
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/files/statement"
)

func TestALineKeepsNoMoreOfItsRowThanItShows(t *testing.T) {
	const rows, rowSize = 200, 60_000
	file := "type,order_no,channel_ref,amount,fee,currency,time,remark\n" +
		strings.Repeat("payment,1,r,1.00,0,USD,2024-03-14T12:00:00Z,"+strings.Repeat("x", rowSize)+"\n", rows)
	heap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	before := heap()
	lines, err := readWith(file, statement.Layout{})
	require.NoError(t, err)
	assert.Less(t, heap()-before, int64(rows*rowSize/10))
	assert.Len(t, lines, rows)
	runtime.KeepAlive(file)
}
