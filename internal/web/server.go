// Package web is `logmill serve`: the report as pages to explore, and a page that takes uploads.
package web

import (
	"context"
	"errors"
	"net"
	"net/http"
	"os"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"logmill/internal/pipeline"
	"logmill/internal/report"
)

const (
	// maxViews is how many pages are built at once. Others wait, which bounds memory.
	maxViews = 2
	// maxArriving is how many uploads may be on their way in, or wait for their turn.
	maxArriving = 8
	// idleTimeout ends a connection that sends nothing.
	idleTimeout = time.Minute
)

// Config describes a server.
type Config struct {
	// Run is how uploads are run, and its Dir the folder shown. With no Dir, each upload goes
	// into a temporary folder of its own.
	Run pipeline.Options
	// Tokens, if there are any, are those of which every request needs one.
	Tokens []string
	// Hosts are the names that the server answers to, besides localhost and addresses.
	Hosts []string
	// MaxUpload bounds the bytes of one upload's files. At 0 there are no uploads.
	MaxUpload int64
}

// Server is the web page's handler.
type Server struct {
	Config
	http.Handler
	scratch  string // holds uploads and what is made of them
	receipts receipts
	memory   report.Memory
	lull     lull

	views, arriving, running *semaphore.Weighted
	// open is held for reading by each request that may write to scratch.
	open sync.RWMutex
}

// New returns a server, which must be closed.
func New(config Config) (*Server, error) {
	scratch, err := os.MkdirTemp(config.Run.TempDir, "logmill-serve-")
	if err != nil {
		return nil, err
	}
	s := &Server{Config: config, scratch: scratch, lull: lull{begun: make(chan struct{}, 1)},
		views: semaphore.NewWeighted(maxViews), arriving: semaphore.NewWeighted(maxArriving), running: semaphore.NewWeighted(1)}
	routes := http.NewServeMux()
	for path, write := range s.viewRoutes() {
		routes.HandleFunc("GET /"+path, func(w http.ResponseWriter, r *http.Request) {
			s.serveView(w, r, place{dir: s.Run.Dir, base: "/"}, write)
		})
		routes.HandleFunc("GET /u/{id}/"+path, s.withReceipt(func(w http.ResponseWriter, r *http.Request, done *receipt) {
			s.serveView(w, r, done.place, write)
		}))
	}
	if config.MaxUpload > 0 {
		routes.HandleFunc("GET /upload", func(w http.ResponseWriter, _ *http.Request) { s.showUploadForm(w, nil) })
		routes.HandleFunc("POST /upload", s.receiving(s.takeUpload))
		routes.HandleFunc("POST /preview", s.receiving(s.preview))
		routes.HandleFunc("GET /u/{id}/receipt", s.withReceipt(func(w http.ResponseWriter, _ *http.Request, done *receipt) {
			s.showUploadForm(w, &done.result)
		}))
		routes.HandleFunc("GET /u/{id}/requests", s.withReceipt(downloadCleaned))
		routes.HandleFunc("POST /u/{id}/undo", s.undo)
	}
	s.Handler = s.guard(routes)
	return s, nil
}

// Serve answers requests until ctx ends, which also abandons the uploads under way.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	var ahead sync.WaitGroup
	defer ahead.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	if s.Run.Dir != "" {
		ahead.Go(func() { s.readAhead(ctx) })
	}
	server := &http.Server{Handler: s, ReadHeaderTimeout: idleTimeout, IdleTimeout: idleTimeout, MaxHeaderBytes: 64 << 10,
		BaseContext: func(net.Listener) context.Context { return ctx }}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// Close waits for the uploads to end, and removes every temporary file.
func (s *Server) Close() error {
	s.open.Lock()
	defer s.open.Unlock()
	return os.RemoveAll(s.scratch)
}
