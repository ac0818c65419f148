package export

import (
	"context"
	"io"

	"logmill/hdfsio"
	"logmill/internal/query"
)

// WriteTable writes one of the selected tables, and returns its number of rows.
func (s *Selection) WriteTable(ctx context.Context, out io.Writer, table *query.Table, syntax Syntax) (rows int64, err error) {
	counts, err := s.writeParts(ctx, out, table, table.Parts(s.Filter), syntax)
	for _, n := range counts {
		rows += n
	}
	return rows, err
}

// WriteFiles writes each table to the path of the same index. No file is replaced until all are written.
func (s *Selection) WriteFiles(ctx context.Context, store hdfsio.Store, paths []string, syntax Syntax) ([]Written, error) {
	written := make([]Written, len(s.Tables))
	var writeFrom func(i int) error
	writeFrom = func(i int) error {
		if i == len(s.Tables) {
			return nil
		}
		table := s.Tables[i]
		written[i] = Written{Table: table.Name, Where: paths[i]}
		return hdfsio.Replace(ctx, store, written[i].Where, func(out io.Writer) (err error) {
			written[i].Rows, err = s.WriteTable(ctx, out, table, syntax)
			if err != nil {
				return err
			}
			return writeFrom(i + 1) // within this Replace, so that a later failure abandons this file too
		})
	}
	return written, writeFrom(0)
}
