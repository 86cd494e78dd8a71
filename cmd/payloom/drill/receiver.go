package drill

import (
	"io"
	"maps"
	"net/http"
	"sync"
	"sync/atomic"

	"github.com/go-json-experiment/json"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/payloom/payloom/cmd/payloom/drill/audit"
)

// receiver is a merchant's webhook endpoint. An event counts only if its signature is right.
type receiver struct {
	verifier atomic.Pointer[standardwebhooks.Webhook]

	mu    sync.Mutex
	types map[audit.ID]string
}

func newReceiver() *receiver { return &receiver{types: map[audit.ID]string{}} }

func (r *receiver) trust(secret string) error {
	verifier, err := standardwebhooks.NewWebhook(secret)
	r.verifier.Store(verifier)
	return err
}

func (r *receiver) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	var event struct {
		ID   audit.ID `json:"id"`
		Type string   `json:"type"`
	}
	verifier := r.verifier.Load()
	body, err := io.ReadAll(http.MaxBytesReader(w, request.Body, maxMessageBytes))
	if err != nil {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	if verifier == nil || verifier.Verify(body, request.Header) != nil || json.Unmarshal(body, &event) != nil {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.types[event.ID] = event.Type
}

// received returns the type of each event so far.
func (r *receiver) received() map[audit.ID]string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return maps.Clone(r.types)
}

// forget drops an event that a restore has taken out of the books.
func (r *receiver) forget(event audit.ID) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.types, event)
}
