package banktest

import (
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
)

// Receipt is a transfer that has reached its payee and stayed there.
type Receipt struct {
	Payee  Party
	Amount money.Money
}

// Receipts returns each order's, oldest first.
func (b *Bank) Receipts() map[id.OrderNo][]Receipt {
	b.mu.Lock()
	defer b.mu.Unlock()
	receipts := map[id.OrderNo][]Receipt{}
	for order, transfers := range b.paid {
		for _, each := range transfers {
			receipts[order] = append(receipts[order], Receipt{each.payee, each.amount})
		}
	}
	return receipts
}
