package export

import (
	"context"
	"io"
	"runtime"

	"golang.org/x/sync/errgroup"

	"logmill/internal/dataset"
	"logmill/internal/query"
)

const (
	maxWorkers = 8
	// backlogBytes bounds the encoded rows that all workers together hold while they wait for their turns.
	backlogBytes = 128 << 20
	// writeBytes is how much a worker whose turn has come gathers before it writes: little enough to stay in cache.
	writeBytes = 256 << 10
)

// writeParts writes a header and the chosen rows of some parts, and returns each part's row count. Workers encode a part
// each, and take turns at out in the order of the parts.
func (s *Selection) writeParts(ctx context.Context, out io.Writer, table *query.Table, parts []dataset.Part, syntax Syntax) ([]int64, error) {
	if err := syntax.writeHeader(out, table.Columns); err != nil {
		return nil, err
	}
	workers := min(runtime.GOMAXPROCS(0), maxWorkers)
	if table.IsRequests() { // sorting them takes memory that scans share, which none may hold while it waits for another
		table, workers = table.InTimeOrder(), 1
	}
	idle := make(chan *turnWriter, workers)
	for range workers {
		idle <- &turnWriter{out: out}
	}
	rows, previousDone := make([]int64, len(parts)), make(chan struct{})
	close(previousDone)
	group, ctx := errgroup.WithContext(ctx)
	for i, part := range parts {
		w, done := <-idle, make(chan struct{})
		w.turn, previousDone = previousDone, done
		group.Go(func() error {
			defer func() { idle <- w }()
			err := table.Only(part).Scan(ctx, s.Filter, nil, func(batch *query.Batch) error {
				rows[i] += int64(batch.Rows)
				w.add(syntax, batch)
				if w.size >= backlogBytes/workers || w.size >= writeBytes && w.hasTurn() {
					return w.flush(ctx)
				}
				return nil
			})
			if err == nil {
				err = w.flush(ctx)
			}
			if err == nil { // no turn comes after a failure
				close(done)
			}
			return err
		})
	}
	return rows, group.Wait()
}

// turnWriter holds text back until turn is closed.
type turnWriter struct {
	out  io.Writer
	turn <-chan struct{}
	// The first used of the chunks hold size bytes. The others wait to be reused.
	chunks     [][]byte
	used, size int
}

func (w *turnWriter) add(syntax Syntax, batch *query.Batch) {
	if w.used == len(w.chunks) {
		w.chunks = append(w.chunks, make([]byte, 0, w.size/max(w.used, 1)*9/8))
	}
	w.chunks[w.used] = syntax.rows(w.chunks[w.used][:0], batch)
	w.used, w.size = w.used+1, w.size+len(w.chunks[w.used])
}

func (w *turnWriter) hasTurn() bool {
	select {
	case <-w.turn:
		return true
	default:
		return false
	}
}

func (w *turnWriter) flush(ctx context.Context) error {
	select {
	case <-w.turn:
	case <-ctx.Done():
		return ctx.Err()
	}
	held := w.chunks[:w.used]
	w.used, w.size = 0, 0
	for _, chunk := range held {
		if _, err := w.out.Write(chunk); err != nil {
			return err
		}
	}
	return nil
}
