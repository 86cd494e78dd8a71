package paypal

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"github.com/payloom/payloom/internal/payments/provider"
)

const (
	setupTokensPath   = "/v3/vault/setup-tokens"
	paymentTokensPath = "/v3/vault/payment-tokens"
)

type vaultTerms struct {
	When       string     `json:"store_in_vault,omitempty"`
	Usage      string     `json:"usage_type"`
	Several    bool       `json:"permit_multiple_payment_tokens"`
	Experience experience `json:"experience_context,omitzero"`
}

// ownToken gives each method a token of its own, so that removing one leaves the same buyer's others alone.
var ownToken = vaultTerms{Usage: "MERCHANT", Several: true}

// vaulted is a payment token, or the setup token that a buyer approves in order to make one.
type vaulted struct {
	ID       string `json:"id"`
	Status   string `json:"status"`
	Customer struct {
		ID string `json:"id"`
	} `json:"customer"`
	Links []link `json:"links"`
}

func (v vaulted) saved() *provider.SavedMethod {
	if v.ID == "" {
		return nil
	}
	return &provider.SavedMethod{Token: v.ID, Customer: v.Customer.ID, Brand: string(provider.PayPal)}
}

func (v vaulted) isExchanged() bool { return v.Status == "VAULTED" || v.Status == "TOKENIZED" }

type (
	newSetupToken struct {
		Source struct {
			PayPal vaultTerms `json:"paypal"`
		} `json:"payment_source"`
	}
	newPaymentToken struct {
		Source struct {
			Token struct {
				ID   string `json:"id"`
				Type string `json:"type"`
			} `json:"token"`
		} `json:"payment_source"`
	}
)

// SaveMethod implements [channels.MethodSaver]. A setup whose answer is lost saves nothing, as nobody has its link.
func (c *channel) SaveMethod(ctx context.Context, setup provider.MethodSetup) (provider.MethodOutcome, error) {
	if setup.ChannelRef != "" {
		return c.QueryMethod(ctx, setup)
	}
	var body newSetupToken
	body.Source.PayPal = ownToken
	body.Source.PayPal.Experience = c.experienceOf(setup.ReturnURL)
	token, err := post[vaulted](ctx, c, setupTokensPath, string(setup.ID), body)
	if refusalIn(err).says("NOT_AUTHORIZED", "INVALID_REQUEST") {
		return provider.MethodOutcome{State: provider.Failed, Reason: err.Error()}, nil
	} else if err != nil {
		return provider.MethodOutcome{}, err
	}
	return c.advanceSetup(ctx, token)
}

// QueryMethod implements [channels.MethodSaver].
func (c *channel) QueryMethod(ctx context.Context, setup provider.MethodSetup) (provider.MethodOutcome, error) {
	collection, ref := setupTokensPath, setup.ChannelRef
	if setup.Saved != nil {
		collection, ref = paymentTokensPath, setup.Saved.Token
	}
	if ref == "" {
		return provider.MethodOutcome{State: provider.Absent}, nil
	}
	token, err := fetch[vaulted](ctx, c, collection, ref)
	switch {
	case isNotFound(err):
		return gone(setup.ChannelRef), nil
	case err != nil:
		return provider.MethodOutcome{}, err
	case setup.Saved != nil:
		return savedAs(setup.ChannelRef, token)
	}
	return c.advanceSetup(ctx, token)
}

// advanceSetup exchanges a setup token that its buyer has approved.
func (c *channel) advanceSetup(ctx context.Context, setup vaulted) (provider.MethodOutcome, error) {
	switch {
	case setup.Status == "CREATED" || setup.Status == "PAYER_ACTION_REQUIRED":
		next, err := redirectIn(setup.Links)
		return provider.MethodOutcome{State: provider.Pending, ChannelRef: setup.ID, NextAction: next}, err
	case setup.Status == "APPROVED":
		var body newPaymentToken
		body.Source.Token.ID, body.Source.Token.Type = setup.ID, "SETUP_TOKEN"
		token, err := post[vaulted](ctx, c, paymentTokensPath, setup.ID+"-exchange", body)
		if err != nil {
			return provider.MethodOutcome{}, err
		}
		return savedAs(setup.ID, token)
	case !setup.isExchanged():
		return provider.MethodOutcome{}, fmt.Errorf("PayPal's setup token is %.40q", setup.Status)
	}
	token, err := c.tokenOf(ctx, setup)
	if err != nil {
		return provider.MethodOutcome{}, err
	}
	if token.ID == "" {
		return gone(setup.ID), nil
	}
	return savedAs(setup.ID, token)
}

// tokenOf finds the token of a setup that has been exchanged, if it is still there. PayPal makes a customer for each.
func (c *channel) tokenOf(ctx context.Context, setup vaulted) (vaulted, error) {
	list, err := get[struct {
		Tokens []vaulted `json:"payment_tokens"`
	}](ctx, c, paymentTokensPath+"?"+url.Values{"customer_id": {setup.Customer.ID}}.Encode())
	switch {
	case isNotFound(err) || err == nil && len(list.Tokens) == 0:
		return vaulted{}, nil
	case err != nil:
		return vaulted{}, err
	case len(list.Tokens) > 1:
		return vaulted{}, errors.New("PayPal has several tokens for the setup's customer")
	}
	return list.Tokens[0], nil
}

func gone(ref string) provider.MethodOutcome {
	return provider.MethodOutcome{State: provider.Closed, ChannelRef: ref, Reason: "PayPal no longer has it"}
}

func savedAs(ref string, token vaulted) (provider.MethodOutcome, error) {
	if token.ID == "" {
		return provider.MethodOutcome{}, errors.New("PayPal's answer is no token")
	}
	return provider.MethodOutcome{State: provider.Succeeded, ChannelRef: ref, Saved: token.saved()}, nil
}

// RemoveMethod implements [channels.MethodSaver]. A setup cannot be ended, but it saves nothing until it is exchanged.
func (c *channel) RemoveMethod(ctx context.Context, setup provider.MethodSetup) (err error) {
	var token vaulted
	switch {
	case setup.Saved != nil:
		token.ID = setup.Saved.Token
	case setup.ChannelRef != "":
		var begun vaulted
		if begun, err = fetch[vaulted](ctx, c, setupTokensPath, setup.ChannelRef); begun.isExchanged() {
			token, err = c.tokenOf(ctx, begun)
		}
	}
	if err == nil && token.ID != "" {
		_, err = do[nothing](ctx, c,
			request{method: http.MethodDelete, path: paymentTokensPath + "/" + url.PathEscape(token.ID)})
	}
	if isNotFound(err) {
		return nil
	}
	return err
}
