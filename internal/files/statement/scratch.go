package statement

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"os"
)

// errScratch marks a failure of our own disk, which is no fault of the statement.
var errScratch = errors.New("use a temporary file")

// scratch is a temporary file for what grows with a statement. It is made at the first write.
type scratch struct{ file *os.File }

func (s *scratch) writeAt(data []byte, offset int64) (err error) {
	if s.file == nil {
		if s.file, err = os.CreateTemp("", "payloom-scratch-"); err == nil {
			err = os.Remove(s.file.Name()) // Unlinked at once, the file goes with the process however that ends.
		}
	}
	if err == nil {
		_, err = s.file.WriteAt(data, offset)
	}
	if err != nil {
		return fmt.Errorf("%w: %w", errScratch, err)
	}
	return nil
}

// readAt gives zeros for whatever has not been written.
func (s *scratch) readAt(into []byte, offset int64) error {
	clear(into)
	if s.file == nil {
		return nil
	}
	if _, err := s.file.ReadAt(into, offset); err != nil && !errors.Is(err, io.EOF) {
		return fmt.Errorf("%w: %w", errScratch, err)
	}
	return nil
}

func (s *scratch) close() {
	if s.file != nil {
		_ = s.file.Close() // Nothing in it is wanted any more.
	}
}

const tapeInMemory = 256 << 10

// tape keeps pieces of bytes one after another. Only the latest are in memory.
type tape struct {
	scratch
	written int64
	latest  []byte
}

func (t *tape) size() int64 { return t.written + int64(len(t.latest)) }

func (t *tape) add(piece []byte) error {
	if len(t.latest)+len(piece) > tapeInMemory {
		if err := t.writeAt(t.latest, t.written); err != nil {
			return err
		}
		t.written, t.latest = t.size(), t.latest[:0]
	}
	t.latest = append(t.latest, piece...)
	return nil
}

// read copies out the piece that begins at offset.
func (t *tape) read(piece []byte, offset int64) error {
	if offset < t.written {
		return t.readAt(piece, offset)
	}
	copy(piece, t.latest[offset-t.written:])
	return nil
}

const (
	tallyInMemory = 20_000
	// A slot has a digest and its count. A third of them stay free, so that a search is short.
	tallySlots, slotSize = MaxLines * 3 / 2, 8 + 4
)

// tally counts how often each digest has come. The first are in memory, and the rest in a hash table on disk.
type tally struct {
	scratch
	first map[[8]byte]uint32
	seed  maphash.Seed // keeps a file from choosing digests that crowd together
}

// add counts a digest once more, and returns its count.
func (t *tally) add(digest [8]byte) (uint32, error) {
	if t.first == nil {
		t.first, t.seed = map[[8]byte]uint32{}, maphash.MakeSeed()
	}
	if t.first[digest] > 0 || len(t.first) < tallyInMemory {
		t.first[digest]++
		return t.first[digest], nil
	}
	// The search ends, because a file has fewer lines than there are slots.
	for place := maphash.Comparable(t.seed, digest); ; place++ {
		var slot [slotSize]byte
		offset := int64(place%tallySlots) * slotSize
		if err := t.readAt(slot[:], offset); err != nil {
			return 0, err
		}
		if count := binary.BigEndian.Uint32(slot[8:]); count == 0 || [8]byte(slot[:8]) == digest {
			return count + 1, t.writeAt(binary.BigEndian.AppendUint32(digest[:], count+1), offset)
		}
	}
}
