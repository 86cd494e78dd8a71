package e2e

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/slicex"
)

var (
	markdownLink = regexp.MustCompile(`\]\(([^)#:]*)(?:#([^)]*))?\)`)
	heading      = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInAnchor  = regexp.MustCompile(`[^\pL\pN_ -]`)
)

// pagesIn returns the Markdown files in a folder of the repository, and in the folders below it.
func pagesIn(t *testing.T, folder string) (pages []string) {
	require.NoError(t, fs.WalkDir(os.DirFS(".."), folder, func(name string, _ fs.DirEntry, err error) error {
		if path.Ext(name) == ".md" {
			pages = append(pages, name)
		}
		return err
	}))
	require.NotEmpty(t, pages, folder)
	return pages
}

func TestTheManualListsEveryPage(t *testing.T) {
	t.Parallel()
	const index = "README.md"
	listed := map[string]bool{path.Join("docs", index): true}
	pages := pagesIn(t, "docs")
	for _, page := range pages {
		if path.Base(page) != index {
			continue
		}
		for _, link := range markdownLink.FindAllStringSubmatch(repositoryFile(t, page), -1) {
			listed[path.Join(path.Dir(page), link[1])] = true
		}
	}
	for _, page := range pages {
		assert.True(t, listed[page], "no %s under docs/ lists %s", index, page)
	}
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	t.Parallel()
	root := os.DirFS("..")
	read := func(page string) string { return repositoryFile(t, page) }
	for _, page := range append(pagesIn(t, "docs"), "README.md", "CHANGELOG.md") {
		for _, link := range markdownLink.FindAllStringSubmatch(read(page), -1) {
			target := page
			if link[1] != "" {
				target = path.Join(path.Dir(page), link[1])
			}
			_, err := fs.Stat(root, target)
			if !assert.NoError(t, err, "a link in %s", page) || link[2] == "" {
				continue
			}
			anchors := slicex.Map(heading.FindAllStringSubmatch(read(target), -1), func(found []string) string {
				return strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(found[1]), ""), " ", "-")
			})
			assert.Contains(t, anchors, link[2], "a link from %s to %s", page, target)
		}
	}
}
