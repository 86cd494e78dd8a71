package sandbox

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"

	"go.uber.org/zap"
)

// merchantName names the sandbox's one merchant in each callback.
const merchantName = "payloom"

const (
	callbackTimeout  = 5 * time.Second
	firstRetryWait   = 250 * time.Millisecond
	longestRetryWait = 30 * time.Second
	maxCallbackTries = 120 // About an hour.
	duplicateCopies  = 10

	maxCallbackConnections  = 2 * maxRunningJobs
	maxAcknowledgementBytes = 64 << 10
)

// event is the order as it stood when something happened to it.
type event struct {
	ID    string    `json:"id"`
	Order orderView `json:"order"`
	Topic topic     `json:"topic,omitempty"`
}

// topic marks an event that is not about the order's money.
type topic string

const topicSavedMethod topic = "saved_method"

// callbackBody is an event, and the merchant that it is for.
type callbackBody struct {
	event

	Merchant string `json:"merchant"`
}

// callback is an event that the merchant has yet to acknowledge.
type callback struct {
	Event event `json:"event"`
	// Copies is how many requests each try sends at once.
	Copies int `json:"copies"`
	// Then is queued once this callback is acknowledged.
	Then        *callback `json:"then,omitempty"`
	FailedTries int       `json:"failed_tries,omitempty"`
}

func newCallback(view orderView) callback {
	news := event{ID: "sbxevt_" + rand.Text(), Order: view}
	if view.Type == typeSetup {
		news.Topic = topicSavedMethod
	}
	return callback{Event: news, Copies: 1}
}

func newCallbackClient() *http.Client {
	return &http.Client{
		Timeout:       callbackTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport: &http.Transport{
			MaxConnsPerHost:     maxCallbackConnections,
			MaxIdleConns:        maxCallbackConnections,
			MaxIdleConnsPerHost: maxCallbackConnections,
			IdleConnTimeout:     time.Minute,
			TLSHandshakeTimeout: callbackTimeout,
		},
	}
}

// deliver makes one try, and replaces the job with whatever is owed next.
func (p *Provider) deliver(ctx context.Context, j job[callback]) error {
	// The address is read on each try, since a repeated create call can change it.
	o, err := p.store.readOrder(j.work.Event.Order.OrderNo)
	if err != nil {
		return err
	}
	body, err := json.Marshal(callbackBody{event: j.work.Event, Merchant: merchantName})
	if err != nil {
		return fmt.Errorf("encode event: %w", err)
	}

	next, wait := j.work.Then, time.Duration(0)
	if failure := p.postCopies(ctx, p.cfg.Forward(o.CallbackURL), body, j.work.Copies); failure != nil {
		if err := ctx.Err(); err != nil {
			return err // An interrupted try does not count, and the job stays queued.
		}
		next, wait = p.retryOf(j.work, failure)
	}
	return p.store.update(func(t *txn) error {
		if next != nil {
			if _, err := p.callbacks.add(t, wait, *next); err != nil {
				return err
			}
		}
		return p.callbacks.remove(t, j)
	})
}

// retryOf returns the next try of a callback that failed and the wait before it, or nil after the last try.
func (p *Provider) retryOf(c callback, failure error) (*callback, time.Duration) {
	c.FailedTries++
	fields := []zap.Field{
		zap.String("order_no", string(c.Event.Order.OrderNo)),
		zap.String("event", c.Event.ID),
		zap.Int("tries", c.FailedTries),
		zap.Error(failure),
	}
	if c.FailedTries >= maxCallbackTries {
		p.cfg.Logger.Warn("callback abandoned", fields...)
		return nil, 0
	}
	p.cfg.Logger.Info("callback failed and will be retried", fields...)
	return &c, retryWait(c.FailedTries)
}

func retryWait(failedTries int) time.Duration {
	wait := firstRetryWait
	for range failedTries - 1 {
		wait = min(2*wait, longestRetryWait)
	}
	return wait
}

// postCopies sends the copies all at once. One acknowledgement is enough, since they are one event.
func (p *Provider) postCopies(ctx context.Context, url string, body []byte, copies int) error {
	failures := make([]error, copies)
	var posts sync.WaitGroup
	for i := range failures {
		posts.Go(func() { failures[i] = p.post(ctx, url, body) })
	}
	posts.Wait()
	if slices.Contains(failures, nil) {
		return nil
	}
	return failures[0]
}

func (p *Provider) post(ctx context.Context, url string, body []byte) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(body))
	if err != nil {
		return fmt.Errorf("build the request: %w", err)
	}
	timestamp := strconv.FormatInt(time.Now().Unix(), 10)
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Sandbox-Timestamp", timestamp)
	request.Header.Set("Sandbox-Signature", sign(p.cfg.Secret, timestamp, body))

	response, err := p.client.Do(request)
	if err != nil {
		return fmt.Errorf("reach the merchant: %w", err)
	}
	defer func() { _ = response.Body.Close() }()
	// The connection can be used again only once the reply is read.
	_, _ = io.CopyN(io.Discard, response.Body, maxAcknowledgementBytes)
	if response.StatusCode < http.StatusOK || response.StatusCode >= http.StatusMultipleChoices {
		return fmt.Errorf("the merchant answered %d", response.StatusCode)
	}
	return nil
}

func sign(secret, timestamp string, body []byte) string {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte(timestamp + "."))
	mac.Write(body)
	return hex.EncodeToString(mac.Sum(nil))
}
