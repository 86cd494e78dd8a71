package api

import (
	"fmt"
	"net/http"
	"sync"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/payloom/payloom/api/reference"
)

func getOpenAPI(c *call) error {
	c.write(http.StatusOK, "application/yaml", OpenAPI)
	return nil
}

var referencePage = sync.OnceValues(func() ([]byte, error) {
	loader := openapi3.NewLoader()
	loader.IncludeOrigin = true
	spec, err := loader.LoadFromData(OpenAPI)
	if err != nil {
		return nil, fmt.Errorf("read the OpenAPI file: %w", err)
	}
	return reference.Render(spec)
})

func getReference(c *call) error {
	page, err := referencePage()
	if err != nil {
		return err
	}
	c.w.Header().Set("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'")
	c.write(http.StatusOK, "text/html; charset=utf-8", page)
	return nil
}
