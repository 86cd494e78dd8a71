// Package checkoutpage owns the page on which a buyer pays a checkout. It is rendered by the server, needs no script,
// and loads nothing from anywhere. It has no rule about money.
package checkoutpage

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"strconv"
	"strings"

	"github.com/payloom/payloom/channels"
	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/payments/cashier"
	"github.com/payloom/payloom/internal/payments/checkouts"
	"github.com/payloom/payloom/internal/payments/orders"
	"github.com/payloom/payloom/internal/payments/provider"
	sm "github.com/payloom/payloom/statemachine"
)

const (
	maxFormSize      = 1 << 10
	choicesPerSecond = 5
)

// Page answers buyers' browsers.
type Page struct {
	Cashier *cashier.Service
	// Start hands a new payment to its workflow, and waits a little for its channel.
	Start func(context.Context, access.Actor, orders.Ticket) error
	// Allow takes a token from a bucket that fills at that rate.
	Allow func(ctx context.Context, key string, perSecond wire.Rate) bool

	origins http.CrossOriginProtection
}

// Request is what a browser has asked for.
type Request struct {
	*http.Request
	Secret checkouts.Secret
	// Attempt is the number in the path, if there is one.
	Attempt string
}

// Reply is what has been answered. Fault is an error of ours, which the buyer was not shown.
type Reply struct {
	Status int
	Fault  error
}

// Show answers with the checkout as it stands, or with one of its attempts.
func (p *Page) Show(ctx context.Context, w http.ResponseWriter, r Request) Reply {
	visit, err := p.Cashier.Visit(ctx, r.Secret, buyerOf(r.Request))
	if err != nil {
		return fail(w, r, err)
	}
	attempt, _ := strconv.Atoi(r.Attempt) // Any other attempt is shown as none.
	return render(w, r.Request, http.StatusOK, screenOf(visit, attempt))
}

// Poll answers with the checkout's stamp, by which an open page learns that it is out of date.
func (p *Page) Poll(ctx context.Context, w http.ResponseWriter, r Request) Reply {
	stamp, err := p.Cashier.Stamp(ctx, r.Secret)
	if err != nil {
		return fail(w, r, err)
	}
	return write(w, http.StatusOK, "text/plain; charset=utf-8", []byte(stamp))
}

// Choose begins to pay in the way that the buyer has picked, or goes on with it.
func (p *Page) Choose(ctx context.Context, w http.ResponseWriter, r Request) Reply {
	visit, err := p.Cashier.Visit(ctx, r.Secret, buyerOf(r.Request))
	if err != nil {
		return fail(w, r, err)
	}
	refuse := func(status int, notice message) Reply {
		shown := screenOf(visit, 0)
		shown.Notice = notice
		return render(w, r.Request, status, shown)
	}
	if p.origins.Check(r.Request) != nil {
		return refuse(http.StatusForbidden, "notice.choose_again")
	}
	if !p.Allow(ctx, "checkout/"+visit.ID.String(), choicesPerSecond) {
		return refuse(http.StatusTooManyRequests, "notice.busy")
	}
	r.Body = http.MaxBytesReader(w, r.Body, maxFormSize)
	choice, err := p.Cashier.Choose(ctx, visit, provider.Brand(r.PostFormValue("way")))
	switch {
	case err == nil:
		return p.proceed(ctx, w, r, visit, choice)
	case errors.Is(err, cashier.ErrEnded):
		return redirect(w, pathOf(visit))
	case errors.Is(err, cashier.ErrNotOffered):
		return refuse(http.StatusUnprocessableEntity, "notice.choose_again")
	case errors.Is(err, cashier.ErrTooManyAttempts):
		return refuse(http.StatusConflict, "notice.too_many")
	case problem.Is(err, problem.InvalidState), errors.Is(err, postgres.ErrStartAgain):
		return refuse(http.StatusConflict, "notice.busy")
	case problem.From(err) != nil: // Its words are the merchant's to read, in the log.
		reply := refuse(http.StatusUnprocessableEntity, "notice.unavailable")
		reply.Fault = errors.Join(reply.Fault, errors.New(visit.ID.String()+" cannot be paid: "+err.Error()))
		return reply
	}
	return fail(w, r, err)
}

// proceed sends the buyer straight to the channel's page if that is known by now, and else to the attempt's own.
func (p *Page) proceed(
	ctx context.Context, w http.ResponseWriter, r Request, visit cashier.Visit, choice cashier.Choice,
) Reply {
	if choice.Opened != nil {
		if err := p.Start(ctx, visit.Actor(), *choice.Opened); err != nil {
			return fail(w, r, err)
		}
	}
	visit, err := p.Cashier.Visit(ctx, r.Secret, buyerOf(r.Request))
	if err != nil {
		return fail(w, r, err)
	}
	if shown := screenOf(visit, choice.Number); shown.Redirect != "" {
		return redirect(w, shown.Redirect)
	}
	return redirect(w, pathOf(visit)+"/"+strconv.Itoa(choice.Number))
}

func fail(w http.ResponseWriter, r Request, err error) Reply {
	if errors.Is(err, checkouts.ErrNoSuchLink) {
		return render(w, r.Request, http.StatusNotFound, screen{Name: unknownLink})
	}
	reply := render(w, r.Request, http.StatusServiceUnavailable, screen{Name: outOfOrder})
	if !errors.Is(err, context.Canceled) {
		reply.Fault = err
	}
	return reply
}

// buyerOf believes the browser and any proxy. Both only choose among ways that anybody may pay in, and a channel that
// asks for the address compares it with the one that it sees.
func buyerOf(r *http.Request) checkouts.Buyer {
	buyer := checkouts.Buyer{Device: provider.Desktop}
	switch agent := r.UserAgent(); {
	case !strings.Contains(agent, "Mobi") && !strings.Contains(agent, "Android"):
	case strings.Contains(agent, "MicroMessenger"):
		buyer.Device = provider.InWeChat
	default:
		buyer.Device = provider.Phone
	}
	forwarded, _, _ := strings.Cut(r.Header.Get("X-Forwarded-For"), ",")
	if address, err := netip.ParseAddr(strings.TrimSpace(forwarded)); err == nil {
		buyer.Address = address.WithZone("").String()
	} else {
		buyer.Address, _, _ = net.SplitHostPort(r.RemoteAddr)
	}
	return buyer
}

// pageOf returns the channel's page to which an action leads, if it is one that a browser may be sent to.
func pageOf(action *sm.NextAction) string {
	if action.Type != sm.ActionRedirect || !channels.IsWebURL(action.URL) {
		return ""
	}
	return action.URL
}
