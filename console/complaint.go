package console

import (
	"bytes"
	"html/template"

	"github.com/payloom/payloom/internal/base/problem"
)

// spot is a place in which a page could show its problem. A higher one is nearer to the cause.
type spot int

const (
	onPage spot = iota
	inDialog
	atField
)

// placement shows a page's problem once, in the nearest spot that the page has.
type placement struct {
	nearest spot
	taken   bool
}

// offer returns the problem if this is its spot. Without a placement, only the page shows it.
func (p *placement) offer(at spot, refusal *problem.Problem) *problem.Problem {
	if refusal == nil || p == nil || at < p.nearest || (at == p.nearest && p.taken) {
		return nil
	}
	p.nearest, p.taken = at, true
	return refusal
}

// draw makes a page. One with a problem is made twice, since its spots are known only once it has been made.
func (s screen) draw(templates *template.Template, html *bytes.Buffer) error {
	if s.Problem != nil {
		if err := templates.ExecuteTemplate(html, s.template, s); err != nil {
			return err
		}
		html.Reset()
		s.placement.taken = false
	}
	return templates.ExecuteTemplate(html, s.template, s)
}

// Complaint returns the problem, unless a dialog or a field shows it.
func (s screen) Complaint() *problem.Problem { return s.placement.offer(onPage, s.Problem) }

// Complaint returns the form's problem, unless one of its fields shows it.
func (f *form) Complaint() *problem.Problem { return f.placement.offer(inDialog, f.Problem) }

// Complaint returns the problem that is about this field.
func (f field) Complaint() *problem.Problem { return f.placement.offer(atField, f.problem) }

// blame marks the field if the problem is about it.
func (f *field) blame(refusal *problem.Problem, in *placement) {
	if refusal != nil && (refusal.Field == f.Name || inputOf(refusal) == f.Name) {
		f.Invalid, f.problem, f.placement = true, refusal, in
	}
}
