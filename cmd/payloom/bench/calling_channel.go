package bench

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/payloom/payloom/cmd/payloom/up"
	"github.com/payloom/payloom/internal/base/id"
)

// callingChannel is a sandbox that only sends callbacks. Their orders are unknown, so the API
// verifies, stores and acknowledges them with no need of Temporal.
type callingChannel struct {
	config string // the file that tells an API of it
	secret string
}

func newCallingChannel(dir string) (callingChannel, error) {
	c := callingChannel{config: filepath.Join(dir, "calling-channel.yaml"), secret: randomKey()}
	return c, os.WriteFile(c.config, fmt.Appendf(nil, `
encryption_keys: [%q]
channels:
  - {name: calling, type: sandbox, tenant: %s, settings: {url: "http://sandbox.invalid", secret: %q}}
`, randomKey(), up.Tenant, c.secret), 0o600)
}

func (c callingChannel) callBack(ctx context.Context, s server) error {
	ctx, cancel := context.WithTimeout(ctx, answerPatience)
	defer cancel()
	body := fmt.Sprintf(`{"id": %q, "merchant": "payloom",
		"order": {"order_no": %q, "status": "succeeded", "amount": "1.25", "currency": %q}}`,
		randomKey(), id.NumberOf(id.NewOrder("pay")), currency)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.sender.url+"/callbacks/calling",
		strings.NewReader(body))
	if err != nil {
		return err
	}
	timestamp, mac := strconv.FormatInt(time.Now().Unix(), 10), hmac.New(sha256.New, []byte(c.secret))
	mac.Write([]byte(timestamp + "." + body))
	request.Header.Set("Sandbox-Timestamp", timestamp)
	request.Header.Set("Sandbox-Signature", hex.EncodeToString(mac.Sum(nil)))
	response, err := s.sender.transport.RoundTrip(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(io.LimitReader(response.Body, 500))
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("it got %s: %s", response.Status, answer)
	}
	return err
}
