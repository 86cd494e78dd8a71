package plans

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/shopspring/decimal"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/postgres"
)

const maxRates = 100

func (s *Service) newFee(tenant id.Tenant, request wire.NewFeePlan) edit[Fee] {
	return func(ctx context.Context, q postgres.Querier, named *labels, fee *Fee) error {
		var in validate.Checker
		fee.Currency = in.Currency("currency", request.Currency)
		if in.ID("to", request.To); in.Err() != nil {
			return in.Err()
		}
		return s.patchFee(tenant, "", wire.FeePlanPatch{
			Name: &request.Name, Description: &request.Description, Metadata: request.Metadata, To: request.To,
			Percent: request.Percent, Fixed: request.Fixed, Minimum: request.Minimum, Maximum: request.Maximum,
			Rates: &request.Rates, ChannelFee: request.ChannelFee, OnRefund: request.OnRefund,
		})(ctx, q, named, fee)
	}
}

func (s *Service) patchFee(tenant id.Tenant, plan id.FeePlan, patch wire.FeePlanPatch) edit[Fee] {
	return func(ctx context.Context, q postgres.Querier, named *labels, fee *Fee) error {
		var in validate.Checker
		named.apply(&in, patch.Name, patch.Description, patch.Metadata)
		if patch.To != "" {
			in.ID("to", patch.To)
			fee.To = patch.To
		}
		if fee.apply(&in, "", patch, s.channelsOf(tenant)); in.Err() != nil {
			return in.Err()
		}
		return problem.Blame(checkRecipient(ctx, q, tenant, plan, *fee), "to")
	}
}

// tenantChannels are the channels of one tenant.
type tenantChannels struct {
	Channels
	names []string
}

func (s *Service) channelsOf(tenant id.Tenant) tenantChannels {
	if s.Channels == nil {
		return tenantChannels{}
	}
	return tenantChannels{s.Channels, s.Channels.Names(tenant)}
}

// take reports whether a rate's channel takes its method, or any channel if it names none.
func (c tenantChannels) take(rate Rate, currency money.Currency) bool {
	return slices.ContainsFunc(c.names, func(name string) bool {
		return cmp.Or(rate.Channel, name) == name && c.TakesMethod(name, currency, rate.Method)
	})
}

// methodOf returns the method by which a channel took a payment that named the given one, or none.
func (c tenantChannels) methodOf(channel, named string) string {
	if named != "" || c.Channels == nil {
		return named
	}
	return c.DefaultMethod(channel)
}

// apply changes the terms that a patch gives. The prefix leads to them in the request.
func (f *Fee) apply(in *validate.Checker, prefix string, patch wire.FeePlanPatch, channels tenantChannels) {
	f.Price.apply(in, prefix, f.Currency, wire.FeeRate{
		Percent: patch.Percent, Fixed: patch.Fixed, Minimum: patch.Minimum, Maximum: patch.Maximum,
	})
	if patch.Rates != nil {
		f.Rates = readRates(in, prefix+"rates", f.Currency, *patch.Rates, channels)
	}
	if patch.ChannelFee != "" {
		if !patch.ChannelFee.Valid() {
			in.Fail(prefix+"channel_fee", "must be platform or payee")
		}
		f.PassesChannelFee = patch.ChannelFee == wire.ChannelFeeBearerPayee
	}
	if patch.OnRefund != "" {
		if !patch.OnRefund.Valid() {
			in.Fail(prefix+"on_refund", "must be return or keep")
		}
		f.KeptOnRefund = patch.OnRefund == wire.FeeOnRefundKeep
	}
}

func (p *Price) apply(in *validate.Checker, prefix string, currency money.Currency, given wire.FeeRate) {
	if given.Percent != "" {
		p.Percent = percentOrZero(in, prefix+"percent", given.Percent)
	}
	set := func(stored *int64, field string, text wire.Decimal) {
		if text != "" {
			*stored = in.AmountOrZero(prefix+field, text, currency).Minor
		}
	}
	set(&p.Fixed, "fixed", given.Fixed)
	set(&p.Minimum, "minimum", given.Minimum)
	set(&p.Maximum, "maximum", given.Maximum)
	if p.Maximum > 0 && p.Minimum > p.Maximum {
		in.Fail(prefix+"minimum", "must not be above the maximum of %s", currency.Of(p.Maximum))
	}
}

func percentOrZero(in *validate.Checker, field string, text wire.Decimal) money.Rate {
	rate, err := money.ParsePercent(string(text))
	if err != nil {
		in.Fail(field, "%v", err)
	}
	return rate
}

// readRates refuses a rate that could never apply.
func readRates(
	in *validate.Checker, field string, currency money.Currency, given []wire.FeeRate, channels tenantChannels,
) (rates []Rate) {
	if len(given) > maxRates {
		in.Fail(field, "must have at most %d items", maxRates)
		return nil
	}
	for n, each := range given {
		at := fmt.Sprintf("%s[%d]", field, n)
		rate := Rate{
			Channel: in.Text(at+".channel", each.Channel, validate.MaxName),
			Method:  in.Text(at+".method", each.Method, validate.MaxName),
		}
		earlier := slices.IndexFunc(rates, func(r Rate) bool {
			return r.Channel == rate.Channel && r.Method == rate.Method
		})
		switch {
		case rate.Channel == "" && rate.Method == "":
			in.Fail(at, "must name a channel, a method or both")
		case rate.Channel != "" && !slices.Contains(channels.names, rate.Channel):
			in.Fail(at+".channel", "must be one of the tenant's channels: %s", strings.Join(channels.names, ", "))
		case rate.Method != "" && !channels.take(rate, currency):
			in.Fail(at+".method", "could never apply: %s takes no payment in %s by %q",
				cmp.Or(rate.Channel, "the tenant"), currency, rate.Method)
		case earlier >= 0:
			in.Fail(at, "names the same channel and method as %s[%d]", field, earlier)
		}
		rate.Price.apply(in, at+".", currency, each)
		rates = append(rates, rate)
	}
	return rates
}

// checkRecipient locks the account that gets the fees, so that it is not closed before the plan names it.
func checkRecipient(ctx context.Context, q postgres.Querier, tenant id.Tenant, plan id.FeePlan, fee Fee) error {
	type recipient struct {
		Type     wire.AccountType
		Status   wire.AccountStatus
		Currency money.Currency
		FeePlan  id.FeePlan
	}
	to, err := postgres.One(ctx, q, pgx.RowToStructByPos[recipient], problem.Missing("account", fee.To),
		`SELECT type, status, currency, fee_plan_id FROM accounts WHERE id = $1 AND tenant = $2 FOR SHARE`,
		fee.To, tenant)
	switch {
	case err != nil:
		return err
	case to.Type != wire.AccountTypeRevenue:
		return problem.New(problem.InvalidRequest, "must be a revenue account, and %s is of type %s", fee.To, to.Type)
	case to.Currency != fee.Currency:
		return problem.New(problem.CurrencyMismatch, "account %s holds %s, not %s", fee.To, to.Currency, fee.Currency)
	case to.Status == wire.AccountStatusClosed:
		return problem.New(problem.AccountClosed, "account %s is closed", fee.To)
	case plan != "" && to.FeePlan == plan:
		return problem.New(problem.InvalidRequest, "account %s pays this plan's fees, so it cannot get them", fee.To)
	}
	return nil
}

func renderFee(r record[id.FeePlan, Fee]) wire.FeePlan {
	fee := r.Terms
	price := Rate{Price: fee.Price}.render(fee.Currency)
	reply := wire.FeePlan{
		ID: r.ID, Name: r.Name, Currency: fee.Currency, To: fee.To,
		Percent: price.Percent, Fixed: price.Fixed, Minimum: price.Minimum, Maximum: price.Maximum,
		Rates: []wire.FeeRate{}, ChannelFee: wire.ChannelFeeBearerPlatform, OnRefund: wire.FeeOnRefundReturn,
		Description: r.Description, Metadata: r.Metadata, Version: r.Version, Actor: r.Actor.String(),
		CreatedAt: r.CreatedAt, UpdatedAt: r.UpdatedAt,
	}
	for _, rate := range fee.Rates {
		reply.Rates = append(reply.Rates, rate.render(fee.Currency))
	}
	if fee.PassesChannelFee {
		reply.ChannelFee = wire.ChannelFeeBearerPayee
	}
	if fee.KeptOnRefund {
		reply.OnRefund = wire.FeeOnRefundKeep
	}
	return reply
}

// render leaves out the figures that are zero.
func (r Rate) render(currency money.Currency) wire.FeeRate {
	amount := func(minor int64) wire.Decimal {
		if minor == 0 {
			return ""
		}
		return wire.Decimal(currency.Of(minor).Decimal())
	}
	return wire.FeeRate{
		Channel: r.Channel, Method: r.Method, Percent: renderPercent(r.Price.Percent),
		Fixed: amount(r.Price.Fixed), Minimum: amount(r.Price.Minimum), Maximum: amount(r.Price.Maximum),
	}
}

func renderPercent(rate money.Rate) wire.Decimal {
	if rate == 0 {
		return ""
	}
	const millionthsAsPercent = -4
	return wire.Decimal(decimal.New(int64(rate), millionthsAsPercent).String())
}
