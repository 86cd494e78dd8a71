package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/payloom/payloom/internal/app"
	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/files/statement"
	"github.com/payloom/payloom/internal/infra/config"
)

const bankChannelType = "bank"

type statementCommand struct {
	Read statementRead `cmd:"" help:"Print a file's statements and lines. Exits 1 if it is faulty, or disagrees with its own totals."`
}

type statementRead struct {
	File    string           `arg:"" type:"existingfile" help:"The statement file."`
	Format  statement.Format `placeholder:"F" help:"One of csv, xlsx, camt052, camt053, camt054, mt940, bai2, ofx, pain002, nacha, stripe, paypal, alipay and wechatpay. By default the channel's, or else told from the file."`
	JSON    bool             `name:"json" help:"Print JSON in place of a table."`
	Config  string           `placeholder:"FILE" help:"The YAML configuration that has the channel."`
	Channel string           `placeholder:"NAME" help:"Read with this channel's column mapping and time zone."`
	Date    string           `placeholder:"YYYY-MM-DD" help:"The statement's day, which settles dates such as 12/5/2026."`
}

func (c *statementRead) Run() error {
	layout, err := c.layout()
	if err != nil {
		return err
	}
	if layout.Format = cmp.Or(c.Format, layout.Format); layout.Format != "" &&
		!slices.Contains(statement.Formats, layout.Format) {
		return fmt.Errorf("--format %q is not one of %v", layout.Format, statement.Formats)
	}
	if c.Date != "" {
		if layout.Day, err = calendar.ParseDate(c.Date); err != nil {
			return fmt.Errorf("--date: %w", err)
		}
	}
	out := bufio.NewWriter(os.Stdout)
	var printer statementPrinter = &statementTables{out: out}
	if c.JSON {
		printer = statementJSON{jsontext.NewEncoder(out, jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true))}
	}
	var imbalance *statement.Error
	var unprinted error
	err = readPages(c.File, layout, func(page statement.Page) error {
		imbalance, unprinted = cmp.Or(imbalance, page.Imbalance), printer.print(page)
		return unprinted
	})
	if unprinted != nil {
		return unprinted
	}
	if err != nil {
		return fmt.Errorf("%s: %w\nIf it was read in the wrong format, name it with --format. --config and --channel "+
			"bring a column mapping", c.File, err)
	}
	if err := errors.Join(printer.end(), out.Flush()); err != nil {
		return err
	}
	if imbalance != nil {
		return fmt.Errorf("%s does not balance: %w; get the file again from its issuer", c.File, imbalance)
	}
	return nil
}

// layout reads the configuration only for a channel, as PAYLOOM_CONFIG may be set for other commands.
func (c *statementRead) layout() (statement.Layout, error) {
	if c.Channel == "" {
		return statement.Layout{}, nil
	}
	if c.Config == "" {
		return statement.Layout{}, errors.New("--channel needs --config")
	}
	file, err := config.Load(c.Config)
	if err != nil {
		return statement.Layout{}, err
	}
	at := slices.IndexFunc(file.Channels, func(channel config.Channel) bool { return channel.Name == c.Channel })
	if at < 0 {
		return statement.Layout{}, fmt.Errorf("%s has no channel %q: give --channel a name from its `channels`",
			c.Config, c.Channel)
	}
	layout, err := app.WithDefaults(file.Channels[at]).Layout()
	if err != nil {
		return layout, fmt.Errorf("channel %q: %w", c.Channel, err)
	}
	layout.OfBank = file.Channels[at].Type == bankChannelType
	return layout, nil
}

func readPages(path string, layout statement.Layout, use func(statement.Page) error) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		return errors.New("it is not a regular file; save what a pipe gives first")
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return statement.Pages(statement.Part{Layout: layout, Content: io.NewSectionReader(file, 0, info.Size())}, use)
}
