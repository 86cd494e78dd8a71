package ledger

import (
	"cmp"
	"context"
	"time"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/files/filename"
	"github.com/payloom/payloom/internal/infra/listing"
)

// FileName names a file about an account, over a filter's period.
func (s *Service) FileName(ctx context.Context, actor access.Actor, what string, accountID id.Account,
	period listing.Filter, zone *time.Location,
) (string, error) {
	account, err := s.GetAccount(ctx, actor, accountID)
	return filename.Of(what, cmp.Or(account.Name, account.Owner), accountID.String(),
		filename.Between(period.Since, period.Before, zone)), err
}
