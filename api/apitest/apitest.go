// Package apitest is the tests' client of the API. It checks each reply against the OpenAPI file.
package apitest

import (
	"bytes"
	"io"
	"net/http"
	"sync"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/getkin/kin-openapi/routers/gorillamux"

	"github.com/payloom/payloom/api"
)

// Specification returns the OpenAPI file, made stricter about the fields of each kind of order.
var Specification = sync.OnceValues(func() (*openapi3.T, error) {
	spec, err := openapi3.NewLoader().LoadFromData(api.OpenAPI)
	if err != nil {
		return nil, err
	}
	separateKinds(spec.Components.Schemas["Order"].Value)
	return spec, nil
})

var routes = sync.OnceValues(func() (routers.Router, error) {
	spec, err := Specification()
	if err != nil {
		return nil, err
	}
	// For OpenAPI 3.1 the library compiles a schema anew at each reply. Its older checker knows all that the file uses.
	older := *spec
	older.OpenAPI = "3.0.3"
	return gorillamux.NewRouter(&older)
})

// CheckReply returns an error if the OpenAPI file does not allow this reply to the request.
func CheckReply(request *http.Request, status int, header http.Header, body []byte) error {
	router, err := routes()
	if err != nil {
		return err
	}
	route, parameters, err := router.FindRoute(request)
	if err != nil {
		if status == http.StatusNotFound || status == http.StatusMethodNotAllowed {
			return nil // The server and the file agree that there is no such operation.
		}
		return err
	}
	return openapi3filter.ValidateResponse(request.Context(), &openapi3filter.ResponseValidationInput{
		RequestValidationInput: &openapi3filter.RequestValidationInput{
			Request: request, Route: route, PathParams: parameters,
		},
		Status: status, Header: header, Body: io.NopCloser(bytes.NewReader(body)),
		Options: &openapi3filter.Options{IncludeResponseStatus: true},
	})
}
