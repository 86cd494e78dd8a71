package drill

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
)

// mostBacklog is less than one burst, so that a burst is nearly through before more is asked.
const mostBacklog = 20

// backlog counts the first tenant's open orders that the sandbox has not taken. They wait for the platform itself,
// but for the few that a story is about to decide or cure.
const backlog = `
	SELECT count(*) FROM orders o WHERE tenant = $1 AND status IN ('created', 'paying') AND NOT EXISTS (
		SELECT FROM exchanges WHERE order_id = o.id AND operation = 'send' AND answer <> 'unsent')`

// awaitRoom holds a client back while the platform is behind. Most stories do not wait for their orders, so a slow
// machine would otherwise get ever more of them, and each fault would take longer to recover from than the last.
func (d *drill) awaitRoom(ctx context.Context) error {
	// One client looks at a time, and what it has seen holds for those right behind it.
	const fresh = 500 * time.Millisecond
	d.pacing.Lock()
	defer d.pacing.Unlock()
	if time.Since(d.hadRoom) < fresh {
		return nil
	}
	return d.cluster.inDatabase(ctx, "wait for the backlog", func(ctx context.Context, conn *pgx.Conn) error {
		var waiting int
		if err := conn.QueryRow(ctx, backlog, d.first.name).Scan(&waiting); err != nil {
			return err
		}
		if waiting > mostBacklog {
			return fmt.Errorf("%d orders wait for the platform", waiting)
		}
		d.hadRoom = time.Now()
		return nil
	})
}
