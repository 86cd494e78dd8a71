package main

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"
)

const typesHeader = `"""The API's objects. At run time they are plain dictionaries, lists and strings."""

import decimal
from typing import Literal, NotRequired, TypeAlias, TypedDict
`

// overrides are the schemas for which Python has a better type than JSON's.
var overrides = map[string]string{
	"Decimal": "str | int | decimal.Decimal", // A float cannot hold an amount exactly.
}

// typeWriter defines each type after those that it uses, so that annotations also work at run time.
type typeWriter struct {
	schemas        openapi3.Schemas
	begun, defined map[string]bool
	module         strings.Builder
}

func typesModule(schemas openapi3.Schemas) (string, error) {
	w := typeWriter{schemas: schemas, begun: map[string]bool{}, defined: map[string]bool{}}
	for _, name := range slices.Sorted(maps.Keys(schemas)) {
		if _, err := w.use(name); err != nil {
			return "", err
		}
	}
	return typesHeader + w.module.String(), nil
}

func (w *typeWriter) use(name string) (string, error) {
	switch {
	case w.defined[name]:
		return name, nil
	case w.begun[name]:
		return strconv.Quote(name), nil // It contains itself.
	}
	return name, w.define(name, w.schemas[name])
}

func (w *typeWriter) define(name string, ref *openapi3.SchemaRef) error {
	w.begun[name] = true
	write := w.alias
	if ref.Ref == "" && isRecord(ref.Value) {
		write = w.record
	}
	definition, err := write(name, ref)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	w.module.WriteString("\n\n" + definition)
	w.defined[name] = true
	return nil
}

// annotate gives the name to an object within the schema that has none.
func (w *typeWriter) annotate(ref *openapi3.SchemaRef, name string) (string, error) {
	return annotator{named: w.use, anonymous: func(object *openapi3.Schema) (string, error) {
		if w.schemas[name] != nil || w.begun[name] {
			return "", fmt.Errorf("its object needs a schema of its own, because the name %s is taken", name)
		}
		return name, w.define(name, object.NewRef())
	}}.annotate(ref)
}

func (w *typeWriter) alias(name string, ref *openapi3.SchemaRef) (string, error) {
	opening, doc := name+": TypeAlias = ", docstring("", ref.Value.Description)
	if override, ok := overrides[name]; ok {
		return opening + override + "\n" + doc, nil
	}
	if ref.Value.Type.Is(openapi3.TypeString) && len(ref.Value.Enum) > 0 {
		return bracket("", opening+"Literal[", literals(ref.Value), "]") + doc, nil
	}
	annotation, err := w.annotate(ref, name+"Item")
	if len(opening+annotation) > lineWidth {
		annotation = "(\n" + wrap("    ", annotation) + ")"
	}
	return opening + annotation + "\n" + doc, err
}

func (w *typeWriter) record(name string, ref *openapi3.SchemaRef) (string, error) {
	fields, required := fieldsOf(ref.Value)
	var asClass, asCall strings.Builder
	fitsClass := true
	for _, field := range slices.Sorted(maps.Keys(fields)) {
		annotation, err := w.annotate(fields[field], name+pascalCase(field))
		if err != nil {
			return "", fmt.Errorf("%s: %w", field, err)
		}
		if !slices.Contains(required, field) {
			annotation = "NotRequired[" + annotation + "]"
		}
		description := ""
		if fields[field].Ref == "" {
			description = fields[field].Value.Description
		}
		fmt.Fprintf(&asClass, "    %s: %s\n%s", field, annotation, docstring("    ", description))
		fmt.Fprintf(&asCall, "%s    %q: %s,\n", wrap("    # ", description), field, annotation)
		fitsClass = fitsClass && isName(field)
	}
	// A class cannot have a field called "from".
	if !fitsClass || len(fields) == 0 {
		return fmt.Sprintf("%s = TypedDict(%[1]q, {\n%s})\n%s", name, &asCall, docstring("", ref.Value.Description)), nil
	}
	return fmt.Sprintf("class %s(TypedDict):\n%s%s", name, docstring("    ", ref.Value.Description), &asClass), nil
}

func pascalCase(field string) (name string) {
	for word := range strings.FieldsFuncSeq(field, func(r rune) bool { return r == '_' }) {
		name += strings.ToUpper(word[:1]) + word[1:]
	}
	return name
}
