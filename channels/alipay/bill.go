package alipay

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	sdk "github.com/smartwalle/alipay/v3"

	"github.com/payloom/payloom/channels"
	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/files/statement"
)

// Alipay says that a bill does not exist both before it is made and when the day had nothing for it.
// Bills are usually made by 09:00, so from this long after the day's end we believe the latter.
const billDeadline = 15 * time.Hour

var bills = []struct {
	kind string
	only []statement.Type
}{
	{kind: "trade"},
	// This one has every movement of the balance, so it repeats the trades, the refunds and their fees.
	{
		kind: "signcustomer", only: []statement.Type{
			statement.Payout, statement.Return, statement.Withdrawal, statement.Fee, statement.AlipayOther,
			statement.AlipayOtherFee,
		},
	},
}

func (c *channel) Statement(ctx context.Context, date calendar.Date, newFile channels.NewFile) error {
	if date >= calendar.DateOf(c.now(), shanghai) {
		return fmt.Errorf("%w: Alipay makes a day's bills on the next", channels.ErrStatementNotReady)
	}
	for _, bill := range bills {
		// A link lasts 30 seconds, so each is used before the next is asked for.
		link, err := c.billLink(ctx, bill.kind, date)
		if err == nil && link != "" {
			err = c.download(ctx, link, statement.Layout{Format: statement.Alipay, Only: bill.only}, newFile)
		}
		if err != nil {
			return fmt.Errorf("the %s bill: %w", bill.kind, err)
		}
	}
	return nil
}

// billLink returns no link if the day has no such bill.
func (c *channel) billLink(ctx context.Context, kind string, date calendar.Date) (string, error) {
	overdue := c.now().After(date.AddDays(1).Start(shanghai).Add(billDeadline))
	said, err := c.call(ctx, sdk.BillDownloadURLQuery{BillType: kind, BillDate: string(date)})
	if refused, ok := errors.AsType[*refusal](err); ok {
		// The gateway spells these codes in two ways, such as BILL_NOT_EXIST and isp.bill_not_exist.
		code := strings.TrimPrefix(strings.ToUpper(refused.subCode), "ISP.")
		missing := code == "BILL_NOT_EXIST"
		switch {
		case refused.signed &&
			(code == "NO_BILL_DATA" || code == "BILL_DATE_BEFORE_REGISTRATION" || (missing && overdue)):
			return "", nil
		case missing:
			return "", fmt.Errorf("%w: %w", channels.ErrStatementNotReady, err)
		}
	}
	if err == nil && said.BillDownloadURL == "" && said.BillFileCode != "EMPTY_DATA_WITH_BILL_FILE" {
		return "", errors.New("Alipay's answer has no link")
	}
	return said.BillDownloadURL, err
}

func (c *channel) download(ctx context.Context, link string, layout statement.Layout, newFile channels.NewFile) error {
	response, err := c.do(ctx, http.MethodGet, link, nil)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	body := bufio.NewReader(io.LimitReader(response.Body, statement.MaxSize+1))
	// An error page is worth another try, which a faulty statement would not get.
	if start, _ := body.Peek(len("PK")); string(start) != "PK" {
		return errors.New("the link did not lead to a ZIP file")
	}
	file, err := newFile(layout)
	if err != nil {
		return err
	}
	size, err := io.Copy(file, body)
	if size > statement.MaxSize {
		return fmt.Errorf("it is larger than %d bytes", statement.MaxSize)
	}
	return err
}
