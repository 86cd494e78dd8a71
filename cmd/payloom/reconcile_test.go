package main

import (
	"io"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/payments/reconcile"
)

func TestAStatementFromAPipeCanBeUploadedTwice(t *testing.T) {
	const statement = "type,order_no\n"
	reader, writer, err := os.Pipe()
	require.NoError(t, err)
	defer reader.Close()
	_, err = writer.WriteString(statement)
	require.NoError(t, err)
	require.NoError(t, writer.Close())

	var spool reconcile.Spool
	defer spool.Close()
	content, err := rereadable(reader, &spool)
	require.NoError(t, err)
	for range 2 {
		sent, err := io.ReadAll(io.NewSectionReader(content, 0, content.Size()))
		require.NoError(t, err)
		assert.Equal(t, statement, string(sent))
	}
}
