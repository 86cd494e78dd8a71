// Package reference owns the API's reference: the OpenAPI file as one page, with no script and nothing to fetch.
package reference

import (
	"bytes"
	"cmp"
	_ "embed"
	"html/template"
	"maps"
	"regexp"
	"slices"

	"github.com/getkin/kin-openapi/openapi3"
)

//go:embed reference.html
var layout string

var page = template.Must(template.New("").Funcs(template.FuncMap{
	"prose": prose, "typeOf": typeOf, "fields": fieldsOf, "parameters": parametersOf, "rules": rulesOf,
}).Parse(layout))

type operation struct {
	*openapi3.Operation
	Method, Path string
}

// section is the operations of one tag.
type section struct {
	Name       string
	Operations []operation
}

// Render returns the page. The file must have been loaded with origins, which give the order of its operations.
func Render(spec *openapi3.T) ([]byte, error) {
	var html bytes.Buffer
	err := page.Execute(&html, struct {
		Info     *openapi3.Info
		Sections []section
		Schemas  openapi3.Schemas
	}{spec.Info, sectionsOf(spec), spec.Components.Schemas})
	return html.Bytes(), err
}

const webhooksSection = "Receiving webhooks"

func sectionsOf(spec *openapi3.T) (sections []section) {
	byTag := map[string][]operation{}
	for path, item := range spec.Paths.Map() {
		for method, described := range item.Operations() {
			byTag[described.Tags[0]] = append(byTag[described.Tags[0]], operation{described, method, path})
		}
	}
	for _, item := range spec.Webhooks {
		for method, described := range item.Operations() {
			byTag[webhooksSection] = append(byTag[webhooksSection], operation{described, method, "your endpoint's URL"})
		}
	}
	byLine := func(a, b operation) int { return cmp.Compare(a.Origin.Key.Line, b.Origin.Key.Line) }
	for _, tag := range slices.Sorted(maps.Keys(byTag)) {
		sections = append(sections, section{tag, slices.SortedFunc(slices.Values(byTag[tag]), byLine)})
	}
	slices.SortFunc(sections, func(a, b section) int { return byLine(a.Operations[0], b.Operations[0]) })
	return sections
}

var codeSpan = regexp.MustCompile("`([^`]+)`")

// prose shows a description. Code spans are all the Markdown that the file has.
func prose(text string) template.HTML {
	return template.HTML(codeSpan.ReplaceAllString(template.HTMLEscapeString(text), "<code>$1</code>"))
}
