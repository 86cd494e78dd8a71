package imports_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/channels"
	"github.com/payloom/payloom/channels/channeltest"
	"github.com/payloom/payloom/channels/sandbox"
	"github.com/payloom/payloom/channels/stripe"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/verify/verifytest"
	"github.com/payloom/payloom/internal/dev/pgtest"
	"github.com/payloom/payloom/internal/infra/config"
	"github.com/payloom/payloom/internal/infra/listing"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/infra/secrets"
	"github.com/payloom/payloom/internal/ops/imports"
	"github.com/payloom/payloom/internal/payments/methods"
	"github.com/payloom/payloom/internal/payments/orders"
	"github.com/payloom/payloom/internal/payments/payees"
	sm "github.com/payloom/payloom/statemachine"
)

// historian is a mover whose books also have the wallets "ada" and "bob", and two channels that are never called.
type historian struct {
	mover
	keyring secrets.Keyring

	payments imports.Payments
	methods  imports.Methods
	payees   imports.Payees
}

func newHistorian(t *testing.T) historian {
	t.Helper()
	t.Parallel()
	m := newMover(t)
	m.must(m.accounts("reference,owner,currency\nada,ada,USD\nbob,bob,USD\n"))
	channel := func(name, settings string) config.Channel {
		return config.Channel{
			Name: name, Type: name, Tenant: pgtest.Tenant, Settings: channeltest.ParseSettings(t, settings),
		}
	}
	registry, err := channels.NewRegistry([]config.Channel{
		channel("sandbox", `{url: "http://127.0.0.1:1", secret: unused}`),
		channel("stripe", `{url: "http://127.0.0.1:1", secret_key: sk_test_unused, webhook_secrets: [whsec_unused]}`),
	}, map[string]channels.Adapter{"sandbox": sandbox.New, "stripe": stripe.New}, "http://127.0.0.1:1")
	require.NoError(t, err)
	keyring, err := secrets.NewKeyring(strings.Repeat("k", 32))
	require.NoError(t, err)
	h := historian{mover: m, keyring: keyring}
	h.payments.Actor, h.methods.Actor, h.payees.Actor = commandLine, commandLine, commandLine
	h.payments.Orders = orders.NewService(m.db, registry, nil, orders.DefaultTiming, wire.Links{}, keyring)
	h.methods.Methods = methods.NewService(m.db, registry, keyring, postgres.Now)
	h.payees.Payees = payees.NewService(m.db, registry, keyring, payees.DefaultDelay, postgres.Now)
	m.ledger.ChoosePayee = h.payees.Payees.Choose
	return h
}

func load[V any](h historian, kind imports.Kind[V], file string) (imports.Report, error) {
	h.request.File = strings.NewReader(file)
	return imports.Run(h.ctx, h.db, kind, h.request)
}

func expectFaults(t *testing.T, err error, faults ...string) {
	t.Helper()
	var bad *imports.BadRowsError
	require.ErrorAs(t, err, &bad)
	require.Len(t, bad.First, len(faults), err.Error())
	for n, fault := range faults {
		assert.Contains(t, bad.First[n].Error(), fault)
	}
}

// expectHidden looks for a secret in all that an import writes.
func (h historian) expectHidden(secret string) {
	h.t.Helper()
	for _, table := range []string{"payees", "payment_methods", "imported_rows", "imports", "audit_log", "events"} {
		assert.Zero(h.t, h.count(table+` t WHERE t::text LIKE '%`+secret+`%'`), table)
	}
}

func TestPaymentsAreLoadedOnceWithTheirSplits(t *testing.T) {
	h := newHistorian(t)
	const header = "channel,channel_ref,order_no,amount,currency,paid_at,to,refunded,split1_to,split1_amount\n"
	const good = "stripe,pi_1,,100.00,USD,2020-03-14 09:30:00,ada,30.00,bob,10.00\n"
	_, err := load(h, h.payments, header+good+
		"stripe,ch_2,,1.00,USD,2020-03-14,ada,,,\n"+
		"stripe,pi_3,,1.00,USD,2020-03-14,eve,,,\n"+
		"stripe,pi_4,,1.00,USD,2020-03-14,ada,,opening,0.50\n"+
		"stripe,pi_5,,1.00,USD,2020-03-14,ada,,bob,\n"+
		"sandbox,6,no 6,1.00,USD,2020-03-14,ada,,,\n"+
		"paypal,7,,1.00,USD,2020-03-14,ada,,,\n"+good)
	expectFaults(t, err, "channel_ref: must be the ID of the payment's PaymentIntent", "to: no account",
		"split1_to: a payment cannot go to an asset account", "split1_to: needs an amount", "order_no: must be 1 to 64",
		"channel: there is no channel", "row 9, column channel_ref")
	require.Zero(t, h.count("orders"))

	assert.Equal(t, 1, h.must(load(h, h.payments, header+good)).Loaded)
	assert.Zero(t, h.must(load(h, h.payments, header+good)).Loaded)
	page, err := h.payments.Orders.List(h.ctx, commandLine, sm.Payment, listing.Filter{})
	require.NoError(t, err)
	require.Len(t, page.Data, 1)
	assert.Equal(t, []wire.Split{{To: h.account("bob").ID, Amount: "10.00"}, {To: h.account("ada").ID, Amount: "90.00"}},
		page.Data[0].Splits)
	assert.Equal(t, "30.00", page.Data[0].AmountRefunded)
	assert.Zero(t, h.count("transactions"))
	verifytest.AssertSound(t, h.db)
}

func TestMethodsAreEncryptedAndStayRemoved(t *testing.T) {
	h := newHistorian(t)
	const header = "owner,channel,token,customer,last4,exp_month,exp_year\n"
	const good = "ada,stripe,pm_secret,cus_secret,42,4.0,29\n"
	_, err := load(h, h.methods, header+good+good+
		"bob,sandbox,4242 4242 4242 4242,,,,\nbob,stripe,pm_secret2,,,,\nbob,sandbox,secret3,,,13,2030\n")
	expectFaults(t, err, "row 3, column token", "looks like a card's number", "customer: must be", "exp_month: must be")
	assert.NotRegexp(t, "secret|4242", err.Error())

	h.must(load(h, h.methods, header+good))
	h.expectHidden("_secret")
	method := id.PaymentMethod(pgtest.Value[string](t, h.db, `SELECT id FROM payment_methods`))
	stored, err := methods.Read(h.ctx, h.db, []id.PaymentMethod{method})
	require.NoError(t, err)
	chargeable, err := stored.Chargeable(pgtest.Tenant, "ada", method)
	require.NoError(t, err)
	saved, err := chargeable.Token(h.keyring)
	require.NoError(t, err)
	assert.Equal(t, &sm.SavedMethod{
		Token: "pm_secret", Customer: "cus_secret", Last4: "0042", ExpMonth: 4, ExpYear: 2029, Imported: true,
	}, saved)

	pgtest.Exec(t, h.db, `UPDATE payment_methods SET status = 'removed', token = NULL, token_digest = NULL`)
	assert.Zero(t, h.must(load(h, h.methods, header+good)).Loaded)
}

func TestPayeesAreEncryptedAndNeverRedirected(t *testing.T) {
	h := newHistorian(t)
	const header = "account,channel,for_payout_runs,destination.account\n"
	const good = "ada,sandbox,yes,1111secret2222\n"
	_, err := load(h, h.payees, header+good+"opening,sandbox,,1\nbob,stripe,,secret\nbob,sandbox,,****2222\n")
	expectFaults(t, err, "cannot be paid out", "destination.account", "is masked")
	assert.NotContains(t, err.Error(), "secret")

	_, err = load(h, h.payees, header+good+h.account("ada").ID.String()+",sandbox,yes,1111other2222\n")
	expectFaults(t, err, "is also true in an earlier row")

	h.must(load(h, h.payees, header+good))
	h.expectHidden("secret")
	payee := h.account("ada").Payee
	shown, err := h.payees.Payees.Get(h.ctx, commandLine, payee)
	require.NoError(t, err)
	assert.Equal(t, wire.Pairs{"account": "****2222"}, shown.Destination)
	assert.Zero(t, h.must(load(h, h.payees, header+good)).Loaded)

	_, err = load(h, h.payees, header+"ada,sandbox,yes,1111other2222\nada,stripe,no,acct_1\n")
	expectFaults(t, err, "was imported with another destination")
	_, err = load(h, h.payees, header+"ada,stripe,yes,acct_1\n")
	expectFaults(t, err, "already has the payee "+payee.String())

	// Replacing the imported payee is a change like any other, which delays the account's payout runs.
	h.must(load(h, h.payees, header+"ada,stripe,no,acct_1\n"))
	second := id.Payee(pgtest.Value[string](t, h.db, `SELECT id FROM payees WHERE channel = 'stripe'`))
	_, err = h.ledger.UpdateAccount(h.ctx, commandLine, nil, h.account("ada").ID, wire.AccountPatch{Payee: &second})
	require.NoError(t, err)
	assert.Equal(t, 1, h.count(`payees WHERE payable_from IS NOT NULL`))

	_, err = h.payees.Payees.Remove(h.ctx, commandLine, nil, payee, wire.Action{})
	require.NoError(t, err)
	assert.Zero(t, h.must(load(h, h.payees, header+good)).Loaded)
	verifytest.AssertSound(t, h.db)
}
