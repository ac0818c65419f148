package web

import (
	"crypto/subtle"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"logmill/internal/pipeline"
	"logmill/internal/report"
	"logmill/internal/report/markup"
)

// An upload's address lasts this long, unless so many newer ones have come.
const (
	uploadLifetime = 24 * time.Hour
	maxReceipts    = 50
)

// receipt is what an upload left. Only who knows its random id can reach it.
type receipt struct {
	id     string
	place      // where its report is served from
	run    int // its number in the server's folder, if it added to that
	result update

	home    string       // the temporary folder of its files
	cleaned string       // the file of cleaned requests, if it was asked for
	inUse   sync.RWMutex // held for reading while its files are read
}

// receipts are the uploads that have not expired, oldest first.
type receipts struct {
	mutex sync.Mutex
	live  []*receipt
}

func (all *receipts) add(done *receipt) {
	all.mutex.Lock()
	defer all.mutex.Unlock()
	all.live = append(all.live, done)
	time.AfterFunc(uploadLifetime, func() { all.expire(done) })
	if len(all.live) > maxReceipts {
		go all.expire(all.live[len(all.live)-maxReceipts-1])
	}
}

// use returns the receipt with an id, or nil. Its files stay until release is called.
func (all *receipts) use(id string) (found *receipt, release func()) {
	all.mutex.Lock()
	defer all.mutex.Unlock()
	for _, done := range all.live {
		if subtle.ConstantTimeCompare([]byte(id), []byte(done.id)) == 1 {
			done.inUse.RLock()
			return done, done.inUse.RUnlock
		}
	}
	return nil, func() {}
}

// expire ends a receipt's address, and removes its files once nobody reads them.
func (all *receipts) expire(done *receipt) {
	all.mutex.Lock()
	all.live = slices.DeleteFunc(all.live, func(other *receipt) bool { return other == done })
	all.mutex.Unlock()
	done.inUse.Lock()
	defer done.inUse.Unlock()
	_ = os.RemoveAll(done.home) // Close tries again
}

// withReceipt finds the upload that a request's address names.
func (s *Server) withReceipt(handle func(http.ResponseWriter, *http.Request, *receipt)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		done, release := s.receipts.use(r.PathValue("id"))
		defer release()
		if done == nil {
			sayExpired(w)
			return
		}
		handle(w, r, done)
	}
}

func sayExpired(w http.ResponseWriter) {
	writeNotice(w, http.StatusGone, "This upload has expired",
		"An upload's address lasts for a day at most, and ends when the upload is undone or the server stops.")
}

func writeNotice(w http.ResponseWriter, status int, title, text string) {
	writePage(w, status, report.Page{Title: title,
		Body: markup.Fill(`<main class="narrow"><h1>{}</h1><p>{}</p><p><a href="/upload">Upload logs</a></p></main>`, title, text)})
}

func downloadCleaned(w http.ResponseWriter, r *http.Request, done *receipt) {
	file, err := os.Open(done.cleaned)
	if err != nil {
		http.Error(w, "This upload did not ask for the cleaned requests.", http.StatusNotFound)
		return
	}
	defer file.Close()
	attach(w, filepath.Base(file.Name()), "application/octet-stream")
	http.ServeContent(w, r, "", time.Time{}, file)
}

// undo takes an upload out of the server's folder, if it went there, and removes all else that it left.
func (s *Server) undo(w http.ResponseWriter, r *http.Request) {
	if s.running.Acquire(r.Context(), 1) != nil {
		return
	}
	defer s.running.Release(1)
	done, release := s.receipts.use(r.PathValue("id"))
	release()
	if done == nil {
		sayExpired(w)
		return
	}
	said := []string{"Its requests are gone from this server. The same files can be uploaded again."}
	if done.run != 0 {
		forgotten, err := pipeline.Forget(r.Context(), s.Run, pipeline.Target{Run: done.run})
		if err != nil {
			writeNotice(w, http.StatusConflict, "The upload could not be undone", report.WithoutCommands(err.Error()))
			return
		}
		said = append(said, forgotten.Notes...)
	}
	s.receipts.expire(done)
	writeNotice(w, http.StatusOK, "The upload is undone", strings.Join(said, " "))
}
