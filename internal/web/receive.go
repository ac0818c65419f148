package web

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

const (
	maxFiles     = 1000
	maxNameBytes = 80
	// framingBytes allows for each file's multipart headers, on top of the limit on the files.
	framingBytes = maxFiles << 10
)

// refusal is an error that is the sender's to mend.
type refusal struct {
	status int
	error
}

// savedFile is an uploaded file on disk.
type savedFile struct {
	path, sentAs string
	size         int64
}

// arrival is the files of one request, in a temporary folder of their own.
type arrival struct {
	home  string // removed after the request, unless the handler takes it over by clearing this
	files []savedFile
}

func (a *arrival) logs() string { return filepath.Join(a.home, "logs") }

// asSent calls the files in a message by the names that their sender knows.
func (a *arrival) asSent() *strings.Replacer {
	var pairs []string
	for _, file := range a.files {
		pairs = append(pairs, file.path, file.sentAs)
	}
	return strings.NewReplacer(append(pairs, a.logs(), "the upload")...)
}

// receiving saves a request's files for a handler. What the handler refuses is answered as plain text.
func (s *Server) receiving(handle func(http.ResponseWriter, *http.Request, *arrival) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if !s.arriving.TryAcquire(1) {
			http.Error(w, "Too many uploads are under way. Try again in a moment.", http.StatusConflict)
			return
		}
		defer s.arriving.Release(1)
		defer s.lull.interrupt()()
		s.open.RLock()
		defer s.open.RUnlock()
		a := &arrival{home: filepath.Join(s.scratch, rand.Text())}
		defer func() { _ = os.RemoveAll(a.home) }() // Close tries again
		err := cmp.Or(os.Mkdir(a.home, 0o700), os.Mkdir(a.logs(), 0o700))
		if err == nil {
			a.files, err = s.receive(w, r, a.logs())
		}
		if err == nil {
			err = handle(w, r, a)
		}
		if err != nil {
			refused, _ := errors.AsType[refusal](err)
			http.Error(w, err.Error(), cmp.Or(refused.status, http.StatusInternalServerError))
		}
	}
}

// receive streams a request's files into a folder.
func (s *Server) receive(w http.ResponseWriter, r *http.Request, folder string) ([]savedFile, error) {
	tooLarge := refusal{http.StatusRequestEntityTooLarge,
		fmt.Errorf("an upload may hold %s: compress the logs, or send fewer at a time", humanize.IBytes(uint64(s.MaxUpload)))}
	if r.ContentLength-framingBytes > s.MaxUpload {
		return nil, tooLarge
	}
	connection := http.NewResponseController(w)
	r.Body = http.MaxBytesReader(w, liveBody{r.Body, connection}, s.MaxUpload+framingBytes)
	parts, err := r.MultipartReader()
	if err != nil {
		return nil, refusal{http.StatusBadRequest, errors.New("send the logs as multipart/form-data")}
	}
	var files []savedFile
	for room := s.MaxUpload; ; {
		part, err := parts.NextPart()
		if err == nil && part.FileName() != "" {
			if len(files) == maxFiles {
				return nil, refusal{http.StatusRequestEntityTooLarge, fmt.Errorf("an upload may hold %d files", maxFiles)}
			}
			file := savedFile{path: filepath.Join(folder, storedName(len(files)+1, part.FileName())), sentAs: sentName(part)}
			file.size, err = save(file.path, io.LimitReader(part, room+1))
			files, room = append(files, file), room-file.size
		}
		switch {
		case room < 0 || errors.As(err, new(*http.MaxBytesError)):
			return nil, tooLarge
		case err == io.EOF && len(files) == 0: //nolint:errorlint // a wrapped EOF is a body that was cut short
			return nil, refusal{http.StatusBadRequest, errors.New("the upload holds no file")}
		case err == io.EOF: //nolint:errorlint // as above
			// The server notices a client that leaves only once the body has been read to its end.
			_, _ = io.Copy(io.Discard, r.Body)
			return files, connection.SetReadDeadline(time.Time{})
		case errors.As(err, new(*os.PathError)):
			return nil, err
		case err != nil:
			return nil, refusal{http.StatusBadRequest, fmt.Errorf("the upload is not whole: %w", err)}
		}
	}
}

// sentName is a file's name with the folders that it was dropped in. It is for messages, and never a path.
func sentName(part *multipart.Part) string {
	_, parameters, _ := mime.ParseMediaType(part.Header.Get("Content-Disposition"))
	return parameters["filename"]
}

// storedName is safe on every system whatever was sent, and keeps the ending that tells a file's type.
func storedName(number int, sentAs string) string {
	plain := strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '.' || r == '-' {
			return r
		}
		return '_'
	}, sentAs)
	return fmt.Sprintf("%04d-%s", number, strings.TrimRight(plain[max(0, len(plain)-maxNameBytes):], "."))
}

func save(path string, content io.Reader) (int64, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o640) // the mode for the tables; its folder is closed
	if err != nil {
		return 0, err
	}
	size, err := io.Copy(file, content)
	return size, errors.Join(err, file.Close())
}

// liveBody fails when the sender stalls, who would otherwise hold a turn for ever.
type liveBody struct {
	io.ReadCloser
	connection *http.ResponseController
}

func (b liveBody) Read(p []byte) (int, error) {
	if err := b.connection.SetReadDeadline(time.Now().Add(idleTimeout)); err != nil {
		return 0, err
	}
	return b.ReadCloser.Read(p)
}
