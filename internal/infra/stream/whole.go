package stream

import (
	"io"
	"os"
)

// Whole makes a file on disk before it is sent, so that a failure can still be told, and a slow reader keeps no
// database connection.
func Whole(write func(io.Writer) error, send func(*io.SectionReader) error) error {
	file, err := os.CreateTemp("", "payloom-export-")
	if err != nil {
		return err
	}
	defer file.Close()
	// With no name, it cannot outlive the process.
	if err := os.Remove(file.Name()); err != nil {
		return err
	}
	if err := write(file); err != nil {
		return err
	}
	size, err := file.Seek(0, io.SeekCurrent)
	if err != nil {
		return err
	}
	return send(io.NewSectionReader(file, 0, size))
}
