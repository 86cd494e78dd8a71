// Package idempotency makes a request take effect once, however often it is repeated.
//
// A key is claimed in the database transaction that does the work. A repeat waits on that row,
// then gets the first request's object or decline.
package idempotency

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// Header carries the key over HTTP.
const Header = "Idempotency-Key"

// Half of a SHA-256 is ample to tell two requests under one key apart, and keys are kept for good.
const fingerprintSize = 16

// Key is a caller's name for one request.
type Key struct {
	Tenant id.Tenant
	Name   string
}

// Request is a key and what was asked under it. A nil *Request has no key, and is simply carried out.
type Request struct {
	Key Key
	// Replayed is set when the answer turns out to be an earlier request's.
	Replayed bool

	fingerprint []byte
}

// NewRequest identifies a JSON body sent to an operation, whatever its key order and spacing.
func NewRequest(key Key, operation string, body jsontext.Value) (*Request, error) {
	var in validate.Checker
	if in.Text(Header, key.Name, validate.MaxName) == "" {
		in.Fail(Header, "must not be empty")
	}
	if err := in.Err(); err != nil {
		return nil, err
	}
	canonical := body.Clone()
	if err := canonical.Format(jsontext.ReorderRawObjects(true)); err != nil {
		return nil, err
	}
	sum := sha256.Sum256(append([]byte(operation+"\n"), canonical...))
	return &Request{Key: key, fingerprint: sum[:fingerprintSize]}, nil
}

// Derived returns the one request that Payloom itself makes for an object. No header can spell its key.
func Derived[K id.Kind](tenant id.Tenant, object id.ID[K]) *Request {
	sum := sha256.Sum256([]byte(object))
	return &Request{Key: Key{Tenant: tenant, Name: "\n" + object.String()}, fingerprint: sum[:fingerprintSize]}
}

// Answer is what a key remembers.
type Answer struct {
	Object  string
	Decline *problem.Problem

	fingerprint []byte
}

// ErrReused refuses a request whose key has been used for another.
var ErrReused = problem.New(problem.IdempotencyKeyReused,
	"this key was used for a different request: use a new key").At(Header)

// Replay returns the remembered object or decline, provided that this is the same request.
func (r *Request) Replay(earlier Answer) (object string, err error) {
	if !bytes.Equal(r.fingerprint, earlier.fingerprint) {
		return "", ErrReused
	}
	r.Replayed = true
	if earlier.Decline != nil {
		return "", earlier.Decline
	}
	return earlier.Object, nil
}

// Do runs act in a database transaction, unless the request has been answered before. It returns
// the ID of the object that the request concerns: the given one, or the first request's.
// If act declines, its writes are undone and the decline is remembered.
func Do[K id.Kind](
	ctx context.Context, db *postgres.DB, request *Request, object id.ID[K], act func(tx pgx.Tx) error,
) (id.ID[K], error) {
	if request == nil {
		return object, db.InTx(ctx, act)
	}
	claim := Claim{Request: request, Object: object.String()}
	var earlier map[Key]Answer
	claimThen := func(work func(tx pgx.Tx) error) error {
		return db.InTx(ctx, func(tx pgx.Tx) (err error) {
			if earlier, err = Take(ctx, tx, []Claim{claim}); err != nil {
				return err
			}
			if len(earlier) > 0 {
				return nil
			}
			return work(tx)
		})
	}

	err := claimThen(act)
	if decline, ok := errors.AsType[*problem.Problem](err); ok && decline.Code.IsDecline() {
		declined := err // The caller may look for more in it than the problem.
		// Rolling back gave up the key. If a repeat has claimed it since, that one's answer stands.
		err = claimThen(func(tx pgx.Tx) error {
			return Refuse(ctx, tx, []Refusal{{Key: request.Key, Problem: decline}})
		})
		if err == nil && len(earlier) == 0 {
			return "", declined
		}
	}
	if answer, repeated := earlier[request.Key]; repeated && err == nil {
		first, err := request.Replay(answer)
		return id.ID[K](first), err
	}
	return object, err
}

// Decline answers a request that was refused before its key was claimed, and remembers the answer.
// Such a refusal depends only on facts that never change, so no earlier answer can have been a success.
func Decline(ctx context.Context, db *postgres.DB, request *Request, refusal error) error {
	_, err := Do(ctx, db, request, id.Request(""), func(pgx.Tx) error { return refusal })
	return err
}
