// Command shop sells one book through Payloom. With `payloom up` running, load its env file and run this.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/payloom/payloom/client"
)

func main() {
	address := flag.String("listen", "127.0.0.1:3000", "the address to serve on, which Payloom must be able to reach")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, *address)
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, address string) (err error) {
	payloom, err := client.New(os.Getenv("PAYLOOM_URL"), os.Getenv("PAYLOOM_API_KEY"))
	if err != nil {
		return fmt.Errorf("%w; load the env file that `payloom up` names", err)
	}
	// The key is fixed, so every start gets the same account.
	till, err := payloom.OpenAccount(ctx, "bookshop-till", client.NewAccount{Currency: "USD", Owner: "bookshop"})
	if err != nil {
		return err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return fmt.Errorf("%w; choose another address with -listen", err)
	}
	url := "http://" + listener.Addr().String()

	// A real shop makes its endpoint once, and keeps the secret.
	endpoint, err := payloom.CreateWebhookEndpoint(ctx,
		client.NewWebhookEndpoint{URL: url + "/webhook", Events: []string{"payment.paid"}})
	if err != nil {
		return err
	}
	defer func() {
		_, deleteErr := payloom.DeleteWebhookEndpoint(context.WithoutCancel(ctx), endpoint.ID, client.Action{})
		err = errors.Join(err, deleteErr)
	}()

	books := &shop{payloom: payloom, till: till.ID, url: url, secret: endpoint.Secret}
	server := &http.Server{Handler: books.routes(), ReadTimeout: 30 * time.Second}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	fmt.Println("The shop is open at", url)
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
