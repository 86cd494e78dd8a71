package bankfolder

import (
	"cmp"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"time"
)

// unfinishedEndings are what transfer programs add to the name of a file that they are still writing.
var unfinishedEndings = []string{".tmp", ".temp", ".part", ".partial", ".filepart", ".crdownload"}

func isUnfinished(name string) bool {
	return strings.HasPrefix(name, ".") || slices.Contains(unfinishedEndings, strings.ToLower(path.Ext(name)))
}

// filesIn lists what a folder has besides folders and unfinished files, the oldest first.
func filesIn(root *os.Root, folder string) (files []fs.FileInfo, err error) {
	entries, err := fs.ReadDir(root.FS(), folder)
	if err != nil {
		return nil, unlessGone(err)
	}
	for _, entry := range entries {
		if entry.IsDir() || isUnfinished(entry.Name()) {
			continue
		}
		file, err := root.Lstat(path.Join(folder, entry.Name()))
		if err == nil {
			files = append(files, file)
		} else if unlessGone(err) != nil {
			return nil, err
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int {
		return cmp.Or(a.ModTime().Compare(b.ModTime()), cmp.Compare(a.Name(), b.Name()))
	})
	return files, nil
}

// sighting is a file as it has been since some moment.
type sighting struct {
	file  fs.FileInfo
	since time.Time
}

// arrivals tells when files are complete. It goes by what it has seen itself, because a file's own time may be that
// of the bank's copy, or of another machine's clock.
type arrivals map[string]sighting

// complete takes a folder's files, and returns those that have not changed for the quiet time.
func (a *arrivals) complete(files []fs.FileInfo, now time.Time, quiet time.Duration) (complete []fs.FileInfo) {
	present := arrivals{}
	for _, file := range files {
		seen, known := (*a)[file.Name()]
		if !known || seen.file.Size() != file.Size() || !seen.file.ModTime().Equal(file.ModTime()) {
			seen = sighting{file: file, since: now}
		}
		if present[file.Name()] = seen; now.Sub(seen.since) >= quiet {
			complete = append(complete, file)
		}
	}
	*a = present
	return complete
}
