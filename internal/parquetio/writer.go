// Package parquetio writes Parquet that DuckDB, Spark, pyarrow and Power BI all open.
//
// A row type is a flat struct with parquet-go tags. Use signed integers, float64, bool, strings of
// valid UTF-8 (tag those that repeat `dict`), [Date] tagged `date`, int64 tagged `timestamp(millisecond)`,
// and pointers for nullable columns. Give each measure a `total` tag; see [Total].
package parquetio

import (
	"io"
	"reflect"
	"sync"
)

const (
	batchRows    = 256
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
	batch [batchRows]Row
	rows  int
	err   error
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
			w.file, w.err = newLibraryFile[Row]()
		}
	}
	w.file.Reset(out)
	return w
}

// Add appends a row. What its pointers refer to must not change until Close.
func (w *Writer[Row]) Add(row Row) { *w.Next() = row }

// Next appends a row, every field of which the caller sets before it uses the Writer again.
func (w *Writer[Row]) Next() *Row {
	if w.rows == batchRows {
		w.flush()
	}
	w.rows++
	return &w.batch[w.rows-1]
}

func (w *Writer[Row]) flush() {
	if w.err == nil && w.rows > 0 {
		w.err = w.file.write(w.batch[:w.rows])
	}
	w.rows = 0
}

// Err returns the error that has stopped the Writer, if any.
func (w *Writer[Row]) Err() error { return w.err }

// Close finishes the file. The Writer must not be used again.
func (w *Writer[Row]) Close() error {
	w.flush()
	if w.err != nil {
		return w.err
	}
	if err := w.file.Close(); err != nil {
		return err
	}
	poolOf[Row]().Put(w)
	return nil
}
