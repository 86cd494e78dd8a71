package console

import (
	"cmp"
	"net/url"
	"regexp"
	"strings"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
)

// places says where an object is shown, by the prefix of its ID.
var places = map[string]string{
	"pay": "/orders/", "ref": "/orders/", "trf": "/orders/", "out": "/orders/", "dsp": "/disputes/",
	"acc": "/accounts/", "txn": "/transactions/", "hld": "/holds/", "apr": "/approvals/", "dec": "/decisions/",
	"rec": "/runs/", "stm": "/statements/", "brk": "/breaks/", "cls": "/closes/", "rmt": "/remittances/",
	"run": "/payout-runs/", "chk": "/checkouts/", "ock": "/order-checks/", "imp": "/imports/",
	"dlv": "/deliveries/", "evt": "/events/", "whe": "/webhook-endpoints/", "req": "/search?q=",
	"fpl": "/fee-plans/", "spl": "/settlement-plans/",
	"pye": "/payees/", "pmt": "/payment-methods/",
}

var adminPlaces = map[string]string{
	"rul": "/rules/", "aud": "/audit/", "key": "/audit?object=", "opr": "/audit?object=",
	"trn": "/transports/", "tpl": "/notice-templates/",
}

var anyID = regexp.MustCompile(`\b[a-z]{3}_[0-9a-z]{26}\b`)

// href returns the address of an object's page, or nothing if it has none.
func href(object string) string {
	prefix, _, _ := strings.Cut(object, "_")
	if place := cmp.Or(places[prefix], adminPlaces[prefix]); place != "" && anyID.MatchString(object) {
		return Root + place + url.QueryEscape(object)
	}
	return ""
}

// link is text that may lead somewhere.
type link struct {
	Text, Href string
	ID         string // if it stands for an object
}

func linkTo(object string) link { return link{Text: object, Href: href(object), ID: object} }

// Named returns a link to an object, under its name if it is an account or an operator.
func (v *visit) Named(object string) (link, error) {
	named := linkTo(object)
	if prefix, _, _ := strings.Cut(object, "_"); adminPlaces[prefix] != "" && !v.Actor.HasRole(admin) {
		named.Href = ""
	}
	name, known := v.names[object]
	if !known {
		var err error
		if name, err = v.nameOf(object); err != nil && !problem.Is(err, problem.NotFound) {
			return link{}, err
		}
		v.names[object] = name
	}
	named.Text = cmp.Or(name, object)
	return named, nil
}

func (v *visit) nameOf(object string) (string, error) {
	if account := id.Account(object); account.Valid() {
		found, err := v.console.Ledger.GetAccount(v.ctx, v.Actor, account)
		return found.Name, err
	}
	if endpoint := id.Destination(object); endpoint.Valid() {
		found, err := v.console.Notify.GetEndpoint(v.ctx, v.Actor, endpoint)
		return found.URL, err
	}
	if colleague := id.Operator(object); colleague.Valid() {
		found, err := v.console.Operators.Get(v.ctx, v.Actor, colleague)
		return found.Email, err
	}
	return "", nil
}

type posting struct {
	From, To link
	Amount   string
}

// Postings returns a transaction's postings with their accounts named.
func (v *visit) Postings(postings []wire.Posting) (named []posting, err error) {
	for _, p := range postings {
		from, fromErr := v.Named(p.From.String())
		to, toErr := v.Named(p.To.String())
		if err := cmp.Or(fromErr, toErr); err != nil {
			return nil, err
		}
		named = append(named, posting{from, to, amount(p.Amount, p.Currency)})
	}
	return named, nil
}

// linked returns text in pieces, with each ID in it as a link.
func linked(text string) (pieces []link) {
	done := 0
	for _, at := range anyID.FindAllStringIndex(text, -1) {
		pieces, done = append(pieces, link{Text: text[done:at[0]]}, linkTo(text[at[0]:at[1]])), at[1]
	}
	return append(pieces, link{Text: text[done:]})
}

// Prose is [linked] with names. An account keeps its ID too: its name is anybody's to choose,
// and an approver must see which one is meant.
func (v *visit) Prose(text string) (pieces []link, err error) {
	for _, piece := range linked(text) {
		if piece.ID != "" {
			if piece, err = v.Named(piece.ID); err != nil {
				return nil, err
			}
		}
		if id.Account(piece.ID).Valid() && piece.Text != piece.ID {
			pieces, piece = append(pieces, linkTo(piece.ID)), link{Text: " (" + piece.Text + ")"}
		}
		pieces = append(pieces, piece)
	}
	return pieces, nil
}
