package parquetio

import (
	"encoding/binary"
	"hash/crc32"
	"slices"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// Magic starts and ends a file.
const Magic = "PAR1"

// NewFooter returns the footer of a file with a flat schema and no rows. Unlike the library's, it gives a column of
// numbers no length, with which Hive could not find it.
func NewFooter(schema *parquet.Schema) format.FileMetaData {
	fields := schema.Fields()
	footer := format.FileMetaData{Version: 1, CreatedBy: "logmill",
		Schema: []format.SchemaElement{{Name: schema.Name(), NumChildren: thrift.New(int32(len(fields)))}}}
	for _, field := range fields {
		t := field.Type()
		element := format.SchemaElement{Name: field.Name(), Type: thrift.New(*t.PhysicalType()), RepetitionType: thrift.New(format.Required)}
		if field.Optional() {
			element.RepetitionType.Set(format.Optional)
		}
		if logical := t.LogicalType(); logical != nil {
			element.LogicalType = *logical
		}
		if converted := t.ConvertedType(); converted != nil {
			element.ConvertedType.Set(*converted)
		}
		footer.Schema, footer.ColumnOrders = append(footer.Schema, element), append(footer.ColumnOrders, *t.ColumnOrder())
	}
	return footer
}

// AddRowGroup adds to a footer a chunk of each column, whose pages lie one after another from an offset.
func AddRowGroup(footer *format.FileMetaData, chunks []format.ColumnChunk, offset int64) {
	group := format.RowGroup{Columns: chunks, NumRows: chunks[0].MetaData.NumValues, FileOffset: offset, Ordinal: int16(len(footer.RowGroups))}
	for i := range chunks {
		meta, field := &chunks[i].MetaData, &footer.Schema[1+i]
		meta.Type, meta.PathInSchema = field.Type.V, []string{field.Name}
		group.TotalByteSize += meta.TotalUncompressedSize
		group.TotalCompressedSize += meta.TotalCompressedSize
	}
	footer.RowGroups, footer.NumRows = append(footer.RowGroups, group), footer.NumRows+group.NumRows
}

// AppendFooter ends a file.
func AppendFooter(file []byte, footer *format.FileMetaData) []byte {
	start := len(file)
	file = appendThrift(file, footer)
	return append(binary.LittleEndian.AppendUint32(file, uint32(len(file)-start)), Magic...)
}

// Page is a page's content, and what its header tells.
type Page struct {
	Packed []byte
	// Size is that of the content once unpacked, and Count that of its rows or entries.
	Size, Count int
	Encoding    format.Encoding
	Dictionary  bool
}

// Append appends the page behind its header, and counts it in its chunk.
func (p *Page) Append(file []byte, chunk *format.ColumnMetaData) []byte {
	header := format.PageHeader{UncompressedPageSize: int32(p.Size), CompressedPageSize: int32(len(p.Packed)), CRC: int32(crc32.ChecksumIEEE(p.Packed))}
	if p.Dictionary {
		header.Type = format.DictionaryPage
		header.DictionaryPageHeader.Set(format.DictionaryPageHeader{NumValues: int32(p.Count), Encoding: format.Plain})
		chunk.Encoding = append(chunk.Encoding, format.Plain)
	} else {
		header.DataPageHeader.Set(format.DataPageHeader{NumValues: int32(p.Count), Encoding: p.Encoding,
			DefinitionLevelEncoding: format.RLE, RepetitionLevelEncoding: format.RLE})
		if chunk.NumValues == 0 {
			chunk.Encoding = append(chunk.Encoding, format.RLE, p.Encoding)
		}
		chunk.NumValues += int64(p.Count)
	}
	start := len(file)
	file = appendThrift(file, &header)
	chunk.TotalUncompressedSize += int64(len(file) - start + p.Size)
	chunk.TotalCompressedSize += int64(len(file) - start + len(p.Packed))
	if len(p.Packed) > cap(file)-len(file) { // append would add only a quarter, and fresh memory is dear
		file = slices.Grow(file, len(file)+len(p.Packed))
	}
	return append(file, p.Packed...)
}

func appendThrift(to []byte, value any) []byte {
	data, _ := thrift.Marshal(new(thrift.CompactProtocol), value) // the format's own types always encode
	return append(to, data...)
}

// AppendText appends a text in the plain encoding.
func AppendText[Text string | []byte](page []byte, text Text) []byte {
	return append(binary.LittleEndian.AppendUint32(page, uint32(len(text))), text...)
}
