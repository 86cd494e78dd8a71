package remittance

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/files/payfile"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/infra/secrets"
)

// SealedFiles is where the files are kept. They are written once, so that no later setting or release changes a byte.
var SealedFiles = secrets.Column{Table: "remittance_contents", Name: "content"}

// outgoing is a stored refund or payout.
type outgoing struct {
	ID          id.Order
	Minor       int64
	Currency    money.Currency
	Description string
	Destination *secrets.Sealed
}

const outgoingColumns = `o.id, channel_amount(amount, sources), currency, description, destination`

var scanOutgoing = pgx.RowToStructByPos[outgoing]

func (s *Service) transferOf(o outgoing) (payfile.Transfer, error) {
	details, err := s.orders.Payee(o.ID, o.Destination)
	if err != nil {
		return payfile.Transfer{}, fmt.Errorf("read the payee of %s: %w", o.ID, err)
	}
	return payfile.Transfer{
		Order: o.ID, Amount: o.Currency.Of(o.Minor), Destination: details, Description: o.Description,
	}, nil
}

// seal writes a file in memory, so that its payees are on no disk.
func (s *Service) seal(bank payfile.Bank, file payfile.File) (secrets.Sealed, error) {
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	if err := bank.Write(packer, file); err != nil {
		return "", err
	}
	if err := packer.Close(); err != nil {
		return "", err
	}
	return s.orders.Keyring().Seal(file.ID.String(), packed.Bytes())
}

// content returns a file's bytes.
func (s *Service) content(ctx context.Context, tx pgx.Tx, of stored) ([]byte, error) {
	var sealed secrets.Sealed
	err := tx.QueryRow(ctx, `SELECT content FROM remittance_contents WHERE id = $1`, of.ID).Scan(&sealed)
	if errors.Is(err, pgx.ErrNoRows) && of.Format == payfile.CSV {
		return s.rewriteCSV(ctx, tx, of.ID)
	}
	if err != nil {
		return nil, fmt.Errorf("read the file of %s: %w", of.ID, err)
	}
	packed, err := s.orders.Keyring().Open(of.ID.String(), sealed)
	if err != nil {
		return nil, err
	}
	unpacker, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(unpacker)
}

// rewriteCSV makes the file of a remittance that an earlier release gathered, and did not store.
func (s *Service) rewriteCSV(ctx context.Context, tx pgx.Tx, of id.Remittance) ([]byte, error) {
	payouts, err := postgres.All(ctx, tx, scanOutgoing, `
		SELECT `+outgoingColumns+` FROM remitted_payouts JOIN orders o ON o.id = order_id
		WHERE remittance_id = $1 ORDER BY order_id`, of)
	if err != nil {
		return nil, err
	}
	file := payfile.File{ID: of, Transfers: make([]payfile.Transfer, len(payouts))}
	for n, payout := range payouts {
		if file.Transfers[n], err = s.transferOf(payout); err != nil {
			return nil, err
		}
	}
	var made bytes.Buffer
	err = payfile.Bank{Format: payfile.CSV}.Write(&made, file)
	return made.Bytes(), err
}
