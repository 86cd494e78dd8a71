// Command payloom runs the platform, whole or in parts, and its tools.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/payloom/payloom/cmd/payloom/bench"
	"github.com/payloom/payloom/cmd/payloom/cpuprofile"
	"github.com/payloom/payloom/cmd/payloom/demo"
	"github.com/payloom/payloom/cmd/payloom/drill"
	"github.com/payloom/payloom/cmd/payloom/listen"
	"github.com/payloom/payloom/cmd/payloom/up"
)

type commands struct {
	CPUProfile string `name:"cpu-profile" placeholder:"FILE" help:"Write a CPU profile of the whole run, for go tool pprof."`

	Up     up.Command    `cmd:"" help:"Run everything on this machine: PostgreSQL, Temporal, the API, a worker and the sandbox channel."`
	Demo   demo.Command  `cmd:"" help:"Take real orders through a running platform, and check the books."`
	Verify verifyCommand `cmd:"" help:"Check every invariant of the books. Exits 1 and names each violation."`
	Bench  bench.Command `cmd:"" help:"Measure the ledger, orders, reconciliation, notifications, sellers or the console, on throwaway servers."`
	Drill  drill.Command `cmd:"" help:"Break a throwaway platform while clients use it, then audit it. Exits 1 if any money is wrong, and 2 if it could not finish."`
	Keys   keysCommand   `cmd:"" help:"Create, list and revoke API keys."`

	Import importCommand `cmd:"" help:"Load accounts, balances and history from another system's CSV or XLSX files."`
	Clock  clockCommand  `cmd:"" help:"Show or advance the test clock of 'payloom up', to see days of business happen in seconds."`

	Reconcile reconcileCommand `cmd:"" help:"Reconcile a channel's day on a running platform, and show the progress. Exits 1 if the run fails or leaves breaks."`
	Listen    listen.Command   `cmd:"" help:"Forward a running platform's events to your own machine, as signed webhooks."`

	Operators   operatorsCommand   `cmd:"" help:"Add operators, and give them keys."`
	Invitations invitationsCommand `cmd:"" help:"Hand over the invitations of operators and keys, where no mail is configured."`
	Channels    channelsCommand    `cmd:"" help:"Check the configured channels and their credentials."`
	Statement   statementCommand   `cmd:"" help:"Read a statement file from a channel or a bank. Needs no server."`
	Seals       sealsCommand       `cmd:"" help:"Check a closed day's export offline, and print or rotate the key that signs seals."`
	Reencrypt   reencryptCommand   `cmd:"" help:"Encrypt every stored secret under the first encryption key, so that the others can be dropped."`
	Version     versionCommand     `cmd:"" help:"Print which build this is."`

	Migrate migrateCommand `cmd:"" group:"Parts, for production" help:"Bring the database schema up to date."`
	API     apiCommand     `cmd:"" group:"Parts, for production" name:"api" help:"Serve the REST API and the channels' callbacks."`
	Worker  workerCommand  `cmd:"" group:"Parts, for production" help:"Run workflows, schedules and the sweeper."`
	Doctor  doctorCommand  `cmd:"" group:"Parts, for production" help:"Check that an installation is ready for real money. Changes nothing, and exits 1 if a check fails."`
	Restore restoreCommand `cmd:"" group:"Parts, for production" help:"Take a database that was restored from a backup back into use."`
	Sandbox sandboxCommand `cmd:"" group:"Parts, for production" help:"Run the pretend payment provider."`
}

func main() {
	tuneMemory(softLimit)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // A second signal ends the process at once.
	var given commands
	parser := newParser(ctx, &given)
	command, err := parser.Parse(withAliases(os.Args[1:]))
	if err == nil {
		err = cpuprofile.Record(given.CPUProfile, func() error { return command.Run() })
	}
	parser.FatalIfErrorf(withAdvice(err))
}

func newParser(ctx context.Context, given *commands) *kong.Kong {
	return kong.Must(given,
		kong.Name("payloom"),
		kong.Description(description),
		defaults,
		kong.DefaultEnvars("PAYLOOM"),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, NoExpandSubcommands: true}),
		kong.Help(printHelp),
		kong.BindTo(ctx, (*context.Context)(nil)),
	)
}

// withAliases takes the ways in which people ask any program for its help or its version.
func withAliases(args []string) []string {
	switch {
	case len(args) == 0:
		return []string{"--help"}
	case args[0] == "help":
		return append(args[1:], "--help")
	case args[0] == "--version":
		return []string{"version"}
	}
	return args
}
