package extract

import (
	"io"

	"logmill/internal/civil"
	"logmill/internal/export"
	"logmill/internal/parquetio"
	"logmill/internal/query"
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
	switch {
	case f != Parquet:
		return export.NewWriter(out, syntaxes[f], columns)
	case len(columns) == len(lineColumns()):
		return parquetFile[lineRow]{parquetio.NewWriter[lineRow](out), (*lineRow).set}, nil
	}
	return parquetFile[judgedRow]{parquetio.NewWriter[judgedRow](out), (*judgedRow).set}, nil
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

func (r *lineRow) set(v []*query.Vector, i int) {
	r.Site, r.Time, r.Day, r.Client = v[0].Texts[i], v[1].Ints[i], civil.Date(v[2].Ints[i]), v[3].Texts[i]
	r.Method, r.URL, r.Status, r.Bytes = v[4].Texts[i], v[5].Texts[i], int32(v[6].Ints[i]), v[7].Ints[i]
	r.Referrer, r.Agent = v[8].Texts[i], v[9].Texts[i]
	r.Crawler, r.Purpose, r.Verification, r.Millis = v[10].Texts[i], v[11].Texts[i], v[12].Texts[i], nil
	if !v[13].IsNull(i) {
		r.Millis = new(int32(v[13].Ints[i]))
	}
}

func (r *judgedRow) set(v []*query.Vector, i int) {
	r.lineRow.set(v, i)
	r.Kind = v[14].Texts[i]
}

type parquetFile[Row any] struct {
	*parquetio.Writer[Row]
	set func(row *Row, columns []*query.Vector, place int)
}

func (f parquetFile[Row]) Write(batch *query.Batch) error {
	for place := range batch.Rows {
		f.set(f.Next(), batch.Vectors, place)
	}
	return f.Err()
}
