package evidence

import (
	"context"

	"github.com/go-json-experiment/json"
	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/infra/secrets"
	"github.com/payloom/payloom/internal/payments/orders"
	"github.com/payloom/payloom/internal/payments/provider"
)

// SealedKeys has the key of each response's evidence, which tells of buyers.
var SealedKeys = secrets.Column{Table: "dispute_responses", Name: "file_key"}

// storedItem is one piece of evidence as it is encrypted. Its JSON must stay readable.
type storedItem struct {
	Kind      string `json:"kind"`
	Text      string `json:"text,omitempty"`
	Name      string `json:"name,omitempty"`
	MediaType string `json:"media_type,omitempty"`
	Content   []byte `json:"content,omitempty"`
}

type encrypted struct {
	Key           *secrets.Sealed // nil for an acceptance
	Evidence, Tag []byte
}

// store makes the dispute's new response due.
func (s *Service) store(ctx context.Context, tx pgx.Tx, d *orders.Dispute, items []provider.Evidence) (err error) {
	var row encrypted
	if len(items) > 0 {
		if row, err = s.encrypt(d.Response.Key, items); err != nil {
			return err
		}
	}
	_, err = tx.Exec(ctx, `
		INSERT INTO dispute_responses (id, tenant, dispute_id, payment_id, file_key, evidence, tag, due_at)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8)`,
		d.Response.Key, d.Tenant, d.ID, d.Payment, row.Key, row.Evidence, row.Tag, d.Response.CreatedAt)
	return err
}

func (s *Service) encrypt(response string, items []provider.Evidence) (encrypted, error) {
	stored := make([]storedItem, len(items))
	for n, item := range items {
		stored[n] = storedItem{Kind: item.Kind, Text: item.Text}
		if file := item.File; file != nil {
			stored[n].Name, stored[n].MediaType, stored[n].Content = file.Name, file.MediaType, file.Content
		}
	}
	plain, err := json.Marshal(stored)
	if err != nil {
		return encrypted{}, err
	}
	sealed, err := s.orders.Keyring().NewFileKey(response)
	if err != nil {
		return encrypted{}, err
	}
	key, err := s.orders.Keyring().OpenFileKey(response, sealed)
	if err != nil {
		return encrypted{}, err
	}
	row := encrypted{Key: &sealed}
	row.Evidence, row.Tag = key.Encrypt(secrets.Place{}, plain)
	return row, nil
}

// load returns a response's evidence, or none if it had none or has been pruned.
func (s *Service) load(ctx context.Context, response string) ([]provider.Evidence, error) {
	row, err := postgres.One(ctx, s.db, pgx.RowToStructByPos[encrypted], nil,
		`SELECT file_key, evidence, tag FROM dispute_responses WHERE id = $1`, response)
	if err != nil {
		return nil, err
	}
	if row.Key == nil {
		return nil, nil
	}
	key, err := s.orders.Keyring().OpenFileKey(response, *row.Key)
	if err != nil {
		return nil, err
	}
	plain, err := key.Decrypt(secrets.Place{}, row.Evidence, row.Tag)
	if err != nil {
		return nil, err
	}
	var stored []storedItem
	if err := json.Unmarshal(plain, &stored); err != nil {
		return nil, err
	}
	items := make([]provider.Evidence, len(stored))
	for n, item := range stored {
		if items[n] = (provider.Evidence{Kind: item.Kind, Text: item.Text}); len(item.Content) > 0 {
			items[n].File = &provider.EvidenceFile{Name: item.Name, MediaType: item.MediaType, Content: item.Content}
		}
	}
	return items, nil
}
