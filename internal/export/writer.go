package export

import (
	"bytes"
	"context"
	"io"

	"logmill/internal/query"
)

// Syntax is a format that is a header and then rows which do not depend on each other.
type Syntax struct {
	header func(columns []query.Column) []byte
	rows   func(dst []byte, batch *query.Batch) []byte
	array  bool // a Writer puts commas between the rows, and a bracket behind
}

func (s Syntax) writeHeader(out io.Writer, columns []query.Column) (err error) {
	if s.header != nil {
		_, err = out.Write(s.header(columns))
	}
	return err
}

// AppendRows appends a batch's rows to a file's text.
func (s Syntax) AppendRows(dst []byte, batch *query.Batch) []byte { return s.rows(dst, batch) }

// Writer writes batches one after another.
type Writer struct {
	out    io.Writer
	syntax Syntax
	buffer []byte
	rows   int64
}

// NewWriter writes the header of a file with some columns.
func NewWriter(out io.Writer, syntax Syntax, columns []query.Column) (*Writer, error) {
	return &Writer{out: out, syntax: syntax}, syntax.writeHeader(out, columns)
}

// Write adds a batch's rows.
func (w *Writer) Write(batch *query.Batch) error {
	if batch.Rows == 0 {
		return nil
	}
	w.buffer = w.syntax.rows(append(w.buffer[:0], '\n'), batch)
	text := w.buffer[1:]
	if w.syntax.array {
		text = bytes.ReplaceAll(w.buffer[:len(w.buffer)-1], []byte("\n"), []byte(",\n"))
		if w.rows == 0 {
			text = text[1:]
		}
	}
	w.rows += int64(batch.Rows)
	_, err := w.out.Write(text)
	return err
}

// Close ends the file, and leaves the io.Writer open.
func (w *Writer) Close() (err error) {
	if w.syntax.array {
		_, err = io.WriteString(w.out, "\n]\n")
	}
	return err
}

// WriteBatch writes a file of one batch.
func WriteBatch(out io.Writer, batch *query.Batch, syntax Syntax) error {
	w, err := NewWriter(out, syntax, batch.Columns())
	if err == nil {
		err = w.Write(batch)
	}
	if err != nil {
		return err
	}
	return w.Close()
}

// WriteGroups writes the groups that g asks for, within the budget of queries. It tells how many it wrote, and of how many.
func WriteGroups(ctx context.Context, out io.Writer, t *query.Table, f query.Filter, g query.Grouping, syntax Syntax) (written, of int64, err error) {
	var w *Writer
	err = t.StreamGroups(ctx, f, g, func(piece *query.Groups) (err error) {
		batch := piece.Batch()
		if w == nil {
			w, err = NewWriter(out, syntax, batch.Columns())
			if err != nil {
				return err
			}
		}
		of = int64(piece.Distinct)
		return w.Write(batch)
	})
	if err != nil {
		return 0, 0, err
	}
	return w.rows, of, w.Close()
}

// WriteRows writes all the rows that f chooses, with the named columns or, given nil, the table's usual ones.
// Requests come in time order, unless t is a view in another.
func WriteRows(ctx context.Context, out io.Writer, t *query.Table, f query.Filter, names []string, syntax Syntax) error {
	_, _, err := write(out, t, f, names, syntax, func(visit func(*query.Batch) error) (int64, error) {
		return 0, t.InTimeOrder().Scan(ctx, f, names, visit)
	})
	return err
}

// WriteList writes the requests that l asks for, and tells how many it wrote, and of how many.
func WriteList(ctx context.Context, out io.Writer, t *query.Table, f query.Filter, l query.Listing, syntax Syntax) (written, of int64, err error) {
	return write(out, t, f, l.Columns, syntax, func(visit func(*query.Batch) error) (int64, error) { return t.StreamList(ctx, f, l, visit) })
}

func write(out io.Writer, t *query.Table, f query.Filter, names []string, syntax Syntax,
	scan func(visit func(*query.Batch) error) (int64, error)) (written, of int64, err error) {
	columns, err := t.Check(f, names)
	if err != nil {
		return 0, 0, err
	}
	w, err := NewWriter(out, syntax, columns)
	if err == nil {
		of, err = scan(w.Write)
	}
	if err != nil {
		return 0, 0, err
	}
	return w.rows, of, w.Close()
}
