package bank

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/payments/bankfolder"
)

const (
	defaultQuiet, minQuiet, maxQuiet = 5 * time.Second, time.Second, time.Hour
	maxGatherings                    = 24
)

// folderSettings name the folders that the bank's own file transfer fills and empties.
type folderSettings struct {
	In       string        `yaml:"in"`
	Out      string        `yaml:"out"`
	QuietFor time.Duration `yaml:"quiet_for"`
	GatherAt []string      `yaml:"gather_at"`
}

func (s *folderSettings) read(paysIn []money.Currency) (terms bankfolder.Terms, err error) {
	if s == nil {
		return terms, nil
	}
	terms = bankfolder.Terms{Quiet: cmp.Or(s.QuietFor, defaultQuiet), Currencies: paysIn}
	switch {
	case s.In == "" && s.Out == "":
		return terms, errors.New("folder needs in, out or both")
	case s.In == "" && s.QuietFor != 0:
		return terms, errors.New("folder.quiet_for needs folder.in")
	case s.Out == "" && len(s.GatherAt) > 0:
		return terms, errors.New("folder.gather_at needs folder.out")
	case terms.Quiet < minQuiet || terms.Quiet > maxQuiet:
		return terms, errors.New("folder.quiet_for must be from 1s to 1h")
	case len(s.GatherAt) > maxGatherings:
		return terms, fmt.Errorf("folder.gather_at may list at most %d times", maxGatherings)
	}
	if terms.In, err = folderPath("folder.in", s.In); err != nil {
		return terms, err
	}
	if terms.Out, err = folderPath("folder.out", s.Out); err != nil {
		return terms, err
	}
	for _, text := range s.GatherAt {
		at, err := timeOfDay("folder.gather_at", text)
		if err != nil {
			return terms, err
		}
		terms.GatherAt = append(terms.GatherAt, at)
	}
	slices.Sort(terms.GatherAt)
	return terms, nil
}

// folderPath wants a whole path, so that workers which start in different places watch the same folder.
func folderPath(setting, path string) (string, error) {
	switch {
	case path == "":
		return "", nil
	case !filepath.IsAbs(path):
		return "", fmt.Errorf("%s must be an absolute path, such as /srv/bank/in", setting)
	}
	return filepath.Clean(path), nil
}

func (c channel) Folders() bankfolder.Terms { return c.folders }
