package api

import (
	"bytes"
	"errors"
	"io"
	"net/http"

	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/idempotency"
	"github.com/payloom/payloom/internal/payments/evidence"
)

const (
	maxBodySize  = 1 << 20
	maxBatchSize = 4 << 20
)

// largeBodies has the limits of the classes that take more. Their gates count requests, and do not weigh them.
var largeBodies = map[class]int64{batchClass: maxBatchSize, evidenceClass: evidence.MaxRequestSize}

func (c *call) readBody() ([]byte, error) {
	limit := max(maxBodySize, largeBodies[c.op.class])
	if c.r.ContentLength > limit {
		return nil, errTooLarge(limit)
	}
	body, err := io.ReadAll(&weighedBody{call: c, body: http.MaxBytesReader(c.w, c.r.Body, limit)})
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, errTooLarge(limit)
	}
	if err != nil && !errors.Is(err, errShed) {
		return nil, problem.New(problem.InvalidRequest, "the body did not arrive whole")
	}
	return body, err
}

func errTooLarge(limit int64) error {
	return problem.New(problem.TooLarge, "this body may have at most %d bytes", limit)
}

// weighedBody takes room at the gate for a body: all at once if its length is known, else as it arrives.
type weighedBody struct {
	call *call
	body io.Reader
	read int64
}

func (b *weighedBody) Read(into []byte) (int, error) {
	n, err := b.body.Read(into)
	b.read += int64(n)
	// An announced length takes room only once the body starts to arrive.
	if b.read >= bytesPerWeight && largeBodies[b.call.op.class] == 0 &&
		!b.call.pass.Grow(1+max(b.read, b.call.r.ContentLength)/bytesPerWeight) {
		return n, errShed
	}
	return n, err
}

// readRequest reads the call's JSON body and its idempotency key. No body is an empty object.
func readRequest[R any](c *call) (request R, err error) {
	key := c.r.Header.Get(idempotency.Header)
	if key == "" && c.op.needsKey {
		return request, problem.New(problem.IdempotencyKeyMissing, "name the request with the header %s, so that it "+
			"can be repeated safely", idempotency.Header).At(idempotency.Header)
	}
	body, err := c.readBody()
	if err != nil {
		return request, err
	}
	if len(bytes.TrimSpace(body)) == 0 {
		body = []byte("{}")
	}
	if err := validate.Decode(body, &request); err != nil {
		return request, err
	}
	if debiting, ok := any(&request).(wire.Debiting); ok {
		if err := c.server.limitDebits(c, debiting); err != nil {
			return request, err
		}
	}
	if key == "" || !c.op.takesKey {
		return request, nil
	}
	if body, err = withoutSecrets(request, body); err != nil {
		return request, err
	}
	c.once, err = idempotency.NewRequest(idempotency.Key{Tenant: c.actor.Tenant, Name: key},
		c.op.method+" "+c.r.URL.Path, body)
	return request, err
}
