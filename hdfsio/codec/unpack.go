package codec

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"sync"
)

// The limits that keep a small file from taking all of a run's time or disk. Logs shrink about tenfold, and even
// a single line that is repeated shrinks less than 350-fold under gzip.
const (
	// MaxLayers is how many codecs and containers may lie around a text.
	MaxLayers = 8
	// A file may unpack to FreeBytes, and MaxGrowth more for each byte of it that has been read.
	FreeBytes = 128 << 20
	MaxGrowth = 500
)

// ErrLimit matches the errors for a file that is past the limits.
var ErrLimit = errors.New("unpack it first if it is a log, or leave it out with --exclude")

// The errors for each limit.
var (
	ErrTooDeep  = fmt.Errorf("it is packed more than %d layers deep, which is the limit: %w", MaxLayers, ErrLimit)
	ErrTooLarge = fmt.Errorf("it unpacks to more than %d MiB and %d times its size, which is the limit: %w", FreeBytes>>20, MaxGrowth, ErrLimit)
)

// Budget is what is left of the limits for one file, which may be a member of a container.
type Budget struct {
	Layers int
	Bytes  int64
	// Hole is how many NULs the text may start with before they count against Bytes.
	Hole int64 `json:",omitempty"`
}

// BudgetFor returns the budget of a file of its own.
func BudgetFor(size int64) Budget {
	return Budget{Layers: MaxLayers, Bytes: FreeBytes + MaxGrowth*size}
}

// Stream is what lies under all of a file's codecs: text, or a container.
type Stream struct {
	io.Reader
	// Codecs are those that were taken off, outermost first, and Inner is Plain or a container.
	Codecs []Codec
	Inner  Codec

	unpackers []*unpacker
	heads     []*[HeadSize]byte
}

var headPool = sync.Pool{New: func() any { return new([HeadSize]byte) }}

// Unpack takes codecs off r until it finds text or a container. Its errors are those of [Codec.NewReader], and [ErrLimit].
func Unpack(r io.Reader, budget Budget) (*Stream, error) {
	s := &Stream{Reader: r}
	for {
		s.Inner = s.sniff()
		if slices.Contains(s.Codecs, JSON) { // whatever its records look like
			s.Inner = Plain
		}
		if s.Inner != Plain && len(s.Codecs) >= budget.Layers {
			s.Close()
			return nil, ErrTooDeep
		}
		if s.Inner == Plain || s.Inner.IsContainer() {
			return s, nil
		}
		u, err := s.Inner.open(s.Reader)
		if err != nil {
			s.Close()
			return nil, err
		}
		s.Codecs, s.unpackers = append(s.Codecs, s.Inner), append(s.unpackers, u)
		s.Reader = &meter{r: u, outermost: s.unpackers[0], budget: budget}
	}
}

// sniff looks at the stream's start and puts it back, along with any error that it met.
func (s *Stream) sniff() Codec {
	s.heads = append(s.heads, headPool.Get().(*[HeadSize]byte))
	head := s.heads[len(s.heads)-1][:0]
	var err error
	for len(head) < HeadSize && err == nil {
		var n int
		n, err = s.Read(head[len(head):HeadSize])
		head = head[:len(head)+n]
	}
	if err != nil {
		s.Reader = failedReader{err}
	}
	s.Reader = io.MultiReader(bytes.NewReader(head), s.Reader)
	return Sniff(head)
}

// Close frees the decoders.
func (s *Stream) Close() error {
	for _, u := range slices.Backward(s.unpackers) {
		_ = u.Close()
	}
	for _, head := range s.heads {
		headPool.Put(head)
	}
	s.Reader, s.unpackers, s.heads = failedReader{fs.ErrClosed}, nil, nil
	return nil
}

type failedReader struct{ err error }

func (r failedReader) Read([]byte) (int, error) { return 0, r.err }

// meter holds one layer to the budget. It goes by the bytes read so far, so that a large bomb is refused as soon as a small one.
type meter struct {
	r         io.Reader
	outermost *unpacker
	budget    Budget
	given     int64
}

func (m *meter) Read(p []byte) (int, error) {
	if m.given > min(m.budget.Bytes, FreeBytes+MaxGrowth*m.outermost.consumed()) {
		return 0, ErrTooLarge
	}
	n, err := m.r.Read(p)
	if m.given == 0 && m.budget.Hole >= int64(n) && bytes.Count(p[:n], []byte{0}) == n {
		m.budget.Hole -= int64(n)
	} else {
		m.given += int64(n)
	}
	return n, err
}
