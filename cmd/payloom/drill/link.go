package drill

import (
	"context"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/payloom/payloom/internal/dev/devstack"
)

const stallTime = 500 * time.Millisecond

// link is one process's way to a part: a TCP proxy on loopback that can be cut, delayed or muted.
// Its address stays the same when the part comes back on another port.
type link struct {
	to       func() (address string)
	listener net.Listener

	delay atomic.Int64
	muted atomic.Bool
	// stalls counts those who want the link slow for now. Mending leaves it alone.
	stalls atomic.Int32
	snare  atomic.Pointer[snare]

	mu sync.Mutex
	// Connections last as long as the period in which they were made. While the link is cut, it has ended.
	period context.Context
	end    context.CancelFunc

	carriers sync.WaitGroup
}

func openLink(to func() string) (*link, error) {
	listener, err := devstack.Listen(0)
	if err != nil {
		return nil, err
	}
	l := &link{to: to, listener: listener}
	l.mend()
	l.carriers.Go(func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			l.carriers.Go(func() { l.carry(near) })
		}
	})
	return l, nil
}

func (l *link) address() string { return l.listener.Addr().String() }

func (l *link) close() {
	_ = l.listener.Close() // It fails only if it is closed already.
	l.cut()
	l.carriers.Wait()
}

// cut ends every connection, and hangs up on new ones until the link is mended.
func (l *link) cut() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.end()
}

func (l *link) mend() {
	l.delay.Store(0)
	l.muted.Store(false)
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.period == nil || l.period.Err() != nil {
		l.period, l.end = context.WithCancel(context.Background())
	}
}

func (l *link) carry(near net.Conn) {
	defer near.Close()
	l.mu.Lock()
	ctx, hangUp := context.WithCancel(l.period)
	l.mu.Unlock()
	defer hangUp()

	// A part that is down has no address, because its port may be somebody else's by now.
	address := l.to()
	if address == "" {
		return
	}
	far, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return
	}
	defer far.Close()
	l.carriers.Go(func() { l.pump(ctx, far, near, false); hangUp() })
	l.carriers.Go(func() { l.pump(ctx, near, far, true); hangUp() })
	<-ctx.Done()
}

// pump copies one direction. On a muted link the part acts on a request, and the connection ends in place of its
// answer.
func (l *link) pump(ctx context.Context, to io.Writer, from io.Reader, answers bool) {
	buffer := make([]byte, 32<<10)
	for {
		n, err := from.Read(buffer)
		if delay := time.Duration(l.delay.Load()); delay > 0 {
			pause(ctx, delay)
		}
		if answers && l.stalls.Load() > 0 {
			pause(ctx, stallTime)
		}
		if answers && l.muted.Load() || !answers && l.snare.Load().catches(ctx, buffer[:n]) {
			return
		}
		if _, err := to.Write(buffer[:n]); err != nil {
			return
		}
		if err != nil { // A read that fails may still have brought some bytes.
			return
		}
	}
}
