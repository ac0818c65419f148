package intake

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"logmill/accesslog"
	"logmill/hdfsio/codec"
)

// A Parquet file is read as a JSON line for each row, keyed by column name. The ledger knows the file by that text, so
// a change in how a value is spelt would make known files new.

// parquetLines streams a file's rows.
type parquetLines struct {
	columns []parquetColumn
	groups  []parquet.RowGroup
	rows    parquet.Rows // of the group that is being read, or nil
	batch   []parquet.Row
	text    bytes.Buffer
	// room is how much more text there may be.
	room int64
	// progress is told the share of the rows that is left.
	progress     func(left float64)
	total, taken int64
}

// parquetColumn is one leaf of the schema. A column that repeats has no key, and is left out.
type parquetColumn struct {
	key     []byte
	logical format.LogicalTypeValue
}

func newParquetLines(file *io.SectionReader, room int64, progress func(float64)) (p *parquetLines, err error) {
	defer blameParquet(&err)
	// Each column has a buffer of this size, and filling it is a round trip in a remote store.
	buffer := int(min(max(file.Size()/64, 4<<10), 128<<10))
	table, err := parquet.OpenFile(file, file.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true), parquet.ReadBufferSize(buffer))
	if err != nil {
		return nil, err
	}
	for _, pair := range table.Metadata().KeyValueMetadata {
		if strings.HasPrefix(pair.Key, "logmill.") {
			return nil, accesslog.ErrIsOutput
		}
	}
	unpacked := 0.0
	for _, group := range table.Metadata().RowGroups {
		for _, column := range group.Columns {
			unpacked += float64(column.MetaData.TotalUncompressedSize)
		}
	}
	if unpacked > float64(room) {
		return nil, codec.ErrTooLarge
	}
	p = &parquetLines{groups: table.RowGroups(), batch: make([]parquet.Row, 64), room: room, progress: progress, total: table.NumRows()}
	for _, path := range table.Schema().Columns() {
		var column parquetColumn
		if leaf, _ := table.Schema().Lookup(path...); leaf.MaxRepetitionLevel == 0 {
			column.key = append(appendJSONText(nil, []byte(strings.Join(path, "."))), ':')
			if logical := leaf.Node.Type().LogicalType(); logical != nil {
				column.logical = logical.Value
			}
		}
		p.columns = append(p.columns, column)
	}
	return p, nil
}

// blameParquet turns the library's errors and panics into ErrCorrupt.
func blameParquet(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("%v", cause)
	}
	if *err != nil && *err != io.EOF && !errors.Is(*err, accesslog.ErrIsOutput) && !errors.Is(*err, codec.ErrLimit) { //nolint:errorlint // a clean end
		*err = fmt.Errorf("%w: the Parquet data cannot be read: %s", codec.ErrCorrupt, (*err).Error())
	}
}

func (p *parquetLines) Read(into []byte) (n int, err error) {
	defer blameParquet(&err)
	for p.text.Len() == 0 {
		if err := p.fill(); err != nil {
			return 0, err
		}
	}
	return p.text.Read(into)
}

// fill turns the next rows, if the group has any, into text.
func (p *parquetLines) fill() error {
	if p.rows == nil && len(p.groups) == 0 {
		if p.taken != p.total {
			return fmt.Errorf("it has %d of its %d rows", p.taken, p.total)
		}
		return io.EOF
	}
	if p.rows == nil {
		p.rows, p.groups = p.groups[0].Rows(), p.groups[1:]
	}
	n, err := p.rows.ReadRows(p.batch)
	for _, row := range p.batch[:n] {
		line := p.appendRow(p.text.AvailableBuffer(), row)
		p.room -= int64(len(line))
		if p.room < 0 {
			return codec.ErrTooLarge
		}
		p.text.Write(line)
	}
	p.taken += int64(n)
	p.progress(1 - float64(p.taken)/float64(max(p.total, p.taken, 1)))
	if errors.Is(err, io.EOF) {
		return p.Close()
	}
	if n == 0 && err == nil {
		return io.ErrNoProgress
	}
	return err
}

func (p *parquetLines) Close() (err error) {
	if p.rows != nil {
		err, p.rows = p.rows.Close(), nil
	}
	return err
}

func (p *parquetLines) appendRow(line []byte, row parquet.Row) []byte {
	line = append(line, '{')
	for _, value := range row {
		if column := &p.columns[value.Column()]; column.key != nil {
			line = append(column.appendValue(append(line, column.key...), value), ',')
		}
	}
	return append(bytes.TrimSuffix(line, []byte(",")), "}\n"...)
}

func (c *parquetColumn) appendValue(line []byte, value parquet.Value) []byte {
	switch kind := value.Kind(); {
	case value.IsNull():
		return append(line, "null"...)
	case kind == parquet.Boolean:
		return strconv.AppendBool(line, value.Boolean())
	case kind == parquet.Int32:
		return c.appendInteger(line, int64(value.Int32()))
	case kind == parquet.Int64:
		return c.appendInteger(line, value.Int64())
	case kind == parquet.Int96: // Hive's and Spark's time: nanoseconds into a Julian day
		const julianEpoch = 2440588
		parts := value.Int96()
		return appendTime(line, time.Unix((int64(parts[2])-julianEpoch)*86400, int64(parts[1])<<32|int64(parts[0])), time.RFC3339Nano)
	case kind == parquet.Float:
		return appendFloat(line, float64(value.Float()), 32)
	case kind == parquet.Double:
		return appendFloat(line, value.Double(), 64)
	}
	return appendJSONText(line, value.ByteArray())
}

func (c *parquetColumn) appendInteger(line []byte, n int64) []byte {
	switch logical := c.logical.(type) {
	case *format.TimestampType:
		if logical.IsAdjustedToUTC {
			return appendTime(line, timeIn(logical.Unit, n), time.RFC3339Nano)
		}
		return appendTime(line, timeIn(logical.Unit, n), "2006-01-02T15:04:05.999999999")
	case *format.TimeType:
		return appendTime(line, timeIn(logical.Unit, n), time.TimeOnly)
	case *format.DateType:
		return appendTime(line, time.Unix(n*86400, 0), time.DateOnly)
	case *format.DecimalType:
		return appendFloat(line, float64(n)/math.Pow10(int(logical.Scale)), 64)
	}
	return strconv.AppendInt(line, n, 10)
}

func timeIn(unit format.TimeUnit, n int64) time.Time {
	tick := int64(unit.Value.Duration())
	perSecond := int64(time.Second) / tick
	return time.Unix(n/perSecond, n%perSecond*tick)
}

func appendTime(line []byte, at time.Time, layout string) []byte {
	return append(at.UTC().AppendFormat(append(line, '"'), layout), '"')
}

func appendFloat(line []byte, f float64, bits int) []byte {
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return append(line, "null"...)
	}
	return strconv.AppendFloat(line, f, 'f', -1, bits)
}

// appendJSONText quotes text. Unlike encoding/json it leaves bytes that are not UTF-8 as they are, as a log would.
func appendJSONText(line, text []byte) []byte {
	line = append(line, '"')
	from := 0
	for i, b := range text {
		if b < ' ' || b == '"' || b == '\\' {
			line, from = fmt.Appendf(append(line, text[from:i]...), `\u%04x`, b), i+1
		}
	}
	return append(append(line, text[from:]...), '"')
}
