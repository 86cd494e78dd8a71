package bankfolder

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
	"time"

	"go.uber.org/zap"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/payments/remittance"
)

// heldFor is how long a file that a pause or a freeze keeps back is left alone, as each try reads all its orders.
const heldFor = 15 * time.Second

// stagedName has the channel, since several may share the folder, then the delivery's stamp and the file's own name.
var stagedName = regexp.MustCompile(`^\.([^.]+)\.(\d{1,18})\.((rmt_\w+)\.\w+)\.part$`)

// Outbox writes each of a bank's ready remittances to its folder, exactly once.
//
// The bank's transfer may remove a file the moment it appears, so the folder cannot tell what has been written.
// Instead the file is staged under a hidden name within the transaction of its hand-over, which happens once, and
// gets its real name after that has committed. The rename uses the staged file up.
type Outbox struct {
	Folder
	Remittances *remittance.Service
	Now         func() time.Time
	Log         *zap.Logger

	gathered  time.Time // the last of the times in GatherAt that this worker has seen to
	heldUntil map[id.Remittance]time.Time
}

// Send is one round.
func (out *Outbox) Send(ctx context.Context) error {
	root, err := out.open(out.Out)
	if err != nil {
		return err
	}
	defer root.Close()
	if out.heldUntil == nil {
		out.heldUntil = map[id.Remittance]time.Time{}
	}
	return errors.Join(out.gather(ctx), out.handOver(ctx, root), out.publishStaged(ctx, root))
}

func (out *Outbox) handOver(ctx context.Context, root *os.Root) (failures error) {
	ready, err := out.Remittances.Ready(ctx, out.Tenant, out.Channel)
	if err != nil {
		return err
	}
	maps.DeleteFunc(out.heldUntil, func(file id.Remittance, _ time.Time) bool { return !slices.Contains(ready, file) })
	stage := func(attempt remittance.Delivery, name string, content []byte) error {
		return writeDurably(root, fmt.Sprintf(".%s.%d.%s.part", out.Channel, attempt.Stamp, name), content)
	}
	for _, file := range ready {
		until, wasHeld := out.heldUntil[file]
		if out.Now().Before(until) {
			continue
		}
		switch err := out.Remittances.BeginDelivery(ctx, access.System(out.Tenant), file, stage); {
		case isDecline(err):
			out.heldUntil[file] = out.Now().Add(heldFor)
			if !wasHeld {
				out.logOf(file).Info("a remittance is not written to the folder for now", zap.Error(err))
			}
		case err != nil:
			failures = errors.Join(failures, fmt.Errorf("hand over %s: %w", file, err))
		}
	}
	return failures
}

func (out *Outbox) logOf(file id.Remittance) *zap.Logger {
	return out.logTo(out.Log).With(zap.Stringer("remittance_id", file))
}

// publishStaged also finishes what a worker left when it stopped.
func (out *Outbox) publishStaged(ctx context.Context, root *os.Root) (failures error) {
	entries, err := fs.ReadDir(root.FS(), ".")
	if err != nil {
		return err
	}
	for _, entry := range entries {
		parts := stagedName.FindStringSubmatch(entry.Name())
		if len(parts) == 0 || parts[1] != out.Channel {
			continue
		}
		stamp, _ := strconv.ParseInt(parts[2], 10, 64) // The pattern allows only digits, and not too many.
		attempt := remittance.Delivery{File: id.Remittance(parts[4]), Stamp: stamp}
		failures = errors.Join(failures, out.publish(ctx, root, attempt, entry.Name(), parts[3]))
	}
	return failures
}

func (out *Outbox) publish(ctx context.Context, root *os.Root, attempt remittance.Delivery, staged, name string) error {
	give := func() error {
		if err := root.Chmod(staged, fileMode); err != nil {
			return unlessGone(err)
		}
		if err := root.Rename(staged, name); err != nil {
			return unlessGone(err)
		}
		out.logOf(attempt.File).Info("a remittance was written to the folder")
		return syncFolder(root)
	}
	discard := func(why string) error {
		if err := root.Remove(staged); err != nil {
			return unlessGone(err)
		}
		out.logOf(attempt.File).Warn("a remittance's staged copy was discarded", zap.String("reason", why))
		return nil
	}
	return out.Remittances.EndDelivery(ctx, access.System(out.Tenant), attempt, give, discard)
}

func writeDurably(root *os.Root, name string, content []byte) error {
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, stagedMode)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	return errors.Join(err, file.Sync(), file.Close(), syncFolder(root))
}

func syncFolder(root *os.Root) error {
	folder, err := root.Open(".")
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}
