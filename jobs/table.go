package jobs

import (
	"cmp"
	"fmt"
	"io"
	"slices"

	"logmill/internal/parquetio"
	"logmill/mapreduce"
)

// Table is an output table with one file a week.
//
// Row is a flat struct with parquet-go tags: signed integers, float64, bool, string (tag those that
// repeat `dict`), [Date] tagged `date`, int64 tagged `timestamp(millisecond)`, and pointers for nullable
// columns. A measure has a second tag that tells `logmill show` how it combines across rows:
// `total:"sum"`, "max", "min" or "none". Columns without it are keys.
type Table[Row any] struct{ name string }

// NewTable declares a table.
func NewTable[Row any](name string) *Table[Row] { return &Table[Row]{name} }

// AnyTable is a *Table of any row type.
type AnyTable interface {
	Name() string
	// WriteEmpty writes a file with the table's schema and no rows.
	WriteEmpty(out io.Writer) error
}

// Name returns the table's name.
func (t *Table[Row]) Name() string { return t.name }

// WriteEmpty implements [AnyTable].
func (t *Table[Row]) WriteEmpty(out io.Writer) error { return parquetio.NewWriter[Row](out).Close() }

// Add appends a row to the week's file. What its pointers refer to must not change afterwards.
func (t *Table[Row]) Add(w *Week, row Row) { *t.next(w) = row }

// next appends a row, every field of which the caller sets at once.
func (t *Table[Row]) next(w *Week) *Row {
	for i := range w.files {
		if w.files[i].table == AnyTable(t) {
			return w.files[i].rows.(*parquetio.Writer[Row]).Next()
		}
	}
	out := w.create(t)
	rows := parquetio.NewWriter[Row](out)
	w.files = append(w.files, tableFile{t, rows, out})
	return rows.Next()
}

// Week is one week of one job, being finished.
type Week struct {
	Period
	// State is what an aggregate's All method reads.
	State    *mapreduce.Reduction
	Settings *Settings

	create func(AnyTable) io.WriteCloser
	files  []tableFile
}

type tableFile struct {
	table     AnyTable
	rows, out io.Closer
}

// FinishWeek runs the job's Finish. It calls create for each table that gets a row.
func (j *Job) FinishWeek(week Date, state *mapreduce.Reduction, settings *Settings, create func(AnyTable) io.WriteCloser) error {
	w := &Week{Period: PeriodOf(week, settings.Zone), State: state, Settings: settings, create: create}
	j.Finish(w)
	var err error
	for _, file := range w.files {
		err = cmp.Or(err, file.rows.Close(), file.out.Close())
		if !slices.Contains(j.Tables, file.table) {
			err = fmt.Errorf("job %s adds rows to table %s, but does not list it", j.Name, file.table.Name())
		}
	}
	return err
}
