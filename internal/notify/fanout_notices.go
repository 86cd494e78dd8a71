package notify

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/events"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/notify/notice"
)

// One event can cause 200 notices, so few are held in memory at a time.
const eventsToWord = 10

// contactFields says where an account's contact has the address for each medium.
var contactFields = map[wire.Medium]string{
	wire.MediumEmail: "email", wire.MediumSms: "phone", wire.MediumPush: "push_token",
}

// selectOnDuty gives the addresses of a tenant's operators who can act on what they hear, up to a hundred.
const selectOnDuty = `
	SELECT email FROM operators WHERE tenant = $1 AND role <> 'viewer' AND NOT disabled ORDER BY id LIMIT 100`

// announcer words a transport's notices, within the transaction that moves its cursor.
type announcer struct {
	tx        pgx.Tx
	via       destination
	operators []string
	wordings  map[notice.Name]notice.Wording // of the kinds that are on and that somebody would hear
}

func (d *Dispatcher) enqueueNotices(ctx context.Context, tx pgx.Tx, via destination, next []events.Heading) error {
	a := announcer{
		tx: tx, via: via, operators: d.service.transports[via.route()].operators,
		wordings: map[notice.Name]notice.Wording{},
	}
	if via.Medium == wire.MediumEmail {
		staff, err := postgres.All(ctx, tx, pgx.RowTo[string], selectOnDuty, via.Tenant)
		if err != nil {
			return err
		}
		a.operators = slices.Compact(slices.Sorted(slices.Values(slices.Concat(a.operators, staff))))
	}
	templates, err := postgres.All(ctx, tx, scanTemplate, selectTemplates+` WHERE destination = $1 AND enabled`, via.ID)
	if err != nil {
		return err
	}
	for _, t := range templates {
		if len(a.operators) > 0 || !notice.Named(t.Notice).ForOperators() {
			a.wordings[t.Notice] = t.wording()
		}
	}
	wanted, err := a.worthReading(ctx, next)
	if err != nil {
		return err
	}
	for some := range slices.Chunk(wanted, eventsToWord) {
		whole, err := d.feed.Read(ctx, tx, via.Tenant, some)
		if err != nil {
			return err
		}
		if err := a.announce(ctx, whole); err != nil {
			return err
		}
	}
	return nil
}

// worthReading leaves out the events that cause no notice, and the transactions in which nobody can be reached.
func (a announcer) worthReading(ctx context.Context, next []events.Heading) (wanted []id.Event, err error) {
	posted := map[id.Transaction]id.Event{}
	for _, event := range next {
		switch _, on := a.wordings[notice.CausedBy(string(event.Type)).Name]; {
		case on && event.Transaction != "":
			posted[event.Transaction] = event.ID
		case on:
			wanted = append(wanted, event.ID)
		}
	}
	reachable, err := postgres.All(ctx, a.tx, pgx.RowTo[id.Transaction], `
		SELECT id FROM (`+postgres.ByTenantAndIDs(`SELECT id, created_at FROM transactions`)+`) t WHERE (
			SELECT true FROM entries_of(t.id, t.created_at) e
			WHERE (SELECT contact ->> $3::text FROM accounts WHERE id = e.account_id) <> '' LIMIT 1)`,
		a.via.Tenant, slices.Collect(maps.Keys(posted)), contactFields[a.via.Medium])
	for _, transaction := range reachable {
		wanted = append(wanted, posted[transaction])
	}
	slices.Sort(wanted)
	return wanted, err
}

func (a announcer) announce(ctx context.Context, whole []wire.Event) error {
	var accounts []id.Account
	notices := make([][]notice.Notice, len(whole))
	for n, event := range whole {
		notices[n] = notice.CausedBy(event.Type).Notices(event)
		accounts = append(accounts,
			slicex.Map(notices[n], func(each notice.Notice) id.Account { return each.Account })...)
	}
	holders, err := a.holdersOf(ctx, accounts)
	if err != nil {
		return err
	}
	var deliveries []delivery
	for n, event := range whole {
		for _, each := range notices[n] {
			recipients := a.operators
			if each.Account != "" {
				each.Values["name"], recipients = holders[each.Account].name, holders[each.Account].addresses
			}
			for _, recipient := range recipients {
				deliveries = append(deliveries, a.word(event, each, recipient))
			}
		}
	}
	return enqueue(ctx, a.tx, a.via, deliveries)
}

func (a announcer) word(event wire.Event, told notice.Notice, recipient string) delivery {
	made := delivery{Event: event.ID, Type: event.Type, Recipient: recipient, Status: wire.DeliveryStatusPending}
	made.Subject, made.Body = a.wordings[notice.CausedBy(event.Type).Name].Fill(told.Values)
	// A transport that returns to the configuration must not flood people with old news.
	if time.Since(event.CreatedAt) > giveUpAfter {
		made.Status, made.LastError = wire.DeliveryStatusDead,
			"its event was too old by the time that a worker came to it"
	}
	return made
}

type holder struct {
	name      string
	addresses []string
}

// holdersOf returns those who have an address for the transport's medium.
func (a announcer) holdersOf(ctx context.Context, accounts []id.Account) (map[id.Account]holder, error) {
	rows, _ := a.tx.Query(ctx,
		postgres.ByTenantAndIDs(`SELECT id, name, contact ->> $3::text AS address FROM accounts`)+`
			WHERE address <> ''`,
		a.via.Tenant, accounts, contactFields[a.via.Medium])
	holders := map[id.Account]holder{}
	var account id.Account
	var name, address string
	_, err := pgx.ForEachRow(rows, []any{&account, &name, &address}, func() error {
		holders[account] = holder{name, []string{address}}
		return nil
	})
	return holders, err
}
