package bench

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"strconv"
	"time"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/staff/identity/keys"
)

const answerPatience = time.Minute

// traffic picks the accounts of the next deduction.
type traffic func(wallets []id.Account) (from, to id.Account)

func uniform(wallets []id.Account) (from, to id.Account) {
	first := rand.N(len(wallets))
	return wallets[first], wallets[(first+1+rand.N(len(wallets)-1))%len(wallets)]
}

func hot(wallets []id.Account) (from, to id.Account) {
	return wallets[0], wallets[1+rand.N(len(wallets)-1)]
}

func appendDeduction(body []byte, from, to id.Account) []byte {
	return fmt.Appendf(body, `{"postings":[{"from":"%s","to":"%s","amount":"1.25","currency":"%s"}]}`,
		from, to, currency)
}

// Keys are random, as callers' UUIDs are. Keys in sequence would be kinder to their index.
func randomKey() string { return fmt.Sprintf("%016x%016x", rand.Uint64(), rand.Uint64()) }

// buyer posts deductions on one connection. It writes its requests itself, because it shares the
// cores with what it measures, and an http.Client would take twice as much of them.
type buyer struct {
	conn          net.Conn
	replies       *bufio.Reader
	key           keys.Secret
	wallets       []id.Account
	pick          traffic
	body, request []byte
}

// withBuyers runs work with that many buyers connected.
func (b books) withBuyers(ctx context.Context, s server, count int, pick traffic, work func([]operation) error) error {
	var connections []net.Conn
	defer func() {
		for _, conn := range connections {
			_ = conn.Close()
		}
	}()
	operations := make([]operation, count)
	for n := range operations {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", s.address)
		if err != nil {
			return err
		}
		connections = append(connections, conn)
		operations[n] = (&buyer{
			conn: conn, replies: bufio.NewReader(conn), key: b.key, wallets: b.wallets, pick: pick,
		}).deduct
	}
	return work(operations)
}

// deduct reports false if the request was shed.
func (b *buyer) deduct(context.Context) (bool, error) {
	from, to := b.pick(b.wallets)
	b.body = appendDeduction(b.body[:0], from, to)
	b.request = fmt.Appendf(b.request[:0],
		"POST /v1/transactions HTTP/1.1\r\nHost: payloom\r\nAuthorization: Bearer %s\r\n"+
			"Idempotency-Key: %s\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s", b.key, randomKey(),
		len(b.body), b.body)
	if err := b.conn.SetDeadline(time.Now().Add(answerPatience)); err != nil {
		return false, err
	}
	if _, err := b.conn.Write(b.request); err != nil {
		return false, err
	}
	status, body, err := b.readReply()
	if err != nil {
		return false, err
	}
	if status != http.StatusCreated && status != http.StatusServiceUnavailable {
		return false, fmt.Errorf("a deduction got %d: %.500s", status, body)
	}
	return status == http.StatusCreated, nil
}

// readReply reads one of the API's replies, which all state their length. The body is good until the next read.
func (b *buyer) readReply() (status int, body []byte, err error) {
	var length int
	for {
		line, _, err := b.replies.ReadLine()
		if err != nil {
			return 0, nil, err
		}
		if len(line) == 0 {
			break
		}
		if rest, found := bytes.CutPrefix(line, []byte("HTTP/1.1 ")); found {
			code, _, _ := bytes.Cut(rest, []byte(" "))
			status, err = strconv.Atoi(string(code))
		} else if rest, found := bytes.CutPrefix(line, []byte("Content-Length: ")); found {
			length, err = strconv.Atoi(string(rest))
		}
		if err != nil {
			return 0, nil, err
		}
	}
	if body, err = b.replies.Peek(length); err == nil {
		_, err = b.replies.Discard(length)
	}
	return status, body, err
}
