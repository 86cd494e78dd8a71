package e2e

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// fields is a JSON object whose values are raw JSON, which need not be valid.
type fields map[string]string

func (f fields) String() string {
	members := slicex.Map(slices.Sorted(maps.Keys(f)), func(name string) string {
		return fmt.Sprintf("%q: %s", name, f[name])
	})
	return "{" + strings.Join(members, ", ") + "}"
}

// with returns a copy in which a field has another value, or is left out.
func (f fields) with(name, value string) fields {
	changed := maps.Clone(f)
	if changed[name] = value; value == absent {
		delete(changed, name)
	}
	return changed
}

const (
	absent    = ""
	batchPath = "/v1/transactions/batch"
)

func quoted[T any](value T) string { return fmt.Sprintf(`"%v"`, value) }

func repeated(item string, count int) string {
	return "[" + strings.Join(slices.Repeat([]string{item}, count), ",") + "]"
}

// The values that each sort of field refuses.
var (
	badAmounts = []string{
		`"0"`, `0`, `"0.00"`, `"-1"`, `-1`, `"+1"`, `"1e2"`, `1e2`, `"0.001"`, `0.001`, `"10000000000000.01"`,
		`99999999999999999999999`,
		`""`, `" 1"`, `"1,00"`, `".5"`, `"1."`, `"NaN"`, `"0x10"`, `"١"`, `"1\u0000"`, `null`, `true`, `[]`, `{}`,
	}
	badCurrencies = []string{`"DOLLARS"`, `"QQQ"`, `840`, `"US\u0000"`}
	badIDs        = []string{absent, `""`, `null`, `7`, `"acc_short"`, quoted(id.New[id.Hold]()), `"acc_\u0000"`}
	badSeconds    = []string{`0`, `-1`, `1.5`, `"60"`, `31536001`, `9223372036854775807`, `1e30`}
	badRates      = []string{`-1`, `1.5`, `"1"`, `1000001`, `1e30`}
	badPairs      = []string{
		`"text"`, `[]`, `{"": "v"}`, `{"k\u0000": "v"}`, `{"` + strings.Repeat("k", 65) + `": "v"}`, tooManyPairs(),
	}
)

func badTexts(limit int) []string {
	return []string{`7`, `true`, `[]`, `{}`, `"a\u0000b"`, "\"\xff\"", `"\ud800"`, quoted(strings.Repeat("é", limit+1))}
}

func tooManyPairs() string {
	pairs := fields{}
	for n := range 51 {
		pairs[fmt.Sprint("k", n)] = `"v"`
	}
	return pairs.String()
}

// flaw is the values of one field that must be refused. The problem names the field, followed by inner.
type flaw struct {
	field, inner string
	values       []string
}

func bad(field string, values ...string) flaw { return flaw{field: field, values: values} }

func pairFlaws(field string) []flaw {
	return []flaw{
		bad(field, badPairs...),
		{field, ".k", slicex.Map(badTexts(500), func(text string) string { return fields{"k": text}.String() })},
	}
}

// form is a route that takes a body, with a sound body and the ways to spoil it.
type form struct {
	method, path string
	sound        fields
	flaws        []flaw
}

func (s *system) forms() []form {
	from, to := s.walletWith("100.00"), s.wallet()
	authorized := s.authorizeFromWallet(to)
	payment := s.await(s.pay(wire.NewPayment{Amount: "10.00", Currency: "USD", From: from, To: to, Escrow: new(true)}),
		"settled")
	s.awaitRest(payment.ID)
	account, moved := "/v1/accounts/"+from.String(), created[wire.Transaction](s.move(from, to, "1.00"))

	move := fields{"from": quoted(from), "to": quoted(to), "amount": `"1.00"`, "currency": `"USD"`}
	sum := []flaw{bad("amount", badAmounts...), bad("currency", badCurrencies...)}
	required := append([]flaw{bad("amount", absent), bad("currency", absent, `""`), bad("to", badIDs...)}, sum...)
	moving := append([]flaw{bad("from", badIDs...), bad("to", quoted(from))}, required...)
	described := append(pairFlaws("metadata"), bad("description", badTexts(1000)...))
	noted := append([]flaw{bad("reference", badTexts(255)...)}, described...)
	detailed := []flaw{
		bad("name", badTexts(255)...), bad("owner", badTexts(255)...), bad("gl_code", badTexts(255)...),
		bad("overdraft_limit", badAmounts[3:]...),
		bad("contact", `"text"`),
		{"contact", ".email", []string{`{"email": 7}`, `{"email": "\u0000"}`}},
		{"contact", ".fax", []string{`{"fax": "1"}`}},
	}
	split := func(part string) string { return fmt.Sprintf(`[{"to": %q%s}]`, to, part) }
	splitting := []flaw{
		bad("splits", `{}`, split(`, "amount": "1.01"`),
			repeated(fields{"to": quoted(to), "amount": `"0.01"`}.String(), 52)),
		{"splits", "[0]", []string{`[7]`, split(``), split(`, "amount": "0.10", "percent": "1"`)}},
		{"splits", "[0].amount", []string{split(`, "amount": "0.001"`), split(`, "amount": 0`)}},
		{
			"splits", "[0].percent",
			[]string{split(`, "percent": "0"`), split(`, "percent": "-1"`), split(`, "percent": "0.00001"`)},
		},
	}
	inPosting := []flaw{
		bad("postings", absent, `[]`, `{}`, repeated(move.String(), 101)),
		{"postings", "[0].memo", []string{repeated(move.with("memo", `"x"`).String(), 1)}},
	}
	for _, f := range moving {
		spoiled := slicex.Map(f.values, func(value string) string {
			return fmt.Sprintf("[%s, %s]", move, move.with(f.field, value))
		})
		inPosting = append(inPosting, flaw{"postings", "[1]." + f.field, spoiled})
	}

	item := fields{"idempotency_key": `"item"`, "transaction": fields{"postings": repeated(move.String(), 1)}.String()}

	badTimes := []string{
		`"tomorrow"`, `"2030-01-01"`, `7`, `"0001-01-01T00:00:00Z"`,
		quoted(time.Now().AddDate(0, 0, 368).Format(time.RFC3339)),
	}

	const post = http.MethodPost
	return []form{
		{
			post, "/v1/accounts", fields{"currency": `"USD"`}, slices.Concat(detailed, noted,
				[]flaw{bad("currency", badCurrencies...), bad("currency", absent), bad("type", `"piggy"`, `7`)}),
		},
		{
			http.MethodPatch, account,
			fields{},
			slices.Concat(detailed, described, []flaw{bad("currency", `"EUR"`), bad("balance", `"1.00"`)}),
		},
		{post, "/v1/transactions", fields{"postings": repeated(move.String(), 1)}, slices.Concat(inPosting, noted,
			pairFlaws("context"))},
		{post, "/v1/transactions/" + moved.ID.String() + "/reverse", fields{}, described},
		{
			post, "/v1/holds", move,
			slices.Concat(moving, noted, pairFlaws("context"), []flaw{bad("expires_in", badSeconds...)}),
		},
		{post, s.place(hold(from, to, "1.00")) + "/capture", fields{}, sum},
		{
			post, "/v1/payments", move.with("from", absent),
			slices.Concat(required, noted, splitting, pairFlaws("context"), pairFlaws("channel_options"), []flaw{
				bad("escrow", `"yes"`, `1`), bad("release_at", badTimes...),
				bad("expires_in", badSeconds...), bad("method", badTexts(255)...),
				bad("channel", `"unknown"`, `"\u0000"`, `7`), bad("from", quoted(to), `"acc_short"`),
				{
					"channel_options", ".scenario",
					[]string{`{"scenario": "unknown"}`, `{"scenario": "return_after_success"}`},
				},
			}),
		},
		{
			post, "/v1/payments", fields{
				"to": quoted(s.openAccount(wire.NewAccount{Currency: "JPY"})), "amount": "10", "currency": `"JPY"`,
			}, []flaw{bad("amount", `10.5`)},
		},
		{
			post, "/v1/refunds",
			fields{"payment": quoted(payment.ID), "amount": `"1.00"`},
			slices.Concat(sum, noted, splitting, pairFlaws("channel_options"),
				[]flaw{bad("payment", badIDs...), bad("shortfall_from", `"acc_short"`, `7`)}),
		},
		{
			post, "/v1/transfers", move,
			slices.Concat(moving, noted, pairFlaws("context"), []flaw{bad("execute_at", badTimes...)}),
		},
		{
			post, "/v1/payouts",
			fields{
				"from": quoted(from), "amount": `"1.00"`, "currency": `"USD"`, "channel": quoted(s.channel),
				"destination": `{"account": "1"}`,
			},
			slices.Concat(sum, noted, pairFlaws("context"), pairFlaws("destination"), []flaw{
				bad("from", badIDs...), bad("channel", absent, `"balance"`, `"unknown"`),
				bad("destination", absent, `{}`), bad("platform_fee", `7`, fields{"to": quoted(to)}.String()),
				{"platform_fee", ".to", []string{fields{"to": quoted(from), "amount": "1"}.String(), `{"amount": 1}`}},
			}),
		},
		{post, "/v1/closes", fields{"date": quoted(s.day.AddDays(-1))}, slices.Concat(described, []flaw{
			bad("date", absent, `"yesterday"`, `"2026-02-30"`, `"0000-01-01"`, `"9999-12-31"`, `20260101`,
				quoted(s.day.AddDays(2))),
		})},
		{post, pathOf(authorized) + "/capture", fields{}, []flaw{bad("amount", `"0"`, `"-1"`, `"1.001"`, `true`)}},
		{post, pathOf(payment) + "/release", fields{}, []flaw{bad("to", `"acc_short"`, `7`, quoted(from))}},
		{
			post, "/v1/reconciliations",
			fields{"channel": quoted(s.channel), "date": quoted(s.day)},
			slices.Concat(described, []flaw{
				bad("statement", `"stm_short"`, `7`, `"\u0000"`, quoted(id.New[id.Statement]())),
				bad("channel", absent, `"unknown"`, `"\u0000"`, `7`), bad("date", absent, `"yesterday"`, `"2026-02-30"`,
					`"0000-01-01"`, `20260101`, quoted(s.day.AddDays(2))),
			}),
		},
		{post, pathOf(payment) + "/retry", fields{}, []flaw{bad("reason", badTexts(1000)...)}},
		{post, batchPath, fields{"items": repeated(item.String(), 1)}, []flaw{
			bad("items", absent, `[]`, `null`, `{}`, repeated(item.String(), 1001)),
			{"items", "[0]", []string{`[7]`}},
			{"items", "[0].idempotency_key", []string{repeated(item.with("idempotency_key", `7`).String(), 1)}},
			{"items", "[0].memo", []string{repeated(item.with("memo", `"x"`).String(), 1)}},
		}},
		{http.MethodPatch, "/v1/switches", fields{"async_orders": "true"}, []flaw{
			bad("reason", badTexts(1000)...), bad("async_orders", `"yes"`, `1`), bad("pause_payouts", `"yes"`, `1`),
			bad("limits", `7`, `[]`),
			bad("paused_channels", `"all"`, `["unknown"]`, `["\u0000"]`, repeated(quoted(s.channel), 101)),
			{
				"limits", ".per_key",
				slicex.Map(badRates, func(rate string) string { return fields{"per_key": rate}.String() }),
			},
			{
				"limits", ".per_account",
				slicex.Map(badRates, func(rate string) string { return fields{"per_account": rate}.String() }),
			},
			{"limits", ".per_route.getAccount", slicex.Map(badRates, func(rate string) string {
				return `{"per_route": {"getAccount": ` + rate + `}}`
			})},
			{
				"limits", ".per_route", []string{
					`{"per_route": {"unknown": 1}}`, `{"per_route": {"flipSwitches": 1}}`,
					`{"per_route": {"receiveCallback": 1}}`,
				},
			},
		}},
		{post, account + "/freeze", fields{}, []flaw{bad("reason", badTexts(1000)...)}},
	}
}

// census counts the rows of every table, but for those that a worker's chores empty at any time.
func (s *system) census() (rows string) {
	tables, err := postgres.All(s.t.Context(), s.DB, pgx.RowTo[string],
		`SELECT tablename FROM pg_tables
		WHERE schemaname = 'public' AND tablename NOT IN ('unverified_changes', 'limit_reports') ORDER BY 1`)
	require.NoError(s.t, err)
	counts := slicex.Map(tables, func(table string) string {
		return fmt.Sprintf(`(SELECT '%[1]s ' || count(*) FROM %[1]s)`, table)
	})
	require.NoError(s.t,
		s.DB.QueryRow(s.t.Context(), `SELECT ARRAY[`+strings.Join(counts, ", ")+`]::text`).Scan(&rows))
	return rows
}

func TestBadBodiesAreRefusedAndNothingIsStored(t *testing.T) {
	t.Parallel()
	s := start(t, withIdleTransport(t))
	forms := slices.Concat(s.notificationForms(), s.forms(), s.controlForms())
	for _, f := range forms {
		t.Run(f.method+" "+f.path, func(t *testing.T) {
			s := s.in(t)
			before := s.census()
			send := func(body string) reply { return s.do(f.method, f.path, body, idempotencyKey, "spoiled") }
			for _, flaw := range append(f.flaws, bad("surprise", `1`), bad("Amount", `"1.00"`)) {
				for _, value := range flaw.values {
					send(f.sound.with(flaw.field, value).String()).expectInvalid(flaw.field+flaw.inner, value)
				}
			}
			for name, value := range f.sound {
				send(f.sound.with(name, fmt.Sprintf("%s, %q: %[1]s", value, name)).String()).expectInvalid(name,
					"twice")
			}
			for _, body := range []string{
				`{`, `[]`, `"text"`, `7`, `null`, "\x00", f.sound.String() + `{}`, strings.Repeat("[", 20000),
			} {
				send(body).expectInvalid("", body)
			}
			largest, badKeys := 1<<20, []string{strings.Repeat("k", 256), "\xff"}
			if f.path == batchPath {
				largest, badKeys = 4<<20, nil // Its keys are in its items.
			}
			for _, key := range badKeys {
				s.do(f.method, f.path, f.sound.String(), idempotencyKey, key).expectInvalid(idempotencyKey, key)
			}
			send(f.sound.String()+strings.Repeat(" ", largest)).refused(http.StatusRequestEntityTooLarge,
				"request_too_large")
			assert.Equal(t, before, s.census())
		})
	}
	// It was the flaws that were refused.
	for _, f := range forms {
		r := s.do(f.method, f.path, f.sound.String(), idempotencyKey, f.path+f.sound.String(), "Prefer",
			"respond-async")
		assert.Contains(t, []int{http.StatusOK, http.StatusCreated}, r.status, "%s: %s", f.path, r.body)
	}
}
