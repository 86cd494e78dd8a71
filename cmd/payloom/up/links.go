package up

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"regexp"
	"strconv"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/dev/devstack"
	"github.com/payloom/payloom/internal/payments/checkouts"
)

// A folder may have run on other ports before. Its links are known by their paths, behind this.
const anyLocalPort = `^http://127\.0\.0\.1:\d+`

const payPages = anyLocalPort + `(/pay/)`

var (
	checkoutPages = regexp.MustCompile(anyLocalPort + `(` + checkouts.Root + `[a-z2-7]{26}(?:/\d+)?)$`)
	callbacks     = regexp.MustCompile(anyLocalPort + `(/callbacks/` + Channel + `)$`)
)

// listenForSandbox takes the port of the last run if it is free, so that the pay links which were handed out still work.
func (l *Local) listenForSandbox() (net.Listener, error) {
	path, preferred := filepath.Join(l.stack.Dir(), "sandbox-port"), l.ports.sandbox
	stored, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if last, err := strconv.ParseUint(string(stored), 10, 16); err == nil {
		preferred = int(last)
	}
	listener, err := devstack.Listen(preferred)
	if err != nil {
		return nil, err
	}
	port := netip.MustParseAddrPort(listener.Addr().String()).Port()
	if err := writePrivately(path, strconv.Itoa(int(port))); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	return listener, nil
}

// forward returns where one of the API's addresses is now. The sandbox has kept those that its orders came with.
func (l *Local) forward(address string) string {
	for _, known := range []*regexp.Regexp{checkoutPages, callbacks} {
		if parts := known.FindStringSubmatch(address); parts != nil {
			return l.URL + parts[1]
		}
	}
	return address
}

// moveLinks points the stored links that a buyer can still use at this run's ports.
func (l *Local) moveLinks(ctx context.Context) error {
	var batch pgx.Batch
	for table, open := range map[string]string{"orders": "paying", "payment_methods": "pending"} {
		batch.Queue(`
			UPDATE `+table+` SET next_action = next_action ||
				jsonb_build_object('url', regexp_replace(next_action ->> 'url', $4, $5 || '\1'))
			WHERE tenant = $1 AND channel = $2 AND status = $3
				AND next_action ->> 'url' ~ $4 AND NOT starts_with(next_action ->> 'url', $5 || '/')`,
			Tenant, Channel, open, payPages, l.SandboxURL)
	}
	if l.options.Config.Checkout.URL == "" {
		batch.Queue(`
			UPDATE checkouts SET url = regexp_replace(url, $1, $2 || '\1')
			WHERE url ~ $1 AND NOT starts_with(url, $2 || '/')`, checkoutPages.String(), l.URL)
	}
	if err := l.Platform.DB.InTx(ctx, func(tx pgx.Tx) error { return tx.SendBatch(ctx, &batch).Close() }); err != nil {
		return fmt.Errorf("move the buyers' links to this run's ports: %w", err)
	}
	return nil
}
