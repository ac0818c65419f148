package parquetio

import (
	"io"
	"reflect"
	"slices"
	"unsafe"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
)

// file lays out the rows of the usual column types itself, which is several times as quick as the library's writer.
type file[Row any] struct {
	columns []column
	empty   format.FileMetaData

	out     io.Writer
	written int64
	rows    int // of the open row group
	footer  format.FileMetaData
	indexes []format.OffsetIndex // of every chunk
	pending []byte
	scratch scratch
}

// newFile returns nil if a column is of another type.
func newFile[Row any]() *file[Row] {
	t := reflect.TypeFor[Row]()
	schema := parquet.SchemaOf(new(Row))
	fields := fieldsOf(t, 0)
	if len(schema.Fields()) != len(fields) {
		return nil
	}
	f := new(file[Row])
	for i, node := range schema.Fields() {
		f.columns = append(f.columns, newColumn(fields[i], node))
	}
	if len(f.columns) == 0 || slices.Contains(f.columns, nil) {
		return nil
	}
	f.empty = NewFooter(schema)
	f.empty.KeyValueMetadata = []format.KeyValue{{Key: totalsKey, Value: totalsOf(t)}}
	return f
}

// fieldsOf lists the fields of a struct that lies at an offset in a row, with those of an embedded struct in its place.
func fieldsOf(t reflect.Type, offset uintptr) (fields []reflect.StructField) {
	for field := range t.Fields() {
		field.Offset += offset
		if field.Anonymous && field.Type.Kind() == reflect.Struct {
			fields = append(fields, fieldsOf(field.Type, field.Offset)...)
		} else {
			fields = append(fields, field)
		}
	}
	return fields
}

func (f *file[Row]) Reset(out io.Writer) {
	f.out, f.written, f.footer, f.indexes, f.pending = out, 0, f.empty, f.indexes[:0], append(f.pending[:0], Magic...)
}

func (f *file[Row]) write(rows []Row) error {
	size := 0
	for _, column := range f.columns {
		column.add(unsafe.Pointer(&rows[0]), len(rows), unsafe.Sizeof(rows[0]))
		c := column.base()
		if c.openBytes() >= pageBytes {
			c.endPage(&f.scratch)
		}
		size += c.size()
	}
	f.rows += len(rows)
	if f.rows < rowGroupRows && size < rowGroupBytes {
		return nil
	}
	return f.endRowGroup()
}

func (f *file[Row]) endRowGroup() error {
	chunks, start := make([]format.ColumnChunk, len(f.columns)), f.written+int64(len(f.pending))
	for i, column := range f.columns {
		c := column.base()
		c.endPage(&f.scratch)
		c.meta.Statistics.MinValue, c.meta.Statistics.MaxValue = column.endValues()
		f.indexes = append(f.indexes, format.OffsetIndex{})
		var pages []byte
		f.pending, pages, chunks[i].MetaData, f.indexes[len(f.indexes)-1] = c.end(f.pending, f.written, &f.scratch)
		if err := f.flush(pages); err != nil {
			return err
		}
	}
	AddRowGroup(&f.footer, chunks, start)
	f.rows = 0
	return nil
}

// flush writes what is pending, and then more.
func (f *file[Row]) flush(more []byte) error {
	for _, data := range [...][]byte{f.pending, more} {
		if _, err := f.out.Write(data); err != nil {
			return err
		}
		f.written += int64(len(data))
	}
	f.pending = f.pending[:0]
	return nil
}

func (f *file[Row]) Close() error {
	if f.rows > 0 {
		if err := f.endRowGroup(); err != nil {
			return err
		}
	}
	for i := range f.indexes {
		chunk, start := &f.footer.RowGroups[i/len(f.columns)].Columns[i%len(f.columns)], len(f.pending)
		f.pending = appendThrift(f.pending, &f.indexes[i])
		chunk.OffsetIndexOffset, chunk.OffsetIndexLength = f.written+int64(start), int32(len(f.pending)-start)
	}
	f.pending = AppendFooter(f.pending, &f.footer)
	return f.flush(nil)
}
