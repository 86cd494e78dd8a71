package methods

import (
	"cmp"
	"context"
	"encoding/hex"
	"regexp"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/payments/provider"
)

// Past is a method that its owner saved before the merchant moved to Payloom.
type Past struct {
	Owner, Channel string
	Saved          provider.SavedMethod
	Description    string
	Metadata       wire.Pairs
}

// Key tells the method from every other, and does not give its token away.
func (p Past) Key() string {
	const kept = 16
	return p.Channel + "/" + hex.EncodeToString(p.digest()[:kept])
}

func (p Past) digest() []byte { return digestOf(p.Channel, p.Saved.Token) }

var (
	cardNumber = regexp.MustCompile(`^\d(?:[ -]?\d){12,18}$`)
	lastDigits = regexp.MustCompile(`^(\d{4})?$`)
)

// CheckPast says why a method could not be imported, as far as that takes no database. It never quotes the token.
func (s *Service) CheckPast(actor access.Actor, past Past) error {
	const firstYear, lastYear = 2000, 2099
	var in validate.Checker
	saved := past.Saved
	in.Required("owner", past.Owner, validate.MaxName)
	in.Required("channel", past.Channel, validate.MaxName)
	in.Required("token", saved.Token, validate.MaxName)
	in.Text("customer", saved.Customer, validate.MaxName)
	in.Text("brand", saved.Brand, validate.MaxName)
	in.Notes("", past.Description, past.Metadata)
	switch expires := saved.ExpMonth != 0 || saved.ExpYear != 0; {
	case cardNumber.MatchString(saved.Token):
		in.Fail("token", "looks like a card's number, which Payloom never stores: give the channel's token for the card")
	case !lastDigits.MatchString(saved.Last4):
		in.Fail("last4", "must be four digits")
	case expires && (saved.ExpMonth < 1 || saved.ExpMonth > 12):
		in.Fail("exp_month", "must be from 1 to 12")
	case expires && (saved.ExpYear < firstYear || saved.ExpYear > lastYear):
		in.Fail("exp_year", "must be from %d to %d", firstYear, lastYear)
	}
	if err := cmp.Or(actor.Need(wire.ScopeWrite), in.Err()); err != nil {
		return err
	}
	return s.channels.CheckSetup(actor.Tenant, provider.MethodSetup{Channel: past.Channel, Saved: &saved})
}

// PastVerdict says whether Payloom has a method's token already. With no refusal, it is new unless it is present.
type PastVerdict struct {
	Present bool
	Refusal error
}

// FindPast looks for the methods' tokens among those that are stored.
func FindPast(ctx context.Context, q postgres.Querier, past []Past) ([]PastVerdict, error) {
	found, err := postgres.All(ctx, q, scan, selectMethods+` WHERE token_digest = ANY($1)`,
		slicex.Map(past, Past.digest))
	byToken := map[string]*Method{}
	for _, m := range found {
		if token := string(m.digest); byToken[token] == nil || m.Status == Active {
			byToken[token] = m
		}
	}
	return slicex.Map(past, func(p Past) PastVerdict {
		switch m := byToken[string(p.digest())]; {
		case m == nil:
			return PastVerdict{}
		case m.Owner != p.Owner:
			return PastVerdict{Refusal: problem.Invalid("token", "is that of %s, which belongs to another owner", m.ID)}
		case m.Status == Removed:
			return PastVerdict{Refusal: problem.Invalid("token", "is that of %s, which has been removed", m.ID)}
		}
		return PastVerdict{Present: true}
	}), err
}

// ImportPast stores methods that [FindPast] has found to be new, as active ones. It asks no channel and sends no event.
func (s *Service) ImportPast(
	ctx context.Context, tx pgx.Tx, actor access.Actor, past []Past,
) (made []id.PaymentMethod, err error) {
	now := s.clock()
	var batch pgx.Batch
	for _, p := range past {
		if err := s.CheckPast(actor, p); err != nil {
			return nil, err
		}
		m := &Method{
			ID: id.New[id.PaymentMethod](), Tenant: actor.Tenant, Owner: p.Owner, Channel: p.Channel, Status: Active,
			card: cardOf(p.Saved), description: p.Description, metadata: p.Metadata,
			version: 1, createdAt: now, updatedAt: now,
		}
		p.Saved.Imported = true
		if err := m.setToken(s.keyring, p.Saved); err != nil {
			return nil, err
		}
		batch.Queue(insertMethod, postgres.Values(m.fields())...)
		made = append(made, m.ID)
	}
	return made, tx.SendBatch(ctx, &batch).Close()
}
