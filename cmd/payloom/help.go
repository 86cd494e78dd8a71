package main

import (
	"fmt"
	"strings"

	"github.com/alecthomas/kong"
)

const description = `A self-hosted payment platform. Start with 'payloom up --demo'.

Every flag can also be set by its PAYLOOM_* variable. 'payloom up' writes those that the other commands need into an env file.`

// examples are keyed by command. A test parses each one, so that none uses a flag that is gone.
var examples = map[string][]string{
	"up": {
		"payloom up --demo", "payloom up --data ./books --port 9000",
		"payloom up --config payloom.yaml --public-url https://tunnel.example",
	},
	"demo":   {"payloom demo"},
	"verify": {"payloom verify", "payloom verify --jobs 8 --standby-url postgres://payloom@standby/payloom"},
	"bench": {
		"payloom bench ledger --only hot --duration 5s", "payloom bench reconcile --lines 50000 --json",
		"payloom bench console --orders 100000",
	},
	"drill":         {"payloom drill --duration 30s", "payloom drill --seed 7 --keep ./drill-7"},
	"clock show":    {"payloom clock"},
	"clock advance": {"payloom clock advance 3d", "payloom clock advance --to 2027-03-31"},
	"keys create": {
		"payloom keys create --tenant default --label shop",
		"payloom keys create --tenant eu --time-zone Europe/Berlin --scope read --scope admin",
	},
	"keys list":   {"payloom keys list --tenant default"},
	"keys revoke": {"payloom keys revoke --tenant default --reason leaked key_01kd7w3c9xe8tb5n2r6v4h0mqz"},
	"import accounts": {
		"payloom import accounts accounts.csv --dry-run",
		"payloom import accounts customers.xlsx --column reference=Number --expect-rows 1200",
	},
	"import balances": {
		"payloom import balances balances.csv --from opening-usd --expect-total USD=81250.00",
		"payloom import balances balances.csv --from opening-usd --from opening-eur --accounting-date 2026-03-31",
	},
	"import payees":   {"payloom import payees payees.csv --config payloom.yaml --dry-run"},
	"import methods":  {"payloom import methods cards.csv --config payloom.yaml --expect-rows 5400"},
	"import payments": {"payloom import payments payments.csv --config payloom.yaml --expect-total USD=190400.00"},
	"import abandon":  {"payloom import abandon --reason mistake imp_01kd7w3c9xe8tb5n2r6v4h0mqz"},
	"reconcile": {
		"payloom reconcile --channel sandbox --date 2026-03-31",
		"payloom reconcile --channel sandbox --date 2026-03-31 march31.csv",
		"payloom reconcile --channel house-bank march31.csv",
	},
	"listen": {
		"payloom listen --forward-to http://127.0.0.1:3000/webhooks",
		"payloom listen --forward-to http://127.0.0.1:3000/webhooks --events payment.paid,refund.failed",
		"payloom listen --print-secret",
	},
	"operators create": {"payloom operators create --tenant default --email ops@example.com --role approver"},
	"operators key":    {"payloom operators key --tenant default --email ops@example.com"},
	"operators reset":  {"payloom operators reset --tenant default --email ops@example.com"},
	"operators reset-second-factor": {
		"payloom operators reset-second-factor --tenant default --email ops@example.com",
	},
	"invitations list": {"payloom invitations list --tenant default"},
	"invitations link": {
		"payloom invitations link --tenant default --public-url https://pay.example inv_01kd7w3c9xe8tb5n2r6v4h0mqz",
	},
	"channels check": {"payloom channels check --config payloom.yaml --public-url https://pay.example"},
	"statement read": {
		"payloom statement read march31.csv",
		"payloom statement read march31.csv --config payloom.yaml --channel bank --json",
	},
	"seals key": {"payloom seals key"},
	"seals check": {
		"payloom seals check --public-key seal.pem close-2026-03-31.jsonl",
		"payloom seals check --public-key seal.pem close-2026-03-30.jsonl close-2026-03-31.jsonl",
	},
	"seals rotate": {
		"payloom seals rotate --config payloom.yaml", "payloom seals rotate --config payloom.yaml --private-key own.pem",
	},
	"reencrypt":     {"payloom reencrypt --config payloom.yaml"},
	"version":       {"payloom version"},
	"migrate":       {"payloom migrate --database-url postgres://payloom@db.example/payloom"},
	"api":           {"payloom api --config payloom.yaml --host 0.0.0.0 --public-url https://pay.example"},
	"worker":        {"payloom worker --config payloom.yaml --public-url https://pay.example"},
	"restore begin": {"payloom restore begin --config payloom.yaml --backup-time 2026-03-31T02:00:00Z"},
	"doctor": {
		"payloom doctor --config payloom.yaml --public-url https://pay.example",
		"payloom doctor --config payloom.yaml --public-key seal.pem --processes 6 --json",
	},
	"restore check": {"payloom restore check --config payloom.yaml"},
	"restore release": {
		"payloom restore release --config payloom.yaml --reason 'not in the dashboard' out_01kmx3v7q8e9rt2bc4d5f6g7h8",
	},
	"restore payees": {"payloom restore payees --config payloom.yaml"},
	"restore resume": {"payloom restore resume --config payloom.yaml"},
	"sandbox":        {`payloom sandbox --data ./sandbox --secret "$SECRET"`},
}

// printHelp adds a command's examples to its help, and to a group's help the first example of each command.
func printHelp(options kong.HelpOptions, parsed *kong.Context) error {
	if err := kong.DefaultHelpPrinter(options, parsed); err != nil {
		return err
	}
	lines := []string{examples["up"][0], examples["keys create"][0], examples["reconcile"][0], examples["verify"][0]}
	if selected := parsed.Selected(); selected != nil {
		lines = examples[selected.Path()]
		for _, child := range selected.Children {
			lines = append(lines, examples[child.Path()][0])
		}
	}
	_, err := fmt.Fprintf(parsed.Stdout, "\nExamples:\n  %s\n", strings.Join(lines, "\n  "))
	return err
}
