package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/payloom/payloom/client"
	"github.com/payloom/payloom/cmd/payloom/remote"
	"github.com/payloom/payloom/internal/files/statement"
	"github.com/payloom/payloom/internal/payments/reconcile"
)

// A stage's count is printed at most this often.
const progressEvery = 2 * time.Second

type reconcileCommand struct {
	File               string        `arg:"" optional:"" type:"existingfile" help:"The statement. By default it is downloaded from the channel."`
	Channel            string        `required:"" placeholder:"NAME" help:"The channel."`
	Date               string        `placeholder:"YYYY-MM-DD" help:"The day, in the channel's time zone. A bank's file needs none."`
	Format             string        `placeholder:"FORMAT" help:"The file's format, if neither it nor the channel's configuration tells."`
	ConfirmReplacement bool          `help:"Book the statement even if that takes back most of the day, or a download undoes an upload."`
	JSON               bool          `name:"json" help:"Print the finished run as JSON. Progress goes to standard error."`
	Timeout            time.Duration `default:"13h" help:"How long to follow the run, which goes on regardless."`
	URL                string        `default:"http://127.0.0.1:8080" help:"The API."`
	APIKey             string        `required:"" name:"api-key" placeholder:"KEY" help:"A key with the read and write scopes."`
}

func (c *reconcileCommand) Run(ctx context.Context) (err error) {
	ctx, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	api, err := remote.Connect(c.URL, c.APIKey)
	if err != nil {
		return err
	}
	request := client.NewReconciliation{Channel: c.Channel, Date: c.Date, ConfirmReplacement: c.ConfirmReplacement}
	switch {
	case c.File != "":
		if request.Statement, err = c.upload(ctx, api); err != nil {
			return err
		}
	case c.Date == "":
		return errors.New("--date is needed to download a statement: give the day, or name a bank's file")
	case c.Format != "":
		return errors.New("--format needs a file: name one, or leave --format out")
	}
	run, err := remote.Reconcile(ctx, api, request, new(progressPrinter).show)
	if err != nil && run.ID != "" {
		return fmt.Errorf("%s goes on, but can no longer be followed: %w; GET /v1/reconciliations/%[1]s tells how "+
			"it ends", run.ID, err)
	} else if err != nil {
		return err
	}
	return c.report(run)
}

func (c *reconcileCommand) upload(ctx context.Context, api *client.Client) (string, error) {
	file, err := os.Open(c.File)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	var spool reconcile.Spool
	defer spool.Close()
	content, err := rereadable(file, &spool)
	if err != nil {
		return "", err
	}
	if content.Size() > statement.MaxSize {
		return "", fmt.Errorf("%s is larger than the %d MiB that a statement may have", c.File, statement.MaxSize>>20)
	}
	fmt.Fprintf(os.Stderr, "Uploading %s.\n", c.File)
	kept, err := api.UploadStatement(ctx, client.UploadStatementParams{
		Channel: c.Channel, Date: c.Date, Format: client.StatementFormat(c.Format),
	}, content)
	if refusal, refused := errors.AsType[*client.Problem](err); refused && refusal.Field == "file" {
		return "", fmt.Errorf("%s: %s; nothing was booked, so mend the file or get it again", filepath.Base(c.File),
			strings.TrimPrefix(refusal.Detail, "file: "))
	}
	if err == nil {
		fmt.Fprintf(os.Stderr, "Kept as %s: %d lines of %s, SHA-256 %s.\n", kept.ID, kept.Lines, kept.Files[0].Format,
			kept.Files[0].Sha256)
	}
	return kept.ID, err
}

// rereadable returns a file's content so that an upload can be repeated. A pipe is spooled for that.
func rereadable(file *os.File, spool *reconcile.Spool) (statement.File, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if info.Mode().IsRegular() {
		return io.NewSectionReader(file, 0, info.Size()), nil
	}
	spooled, err := spool.NewFile(statement.Layout{})
	if err != nil {
		return nil, err
	}
	_, err = io.Copy(spooled, file)
	return spool.Parts()[0].Content, err
}

func (c *reconcileCommand) report(run client.Reconciliation) error {
	if c.JSON {
		if err := json.MarshalEncode(jsontext.NewEncoder(os.Stdout, jsontext.WithIndent("  ")), run); err != nil {
			return err
		}
	} else if run.Status == client.ReconciliationStatusCompleted {
		days := cmp.Or(run.From, run.Date)
		if run.Through != run.From {
			days += " to " + run.Through
		}
		fmt.Printf("%s for %s: %d lines, %d matched, %d open breaks.\n", run.Channel, days, run.Lines,
			run.Matched, run.Breaks)
	}
	switch {
	case run.Status == client.ReconciliationStatusProposed:
		return fmt.Errorf("nothing is booked yet: the run would do more than match lines to known orders, "+
			"so ask a second person to approve %s, which shows its effect", run.Approval)
	case strings.HasSuffix(run.FailureDetail, "confirm_replacement"):
		return fmt.Errorf("the run failed: %s, which here is --confirm-replacement", run.FailureDetail)
	case run.Status == client.ReconciliationStatusFailed:
		return fmt.Errorf("the run failed: %s; run the day again once that is mended, which books nothing twice",
			run.FailureDetail)
	case run.Breaks > 0:
		return fmt.Errorf("the day is not reconciled: GET /v1/breaks?channel=%s&status=open lists why", run.Channel)
	}
	return nil
}

type progressPrinter struct {
	last    client.ReconciliationProgress
	printed time.Time
}

var stageNames = map[client.ReconciliationStage]string{
	client.ReconciliationStageFetching:   "Getting the statement",
	client.ReconciliationStageWaiting:    "Waiting for the channel's statement",
	client.ReconciliationStageImporting:  "Storing lines",
	client.ReconciliationStageMatching:   "Matching and booking",
	client.ReconciliationStageConfirming: "Asking the channel about orders",
	client.ReconciliationStageChecking:   "Looking for orders with no line",
}

func (p *progressPrinter) show(run client.Reconciliation) {
	if p.printed.IsZero() {
		fmt.Fprintf(os.Stderr, "Started %s: %s\n", run.ID, run.WorkflowURL)
	}
	if run.Progress == nil {
		return
	}
	now := *run.Progress
	if now == p.last || now.Stage == p.last.Stage && time.Since(p.printed) < progressEvery {
		return
	}
	p.last, p.printed = now, time.Now()
	if now.Total == 0 {
		fmt.Fprintf(os.Stderr, "%s.\n", stageNames[now.Stage])
	} else {
		fmt.Fprintf(os.Stderr, "%s: %d of %d.\n", stageNames[now.Stage], now.Done, now.Total)
	}
}
