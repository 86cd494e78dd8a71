package bank_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/channels/bank/banktest"
	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/files/payfile"
	"github.com/payloom/payloom/internal/infra/listing"
	"github.com/payloom/payloom/internal/payments/orders/ordertest"
	"github.com/payloom/payloom/internal/payments/provider"
	sm "github.com/payloom/payloom/statemachine"
)

// country has the accounts of a month's story: ours, a buyer's and three sellers'.
type country struct {
	currency          money.Currency
	ours, buyer       banktest.Party
	anna, ben, closed banktest.Party
}

var (
	germany = country{
		currency: "EUR",
		ours:     banktest.Party{Name: "Shop GmbH", Account: ourIBAN},
		buyer:    banktest.Party{Name: "Hotel am Park", Account: "DE02120300000000202051"},
		anna:     banktest.Party{Name: "Anna Müller & Söhne", Account: "DE02100500000054540402"},
		ben:      banktest.Party{Name: "Benoît Roy", Account: "FR1420041010050500013M02606"},
		closed:   banktest.Party{Name: "Cor de Wit", Account: "NL91ABNA0417164300"},
	}
	america = country{
		currency: "USD",
		ours:     banktest.Party{Name: "Shop Inc", Account: "987654321", BankCode: "121042882"},
		buyer:    banktest.Party{Name: "Park Hotel", Account: "5550001", BankCode: "231380104"},
		anna:     banktest.Party{Name: "Anna Miller & Sons", Account: "5550002", BankCode: "231380104"},
		ben:      banktest.Party{Name: "Benoît Roy", Account: "5550003", BankCode: "091000019"},
		closed:   banktest.Party{Name: "Cory White", Account: "5550004", BankCode: "091000019"},
	}
)

func detailsOf(p banktest.Party) wire.Pairs {
	if p.BankCode == "" {
		return wire.Pairs{"name": p.Name, "iban": p.Account}
	}
	return wire.Pairs{"name": p.Name, "number": p.Account, "bank_code": p.BankCode}
}

// month is June 2025 at a pretend bank, whose statement is brought on the morning after each business day.
type month struct {
	*desk
	country
	bank    *banktest.Bank
	format  payfile.Format
	layout  banktest.Layout
	now     int                      // the day of the month
	mislaid calendar.Date            // its statement is not brought
	due     map[calendar.Date][]byte // payment files, by their execution date
}

func june(day int) calendar.Date { return calendar.Date("2025-06-01").AddDays(day - 1) }

func openMonth(t *testing.T, in country, format payfile.Format, layout banktest.Layout, mapping string) *month {
	account, err := json.Marshal(detailsOf(in.ours))
	require.NoError(t, err)
	extra := ""
	if format == payfile.NACHA {
		extra = `company_id: "1234567890"`
	}
	d := deskWith(ordertest.Open(t), fmt.Sprintf(`
- name: acme
  type: bank
  tenant: default
  %s
  settings:
    account: %s
    currencies: [%s]
    remittance_format: %s
    withdrawals_from: {cards: [Card Co]}
    charges: [account fee]
    %s
- {name: cards, type: sandbox, tenant: default, settings: {url: "http://127.0.0.1:1", secret: a-secret-that-is-long-enough}}
`, mapping, account, in.currency, format, extra))
	m := &month{
		desk: d, country: in, bank: banktest.Open(in.ours, in.currency.Of(1000_00)), format: format, layout: layout,
		now: 2, due: map[calendar.Date][]byte{},
	}
	m.bank.CloseAccount(in.closed.Account)
	m.goTo(2)
	return m
}

// goTo lets the days pass until ten in the morning of that one.
func (m *month) goTo(day int) {
	m.T.Helper()
	paying, _ := m.registry.PayingBank(ordertest.Actor.Tenant, ordertest.Channel)
	for m.SetClock(june(m.now).Start(time.UTC).Add(10 * time.Hour)); m.now < day; {
		over := june(m.now)
		if file := m.due[over]; file != nil {
			m.bringReport(m.bank.Take(over, file))
		}
		m.now++
		m.SetClock(june(m.now).Start(time.UTC).Add(10 * time.Hour))
		if paying.Days.Has(over) && over != m.mislaid {
			m.bringStatement(over, over)
		}
	}
}

func (m *month) bringStatement(from, through calendar.Date) {
	m.T.Helper()
	_, err := m.bringFile(string(through), string(m.bank.Statement(m.layout, from, through)))
	require.NoError(m.T, err, "the statement of %s", through)
}

func (m *month) bringReport(report []byte, err error) {
	m.T.Helper()
	require.NoError(m.T, err)
	if report != nil {
		_, err = m.bringFile("", string(report))
		require.NoError(m.T, err)
	}
}

func (m *month) money(minor int64) money.Money { return m.currency.Of(minor) }

func (m *month) open(kind wire.AccountType) id.Account {
	return m.Account(wire.NewAccount{Currency: string(m.currency), Type: kind})
}

// withdrawal leaves the card channel today, and reaches the bank tomorrow.
func (m *month) withdrawal(minor int64) {
	m.T.Helper()
	day := june(m.now)
	require.Equal(m.T, 1, m.run("cards", m.desk.day(0).DaysUntil(day), fmt.Sprintf(
		"type,order_no,channel_ref,amount,fee,currency,time\nwithdrawal,,w%d,%s,0,%s,%sT09:00:00Z\n",
		m.now, m.money(-minor).Decimal(), m.currency, day)))
	m.bank.Credit(day.AddDays(1), m.money(minor), banktest.Party{}, "CARD CO PAYOUT")
}

func (m *month) bill(to id.Account, amount wire.Decimal) id.Order {
	return m.send(m.AcceptPayment(wire.NewPayment{
		To: to, Amount: amount, Currency: string(m.currency), Channel: ordertest.Channel,
	}))
}

func (m *month) payOut(from id.Account, amount wire.Decimal, to banktest.Party) id.Order {
	return m.payout(wire.NewPayout{From: from, Amount: amount, Currency: string(m.currency), Destination: detailsOf(to)})
}

// remitToBank hands the waiting orders over, and returns the day on which the bank will pay them.
func (m *month) remitToBank() calendar.Date {
	m.T.Helper()
	made, err := m.remittances.Create(m.T.Context(), ordertest.Actor, nil,
		wire.NewRemittance{Channel: ordertest.Channel, Currency: string(m.currency)})
	require.NoError(m.T, err)
	day := calendar.Date(made.ExecutionDate)
	m.due[day], err = m.remittances.File(m.T.Context(), ordertest.Actor, made.ID)
	require.NoError(m.T, err)
	return day
}

func (m *month) expectStatus(status sm.Status, orders ...id.Order) {
	m.T.Helper()
	for _, order := range orders {
		require.Equal(m.T, status, m.Get(order).Status, "%s on June %d", order, m.now)
	}
}

func (m *month) expectBreaks(kinds ...wire.BreakKind) {
	m.T.Helper()
	open := ordertest.Column[wire.BreakKind](m.Books, `SELECT kind FROM breaks WHERE status = 'open' ORDER BY id`)
	require.ElementsMatch(m.T, kinds, open, "on June %d: %v", m.now,
		ordertest.Column[string](m.Books, `SELECT detail FROM breaks WHERE status = 'open'`))
}

func TestAMonthAtABankEndsAtItsClosingBalance(t *testing.T) {
	const export = `statement: {currency: EUR, columns: {time: Date, party_name: Name, party_account: Account, ` +
		`text: Details, amount: Amount, balance: Balance}}`
	for name, bank := range map[string]struct {
		country
		format  payfile.Format
		layout  banktest.Layout
		mapping string
	}{
		"pain.001.001.09 and camt.053": {germany, payfile.Pain09, banktest.Camt053, ""},
		"pain.001.001.03 and MT940":    {germany, payfile.Pain03, banktest.MT940, ""},
		"NACHA and BAI2":               {america, payfile.NACHA, banktest.BAI2, ""},
		"NACHA and OFX":                {america, payfile.NACHA, banktest.OFX, ""},
		"CSV both ways":                {germany, payfile.CSV, banktest.CSV, export},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			openMonth(t, bank.country, bank.format, bank.layout, bank.mapping).play()
		})
	}
}

func (m *month) play() {
	t, wallet := m.T, m.open(wire.AccountTypeWallet)

	// The first week: the opening balance, a withdrawal, and two buyers of whom one forgets the reference.
	m.withdrawal(5000_00)
	quoted, unquoted := m.bill(wallet, "2000"), m.bill(wallet, "75")
	m.bank.Credit(june(2), m.money(2000_00), m.buyer, quoting(quoted))
	m.goTo(3)
	m.expectBreaks(wire.BreakKindBalanceMismatch)
	m.acceptBalance(m.open(wire.AccountTypeEquity))
	m.bank.Credit(june(3), m.money(75_00), m.buyer, "thank you")
	m.goTo(4)
	m.expectBreaks(wire.BreakKindMissingInPlatform)
	require.NoError(t, m.resolve(wire.RemedyMatch, unquoted))
	m.expectStatus(sm.Settled, quoted, unquoted)

	toAnna, toBen, refused := m.payOut(wallet, "300", m.anna), m.payOut(wallet, "200", m.ben),
		m.payOut(wallet, "100", m.closed)
	m.remitToBank()
	m.goTo(7)
	m.expectStatus(sm.Settled, toAnna, toBen)

	// A file of Saturday is paid in the next week. Only a bank that tells the buyer's account lets a refund join it.
	onSaturday := []id.Order{m.payOut(wallet, "400", m.anna)}
	left := m.money(2075_00 - 300_00 - 400_00)
	if m.format != payfile.NACHA {
		onSaturday = append(onSaturday, m.send(m.AcceptRefund(wire.NewRefund{Payment: quoted, Amount: "50"})))
		left.Minor -= 50_00
	}
	require.GreaterOrEqual(t, m.remitToBank(), june(9))
	m.goTo(12)
	m.expectStatus(sm.Settled, onSaturday...)
	m.expectBreaks()

	m.bringReport(m.bank.Return(june(12), id.NumberOf(toBen), 20_00))
	m.goTo(13)
	m.expectStatus(sm.Returned, toBen)
	if m.format != payfile.NACHA {
		m.expectBreaks(wire.BreakKindAmountMismatch)
		require.NoError(t, m.resolve(wire.RemedyWriteOff, ""))
	}
	m.expectRejected(refused)

	// Monday's statement, with two fees that look alike, is mislaid until Wednesday.
	m.goTo(16)
	m.mislaid = june(16)
	m.bank.Charge(june(16), m.money(3_50), "ACCOUNT FEE")
	m.bank.Charge(june(16), m.money(3_50), "ACCOUNT FEE")
	m.withdrawal(800_00)
	m.goTo(18)
	m.expectBreaks(wire.BreakKindBalanceMismatch)
	assert.Less(t, m.confirmedThrough(), string(june(16)))
	m.bringStatement(june(16), june(16))
	m.expectBreaks()

	m.bank.Charge(june(30), m.money(12_00), "ACCOUNT FEE JUNE")
	m.goTo(31)
	daily := m.accounts()
	m.bringStatement(june(1), june(30))
	assert.Equal(t, daily, m.accounts(), "after the month's statement, which has every line again")
	m.expectBreaks()
	assert.Equal(t, m.bank.Balance(june(30)), m.ChannelBalance(wire.AccountRoleBank, m.currency))
	assert.Equal(t, string(june(30)), m.confirmedThrough())
	assert.Equal(t, []string{left.Decimal(), left.Decimal()}, []string{m.Balance(wallet), m.Standing(wallet).Available})
	assert.Equal(t, m.money(19_00), m.ChannelBalance(wire.AccountRoleFees, m.currency))
	assert.Empty(t, m.inTransit())
	paid := map[id.OrderNo]int{id.NumberOf(toAnna): 1}
	for _, order := range onSaturday {
		paid[id.NumberOf(order)] = 1
	}
	assert.Equal(t, paid, m.bank.TimesPaid())
	assert.Equal(t, []string{"done", "done"}, m.remittanceStatuses())
}

// expectRejected follows a payout to a closed account, of which each scheme tells in its own way.
func (m *month) expectRejected(payout id.Order) {
	m.T.Helper()
	switch m.format {
	case payfile.NACHA:
		m.expectStatus(sm.Returned, payout)
		assert.Equal(m.T, "R02", m.Get(payout).BankReason)
	case payfile.CSV:
		m.drive(payout, provider.Query)
		require.NoError(m.T, m.Orders.Abandon(m.T.Context(), m.Approved(), nil, payout, "the bank has refused its row"))
		m.expectStatus(sm.Failed, payout)
	default:
		m.expectStatus(sm.Failed, payout)
		assert.Equal(m.T, "AC04", m.Get(payout).BankReason)
	}
}

func (m *month) remittanceStatuses() []string {
	page, err := m.remittances.List(m.T.Context(), ordertest.Actor, listing.Filter{})
	require.NoError(m.T, err)
	return slicex.Map(page.Data, func(r wire.Remittance) string { return string(r.Status) })
}
