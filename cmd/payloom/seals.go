package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/payloom/payloom/cmd/payloom/remote"
	"github.com/payloom/payloom/internal/app"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/dayclose"
	"github.com/payloom/payloom/internal/books/seals"
	"github.com/payloom/payloom/internal/infra/config"
)

const (
	maxKeyFileSize = 16 << 10
	maxVouchLength = 500
)

type sealsCommand struct {
	Key    sealsKeyCommand    `cmd:"" help:"Print the public key that checks a running platform's seals."`
	Check  sealsCheckCommand  `cmd:"" help:"Check days' exports against the public key. Needs no server. Exits 1 and names what differs."`
	Rotate sealsRotateCommand `cmd:"" help:"Replace the key that signs seals, and sign every closed day with the new one."`
}

type sealsKeyCommand struct {
	URL    string `default:"http://127.0.0.1:8080" help:"The API."`
	APIKey string `required:"" name:"api-key" placeholder:"KEY" help:"A key with the read scope."`
}

func (c *sealsKeyCommand) Run(ctx context.Context) error {
	api, err := remote.Connect(c.URL, c.APIKey)
	if err != nil {
		return err
	}
	key, err := api.GetSealKey(ctx)
	if err != nil {
		return err
	}
	fmt.Print(key.PublicKey)
	return nil
}

type sealsCheckCommand struct {
	Files     []string `arg:"" name:"file" help:"Exports, from /v1/days/{date}/export?format=jsonl. Several days of a tenant must follow one another."`
	PublicKey []string `required:"" sep:"none" placeholder:"FILE" help:"The public key, from 'payloom seals key'. Give several if the exports span a rotation."`
}

func (c *sealsCheckCommand) Run() error { return c.check(os.Stdout) }

func (c *sealsCheckCommand) check(out io.Writer) error {
	var keys []seals.PublicKey
	for _, path := range c.PublicKey {
		key, err := readKey("--public-key", path, seals.ParsePublicKey)
		if err != nil {
			return err
		}
		keys = append(keys, key)
	}
	var chain []seals.Seal
	sound := true
	for _, path := range c.Files {
		result, err := checkExport(path, keys)
		if err != nil {
			return err
		}
		printResult(out, path, result)
		chain, sound = append(chain, result.Seal), sound && len(result.Faults) == 0
	}
	broken := seals.CheckChain(chain)
	for _, fault := range broken {
		fmt.Fprintln(out, fault)
	}
	if !sound || len(broken) > 0 {
		return errors.New("the check has failed, as is listed above: do not rely on these files")
	}
	if len(chain) > 1 {
		fmt.Fprintf(out, "All %d files pass, and their days follow one another.\n", len(chain))
	}
	return nil
}

func checkExport(path string, keys []seals.PublicKey) (seals.Result, error) {
	file, err := os.Open(path)
	if err != nil {
		return seals.Result{}, err
	}
	defer file.Close()
	result, err := seals.Check(file, keys...)
	if err != nil {
		return result, fmt.Errorf("%s: %w", path, err)
	}
	return result, nil
}

func printResult(out io.Writer, path string, result seals.Result) {
	for _, fault := range result.Faults {
		fmt.Fprintf(out, "%s: %s\n", path, fault)
	}
	if seal := result.Seal; len(result.Faults) == 0 {
		fmt.Fprintf(out, "%s: %s of tenant %s is as it was sealed.\n", path, seal.Date, seal.Tenant)
		fmt.Fprintf(out, "  Transactions  %d\n  Closed        %s\n  Hash          %s\n  Signed by     %s\n",
			seal.Transactions, time.UnixMicro(seal.ClosedAt).UTC().Format(time.RFC3339), seal.Hash, result.SignedBy)
	}
}

type sealsRotateCommand struct {
	databaseFlag
	configFlag
	PrivateKey string `placeholder:"FILE" help:"Your own key, as from 'openssl genpkey -algorithm ed25519'. By default one is generated."`
	Vouch      string `env:"-" placeholder:"REASON" help:"Sign the seals as they stand, even those that the present key has not signed. The reason goes to the audit log."`
}

// Validate is called by kong.
func (c *sealsRotateCommand) Validate() error {
	if !utf8.ValidString(c.Vouch) || utf8.RuneCountInString(c.Vouch) > maxVouchLength {
		return fmt.Errorf("--vouch must be a text of at most %d characters", maxVouchLength)
	}
	return nil
}

func (c *sealsRotateCommand) Run(ctx context.Context) error {
	file, err := config.Load(c.Config)
	if err != nil {
		return err
	}
	keyring, err := app.NewKeyring(file)
	if err != nil {
		return err
	}
	rotation := dayclose.Rotation{Key: seals.NewPrivateKey(), Vouch: strings.TrimSpace(c.Vouch)}
	if c.PrivateKey != "" {
		if rotation.Key, err = readKey("--private-key", c.PrivateKey, seals.ParsePrivateKey); err != nil {
			return err
		}
	}
	db, err := c.open(ctx)
	if err != nil {
		return err
	}
	defer db.Close()
	rotated, err := dayclose.NewService(db, wire.Links{}, keyring).Rotate(ctx, rotation)
	if errors.Is(err, dayclose.ErrNotSigned) {
		return fmt.Errorf("%w\nNothing was changed. Find out why, as docs/reference/day-close.md says, before you use --vouch", err)
	}
	if err != nil {
		return err
	}
	fmt.Fprintf(os.Stderr, "The key is %s. Closed days that it has signed: %d. Give this to all who check seals:\n",
		rotated.Key.ID, rotated.Days)
	fmt.Print(rotated.Key.PublicKey)
	return nil
}

func readKey[K seals.PublicKey | seals.PrivateKey](
	flag, path string, parse func([]byte) (K, error),
) (key K, err error) {
	if strings.Contains(path, "-----BEGIN") { // An error about a path would quote the key.
		return key, fmt.Errorf("%s takes the path of a file, and not the key itself", flag)
	}
	file, err := os.Open(path)
	if err != nil {
		return key, fmt.Errorf("%s: %w", flag, err)
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxKeyFileSize))
	if err == nil {
		key, err = parse(text)
	}
	if err != nil {
		return key, fmt.Errorf("%s %s: %w", flag, path, err)
	}
	return key, nil
}
