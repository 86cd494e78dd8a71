package doctor

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/payloom/payloom/internal/app"
)

const certificateNotice = 14 * 24 * time.Hour

// siteFacts is how the public URL answers.
type siteFacts struct {
	status  int
	expires time.Time // its certificate
}

func isHTTPS(address string) bool { return strings.HasPrefix(strings.ToLower(address), "https://") }

// visitSite uses no proxy and follows no redirect, so that it reaches only the host that was named.
func visitSite(ctx context.Context, installation Installation) (siteFacts, error) {
	if !isHTTPS(installation.PublicURL) {
		return siteFacts{}, nil
	}
	ctx, cancel := context.WithTimeout(ctx, networkPatience)
	defer cancel()
	address := strings.TrimSuffix(installation.PublicURL, "/") + "/readyz"
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return siteFacts{}, err
	}
	transport := http.Transport{
		TLSClientConfig:   &tls.Config{RootCAs: installation.Authorities, MinVersion: tls.VersionTLS12},
		DisableKeepAlives: true,
	}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return siteFacts{}, err
	}
	defer response.Body.Close()
	return siteFacts{status: response.StatusCode, expires: response.TLS.PeerCertificates[0].NotAfter}, nil
}

func judgePublicTLS(f facts) Finding {
	var plain []string
	for _, setting := range [][2]string{
		{"--public-url", f.PublicURL}, {"console.url", f.file.Console.URL}, {"checkout.url", f.file.Checkout.URL},
	} {
		if setting[1] != "" && !isHTTPS(setting[1]) {
			plain = append(plain, setting[0])
		}
	}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](f.siteErr)
	_, notTLS := errors.AsType[tls.RecordHeaderError](f.siteErr)
	switch {
	case len(plain) > 0:
		return found(Fail, "Keys and passwords would travel in the clear to: %s.", list(plain)).
			advise("Put TLS in front of the API, and give its https:// address.")
	case untrusted || notTLS:
		return found(Fail, "The public URL has no TLS that callers can trust: %v.", f.siteErr).
			advise("Give your gateway a current certificate for that name, from a public authority.")
	case f.siteErr != nil:
		return found(Unchecked, "The public URL cannot be reached from here: %v.", f.siteErr).
			advise("Open its /readyz from outside your network.")
	case f.site.expires.Sub(f.now) < certificateNotice:
		return found(Warn, "The public URL's certificate expires on %s.", f.site.expires.Format(time.DateOnly)).
			advise("Renew it.")
	case f.site.status != http.StatusOK:
		return found(Warn, "The certificate is good, but /readyz answers with status %d.", f.site.status).
			advise("Unless your gateway hides that path, see that it leads to an API that is ready.")
	}
	return found(Pass, "The public URL answers, with a certificate that is good until %s.",
		f.site.expires.Format(time.DateOnly))
}

// parseDatabaseURL does not pass the parser's error on, because that quotes the URL.
func parseDatabaseURL(url string) (*pgconn.Config, error) {
	config, err := pgconn.ParseConfig(url)
	if err != nil {
		return nil, errors.New("its URL is malformed, or names a file that cannot be read")
	}
	return config, nil
}

// judgeDatabaseTLS looks at every way in which the driver may connect, since sslmode=prefer falls back to none.
func judgeDatabaseTLS(f facts) Finding {
	const advice = "Add sslmode=verify-full to the URL, with sslrootcert=FILE for an authority of your own."
	finding := found(Pass, "PostgreSQL is reached only by verified TLS, or through a Unix socket.")
	for _, flag := range [][2]string{{"--database-url", f.DatabaseURL}, {"--standby-url", f.StandbyURL}} {
		if flag[1] == "" {
			continue
		}
		config, err := parseDatabaseURL(flag[1])
		if err != nil {
			return found(Fail, "%s cannot be used: %v.", flag[0], err).
				advise("Write it as postgres://user:password@host/database, with special characters percent-encoded.")
		}
		first := &pgconn.FallbackConfig{Host: config.Host, TLSConfig: config.TLSConfig}
		for _, way := range append(config.Fallbacks, first) {
			switch {
			case strings.HasPrefix(way.Host, "/"), way.TLSConfig != nil && !way.TLSConfig.InsecureSkipVerify:
			case isLoopback(way.Host):
				finding = found(Warn, "%s has no verified TLS, which is safe only if the server or an encrypting "+
					"proxy is on the same machine.", flag[0]).advise(advice)
			default:
				return found(Fail, "%s would give its password to a server that has not proved its name.", flag[0]).
					advise(advice)
			}
		}
	}
	return finding
}

func judgeTemporalTLS(f facts) Finding {
	const advice = "Give Temporal a certificate, and Payloom --temporal-tls."
	host, _, _ := net.SplitHostPort(f.TemporalAddress) // The flag has been checked.
	switch {
	case f.TemporalAccess != app.TemporalAccess{}:
		return found(Pass, "Temporal is reached only by verified TLS.")
	case isLoopback(host):
		return found(Warn, "Temporal is reached without TLS, which is safe only if it or an encrypting proxy is on "+
			"the same machine.").advise(advice)
	}
	return found(Fail, "Temporal is reached over the network without TLS.").advise(advice)
}

func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return host == "localhost" || (err == nil && address.IsLoopback())
}
