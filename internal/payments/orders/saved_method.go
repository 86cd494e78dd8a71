package orders

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/secrets"
	"github.com/payloom/payloom/internal/payments/methods"
	"github.com/payloom/payloom/internal/payments/provider"
	sm "github.com/payloom/payloom/statemachine"
)

// ChargedMethod returns the saved method that a payment charges, as opposed to one that it has saved.
func (o *Order) ChargedMethod() id.PaymentMethod {
	if o.SaveMethod {
		return ""
	}
	return o.PaymentMethod
}

// readBuyer reads who pays a payment that has its route, and what is saved or charged for them.
func readBuyer(in *validate.Checker, o *Order, request wire.NewPayment) {
	o.Owner = in.Text("owner", request.Owner, validate.MaxName)
	o.ReturnURL = in.ReturnURL("return_url", request.ReturnURL)
	o.SaveMethod, o.AwaitsToken, o.PaymentMethod = request.SaveMethod, request.SaveMethod, request.PaymentMethod
	if o.ChargesSavedMethod = o.PaymentMethod != ""; o.ChargesSavedMethod {
		in.ID("payment_method", o.PaymentMethod)
	}
	switch {
	case o.SaveMethod && o.PaymentMethod != "":
		in.Fail("save_method", "does not go with payment_method, which is saved already")
	case o.SaveMethod && strings.TrimSpace(o.Owner) == "":
		in.Fail("owner", "is required to save a method")
	case o.Route != nil:
	case o.SaveMethod:
		in.Fail("save_method", "a payment from a balance has no method to save")
	case o.PaymentMethod != "":
		in.Fail("payment_method", "does not go with a payment from a balance")
	case o.ReturnURL != "":
		in.Fail("return_url", "a payment from a balance has no page to return from")
	}
}

func (in *intake) readMethods(ctx context.Context, all []application) (err error) {
	var named []id.PaymentMethod
	for n := range all {
		if method := all[n].asked.PaymentMethod; method != "" {
			named = append(named, method)
		}
	}
	in.methods, err = methods.Read(ctx, in.tx, named)
	return err
}

// bindToMethod gives a payment the owner and the channel of the method that it charges, if any. It takes no lock: if
// the method is removed meanwhile, the payment is not sent.
func (in *intake) bindToMethod(o *Order) error {
	if o.PaymentMethod == "" {
		return nil
	}
	method, err := in.methods.Chargeable(o.Tenant, o.Owner, o.PaymentMethod)
	if err != nil {
		return err
	}
	if named := o.Channel(); named != "" && named != method.Channel {
		return problem.Invalid("channel", "must be %q, where the payment method is saved", method.Channel)
	}
	o.Owner, o.Route = method.Owner, routeTo(method.Channel)
	return nil
}

// tokenFor returns what a call about the charge of a saved method gives its channel.
// Only a send needs the token, which is erased some time after the method's removal.
func (s *Service) tokenFor(ctx context.Context, call channelCall) (*provider.SavedMethod, error) {
	if call.method == "" {
		return nil, nil
	}
	found, err := methods.Read(ctx, s.db, []id.PaymentMethod{call.method})
	if err != nil {
		return nil, fmt.Errorf("read its payment method: %w", err)
	}
	method := wire.OrZero(found[call.method])
	if call.Operation == sm.Send && method.Status != methods.Active {
		return nil, errors.New("its payment method has been removed")
	}
	saved, err := method.Token(s.keyring)
	return new(wire.OrZero(saved)), err
}

func (u *unitOfWork) keepMethod(ctx context.Context, o *Order, e sm.KeepMethod) (err error) {
	o.PaymentMethod, err = methods.Keep(ctx, u.tx, u.keyring, u.now, methods.FromPayment{
		Tenant: o.Tenant, Owner: o.Owner, Channel: o.Channel(), Payment: o.ID, Saved: e.Saved, Unwanted: e.Unwanted,
	})
	return err
}

// retireMethod leaves the method to be locked when the step writes, after its accounts.
func (u *unitOfWork) retireMethod(o *Order, e sm.RetireMethod) {
	if o.PaymentMethod == "" {
		return
	}
	if u.retired == nil {
		u.retired = map[id.PaymentMethod]string{}
	}
	u.retired[o.PaymentMethod] = e.Reason
}

// sealToken returns a callback's outcome as the inbox may have it: with all that is saved encrypted, as its token.
func (s *Service) sealToken(order id.Order, out sm.Outcome) (sm.Outcome, error) {
	if out.Saved == nil {
		return out, nil
	}
	sealed, err := methods.Seal(s.keyring, order.String(), *out.Saved)
	out.Saved = &sm.SavedMethod{Token: string(sealed)}
	return out, err
}

// openToken undoes [Service.sealToken]. If the key has gone since, the payment is still booked, and a query brings
// the token again.
func (u *unitOfWork) openToken(m message) message {
	if m.Outcome == nil || m.Outcome.Saved == nil {
		return m
	}
	m.Outcome = new(*m.Outcome)
	m.Outcome.Saved, _ = methods.Open(u.keyring, m.Order.String(), secrets.Sealed(m.Outcome.Saved.Token))
	return m
}

// eraseToken takes the token out of a callback that has been applied.
func (u *unitOfWork) eraseToken(m message) {
	if m.Outcome != nil && m.Outcome.Saved != nil {
		u.batch.Queue(`UPDATE inbox SET outcome = outcome - 'saved' WHERE id = $1`, m.ID)
	}
}
