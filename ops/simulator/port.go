package simulator

import (
	"fmt"
	"net"
	"net/http"
	"sync"
)

// port is a loopback port that can stop and resume serving.
type port struct {
	address string
	handler http.Handler
	// anchor is a connection to ourselves. While nothing listens, it keeps the system from
	// handing the port to another process.
	anchor [2]net.Conn

	mu       sync.Mutex
	listener net.Listener
	server   *http.Server
	serving  sync.WaitGroup
	closed   bool
}

func openPort() (*port, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("open a port for the simulator: %w", err)
	}
	p := &port{address: listener.Addr().String(), listener: listener}
	if p.anchor[0], err = net.Dial("tcp", p.address); err == nil {
		p.anchor[1], err = listener.Accept()
	}
	if err != nil {
		p.close()
		return nil, fmt.Errorf("reach the simulator's port: %w", err)
	}
	return p, nil
}

func (p *port) serve() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return errClosed
	}
	if p.server != nil {
		return nil
	}
	if p.listener == nil {
		listener, err := net.Listen("tcp", p.address)
		if err != nil {
			return fmt.Errorf("reopen the simulator's port: %w", err)
		}
		p.listener = listener
	}
	server, listener := &http.Server{Handler: p.handler}, p.listener
	p.server = server
	p.serving.Go(func() { _ = server.Serve(listener) }) // It ends only when stop closes it.
	return nil
}

func (p *port) stop() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.server != nil {
		p.server.Close()
	}
	if p.listener != nil {
		p.listener.Close()
	}
	p.serving.Wait()
	p.server, p.listener = nil, nil
}

func (p *port) close() {
	p.mu.Lock()
	p.closed = true
	p.mu.Unlock()
	p.stop()
	for _, conn := range p.anchor {
		if conn != nil {
			conn.Close()
		}
	}
}
