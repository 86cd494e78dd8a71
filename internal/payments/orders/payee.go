package orders

import (
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/secrets"
)

// SealedPayees is where the destinations of payouts and of a bank's refunds are kept.
var SealedPayees = secrets.Column{Table: "orders", Name: "destination"}

// stars begins every masked detail.
const stars = "****"

// Mask hides a payee's detail, but for the end of one that is long enough to stay a secret without it.
func Mask(detail string) string {
	const shown = 4
	masked := stars
	if letters := []rune(detail); len(letters) >= 2*shown {
		masked += string(letters[len(letters)-shown:])
	}
	return masked
}

// refuseMasked catches a destination that was copied from a reply, whatever its channel would make of it.
func refuseMasked(in *validate.Checker, destination wire.Pairs) {
	for _, key := range slices.Sorted(maps.Keys(destination)) {
		if strings.HasPrefix(strings.TrimSpace(destination[key]), stars) {
			in.Fail("destination."+key, "is masked, as replies show it: send the payee's details in full")
		}
	}
}

func (s *Service) sealPayee(o *Order, destination wire.Pairs) error {
	o.MaskedPayee = make(wire.Pairs, len(destination))
	for key, detail := range destination {
		o.MaskedPayee[key] = Mask(detail)
	}
	plain, err := json.Marshal(destination)
	if err != nil {
		return err
	}
	sealed, err := s.keyring.Seal(o.ID.String(), plain)
	o.Destination = &sealed
	return err
}

// Payee returns a payout's destination in clear.
func (s *Service) Payee(payout id.Order, sealed *secrets.Sealed) (destination wire.Pairs, err error) {
	if sealed == nil {
		return nil, nil
	}
	plain, err := s.keyring.Open(payout.String(), *sealed)
	if err == nil {
		err = json.Unmarshal(plain, &destination)
	}
	return destination, err
}
