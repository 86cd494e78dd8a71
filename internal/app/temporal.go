package app

import (
	"fmt"
	"time"

	"go.opentelemetry.io/otel/trace"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/opentelemetry"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"

	"github.com/payloom/payloom/internal/base/id"
)

// ConnectTemporal returns a client that connects when it is first used, and again soon after an outage.
func ConnectTemporal(
	address, namespace string, log *zap.Logger, settings ...func(*client.Options) error,
) (client.Client, error) {
	reconnect := grpc.WithConnectParams(grpc.ConnectParams{
		Backoff: backoff.Config{
			BaseDelay: 100 * time.Millisecond, Multiplier: 2, Jitter: 0.2, MaxDelay: 2 * time.Second,
		},
		MinConnectTimeout: 10 * time.Second,
	})
	options := client.Options{
		HostPort: address, Namespace: namespace, Logger: temporalLog{log.Sugar()},
		ConnectionOptions: client.ConnectionOptions{
			DialOptions: []grpc.DialOption{reconnect},
			// The messages hold little but IDs, and compressing each costs both ends more than it saves.
			GrpcCompression: &client.GrpcCompressionNone{},
		},
	}
	for _, apply := range settings {
		if err := apply(&options); err != nil {
			return nil, err
		}
	}
	temporal, err := client.NewLazyClient(options)
	if err != nil {
		return nil, fmt.Errorf("connect to Temporal at %s: %w", address, err)
	}
	return temporal, nil
}

// traced carries a request's trace through its workflow and into its activities.
func traced(tracer trace.Tracer) func(*client.Options) error {
	return func(options *client.Options) error {
		if tracer == nil {
			return nil
		}
		// Baggage is a caller's free text, which must stay out of histories.
		tracing, err := opentelemetry.NewTracingInterceptor(opentelemetry.TracerOptions{
			Tracer: tracer, DisableBaggage: true, AllowInvalidParentSpans: true,
		})
		options.Interceptors = append(options.Interceptors, tracing)
		return err
	}
}

// temporalLog gives the SDK's log to zap.
type temporalLog struct{ zap *zap.SugaredLogger }

func (l temporalLog) Debug(message string, pairs ...any) { l.zap.Debugw(message, named(pairs)...) }
func (l temporalLog) Info(message string, pairs ...any)  { l.zap.Infow(message, named(pairs)...) }
func (l temporalLog) Warn(message string, pairs ...any)  { l.zap.Warnw(message, named(pairs)...) }
func (l temporalLog) Error(message string, pairs ...any) { l.zap.Errorw(message, named(pairs)...) }

// named gives workflow and trace IDs the field names of the API's log, so that one search covers both logs.
func named(pairs []any) []any {
	for i := 0; i+1 < len(pairs); i += 2 {
		if workflow, _ := pairs[i+1].(string); pairs[i] == "WorkflowID" && id.Order(workflow).Valid() {
			pairs[i] = "order_id"
		} else if pairs[i] == "TraceID" {
			pairs[i] = "trace_id"
		}
	}
	return pairs
}
