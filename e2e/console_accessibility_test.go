package e2e

import (
	"context"
	"crypto/sha256"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var screenshots = flag.String("screenshots", "", "a folder for pictures of the console's pages")

const (
	axeVersion = "4.14.1"
	axeSHA256  = "29348999450cdf2849a8e70b7912fc2da85a849da39c0d0d5394f51d4a9ed95c" // of axe.min.js
)

// axeSource returns axe-core, which npm fetches once. Without it the test is skipped, or fails in CI.
func axeSource(t *testing.T) string {
	cache, err := os.UserCacheDir()
	require.NoError(t, err)
	path := filepath.Join(cache, "payloom", "axe-core-"+axeVersion+".js")
	source, err := os.ReadFile(path)
	if err != nil {
		fetch := exec.CommandContext(t.Context(), "sh", "-c",
			`npm pack --silent "axe-core@$0" >/dev/null && tar -xzOf ./*.tgz package/axe.min.js`, axeVersion)
		fetch.Dir, fetch.Stderr = t.TempDir(), t.Output()
		if source, err = fetch.Output(); err != nil && os.Getenv("CI") == "" {
			t.Skipf("this needs npm, or axe.min.js as %s: %v", path, err)
		}
		require.NoError(t, err, "fetch axe-core with npm")
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
		require.NoError(t, os.WriteFile(path+".part", source, 0o644))
		require.NoError(t, os.Rename(path+".part", path))
	}
	require.Equal(t, axeSHA256, fmt.Sprintf("%x", sha256.Sum256(source)), "the digest of %s", path)
	return string(source)
}

// look is one way of seeing a page. The first runs all of axe's rules, and the others those that they could change.
type look struct {
	name, scheme string
	width        int64
	rules        string
}

const (
	everyRule   = `["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa", "best-practice"]`
	colourRules = `["color-contrast", "link-in-text-block"]`
	phoneRules  = `["target-size", "scrollable-region-focusable", "link-name", "button-name", "color-contrast",
		"link-in-text-block"]`
)

// The first two have both schemes and both widths between them.
var looks = []look{
	{"desktop-light", "light", desktopWidth, everyRule},
	{"phone-dark", "dark", phoneWidth, phoneRules},
	{"desktop-dark", "dark", desktopWidth, colourRules},
	{"phone-light", "light", phoneWidth, phoneRules},
}

// looksToCheck leaves the other two to CI, -slow and -screenshots.
func looksToCheck() []look {
	if *slow || *screenshots != "" || os.Getenv("CI") != "" {
		return looks
	}
	return looks[:2]
}

// findFaults checks the page, and then each of its dialogs while that is open.
const findFaults = `(async () => {
	const faults = [];
	const check = async (part) => {
		const {violations} = await axe.run(part, {runOnly: %s, resultTypes: ["violations"], preload: false});
		for (const {id, nodes: [first, ...others]} of violations) {
			faults.push(id + " at " + first.html.slice(0, 120) + " and " + others.length + " more: " + first.failureSummary);
		}
	};
	const overflows = (box) => box.scrollWidth > box.clientWidth;
	if (overflows(document.documentElement)) faults.push("the page is wider than the window");
	await check(document);
	for (const dialog of document.querySelectorAll("dialog[popover]")) {
		dialog.showPopover();
		if (overflows(dialog)) faults.push("the dialog " + dialog.id + " is too wide");
		await check(dialog);
		dialog.hidePopover();
	}
	return faults;
})()`

// inspect expects that the open page is accessible, and fits its window, in each look.
func (p tab) inspect(axe, name string) {
	p.t.Helper()
	p.do(chromedp.Evaluate[chromedp.Void](axe))
	for _, each := range looksToCheck() {
		p.do(chromedp.EmulateViewport(each.width, windowHeight), prefer(each.scheme))
		if *screenshots != "" {
			p.savePicture(each.name + "-" + name + ".png")
		}
		script := fmt.Sprintf(findFaults, each.rules)
		for _, fault := range perform(p, chromedp.Evaluate[[]string](script, chromedp.EvalAwaitPromise)) {
			assert.Failf(p.t, "a page is not accessible", "%s, %s: %s", name, each.name, fault)
		}
	}
}

// photograph saves the open page in every look if -screenshots names a folder, and leaves the tab in the last.
func (p tab) photograph(name string) {
	if *screenshots == "" {
		return
	}
	for _, each := range looks {
		p.do(chromedp.EmulateViewport(each.width, windowHeight), prefer(each.scheme))
		p.savePicture(each.name + "-" + name + ".png")
	}
}

func (p tab) savePicture(name string) {
	require.NoError(p.t, os.WriteFile(filepath.Join(*screenshots, name), perform(p, chromedp.FullScreenshot(100)), 0o600))
}

func prefer(scheme string) chromedp.Action[chromedp.Void] {
	return chromedp.Func(func(ctx context.Context, target *chromedp.Target) error {
		_, err := cdp.Call(ctx, target, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
			Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
		})
		return err
	})
}
