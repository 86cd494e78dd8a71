// Package cpuprofile records where this process spends its CPU time.
package cpuprofile

import (
	"errors"
	"os"
	"runtime/pprof"
)

// Record runs work, and writes its CPU profile to path if there is one.
func Record(path string, work func() error) (err error) {
	if path == "" {
		return work()
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	if err := pprof.StartCPUProfile(file); err != nil {
		return err
	}
	defer pprof.StopCPUProfile()
	return work()
}
