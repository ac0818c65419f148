// Package parquetio writes Parquet that DuckDB, Spark, pyarrow and Power BI all open.
//
// A row type is a flat struct with parquet-go tags. Use signed integers, float64, bool, strings of
// valid UTF-8 (tag those that repeat `dict`), [Date] tagged `date`, int64 tagged `timestamp(millisecond)`,
// and pointers for nullable columns. Give each measure a `total` tag; see [Total].
package parquetio

import (
	"io"
	"reflect"
	"slices"
	"sync"

	"github.com/parquet-go/parquet-go"
)

const (
	batchRows    = 256
	handOverRows = 8 * batchRows
	rowGroupRows = 256 << 10
	// rowGroupBytes bounds a writer's memory when rows are long.
	rowGroupBytes   = 4 << 20
	pageBytes       = 128 << 10
	dictionaryBytes = 1 << 20
)

// Writer writes one Parquet file. The first error stops it, and Close returns that error.
type Writer[Row any] struct {
	file interface {
		Reset(io.Writer)
		write([]Row) error
		Close() error
	}
	// filling takes the rows while full is encoded, so that a large table can use a second core.
	filling, full []Row
	encoding      sync.WaitGroup
	err           error
}

// idle holds a *sync.Pool of closed writers for each row type: making one costs more than a small file does.
var idle sync.Map

func poolOf[Row any]() *sync.Pool {
	pool, _ := idle.LoadOrStore(reflect.TypeFor[Row](), new(sync.Pool))
	return pool.(*sync.Pool)
}

// NewWriter starts a file on out, which the caller closes after the Writer.
func NewWriter[Row any](out io.Writer) *Writer[Row] {
	w, reused := poolOf[Row]().Get().(*Writer[Row])
	if !reused {
		w = new(Writer[Row])
		if f := newFile[Row](); f != nil {
			w.file = f
		} else {
			writer, err := NewFile[Row](out, parquet.KeyValueMetadata(totalsKey, totalsOf(reflect.TypeFor[Row]())))
			w.file, w.err = &libraryFile[Row]{GenericWriter: writer}, err
		}
	}
	w.file.Reset(out)
	return w
}

// Add appends a row. What its pointers refer to must not change until Close.
func (w *Writer[Row]) Add(row Row) { *w.Next() = row }

// Next appends a row, every field of which the caller sets before it uses the Writer again.
func (w *Writer[Row]) Next() *Row {
	n := len(w.filling)
	if n == handOverRows {
		w.encoding.Wait()
		w.filling, w.full, n = w.full[:0], w.filling, 0
		w.encoding.Go(func() { w.write(w.full) })
	}
	w.filling = slices.Grow(w.filling, 1)[:n+1]
	return &w.filling[n]
}

func (w *Writer[Row]) write(rows []Row) {
	for batch := range slices.Chunk(rows, batchRows) {
		if w.err == nil {
			w.err = w.file.write(batch)
		}
	}
}

// Close finishes the file. The Writer must not be used again.
func (w *Writer[Row]) Close() error {
	w.encoding.Wait()
	w.write(w.filling)
	w.filling = w.filling[:0]
	if w.err != nil {
		return w.err
	}
	if err := w.file.Close(); err != nil {
		return err
	}
	poolOf[Row]().Put(w)
	return nil
}
