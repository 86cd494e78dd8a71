package sandbox

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
)

const (
	stateFile          = "sandbox.db"
	lockTimeout        = time.Second
	maxWritesPerCommit = 256
)

// bucket names one table of the store. Its values are JSON.
type bucket string

const (
	ordersBucket    bucket = "orders"    // By order number.
	linesBucket     bucket = "lines"     // By date, then sequence.
	callbacksBucket bucket = "callbacks" // By due time, then sequence.
	actionsBucket   bucket = "actions"   // By due time, then sequence.
	tokensBucket    bucket = "tokens"    // The number of the order that saved each.
	evidenceBucket  bucket = "evidence"  // By the payment's number.
)

// store is the provider's durable state. One goroutine applies all writes, one after another, and those that
// arrive while a commit is in flight share the next. The Batch of bbolt groups by a timer instead, which delays
// a lone write and falls behind on a disk slower than the timer.
type store struct {
	db      *bbolt.DB
	now     func() time.Time
	writes  chan write
	closing chan struct{}
	writer  sync.WaitGroup
	// close finishes the commit in flight and releases the file. Only its first call does anything.
	close func() error
}

type write struct {
	apply  func(*txn) error
	result chan error
}

func openStore(dir string, now func() time.Time) (*store, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("create the state folder: %w", err)
	}
	db, err := bbolt.Open(filepath.Join(dir, stateFile), 0o600, &bbolt.Options{Timeout: lockTimeout})
	if errors.Is(err, bolterrors.ErrTimeout) {
		return nil, fmt.Errorf("%s is in use by another sandbox", dir)
	}
	if err != nil {
		return nil, fmt.Errorf("open the state in %s: %w", dir, err)
	}
	if err := db.Update(createBuckets); err != nil {
		return nil, errors.Join(err, db.Close())
	}

	s := &store{db: db, now: now, writes: make(chan write), closing: make(chan struct{})}
	s.writer.Go(s.applyWrites)
	s.close = sync.OnceValue(func() error {
		close(s.closing)
		s.writer.Wait()
		return db.Close()
	})
	return s, nil
}

func createBuckets(tx *bbolt.Tx) error {
	for _, name := range []bucket{
		ordersBucket, linesBucket, callbacksBucket, actionsBucket, tokensBucket, evidenceBucket,
	} {
		if _, err := tx.CreateBucketIfNotExists([]byte(name)); err != nil {
			return fmt.Errorf("create bucket %s: %w", name, err)
		}
	}
	return nil
}

// view runs read on a snapshot of the committed state.
func (s *store) view(read func(*txn) error) error {
	err := s.db.View(func(tx *bbolt.Tx) error { return read(&txn{bolt: tx, now: s.now()}) })
	if errors.Is(err, bolterrors.ErrDatabaseNotOpen) {
		return errShuttingDown
	}
	return err
}

// update runs apply alone against the latest state, and returns once its writes are on disk. To refuse, apply
// returns an error before its first write. An error after that fails every update that shares the commit.
func (s *store) update(apply func(*txn) error) error {
	w := write{apply: apply, result: make(chan error, 1)}
	select {
	case s.writes <- w:
		return <-w.result
	case <-s.closing:
		return errShuttingDown
	}
}

func (s *store) applyWrites() {
	for {
		select {
		case first := <-s.writes:
			s.commit(s.gather(first))
		case <-s.closing:
			return
		}
	}
}

// gather adds to first the writes that are already waiting.
func (s *store) gather(first write) []write {
	batch := []write{first}
	for len(batch) < maxWritesPerCommit {
		select {
		case next := <-s.writes:
			batch = append(batch, next)
		default:
			return batch
		}
	}
	return batch
}

var (
	errNothingWritten = errors.New("nothing to commit")
	errRolledBack     = errors.New("the commit was rolled back")
)

func (s *store) commit(batch []write) {
	results := make([]error, len(batch))
	err := s.db.Update(func(tx *bbolt.Tx) error {
		written := false
		for i, w := range batch {
			t := &txn{bolt: tx, now: s.now()}
			results[i] = w.apply(t)
			if results[i] != nil && t.written {
				// Only the text is passed on: a neighbor must not take this error for its own refusal.
				return fmt.Errorf("%w: %s", errRolledBack, results[i].Error())
			}
			written = written || t.written
		}
		if !written {
			return errNothingWritten // Rolling back spares the fsync.
		}
		return nil
	})
	for i, w := range batch {
		if err == nil || errors.Is(err, errNothingWritten) {
			w.result <- results[i]
		} else {
			w.result <- err
		}
	}
}

// txn is one caller's share of a database transaction.
type txn struct {
	bolt    *bbolt.Tx
	now     time.Time
	written bool
}

func (t *txn) bucket(name bucket) *bbolt.Bucket {
	return t.bolt.Bucket([]byte(name))
}

func (t *txn) remove(name bucket, key []byte) error {
	t.written = true
	if err := t.bucket(name).Delete(key); err != nil {
		return fmt.Errorf("delete from %s: %w", name, err)
	}
	return nil
}

// nextKey returns a new key that starts with prefix and sorts after all earlier ones that do.
func (t *txn) nextKey(name bucket, prefix []byte) ([]byte, error) {
	t.written = true
	sequence, err := t.bucket(name).NextSequence()
	if err != nil {
		return nil, fmt.Errorf("number a record of %s: %w", name, err)
	}
	return binary.BigEndian.AppendUint64(prefix, sequence), nil
}

func put[T any](t *txn, name bucket, key []byte, record T) error {
	t.written = true
	value, err := json.Marshal(record)
	if err != nil {
		return fmt.Errorf("encode a record of %s: %w", name, err)
	}
	if err := t.bucket(name).Put(key, value); err != nil {
		return fmt.Errorf("write to %s: %w", name, err)
	}
	return nil
}

func decode[T any](value []byte) (T, error) {
	var record T
	if err := json.Unmarshal(value, &record); err != nil {
		return record, fmt.Errorf("decode a stored %T: %w", record, err)
	}
	return record, nil
}
