package drill

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/payloom/payloom/cmd/payloom/drill/audit"
	"github.com/payloom/payloom/internal/base/wire"
)

// program stands in an operator's place for whoever has the tenant's own API key.
const program audit.ID = ""

// clients call the two APIs for one tenant as the manual says to,
// and keep a journal of what they asked and were told.
type clients struct {
	cluster *cluster
	http    *http.Client
	turn    atomic.Uint64
	keys    map[audit.ID]string // by operator

	mu         sync.Mutex
	operations []*operation
}

// operation is an entry in the journal.
type operation struct {
	audit.Operation
	began, answered time.Time
	retries         int
}

func newClients(c *cluster) *clients {
	client := newHTTPClient()
	// A checkout's page sends its buyer on to the sandbox, where the stories go by themselves.
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &clients{cluster: c, http: client, keys: map[audit.ID]string{}}
}

// request is one HTTP call.
type request struct {
	method, path, key string
	body              []byte
	async             bool
	form              bool // from a buyer's browser, which has no API key
	by                audit.ID
}

// reply is an answer to one.
type reply struct {
	status int
	body   []byte
}

// object has the fields that clients read of any object, or of a problem.
type object struct {
	ID      audit.ID `json:"id"`
	OrderNo string   `json:"order_no"`
	Status  string   `json:"status"`
	Secret  string   `json:"secret"`

	Review    string          `json:"review"`
	Challenge string          `json:"challenge"`
	Attention *wire.Attention `json:"attention"`

	AuthorizedAt *time.Time `json:"authorized_at"`

	Failure  string   `json:"failure_detail"`
	Approval audit.ID `json:"approval"`
	Result   audit.ID `json:"result"`
	Hash     string   `json:"hash"`
}

func (o object) open() bool { return o.Status == "created" || o.Status == "paying" }

// unsure reports whether a status means "send it again".
func unsure(status int) bool {
	return status >= http.StatusInternalServerError || status == http.StatusTooManyRequests
}

// once makes one attempt at a server, and returns an error unless the answer is definite.
func (c *clients) once(ctx context.Context, server string, r request) (reply, error) {
	call, err := http.NewRequestWithContext(ctx, r.method, server+r.path, bytes.NewReader(r.body))
	if err != nil {
		return reply{}, err
	}
	call.GetBody = nil // Otherwise net/http would resend some requests, uncounted.
	call.Header.Set("Content-Type", "application/json")
	if r.form {
		call.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	} else if server != c.cluster.sandboxURL {
		call.Header.Set("Authorization", "Bearer "+c.keys[r.by])
	}
	if r.key != "" {
		call.Header.Set("Idempotency-Key", r.key)
	}
	if r.async {
		call.Header.Set("Prefer", "respond-async")
	}
	response, err := c.http.Do(call)
	if err != nil {
		return reply{}, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err == nil && unsure(response.StatusCode) {
		err = fmt.Errorf("%s: %.300s", response.Status, body)
	}
	return reply{response.StatusCode, body}, err
}

// nextAPI takes turns, as a load balancer would.
func (c *clients) nextAPI() string {
	return c.cluster.apiURLs[c.turn.Add(1)%uint64(len(c.cluster.apiURLs))]
}

func (c *clients) sandbox() string { return c.cluster.sandboxURL }

// insist repeats a request until its answer is definite, and says how often it had to.
func (c *clients) insist(ctx context.Context, server func() string, r request) (answer reply, retries int, err error) {
	retries = -1
	err = persist(ctx, r.method+" "+r.path, func(ctx context.Context) (err error) {
		retries++
		answer, err = c.once(ctx, server(), r)
		return err
	})
	return answer, max(retries, 0), err
}

// fetch returns the object in the answer to a request that must succeed, and that the journal does not keep.
func (c *clients) fetch(ctx context.Context, r request) (found object, err error) {
	err = c.decode(ctx, r, &found)
	return found, err
}

// decode is [clients.fetch] for an answer of any shape.
func (c *clients) decode(ctx context.Context, r request, into any) error {
	answer, _, err := c.insist(ctx, c.nextAPI, r)
	if err != nil {
		return err
	}
	if answer.status >= http.StatusMultipleChoices {
		return fmt.Errorf("%s %s: %d: %.300s", r.method, r.path, answer.status, answer.body)
	}
	return json.Unmarshal(answer.body, into)
}

// begin writes an operation down before it is first sent.
func (c *clients) begin(asked audit.Operation) *operation {
	op := &operation{Operation: asked, began: time.Now()}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.operations = append(c.operations, op)
	return op
}

// hear writes down a definite answer. If it blames the request, the drill is at fault, and gets an error.
func (c *clients) hear(op *operation, answer reply, retries int) (made object, err error) {
	var refusal struct {
		Code string `json:"code"`
	}
	switch {
	case answer.status == http.StatusOK && op.Kind == audit.Download:
		made.Hash = fmt.Sprintf("%x", sha256.Sum256(answer.body))
	case answer.status == http.StatusOK, answer.status == http.StatusCreated:
		err = json.Unmarshal(answer.body, &made)
	case op.mayBeRefusedWith(answer.status):
		err = json.Unmarshal(answer.body, &refusal)
	default:
		err = fmt.Errorf("%d: %.300s", answer.status, answer.body)
	}
	if err != nil {
		return object{}, fmt.Errorf("the answer to the %s %s: %w", op.Kind, op.Key, err)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(op.Answers) == 0 {
		op.answered = time.Now()
	}
	op.retries += retries
	op.Answers = append(op.Answers, audit.Answer{
		HTTPStatus: answer.status, Code: refusal.Code, Object: made.ID, Status: made.Status, Hash: made.Hash,
	})
	return made, nil
}

func (op *operation) mayBeRefusedWith(status int) bool {
	switch status {
	case http.StatusNotFound, http.StatusConflict, http.StatusUnprocessableEntity:
		return true
	case http.StatusForbidden:
		return op.By != program && (op.Kind == audit.ApproveProposal || op.Kind == audit.Void)
	case http.StatusBadRequest:
		// A fault can delay credit until after its expiry, and a method may be a stranger's.
		return op.Kind == audit.Trespass || op.ExpiresAt != nil || op.Kind == audit.Payment && op.Method != ""
	default:
		return false
	}
}

// journal returns every operation. No client may be at work.
func (c *clients) journal() []*operation {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.operations)
}
