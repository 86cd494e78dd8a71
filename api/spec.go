package api

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/idempotency"
)

// OpenAPI is the description of the API.
//
//go:embed openapi.yaml
var OpenAPI []byte

// operation is what the OpenAPI file says of one route.
type operation struct {
	id, method, path string
	scope            wire.Scope // empty if it needs no key
	success          int
	takesKey         bool
	needsKey         bool
	query            map[string][]string // each parameter, and its values if they are listed
	anyQuery         bool
	class            class
	line             int
}

// outline is the part of the OpenAPI file that routes requests. Reading no more takes a tenth of the time, which
// every process spends as it starts.
type outline struct {
	Paths      map[string]map[string]yaml.Node `yaml:"paths"`
	Components struct {
		Parameters map[string]outlinedParameter `yaml:"parameters"`
		Schemas    map[string]outlinedSchema    `yaml:"schemas"`
	} `yaml:"components"`
}

type outlinedOperation struct {
	ID         string              `yaml:"operationId"`
	Scope      wire.Scope          `yaml:"x-scope"`
	Tags       []string            `yaml:"tags"`
	Security   *[]struct{}         `yaml:"security"`
	Parameters []outlinedParameter `yaml:"parameters"`
	Responses  map[string]struct{} `yaml:"responses"`
}

type outlinedParameter struct {
	Ref      string         `yaml:"$ref"`
	Name     string         `yaml:"name"`
	In       string         `yaml:"in"`
	Required bool           `yaml:"required"`
	Schema   outlinedSchema `yaml:"schema"`
}

type outlinedSchema struct {
	Ref  string   `yaml:"$ref"`
	Enum []string `yaml:"enum"`
}

var loadOperations = sync.OnceValues(func() ([]*operation, error) {
	var file outline
	if err := yaml.Unmarshal(OpenAPI, &file); err != nil {
		return nil, fmt.Errorf("read the OpenAPI file: %w", err)
	}
	var operations []*operation
	for path, methods := range file.Paths {
		for method, node := range methods {
			op, err := file.readOperation(strings.ToUpper(method), path, node)
			if err != nil {
				return nil, fmt.Errorf("read %s %s in the OpenAPI file: %w", method, path, err)
			}
			operations = append(operations, op)
		}
	}
	// The router tries routes in turn, so the file has the busiest first.
	slices.SortFunc(operations, func(a, b *operation) int { return cmp.Compare(a.line, b.line) })
	return operations, nil
})

func (file outline) readOperation(method, path string, node yaml.Node) (*operation, error) {
	var described outlinedOperation
	if err := node.Decode(&described); err != nil {
		return nil, err
	}
	op := &operation{
		id: described.ID, method: method, path: path, scope: described.Scope,
		success: http.StatusOK, query: map[string][]string{}, line: node.Line,
	}
	// Open only where the file says so, so that a forgotten scope cannot open a route.
	open := described.Security != nil && len(*described.Security) == 0
	if open == op.scope.Valid() {
		return nil, errors.New("it needs either an x-scope or an empty security")
	}
	op.anyQuery, op.class = open, classOf(op, described.Tags[0])
	if _, creates := described.Responses[strconv.Itoa(http.StatusCreated)]; creates {
		op.success = http.StatusCreated
	}
	for _, given := range described.Parameters {
		parameter, err := resolve(given, given.Ref, "#/components/parameters/", file.Components.Parameters)
		if err != nil {
			return nil, err
		}
		schema, err := resolve(parameter.Schema, parameter.Schema.Ref, "#/components/schemas/", file.Components.Schemas)
		if err != nil {
			return nil, err
		}
		switch {
		case parameter.Name == idempotency.Header:
			op.takesKey, op.needsKey = true, parameter.Required
		case parameter.In == "query":
			op.query[parameter.Name] = schema.Enum
		}
	}
	return op, nil
}

// resolve returns the component that a reference names, or what was given in place of a reference.
func resolve[T any](given T, ref, section string, components map[string]T) (T, error) {
	if ref == "" {
		return given, nil
	}
	component, found := components[strings.TrimPrefix(ref, section)]
	if !found {
		return given, fmt.Errorf("there is no %s", ref)
	}
	return component, nil
}
