package app

import (
	"errors"

	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/books/dayclose"
	"github.com/payloom/payloom/internal/infra/config"
	"github.com/payloom/payloom/internal/infra/secrets"
	"github.com/payloom/payloom/internal/notify"
	"github.com/payloom/payloom/internal/payments/banklines"
	"github.com/payloom/payloom/internal/payments/evidence"
	"github.com/payloom/payloom/internal/payments/methods"
	"github.com/payloom/payloom/internal/payments/orders"
	"github.com/payloom/payloom/internal/payments/payees"
	"github.com/payloom/payloom/internal/payments/reconcile"
	"github.com/payloom/payloom/internal/payments/remittance"
	"github.com/payloom/payloom/internal/staff/approvals"
	"github.com/payloom/payloom/internal/staff/identity/operators"
)

// SealedColumns is everything that is stored encrypted.
var SealedColumns = []secrets.Column{
	remittance.SealedFiles, orders.SealedPayees, notify.SealedSecrets, reconcile.SealedKeys, banklines.SealedDetails,
	payees.SealedDestinations, approvals.SealedPayloads, methods.SealedTokens,
	dayclose.SealedKey, evidence.SealedKeys, operators.SealedAppKeys,
}

// CheckEncryption refuses channels with no key: their statements could not be stored, so nothing would ever settle.
func CheckEncryption(file config.File) error {
	if len(file.Channels) > 0 && len(file.EncryptionKeys) == 0 {
		return errors.New("channels need a key to store their statements: add " +
			"`encryption_keys: [{env: PAYLOOM_ENCRYPTION_KEY}]` to the configuration, " +
			"and set that variable to the output of `openssl rand -base64 32`, the same for every process")
	}
	return nil
}

// NewKeyring returns the configuration's encryption keys.
func NewKeyring(file config.File) (secrets.Keyring, error) {
	return secrets.NewKeyring(slicex.Map(file.EncryptionKeys, config.Secret.Reveal)...)
}
