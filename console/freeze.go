package console

import (
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
)

// KeyName returns the name of the API key that an actor is, or nothing.
func (v *visit) KeyName(actor string) (string, error) {
	if !id.Key(actor).Valid() {
		return "", nil
	}
	key, err := v.console.Keys.Get(v.ctx, v.Actor, id.Key(actor))
	if problem.Is(err, problem.NotFound) {
		return "", nil
	}
	return key.Name, err
}
