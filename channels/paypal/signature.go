package paypal

import (
	"context"
	"crypto"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

const (
	certificatesPath   = "/v1/notifications/certs/"
	maxCertificates    = 16
	maxCertificateSize = 64 << 10
)

var signerName = regexp.MustCompile(`^messageverificationcerts\.([a-z]+\.)?paypal\.com$`)

// certificates keeps those with which PayPal signs its events. One is trusted because PayPal's own API serves it.
type certificates struct {
	http *http.Client
	// origins are the API's address and, for PayPal's own, its older name, which is the one that events give.
	origins []string
	// Anybody can send a callback, and so ask for a certificate to be fetched.
	fetches *rate.Limiter

	mu    sync.Mutex
	known map[string]*x509.Certificate
}

func newCertificates(client *http.Client, api string) *certificates {
	origins := []string{api}
	if api == liveURL || api == sandboxURL {
		origins = append(origins, strings.Replace(api, "api-m.", "api.", 1))
	}
	return &certificates{
		http: client, origins: origins, fetches: rate.NewLimiter(1, 20), known: map[string]*x509.Certificate{},
	}
}

// verify checks that PayPal has sent an event to our webhook. The signature covers only a CRC-32 of the body,
// which is easy to match, so the body is still not to be believed.
func (c *channel) verify(ctx context.Context, header http.Header, body []byte) error {
	signature, err := base64.StdEncoding.DecodeString(header.Get("Paypal-Transmission-Sig"))
	if err != nil || len(signature) == 0 || header.Get("Paypal-Auth-Algo") != "SHA256withRSA" {
		return errors.New("the event has no signature by SHA256withRSA")
	}
	certificate, err := c.certificates.at(ctx, header.Get("Paypal-Cert-Url"))
	if err != nil {
		return err
	}
	key, isRSA := certificate.PublicKey.(*rsa.PublicKey)
	if now := time.Now(); !isRSA || now.Before(certificate.NotBefore) || now.After(certificate.NotAfter) {
		return errors.New("the event's certificate is out of date, or has no RSA key")
	}
	digest := sha256.Sum256(fmt.Appendf(nil, "%s|%s|%s|%d", header.Get("Paypal-Transmission-Id"),
		header.Get("Paypal-Transmission-Time"), c.WebhookID, crc32.ChecksumIEEE(body)))
	if rsa.VerifyPKCS1v15(key, crypto.SHA256, digest[:], signature) != nil {
		return errors.New("the event's signature is wrong, or is for another webhook than that of settings.webhook_id")
	}
	return nil
}

func (c *certificates) at(ctx context.Context, address string) (*x509.Certificate, error) {
	origin, name, _ := strings.Cut(address, certificatesPath)
	if !slices.Contains(c.origins, origin) || !objectID.MatchString(name) {
		return nil, errors.New("the event's certificate is not at PayPal's address")
	}
	c.mu.Lock()
	certificate := c.known[address]
	c.mu.Unlock()
	if certificate != nil {
		return certificate, nil
	}
	if !c.fetches.Allow() {
		return nil, errors.New("too many events name a certificate that is not known")
	}
	certificate, err := c.download(ctx, address)
	if err != nil {
		return nil, fmt.Errorf("the event's certificate cannot be used: %w", err)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.known) >= maxCertificates {
		clear(c.known)
	}
	c.known[address] = certificate
	return certificate, nil
}

func (c *certificates) download(ctx context.Context, address string) (*x509.Certificate, error) {
	sent, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	response, err := c.http.Do(sent)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	content, err := io.ReadAll(io.LimitReader(response.Body, maxCertificateSize))
	if err != nil {
		return nil, err
	}
	block, _ := pem.Decode(content)
	if response.StatusCode != http.StatusOK || block == nil {
		return nil, fmt.Errorf("PayPal answered %d with none", response.StatusCode)
	}
	certificate, err := x509.ParseCertificate(block.Bytes)
	if err != nil {
		return nil, err
	}
	if !signerName.MatchString(certificate.Subject.CommonName) {
		return nil, errors.New("it is not one for signing events")
	}
	return certificate, nil
}
