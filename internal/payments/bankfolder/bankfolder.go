// Package bankfolder owns the folders through which a bank's own file transfer brings statements and takes remittances.
//
// Any number of workers may watch the same folders, and stop at any moment. A file's place says how far it has got,
// each move is one rename, and each step before a move can be repeated.
package bankfolder

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"go.uber.org/zap"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/infra/idempotency"
)

// Statements and remittances name people and their accounts. The bank's transfer reads them as one of our group.
const folderMode, fileMode, stagedMode fs.FileMode = 0o750, 0o640, 0o600

// Terms are what the configuration says of a bank's folders. Either folder may be empty.
type Terms struct {
	In, Out string
	// Quiet is how long a file must stay as it is to count as complete.
	Quiet time.Duration
	// GatherAt are the times of day at which waiting payouts are gathered, in ascending order.
	GatherAt   []time.Duration
	Currencies []money.Currency // that the bank pays in
}

// Folder is one bank channel's folders.
type Folder struct {
	Terms
	Tenant  id.Tenant
	Channel string
	Zone    *time.Location
}

// once returns the idempotency request for a step. No header can spell its key, which begins with a line break.
func (f Folder) once(step string) (*idempotency.Request, error) {
	name := fmt.Sprintf("\nfolder/%s/%x", f.Channel, sha256.Sum256([]byte(step)))
	return idempotency.NewRequest(idempotency.Key{Tenant: f.Tenant, Name: name}, "folder", []byte("{}"))
}

func (f Folder) logTo(log *zap.Logger) *zap.Logger { return log.With(zap.String("channel", f.Channel)) }

// open does not make a folder that is missing: that would hide a volume which is not mounted.
func (f Folder) open(path string) (*os.Root, error) {
	root, err := os.OpenRoot(path)
	if err != nil {
		return nil, fmt.Errorf("open the folder of %s: %w", f.Channel, err)
	}
	return root, nil
}

// unlessGone passes over a file that another worker has moved.
func unlessGone(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
