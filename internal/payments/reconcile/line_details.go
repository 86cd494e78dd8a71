package reconcile

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/breaks"
	"github.com/payloom/payloom/internal/infra/listing"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/payments/banklines"
	"github.com/payloom/payloom/internal/payments/payees"
)

// A credit is compared with this many open payments: first those of its amount, and then the newest.
const maxCandidates = 5000

// keepDetails stores who paid a bank's lines and what they wrote. A repeat leaves the first line's details alone.
func (im importer) keepDetails(ctx context.Context, tx pgx.Tx, lines []line) error {
	if !im.agreed.isBank() {
		return nil
	}
	stored, err := im.storedAs(ctx, tx, lines)
	if err != nil {
		return err
	}
	byLine := make(map[int64]banklines.Details, len(lines))
	for _, l := range lines {
		if was := stored[lineSubject(l.Line)]; was.statement == l.statement && was.position == l.position {
			byLine[was.id] = banklines.DetailsOf(l.Line)
		}
	}
	return banklines.Store(ctx, tx, im.orders.Keyring(), byLine)
}

// brokenLine is the line that a break is about.
type brokenLine struct {
	Break    id.Break
	Minor    int64
	Currency money.Currency
	Date     calendar.Date
	OrderNo  id.OrderNo
	banklines.Kept
}

func (s *Service) linesOfBreaks(ctx context.Context, all []wire.Break) ([]brokenLine, error) {
	atBanks := slices.DeleteFunc(slices.Clone(all), func(b wire.Break) bool {
		return b.ChannelRef == "" || !s.IsBank(b.Channel)
	})
	if len(atBanks) == 0 {
		return nil, nil
	}
	return postgres.All(ctx, s.db, pgx.RowToStructByPos[brokenLine], `
		SELECT b.id, l.amount, l.currency, l.date, l.order_no, coalesce(d.id, ''), coalesce(d.details, '')
		FROM unnest($1::text[], $2::text[]) AS given (break, channel_ref)
		JOIN breaks b ON b.id = given.break
		JOIN statement_lines l ON l.channel = b.channel COLLATE "C" AND l.type = split_part(b.subject, '/', 2)
			AND l.channel_ref = given.channel_ref
		LEFT JOIN bank_line_details d ON d.line_id = l.id`, planAnew,
		slicex.Map(atBanks, func(b wire.Break) id.Break { return b.ID }),
		slicex.Map(atBanks, func(b wire.Break) string { return b.ChannelRef }))
}

// show adds a line's details to its break. Events have none of them, which is why the break itself does not.
func (s *Service) show(l brokenLine, b *wire.Break) (banklines.Details, error) {
	details, err := l.Open(s.orders.Keyring())
	if err != nil {
		return details, err
	}
	party := wire.Counterparty{Name: details.Name}
	if details.Account != "" {
		party.Account = payees.Mask(details.Account)
	}
	if b.Text = details.Text; l.Minor > 0 {
		b.Payer = wire.Nullable(party)
	} else {
		b.Payee = wire.Nullable(party)
	}
	return details, nil
}

// ListBreaks returns a page of breaks. Those on a bank's lines have the other party and the text.
func (s *Service) ListBreaks(
	ctx context.Context, actor access.Actor, filter listing.Filter,
) (wire.Page[wire.Break], error) {
	page, err := breaks.NewService(s.db).List(ctx, actor, filter)
	if err != nil {
		return page, err
	}
	lines, err := s.linesOfBreaks(ctx, page.Data)
	if err != nil {
		return page, err
	}
	for _, l := range lines {
		n := slices.IndexFunc(page.Data, func(b wire.Break) bool { return b.ID == l.Break })
		if _, err := s.show(l, &page.Data[n]); err != nil {
			return page, err
		}
	}
	return page, nil
}

// GetBreak returns a break as [Service.ListBreaks] does, and for a bank's credit the open payments that fit it.
func (s *Service) GetBreak(ctx context.Context, actor access.Actor, breakID id.Break) (wire.Break, error) {
	found, err := breaks.NewService(s.db).Get(ctx, actor, breakID)
	if err != nil {
		return found, err
	}
	lines, err := s.linesOfBreaks(ctx, []wire.Break{found})
	if err != nil {
		return found, err
	}
	if len(lines) == 0 {
		return found, nil
	}
	details, err := s.show(lines[0], &found)
	if err != nil {
		return found, err
	}
	if lines[0].Minor > 0 && slices.Contains(found.Remedies, wire.RemedyMatch) {
		found.Suggestions, err = s.suggest(ctx, found.Channel, lines[0], details)
	}
	return found, err
}

// suggest leaves out the payments that had expired before the line's day, which it cannot pay.
func (s *Service) suggest(
	ctx context.Context, channel string, l brokenLine, details banklines.Details,
) ([]wire.Suggestion, error) {
	terms, err := s.terms(channel)
	if err != nil {
		return nil, err
	}
	open, err := postgres.All(ctx, s.db, scanCandidate, `
		SELECT id, channel_amount(amount, sources), currency, coalesce(reference, ''), left(concat_ws(' ',
			(SELECT name FROM accounts WHERE id = o.to_account COLLATE "C"), description,
			(SELECT string_agg(value, ' ') FROM jsonb_each_text(metadata))), 2000)
		FROM (
			SELECT * FROM orders
			WHERE tenant = $1 AND kind = 'payment' AND status = 'paying' AND channel = $2 AND currency = $3
				AND expires_at >= $5
			ORDER BY channel_amount(amount, sources) <> $4, id DESC LIMIT $6
		) o ORDER BY id`, terms.Tenant, channel, l.Currency, l.Minor, l.Date.Start(terms.Zone), maxCandidates)
	// A mistyped number may have come in a field of its own.
	details.Text = string(l.OrderNo) + " " + details.Text
	return slicex.Map(banklines.Suggest(l.Currency.Of(l.Minor), details, open), suggestionOf), err
}

func scanCandidate(row pgx.CollectableRow) (c banklines.Candidate, err error) {
	err = row.Scan(&c.Order, &c.Amount.Minor, &c.Amount.Currency, &c.Reference, &c.About)
	return c, err
}

func suggestionOf(fit banklines.Fit) wire.Suggestion {
	return wire.Suggestion{
		Order: fit.Order, Amount: fit.Amount.Decimal(), Currency: fit.Amount.Currency, Reference: fit.Reference,
		Reasons: fit.Reasons,
	}
}
