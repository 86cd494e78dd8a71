package main

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"
)

const (
	operationsHeader = `"""A method for each operation of the API."""

import datetime
from collections.abc import Iterator
from typing import IO, Literal, cast

from . import types
from ._caller import Caller
from ._page import Page, each_item
from ._request import Call, new_idempotency_key


class Operations(Caller):
    """The part of the client that is generated."""
`
	jsonType   = "application/json"
	bodyIndent = "        "
)

var inOperations = annotator{
	named: func(name string) (string, error) { return "types." + name, nil },
	anonymous: func(*openapi3.Schema) (string, error) {
		return "", errors.New("an object needs a name under components/schemas")
	},
}

func operationsModule(paths *openapi3.Paths) (string, error) {
	module := operationsHeader
	for _, route := range slices.Sorted(maps.Keys(paths.Map())) {
		operations := paths.Value(route).Operations()
		for _, verb := range slices.Sorted(maps.Keys(operations)) {
			operation := operations[verb]
			if slices.Contains(operation.Tags, "Service") { // These are for probes, browsers and channels.
				continue
			}
			text, err := methodsOf(verb, route, operation)
			if err != nil {
				return "", fmt.Errorf("%s: %w", operation.OperationID, err)
			}
			module += text
		}
	}
	return module, nil
}

// method gathers the parts of one Python method.
type method struct {
	positional, named []string // its parameters
	path, query       []string // the items of two dictionaries
	call              []string // further arguments of its Call
	forwarded         []string // how a list passes its parameters to the method for one page
	notes             []string // what its docstring says of its parameters
}

func methodsOf(verb, route string, operation *openapi3.Operation) (string, error) {
	m := method{positional: []string{"self"}}
	for _, parameter := range operation.Parameters {
		if err := m.addParameter(parameter.Value); err != nil {
			return "", fmt.Errorf("%s: %w", parameter.Value.Name, err)
		}
	}
	if operation.RequestBody != nil {
		if err := m.addBody(operation.RequestBody.Value); err != nil {
			return "", err
		}
	}
	name := pythonName(operation.OperationID)
	doc := docstring(bodyIndent,
		slices.Concat([]string{operation.Summary + ": " + verb + " " + route, operation.Description}, m.notes)...)
	response := cmp.Or(operation.Responses.Status(http.StatusOK), operation.Responses.Status(http.StatusCreated))
	if response == nil {
		return "", errors.New("it has no 200 or 201 response")
	}
	reply := response.Value.Content[jsonType]
	if reply == nil {
		m.named = slices.Insert(m.named, 0, "into: IO[bytes]")
		return m.signature(name, "None") + doc + m.prepare(verb, route) + bodyIndent + "self._download(call, into)\n", nil
	}
	if fields, _ := fieldsOf(reply.Schema.Value); reply.Schema.Ref == "" && fields["next_cursor"] != nil {
		item, err := inOperations.annotate(fields["data"].Value.Items)
		return m.signature(name, "Iterator["+item+"]") + doc + m.iterate(name+"_page") +
			m.signature(name+"_page", "Page["+item+"]") + docstring(bodyIndent, "One page of `"+name+"`.") +
			m.prepare(verb, route) + returning("Page["+item+"]"), err
	}
	result, err := inOperations.annotate(reply.Schema)
	return m.signature(name, result) + doc + m.prepare(verb, route) + returning(result), err
}

func (m *method) addParameter(parameter *openapi3.Parameter) error {
	if parameter.In == openapi3.ParameterInHeader {
		return m.addHeader(parameter)
	}
	annotation, err := parameterType(parameter.Schema)
	if err != nil {
		return err
	}
	name := pythonName(parameter.Name)
	item := strconv.Quote(parameter.Name) + ": " + name
	switch {
	case parameter.In == openapi3.ParameterInPath:
		m.positional, m.path = append(m.positional, name+": "+annotation), append(m.path, item)
	case parameter.Required:
		m.named, m.query = append(m.named, name+": "+annotation), append(m.query, item)
	default:
		m.named, m.query = append(m.named, name+": "+annotation+" | None = None"), append(m.query, item)
	}
	m.forwarded = append(m.forwarded, name+"="+name)
	if parameter.Description != "" {
		m.notes = append(m.notes, ":param "+name+": "+parameter.Description)
	}
	return nil
}

func parameterType(schema *openapi3.SchemaRef) (string, error) {
	switch {
	case schema.Value.Format == "date-time":
		return "datetime.datetime | str", nil
	case schema.Value.Format == "date":
		return "datetime.date | str", nil
	case slices.Equal(literals(schema.Value), []string{`"true"`, `"false"`}):
		return "bool", nil
	}
	return inOperations.annotate(schema)
}

func (m *method) addHeader(header *openapi3.Parameter) error {
	switch {
	case header.Name == "Prefer":
		m.named, m.call = append(m.named, "wait: bool = True"), append(m.call, "wait=wait")
	case header.Name != "Idempotency-Key":
		return errors.New("the client cannot send this header")
	case header.Required:
		m.named, m.call = append(m.named, "idempotency_key: str"), append(m.call, "key=idempotency_key")
	default:
		m.named = append(m.named, "idempotency_key: str | None = None")
		m.call = append(m.call, "key=idempotency_key or new_idempotency_key()")
	}
	return nil
}

func (m *method) addBody(body *openapi3.RequestBody) error {
	content := body.Content[jsonType]
	if content == nil {
		m.positional, m.call = append(m.positional, "content: bytes | IO[bytes]"), append(m.call, "file=content")
		return nil
	}
	annotation, err := inOperations.annotate(content.Schema)
	argument := "body=body"
	if !body.Required {
		annotation, argument = annotation+" | None = None", "body=body or {}"
	}
	m.positional, m.call = append(m.positional, "body: "+annotation), append(m.call, argument)
	return err
}

func (m *method) signature(name, result string) string {
	parameters := m.positional
	if len(m.named) > 0 {
		parameters = slices.Concat(parameters, []string{"*"}, m.named)
	}
	return "\n" + bracket("    ", "def "+name+"(", parameters, ") -> "+result+":")
}

// prepare writes the statements that describe the request.
func (m *method) prepare(verb, route string) (statements string) {
	arguments := []string{strconv.Quote(verb), strconv.Quote(route)}
	if len(m.path) > 0 {
		arguments = append(arguments, "{"+strings.Join(m.path, ", ")+"}")
	}
	if len(m.query) > 0 {
		statements = bracket(bodyIndent, "query = {", m.query, "}")
		arguments = append(arguments, "query=query")
	}
	return statements + bracket(bodyIndent, "call = Call(", append(arguments, m.call...), ")")
}

func (m *method) iterate(pageMethod string) string {
	return bracket(bodyIndent, "return each_item(cursor, lambda cursor: self."+pageMethod+"(", m.forwarded, "))")
}

func returning(result string) string {
	return bodyIndent + "return cast(" + strconv.Quote(result) + ", self._fetch(call))\n"
}
