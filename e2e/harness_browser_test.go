package e2e

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/staff/identity/operators"
)

// The Makefile looks for the same ones, to say when these tests were skipped.
var browserNames = []string{
	"chromium", "chromium-browser", "google-chrome", "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
}

// unusedFeatures start processes that no test looks at: for each window's toolbar, and for pages that were left.
const unusedFeatures = "Translate,InitialWebUI,WebUIReloadButton,WebUIOmniboxPopup,WebUIOmniboxAimPopup," +
	"WebUIOmniboxFullPopup,PreloadTopChromeWebUI,SpareRendererForSitePerProcess,BackForwardCache,RenderDocument"

const desktopWidth, phoneWidth, windowHeight = 1280, 375, 800

// browser is a headless Chromium that can reach only this machine.
type browser struct{ ctx context.Context }

var (
	errNoBrowser = errors.New("no browser was found: install chromium to run this test")
	stopBrowser  = func() {}
)

// sharedBrowser serves every test, as starting one costs more than most journeys.
// As root, chromedp turns off the sandbox, which Chromium demands.
var sharedBrowser = sync.OnceValues(func() (browser, error) {
	installed := slices.IndexFunc(browserNames, func(name string) bool {
		_, err := exec.LookPath(name)
		return err == nil
	})
	if installed < 0 {
		return browser{}, errNoBrowser
	}
	var b browser
	b.ctx, stopBrowser = chromedp.NewContext(context.Background(), chromedp.WithAllocatorOptions(
		chromedp.ExecPath(browserNames[installed]), chromedp.DisableGPU, chromedp.WSURLReadTimeout(patience),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"),
		chromedp.Flag("disable-features", unusedFeatures),
		chromedp.Flag("force-prefers-reduced-motion", true), // A spinner would be drawn sixty times a second.
	))
	return b, chromedp.Do(b.ctx)
})

// startBrowser skips the test if none is installed.
func startBrowser(t *testing.T) browser {
	b, err := sharedBrowser()
	if errors.Is(err, errNoBrowser) {
		t.Skip(err)
	}
	require.NoError(t, err, "start the browser")
	return b
}

// tab is one person at the console, with cookies of their own. It finds things as they would, by what is written on
// them.
type tab struct {
	t   *testing.T
	ctx context.Context
	url string
}

// newTab fails the test if a page throws, or needs anything that its content security policy forbids.
func (b browser) newTab(c client) tab {
	ctx, closeTab := chromedp.NewContext(b.ctx, chromedp.WithNewBrowserContext())
	messages, ended := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(ended)
		for message, err := range messages {
			if err != nil {
				return
			}
			assert.NotEqual(c.t, chromedp.ConsoleException, message.Type, message.Text)
			assert.NotContains(c.t, message.Text, "Content Security Policy")
		}
	}()
	c.t.Cleanup(func() {
		closeTab()
		<-ended
	})
	opened := tab{c.t, ctx, c.url}
	opened.do(chromedp.EmulateViewport(desktopWidth, windowHeight))
	return opened
}

func (b browser) signedIn(c client, who operators.Created) tab {
	c.t.Helper()
	p := b.newTab(c)
	p.open("/console")
	p.fill("Email", who.Email)
	p.fill("Password", who.Password)
	p.follow("Sign in")
	p.sees("Overview")
	return p
}

func perform[T any](p tab, action chromedp.Action[T]) T {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(p.ctx, patience)
	defer cancel()
	result, err := chromedp.Run(ctx, action)
	require.NoError(p.t, err)
	return result
}

func (p tab) do(steps ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	perform(p, chromedp.Steps(steps...))
}

// load takes steps that lead to another page, and returns its status once it has loaded.
func (p tab) load(steps ...chromedp.Action[chromedp.Void]) (status int) {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(p.ctx, patience)
	defer cancel()
	response, err := chromedp.RunResponse(ctx, steps...)
	require.NoError(p.t, err)
	return int(response.Status)
}

func (p tab) open(path string) (status int) {
	p.t.Helper()
	return p.load(chromedp.Navigate(p.url + path))
}

// What can be clicked: while a dialog is open, only what is in it.
const reachable = `[...(document.querySelector("dialog:popover-open, dialog[open]") ?? document.querySelector("main"))
	.querySelectorAll("a, button, label")].filter((control) => control.checkVisibility())`

// offers returns what is written on the controls.
func (p tab) offers() []string {
	p.t.Helper()
	return perform(p, chromedp.Evaluate[[]string](reachable+`.map((control) => control.innerText.trim())`))
}

// click returns a click of the mouse on the first control with a label.
func (p tab) click(label string) chromedp.Action[chromedp.Void] {
	p.t.Helper()
	at := slices.Index(p.offers(), label)
	require.NotEqual(p.t, -1, at, "%q is not among %q", label, p.offers())
	point := perform(p, chromedp.Evaluate[[2]float64](fmt.Sprintf(`{
		const control = %s[%d];
		control.scrollIntoView({block: "center"});
		const box = control.getClientRects()[0];
		[box.x + 4, box.y + box.height / 2];
	}`, reachable, at)))
	return chromedp.MouseClickXY(point[0], point[1])
}

// press clicks a control that stays on the page.
func (p tab) press(label string) {
	p.t.Helper()
	p.do(p.click(label))
}

// follow clicks a control that leads to another page.
func (p tab) follow(label string) (status int) {
	p.t.Helper()
	return p.load(p.click(label))
}

// fill types over what a field holds.
func (p tab) fill(label, text string) {
	p.t.Helper()
	p.press(label)
	p.do(typeOver(text))
}

func typeOver(text string) chromedp.Action[chromedp.Void] {
	return chromedp.Steps(chromedp.Evaluate[chromedp.Void](`document.activeElement.select()`), chromedp.KeyEvent(text))
}

func (p tab) attach(name, content string) {
	p.t.Helper()
	path := filepath.Join(p.t.TempDir(), name)
	require.NoError(p.t, os.WriteFile(path, []byte(content), 0o600))
	p.do(chromedp.SetUploadFiles(chromedp.CSS("[type=file]"), []string{path}))
}

// sees waits until a loaded page shows all the words.
func (p tab) sees(words ...string) {
	p.t.Helper()
	eventually(p.t, fmt.Sprintf("a page with %q", words), func() (any, bool) {
		ctx, cancel := context.WithTimeout(p.ctx, patience)
		defer cancel()
		text, err := chromedp.Run(
			ctx, chromedp.Evaluate[string](
				`document.readyState === "complete" ? document.querySelector("main").innerText : ""`,
			),
		)
		if err != nil { // A page that refreshes itself may be gone just now.
			return err, false
		}
		return text, hasAll(text, words)
	})
}

func (p tab) path() string {
	p.t.Helper()
	return strings.TrimPrefix(perform(p, chromedp.Location()), p.url)
}
