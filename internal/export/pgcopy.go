package export

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"logmill/internal/dataset"
	"logmill/internal/query"
)

// postgresEpochDay is 2000-01-01, from which PostgreSQL counts.
const postgresEpochDay = 10957

// postgresTypes are spelled as format_type does.
var postgresTypes = sqlTypes{"text", "integer", "bigint", "real", "double precision", "timestamp with time zone"}

// binaryCopy is the binary format of COPY, in which no text needs escaping. copyParts adds its trailer.
var binaryCopy = Syntax{
	header: func([]query.Column) []byte {
		return []byte("PGCOPY\n\xff\r\n\x00" + "\x00\x00\x00\x00" + "\x00\x00\x00\x00")
	},
	rows: appendCopyRows,
}

func appendCopyRows(dst []byte, batch *query.Batch) []byte {
	order := binary.BigEndian
	four := func(dst []byte, bits uint32) []byte { return order.AppendUint64(dst, 4<<32|uint64(bits)) }
	eight := func(dst []byte, bits uint64) []byte { return order.AppendUint64(order.AppendUint32(dst, 8), bits) }
	for row := range batch.Rows {
		dst = order.AppendUint16(dst, uint16(len(batch.Vectors)))
		for _, v := range batch.Vectors {
			switch {
			case v.IsNull(row):
				dst = order.AppendUint32(dst, math.MaxUint32)
			case v.Kind == query.Text:
				text := v.Texts[row]
				if strings.IndexByte(text, 0) >= 0 { // which PostgreSQL's text cannot hold
					text = strings.ReplaceAll(text, "\x00", "%00")
				}
				dst = append(order.AppendUint32(dst, uint32(len(text))), text...)
			case v.Kind == query.Integer && v.Bits == 32:
				dst = four(dst, uint32(v.Ints[row]))
			case v.Kind == query.Integer:
				dst = eight(dst, uint64(v.Ints[row]))
			case v.Kind == query.Date:
				dst = four(dst, uint32(v.Ints[row]-postgresEpochDay))
			case v.Kind == query.Timestamp:
				micros := v.Ints[row] * 1000
				if v.Unit != time.Millisecond {
					micros = v.Value(row).Time().UnixMicro()
				}
				dst = eight(dst, uint64(micros-postgresEpochDay*secondsPerDay*1_000_000))
			case v.Kind == query.Boolean:
				dst = append(order.AppendUint32(dst, 1), byte(v.Ints[row]))
			case v.Bits == 32:
				dst = four(dst, math.Float32bits(float32(v.Floats[row])))
			default:
				dst = eight(dst, math.Float64bits(v.Floats[row]))
			}
		}
	}
	return dst
}

// copyParts streams parts into a relation with one COPY, and returns each one's row count.
func (s *Selection) copyParts(ctx context.Context, conn *pgconn.PgConn, relation string, table *query.Table, parts []dataset.Part) ([]int64, error) {
	var names []string
	for _, column := range table.Columns {
		names = append(names, doubleQuoted(column.Name))
	}
	reader, writer := io.Pipe()
	var rows []int64
	encoded := make(chan error, 1)
	go func() {
		var err error
		rows, err = s.writeParts(ctx, writer, table, parts, binaryCopy)
		if err == nil {
			_, err = writer.Write([]byte{0xff, 0xff})
		}
		writer.CloseWithError(err)
		encoded <- err
	}()
	_, copyErr := conn.CopyFrom(ctx, reader, fmt.Sprintf("COPY %s (%s) FROM STDIN (FORMAT binary)", relation, strings.Join(names, ", ")))
	reader.Close()
	if err := <-encoded; err != nil && (copyErr == nil || !errors.Is(err, io.ErrClosedPipe)) {
		return nil, err
	}
	return rows, copyErr
}
