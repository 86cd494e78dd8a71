package doctor

import (
	"context"
	"sync"
	"time"

	"github.com/payloom/payloom/internal/infra/postgres"
)

// How long each source may take. They are asked side by side.
const (
	networkPatience  = 10 * time.Second
	databasePatience = time.Minute
)

// facts is all that the checks judge. Where a source has an error, its other facts mean nothing.
type facts struct {
	Installation
	now time.Time

	file        fileFacts
	fileErr     error
	server      serverFacts
	serverErr   error
	books       bookFacts
	booksErr    error
	site        siteFacts
	siteErr     error
	workers     int
	temporalErr error
}

func gather(ctx context.Context, installation Installation) facts {
	f := facts{Installation: installation, now: time.Now()}
	f.file, f.fileErr = readFile(installation)
	var sources sync.WaitGroup
	sources.Go(func() { f.site, f.siteErr = visitSite(ctx, installation) })
	sources.Go(func() { f.workers, f.temporalErr = countWorkers(ctx, installation) })
	sources.Go(func() { f.readDatabase(ctx) })
	sources.Wait()
	return f
}

func (f *facts) readDatabase(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, databasePatience)
	defer cancel()
	if _, f.serverErr = parseDatabaseURL(f.DatabaseURL); f.serverErr != nil {
		return
	}
	var db *postgres.DB
	if db, f.serverErr = postgres.Open(ctx, f.DatabaseURL, 1); f.serverErr != nil {
		return
	}
	defer db.Close()
	if f.server, f.serverErr = readServer(ctx, db); f.serverErr == nil {
		f.books, f.booksErr = readBooks(ctx, db, f.file.keyring)
	}
}
