package parquetio

import (
	"io"
	"reflect"

	"github.com/klauspost/compress/s2"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress/snappy"
	"github.com/parquet-go/parquet-go/format"
)

// quickSnappy is the library's codec with a faster encoder, whose files are about a sixth larger.
type quickSnappy struct{ snappy.Codec }

func (*quickSnappy) Encode(dst, src []byte) ([]byte, error) {
	return s2.EncodeSnappy(dst[:cap(dst)], src), nil
}

// newLibraryFile returns the library's writer with the settings that every reader opens. It must be reset.
func newLibraryFile[Row any]() (*libraryFile[Row], error) {
	file := parquet.NewGenericWriter[Row](io.Discard,
		parquet.KeyValueMetadata(totalsKey, totalsOf(reflect.TypeFor[Row]())),
		parquet.DataPageVersion(1),
		parquet.DefaultEncodingFor(parquet.ByteArray, &parquet.Plain),
		parquet.Compression(&quickSnappy{}),
		parquet.MaxRowsPerRowGroup(rowGroupRows),
		parquet.PageBufferSize(pageBytes),
		parquet.DictionaryMaxBytes(dictionaryBytes))
	// The library gives each column of numbers a length, with which Hive cannot find it. The schema can be
	// changed once it has been written, and is then written again as it is.
	err := file.Close()
	schema := file.File().Metadata().Schema
	for i := range schema {
		if schema[i].Type.V != format.FixedLenByteArray {
			schema[i].TypeLength = format.SchemaElement{}.TypeLength
		}
	}
	return &libraryFile[Row]{GenericWriter: file}, err
}

// libraryFile is for rows with a column of an unusual type.
type libraryFile[Row any] struct {
	*parquet.GenericWriter[Row]
	flushed int64 // the file's size at the end of the last row group
}

func (f *libraryFile[Row]) Reset(out io.Writer) {
	f.GenericWriter.Reset(out)
	f.flushed = 0
}

func (f *libraryFile[Row]) write(rows []Row) error {
	_, err := f.Write(rows)
	if err == nil && f.Size()-f.flushed > rowGroupBytes {
		err = f.Flush()
		f.flushed = f.Size()
	}
	return err
}
