package sandbox

import "time"

// NextDue returns when the provider next calls back or takes a delayed step, or zero if it owes neither.
// A job stays due until it is done. A merchant's test clock asks this before it moves on.
func (p *Provider) NextDue() (next time.Time, err error) {
	err = p.store.view(func(t *txn) error {
		for _, name := range []bucket{callbacksBucket, actionsBucket} {
			key, _ := t.bucket(name).Cursor().First()
			if key == nil {
				continue
			}
			due, err := time.Parse(dueLayout, string(key[:len(dueLayout)]))
			if err != nil {
				return err
			}
			if next.IsZero() || due.Before(next) {
				next = due
			}
		}
		return nil
	})
	return next, err
}

// Wake tells the provider that [Config.Clock] has jumped, so that it does at once what has come due.
func (p *Provider) Wake() {
	p.callbacks.wake()
	p.actions.wake()
}
