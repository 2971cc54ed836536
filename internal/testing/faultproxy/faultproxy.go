// Package faultproxy stands between a client and a test's PostgreSQL server, on
// loopback, and makes the network between them slow or faulty.
package faultproxy

import (
	"bytes"
	"context"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

// Proxy forwards connections to one server.
type Proxy struct {
	listener net.Listener
	target   atomic.Pointer[target]
	delay    atomic.Int64 // each way
	group    sync.WaitGroup
	silent   atomic.Bool

	mu      sync.Mutex
	links   map[*link]bool // nil once closed
	swallow *swallow
}

type target struct{ network, address string }

type link struct {
	client, server net.Conn
	deaf           atomic.Bool // nothing more reaches the client
}

type swallow struct {
	marker []byte
	done   chan struct{}
}

// Start starts a proxy to the server of config, and points config at it. Each
// exchange takes roundTrip longer.
func Start(config *pgconn.Config, roundTrip time.Duration) (*Proxy, error) {
	listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	p := &Proxy{listener: listener, links: map[*link]bool{}}
	p.Retarget(config)
	p.Delay(roundTrip)
	config.Host, config.Port = "127.0.0.1", uint16(listener.Addr().(*net.TCPAddr).Port)
	config.TLSConfig, config.Fallbacks = nil, nil
	p.group.Go(p.accept)
	return p, nil
}

// Close ends the proxy and its connections.
func (p *Proxy) Close() {
	_ = p.listener.Close()
	p.Reset()
	p.mu.Lock()
	p.links = nil
	p.mu.Unlock()
	p.group.Wait()
}

// Retarget sends new connections to the server of config.
func (p *Proxy) Retarget(config *pgconn.Config) {
	network, address := pgconn.NetworkAddress(config.Host, config.Port)
	p.target.Store(&target{network, address})
}

// Delay makes each exchange take roundTrip longer than it would without the proxy.
func (p *Proxy) Delay(roundTrip time.Duration) { p.delay.Store(int64(roundTrip / 2)) }

// Reset closes every connection.
func (p *Proxy) Reset() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for l := range p.links {
		l.close()
	}
}

// Silence drops everything, both ways, while it is on. A connection that has
// lost anything stays open and silent for good.
func (p *Proxy) Silence(on bool) { p.silent.Store(on) }

// SwallowReply drops the first reply that contains marker, and closes its
// connection. The channel is closed when that has happened.
func (p *Proxy) SwallowReply(marker string) <-chan struct{} {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.swallow = &swallow{[]byte(marker), make(chan struct{})}
	return p.swallow.done
}

func (l *link) close() { _, _ = l.client.Close(), l.server.Close() }

func (p *Proxy) accept() {
	for {
		client, err := p.listener.Accept()
		if err != nil {
			return
		}
		to := p.target.Load()
		server, err := new(net.Dialer).Dial(to.network, to.address)
		if err != nil {
			_ = client.Close()
			continue
		}
		l := &link{client: client, server: server}
		p.mu.Lock()
		if p.links == nil {
			l.close()
		} else {
			p.links[l] = true
		}
		p.mu.Unlock()
		p.group.Go(func() { p.pump(l, client, server) })
		p.group.Go(func() { p.pump(l, server, client) })
	}
}

type packet struct {
	data []byte
	due  time.Time
}

func (p *Proxy) pump(l *link, from, to net.Conn) {
	packets := make(chan packet, 1024)
	defer close(packets)
	p.group.Go(func() {
		for packet := range packets {
			time.Sleep(time.Until(packet.due))
			_, _ = to.Write(packet.data) // the other pump sees the failure
		}
		l.close()
		p.mu.Lock()
		delete(p.links, l)
		p.mu.Unlock()
	})
	for buffer := make([]byte, 64<<10); ; {
		n, err := from.Read(buffer)
		if err != nil || from == l.server && p.swallows(buffer[:n]) {
			return
		}
		if p.silent.Load() {
			l.deaf.Store(true)
		}
		if !l.deaf.Load() {
			packets <- packet{bytes.Clone(buffer[:n]), time.Now().Add(time.Duration(p.delay.Load()))}
		}
	}
}

func (p *Proxy) swallows(reply []byte) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.swallow == nil || !bytes.Contains(reply, p.swallow.marker) {
		return false
	}
	close(p.swallow.done)
	p.swallow = nil
	return true
}
