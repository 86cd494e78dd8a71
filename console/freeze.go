package console

import (
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
)

// KeyLabel returns the label of the API key that an actor is, or nothing.
func (v *visit) KeyLabel(actor string) (string, error) {
	if !id.Key(actor).Valid() {
		return "", nil
	}
	key, err := v.console.Keys.Get(v.ctx, v.Actor, id.Key(actor))
	if problem.Is(err, problem.NotFound) {
		return "", nil
	}
	return key.Label, err
}
