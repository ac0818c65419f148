package parquetio

import (
	"bytes"
	"fmt"
	"math/rand"
	"reflect"
	"slices"
	"strings"
	"testing"

	"logmill/internal/civil"

	"github.com/parquet-go/parquet-go"
)

func TestNumbersHaveNoLengthForHiveToTripOn(t *testing.T) {
	type row struct {
		Small int32    `parquet:"small"`
		Mean  *float64 `parquet:"mean"`
	}
	for range 2 { // the second writer may be the first again
		var out bytes.Buffer
		w := NewWriter[row](&out)
		w.Add(row{Small: 7})
		if err := w.Close(); err != nil {
			t.Fatal(err)
		}
		file, err := parquet.OpenFile(bytes.NewReader(out.Bytes()), int64(out.Len()))
		if err != nil || file.NumRows() != 1 || len(file.Metadata().Schema) != 3 {
			t.Fatalf("the file does not open with its row and columns: %v", err)
		}
		for _, column := range file.Metadata().Schema {
			if column.TypeLength.Valid {
				t.Errorf("%s has a length", column.Name)
			}
		}
	}
}

type everyType struct {
	Name   string     `parquet:"name,dict"`
	Text   string     `parquet:"text"`
	Note   *string    `parquet:"note"`
	Absent *string    `parquet:"absent,dict"`
	Day    civil.Date `parquet:"day,date"`
	Small  int32      `parquet:"small"`
	Count  int64      `parquet:"count,dict" total:"sum"`
	Time   int64      `parquet:"time,timestamp(millisecond),uncompressed"`
	Maybe  *int64     `parquet:"maybe"`
	Mean   *float64   `parquet:"mean"`
	Flag   bool       `parquet:"flag"`
}

func roundTrip[Row any](t *testing.T, rows []Row) *parquet.File {
	t.Helper()
	var out bytes.Buffer
	w := NewWriter[Row](&out)
	for _, row := range rows {
		w.Add(row)
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	read, err := parquet.Read[Row](bytes.NewReader(out.Bytes()), int64(out.Len()))
	if err != nil || len(read) != len(rows) || len(rows) > 0 && !reflect.DeepEqual(read, rows) {
		t.Fatalf("%d rows come back as %d others: %v", len(rows), len(read), err)
	}
	file, err := parquet.OpenFile(bytes.NewReader(out.Bytes()), int64(out.Len()))
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func TestTheLibraryReadsWhatIsWrittenAndFindsTrueBounds(t *testing.T) {
	random := rand.New(rand.NewSource(1))
	for _, n := range []int{0, 1, 7, batchRows, batchRows + 1, 70_000, 3} {
		rows := make([]everyType, n)
		for i := range rows {
			r := everyType{Name: strings.Repeat("é", random.Intn(4)), Text: fmt.Sprintf("%x%x%x", random.Int63(), random.Int63(), random.Int63()),
				Day: civil.Date(i / 1000), Small: random.Int31() - 1<<30, Count: random.Int63n(5000) - 10, Time: random.Int63(), Flag: random.Intn(3) == 0}
			if random.Intn(2) == 0 {
				r.Note, r.Maybe, r.Mean = new(fmt.Sprint(i)), new(-random.Int63()), new(random.Float64())
			}
			rows[i] = r
		}
		file := roundTrip(t, rows)
		if totals, err := Totals(file); err != nil || totals["count"] != Sum {
			t.Errorf("the totals are %v, %v", totals, err)
		}
		if n > 50_000 && len(file.RowGroups()) < 2 {
			t.Error("all lies in one row group")
		}
		for _, group := range file.RowGroups() {
			checkBounds(t, group, rows[:group.NumRows()])
			rows = rows[group.NumRows():]
		}
	}
}

func checkBounds(t *testing.T, group parquet.RowGroup, rows []everyType) {
	t.Helper()
	schema := parquet.SchemaOf(everyType{})
	columns := make([][]parquet.Value, len(group.ColumnChunks()))
	for _, row := range rows {
		for i, value := range schema.Deconstruct(nil, row) {
			columns[i] = append(columns[i], value)
		}
	}
	for i, c := range group.ColumnChunks() {
		chunk, values := c.(*parquet.FileColumnChunk), slices.DeleteFunc(columns[i], parquet.Value.IsNull)
		least, most, known := chunk.Bounds()
		kind, compare := chunk.Type().Kind(), chunk.Type().Compare
		if known != (len(values) > 0 && kind != parquet.Double && kind != parquet.Boolean) || chunk.NullCount() != int64(len(rows)-len(values)) ||
			known && (compare(least, slices.MinFunc(values, compare)) != 0 || compare(most, slices.MaxFunc(values, compare)) != 0) {
			t.Errorf("column %d is said to lie from %v to %v, with %d nulls", i, least, most, chunk.NullCount())
		}
	}
}

func TestRowsOfUnusualTypesAreWrittenToo(t *testing.T) {
	type row struct {
		Count uint16   `parquet:"count"`
		Tags  []string `parquet:"tags,list"`
	}
	roundTrip(t, []row{{1, []string{"a", "b"}}, {2, []string{"c"}}})
}

func TestEmbeddedFieldsAreColumnsInTheirPlace(t *testing.T) {
	type Inner struct {
		Name  string `parquet:"name"`
		Maybe *int64 `parquet:"maybe"`
	}
	type row struct {
		Before int32 `parquet:"before"`
		Inner
		After int64 `parquet:"after"`
	}
	if newFile[row]() == nil {
		t.Error("the rows are left to the library")
	}
	roundTrip(t, []row{{1, Inner{"a", new(int64(2))}, 3}, {4, Inner{"b", nil}, 5}})
}

func TestADecimalKeepsItsScale(t *testing.T) {
	type row struct {
		Price int64 `parquet:"price,decimal(2:10)"`
	}
	if column := roundTrip(t, []row{{1234}}).Metadata().Schema[1]; column.Scale.V != 2 || column.Precision.V != 10 {
		t.Errorf("the scale is %v and the precision %v, want 2 and 10", column.Scale, column.Precision)
	}
}

func TestUnsignedNumbersHaveTrueBounds(t *testing.T) {
	type row struct {
		Hash int64 `parquet:"hash,uint(64)"`
	}
	least, most, _ := roundTrip(t, []row{{-1}, {1}}).RowGroups()[0].ColumnChunks()[0].(*parquet.FileColumnChunk).Bounds()
	if least.Uint64() != 1 || most.Uint64() != 1<<64-1 {
		t.Errorf("the bounds are %d and %d", least.Uint64(), most.Uint64())
	}
}
