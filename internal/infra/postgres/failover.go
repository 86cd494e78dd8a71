package postgres

import (
	"context"
	"errors"
	"net"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

// failoverSettings end a statement whose caller has hung up, and let [refuseUnreplicatedCommit] hear its warning.
// A server on Windows cannot do the first, so there such a statement runs until its timeout.
const failoverSettings = `
	SET client_min_messages = warning;
	DO $$ BEGIN
		SET client_connection_check_interval = '100ms';
	EXCEPTION WHEN invalid_parameter_value THEN
	END $$`

// prepareForFailover has a pool find the primary, and acknowledge nothing that a synchronous standby lacks.
//
// A commit waits for that standby with its locks held and its rows unseen. If the wait is canceled, PostgreSQL
// reports success and shows the rows to everybody, although a failover would lose them.
func prepareForFailover(config *pgxpool.Config) {
	config.BeforeConnect = hangUpInsteadOfCanceling
	config.ConnConfig.OnNotice = refuseUnreplicatedCommit

	survives := config.ConnConfig.OnPgError
	config.ConnConfig.OnPgError = func(conn *pgconn.PgConn, failure *pgconn.PgError) bool {
		// The address may lead to the primary by now, but only a new connection finds that out.
		atStandby := failure.Code == readOnlyTransaction && conn.ParameterStatus("in_hot_standby") == "on"
		return !atStandby && survives(conn, failure)
	}
}

// seekPrimary has a URL with several hosts mean the one that takes writes, unless it says otherwise.
func seekPrimary(config *pgxpool.Config) {
	first := &config.ConnConfig.Config
	isAnother := func(next *pgconn.FallbackConfig) bool { return next.Host != first.Host || next.Port != first.Port }
	if first.ValidateConnect == nil && slices.ContainsFunc(first.Fallbacks, isAnother) {
		first.ValidateConnect = pgconn.ValidateConnectTargetSessionAttrsReadWrite
	}
}

var errNotCanceled = errors.New("the connection was hung up instead")

// hangUpInsteadOfCanceling stops the cancel request that pgx sends when a caller gives up. The server ends a
// statement as well when its client has hung up, but then lets a commit go on waiting.
// pgx has no setting for this. That request is all that a connection dials once it is established.
func hangUpInsteadOfCanceling(_ context.Context, config *pgx.ConnConfig) error {
	var socket net.Conn
	var established bool
	config.AfterConnect = func(context.Context, *pgconn.PgConn) error {
		established = true
		return nil
	}
	dial := config.DialFunc
	config.DialFunc = func(ctx context.Context, network, address string) (net.Conn, error) {
		if established {
			return nil, errors.Join(errNotCanceled, closeForWriting(socket))
		}
		dialed, err := dial(ctx, network, address)
		socket = dialed
		return dialed, err
	}
	return nil
}

// closeForWriting leaves the reading half open, so that the pool sees the session end before it opens another.
func closeForWriting(socket net.Conn) error {
	if halves, ok := socket.(interface{ CloseWrite() error }); ok {
		return halves.CloseWrite()
	}
	return socket.Close()
}

// refuseUnreplicatedCommit closes the connection if somebody else has canceled its commit's wait for the standby.
// The caller then learns what is true: that the outcome is unknown.
func refuseUnreplicatedCommit(conn *pgconn.PgConn, notice *pgconn.Notice) {
	if notice.Routine == "SyncRepWaitForLSN" { // The message itself is in the server's language.
		_ = conn.Close(context.Background()) // It is closed even if the goodbye fails.
	}
}
