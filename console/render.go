package console

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"html/template"
	"io/fs"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/gorilla/mux"

	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/staff/views"
	sm "github.com/payloom/payloom/statemachine"
)

//go:embed templates assets
var files embed.FS

// assetVersion changes with the assets, so that a browser may keep them for good.
var assetVersion = sync.OnceValues(func() (string, error) {
	sum := sha256.New()
	names, err := fs.Glob(files, "assets/*")
	for _, name := range names {
		content, err := files.ReadFile(name)
		if err != nil {
			return "", err
		}
		sum.Write(content)
	}
	return fmt.Sprintf("%.6x", sum.Sum(nil)), err
})

func serveAsset(w http.ResponseWriter, r *http.Request) {
	if version, _ := assetVersion(); r.URL.Query().Get("v") == version {
		w.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
	}
	http.ServeFileFS(w, r, files, "assets/"+mux.Vars(r)["name"])
}

// templateSets has the templates once for each time zone in use, so that no time can be shown in another.
type templateSets struct{ byZone sync.Map }

var sharedTemplates templateSets

func (s *templateSets) in(zone *time.Location) (*template.Template, error) {
	if parsed, found := s.byZone.Load(zone.String()); found {
		return parsed.(*template.Template), nil
	}
	parsed, err := parseGuarded(functions(zone), func(t *template.Template) (*template.Template, error) {
		return t.ParseFS(files, "templates/*.html")
	})
	if err == nil {
		s.byZone.Store(zone.String(), parsed)
	}
	return parsed, err
}

// page is what a route shows.
type page struct {
	template          string
	Title, Status, Of string // Of is the ID of the object that it is about
	Data              any
	Badges            []badge // in place of Status, if the word alone would mislead
	About             string  // what its dialogs name besides it, such as a break's order
}

// subject names what the page is about, for its dialogs, which cover it on a phone.
func (p page) subject() string {
	if p.Of == "" {
		return ""
	}
	return strings.TrimSuffix(p.Title+", "+p.Of+" · "+p.About, " · ")
}

// screen is a page with what surrounds it.
type screen struct {
	*visit
	page
	Notice     string
	NoticeTone sm.Tone
	Problem    *problem.Problem
	Backlog    views.Backlog
	Pause      *pause
}

// scriptHeader marks the upload script's requests. Nobody sees the page that they end on, so it leaves the notice for
// the next.
const scriptHeader = "X-Requested-With"

// render writes nothing unless the whole page could be made.
func (v *visit) render(shown page) error {
	s := screen{visit: v, page: shown, Problem: v.explain(v.refusal)}
	v.about = shown.subject()
	status := http.StatusOK
	if s.Problem != nil && !errors.Is(v.refusal, errUnsent) {
		status = s.Problem.Code.Status()
	}
	if v.Actor.IsOperator() && status < http.StatusInternalServerError {
		var err error
		if s.Backlog, err = v.console.Oversight.Backlog(v.ctx, v.Actor); err != nil {
			return err
		}
		if s.Pause, err = v.pause(); err != nil {
			return err
		}
		if v.r.Header.Get(scriptHeader) == "" {
			s.Notice = v.console.sessions.PopString(v.ctx, noticeKey)
			s.NoticeTone = sm.Tone(v.console.sessions.PopString(v.ctx, noticeToneKey))
		}
	}
	templates, err := sharedTemplates.in(v.Zone)
	if err != nil {
		return err
	}
	var html bytes.Buffer
	if err := s.draw(templates, &html); err != nil {
		return err
	}
	v.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	v.status = status
	v.w.WriteHeader(status)
	_, err = html.WriteTo(v.w)
	return err
}

type menuItem struct {
	Path, Label string
	Waiting     int
	Current     bool
}

type menuGroup struct {
	Title string
	Items []menuItem
}

// Menu returns the sections that the operator may see.
func (s screen) Menu() []menuGroup {
	item := func(path, label string, waiting int) menuItem {
		return menuItem{Path: Root + path, Label: label, Waiting: waiting, Current: s.route.show != nil &&
			path == s.route.section}
	}
	b := s.Backlog
	menu := []menuGroup{
		{
			"", []menuItem{
				item("", "Overview", 0), item("/orders", "Orders", 0), item("/accounts", "Accounts", 0),
				item("/transactions", "Transactions", 0),
				item("/payment-methods", "Saved methods", 0),
				item("/checkouts", "Checkouts", 0),
				item("/disputes", "Disputes", 0), item("/webhooks", "Webhooks", b.DeadLetters),
			},
		},
		{
			"Sellers", []menuItem{
				item("/payout-runs", "Payout runs", 0),
				item("/fee-plans", "Fee plans", 0), item("/settlement-plans", "Settlement plans", 0),
				item("/payees", "Payees", 0),
			},
		},
		{
			"Queues", []menuItem{
				item("/reviews", "Reviews", b.Reviews), item("/approvals", "Approvals", b.Approvals),
				item("/stuck", "Stuck orders", b.StuckOrders), item("/breaks", "Breaks", b.Breaks),
			},
		},
		{
			"Books", []menuItem{
				item("/month-end", "Month-end", 0),
				item("/reconciliation", "Reconciliation", 0), item("/order-check", "Order check", 0),
				item("/days", "Day close", 0), item("/trial-balance", "Trial balance", 0),
				item("/journal", "Journal", 0), item("/activity", "Activity", 0), item("/imports", "Imports", 0),
			},
		},
	}
	if len(s.Banks()) > 0 {
		menu = append(menu,
			menuGroup{"Bank", []menuItem{item("/in-transit", "In transit", 0), item("/remittances", "Remittances", 0)}})
	}
	if s.Actor.HasRole(wire.RoleAdmin) {
		menu = append(menu, menuGroup{"Admin", []menuItem{
			item("/rules", "Risk rules", 0), item("/switches", "Switches", 0), item("/keys", "API keys", 0),
			item("/operators", "Operators", 0), item("/audit", "Audit log", 0),
		}})
	}
	if s.console.TestClock != nil {
		menu = append(menu, menuGroup{"Testing", []menuItem{item("/test-clock", "Test clock", 0)}})
	}
	return menu
}

// Parent returns the menu's item that the page lies under, unless it is that item's own page.
func (s screen) Parent() *menuItem {
	for _, group := range s.Menu() {
		for _, item := range group.Items {
			if item.Current && strings.TrimPrefix(item.Path, Root) != s.route.path {
				return &item
			}
		}
	}
	return nil
}
