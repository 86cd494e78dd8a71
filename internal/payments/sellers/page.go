package sellers

import (
	"encoding/base64"
	"fmt"
	"time"

	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/listing"
)

var epoch = time.Unix(0, 0)

// position is how far a reader has come in the items of a payout or a statement.
type position struct {
	of    string    // the payout or the account, so that no other's cursor is taken
	due   time.Time // of the last item that was read
	alike int       // how many items with that time were read
	sum   int64     // the nets of all that were read
}

const cursorLayout = "%s %d %d %d"

func (p position) cursor() string {
	return base64.RawURLEncoding.EncodeToString(fmt.Appendf(nil, cursorLayout, p.of, p.due.UnixMicro(), p.alike, p.sum))
}

func readPosition(cursor, of string) (position, error) {
	p := position{of: of, due: epoch}
	if cursor == "" {
		return p, nil
	}
	text, err := base64.RawURLEncoding.DecodeString(cursor)
	if err != nil {
		return p, listing.ErrBadCursor
	}
	var micros int64
	if _, err := fmt.Sscanf(string(text), cursorLayout, &p.of, &micros, &p.alike, &p.sum); err != nil {
		return p, listing.ErrBadCursor
	}
	if p.due = time.UnixMicro(micros); p.of != of || p.alike < 1 || micros < 0 || micros > never.UnixMicro() {
		return p, listing.ErrBadCursor
	}
	return p, nil
}

func (p position) isStart() bool { return p.alike == 0 }

// restOf returns what is left of a stretch, from the position's own moment on.
func (p position) restOf(s stretch) stretch {
	if after := p.due.Add(-tick); after.After(s.after) {
		s.after = after
	}
	return s
}

// resume leaves out the items of the position's own moment that have been read.
func (p position) resume(all items) items {
	return func(yield func(item, error) bool) {
		read := p.alike
		for each, err := range all {
			if err == nil && read > 0 && each.due.Equal(p.due) {
				read--
			} else if !yield(each, err) {
				return
			}
		}
	}
}

// page takes up to limit of the items that follow the position.
func (p position) page(following items, limit int, currency money.Currency) (wire.Page[wire.PayoutItem], error) {
	page := wire.Page[wire.PayoutItem]{Data: []wire.PayoutItem{}}
	for each, err := range following {
		if err != nil {
			return wire.Page[wire.PayoutItem]{}, err
		}
		if len(page.Data) == limit {
			page.HasMore, page.NextCursor = true, new(p.cursor())
			break
		}
		page.Data = append(page.Data, each.wire(currency))
		if !each.due.Equal(p.due) {
			p.due, p.alike = each.due, 0
		}
		p.alike++
		p.sum += each.net
	}
	return page, nil
}
