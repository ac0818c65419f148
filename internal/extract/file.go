package extract

import (
	"cmp"
	"io"
	"runtime"
	"unsafe"

	"github.com/parquet-go/parquet-go"
	"golang.org/x/sync/errgroup"

	"logmill/internal/civil"
	"logmill/internal/export"
	"logmill/internal/parquetio"
	"logmill/internal/query"
)

// A row group is held in memory until it is complete.
const (
	rowGroupRows  = 128 << 10
	rowGroupBytes = 8 << 20
)

// file takes batches of requests in order. Close leaves its io.Writer open.
type file interface {
	Write(*query.Batch) error
	Close() error
}

// syntaxes are the formats that are text.
var syntaxes = map[Format]export.Syntax{CSV: export.CSV, JSONLines: export.JSONLines}

func (f Format) check() error {
	if _, text := syntaxes[f]; !text && f != Parquet {
		return query.Misusef("requests can be written as %s, %s or %s", Parquet, CSV, JSONLines)
	}
	return nil
}

// start begins a file with the columns of the requests: all of them, or all but kind.
func (f Format) start(out io.Writer, columns []query.Column) (file, error) {
	if f != Parquet {
		return export.NewWriter(out, syntaxes[f], columns)
	}
	schema := parquet.SchemaOf(lineRow{})
	if len(columns) > len(schema.Columns()) {
		schema = parquet.SchemaOf(judgedRow{})
	}
	writer, err := parquetio.NewFile[any](out, schema)
	return &parquetFile{writer: writer, group: writer.BeginRowGroup(), values: make([][]parquet.Value, len(columns))}, err
}

// lineRow is the schema of what a log's line gives. Its fields are the columns, in their order.
type lineRow struct {
	Site         string     `parquet:"site,dict"`
	Time         int64      `parquet:"time,timestamp(millisecond)"`
	Day          civil.Date `parquet:"day,date"`
	Client       string     `parquet:"client"`
	Method       string     `parquet:"method,dict"`
	URL          string     `parquet:"url"`
	Status       int32      `parquet:"status"`
	Bytes        int64      `parquet:"bytes"`
	Referrer     string     `parquet:"referrer"`
	Agent        string     `parquet:"agent,dict"`
	Crawler      string     `parquet:"crawler,dict"`
	Purpose      string     `parquet:"purpose,dict"`
	Verification string     `parquet:"verification,dict"`
	Millis       *int32     `parquet:"millis"`
}

type judgedRow struct {
	lineRow
	Kind string `parquet:"kind,dict"`
}

// parquetFile encodes a batch's columns side by side.
type parquetFile struct {
	writer *parquet.GenericWriter[any]
	group  *parquet.ConcurrentRowGroupWriter
	rows   int
	values [][]parquet.Value
}

func (f *parquetFile) Write(batch *query.Batch) error {
	var encoding errgroup.Group
	encoding.SetLimit(runtime.GOMAXPROCS(0))
	for i, column := range f.group.ColumnWriters() {
		encoding.Go(func() error {
			f.values[i] = appendValues(f.values[i][:0], batch.Vectors[i], batch.Rows)
			_, err := column.WriteRowValues(f.values[i])
			return err
		})
	}
	err := encoding.Wait()
	f.rows += batch.Rows
	if err == nil && (f.rows >= rowGroupRows || f.group.Size() >= rowGroupBytes) {
		err = f.commit()
	}
	return err
}

func (f *parquetFile) commit() (err error) {
	if f.rows > 0 {
		f.rows = 0
		_, err = f.group.Commit()
	}
	return err
}

func (f *parquetFile) Close() error { return cmp.Or(f.commit(), f.writer.Close()) }

func appendValues(values []parquet.Value, v *query.Vector, rows int) []parquet.Value {
	for row := range rows {
		switch {
		case v.Kind == query.Text: // copying the text makes an extract an eighth slower
			values = append(values, parquet.ByteArrayValue(unsafe.Slice(unsafe.StringData(v.Texts[row]), len(v.Texts[row]))))
		case v.IsNull(row):
			values = append(values, parquet.NullValue())
		case v.Nullable:
			values = append(values, parquet.Int32Value(int32(v.Ints[row])).Level(0, 1, 0))
		case v.Kind == query.Date || v.Bits == 32:
			values = append(values, parquet.Int32Value(int32(v.Ints[row])))
		default:
			values = append(values, parquet.Int64Value(v.Ints[row]))
		}
	}
	return values
}
