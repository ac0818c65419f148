package export

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/klauspost/compress/flate"
	"github.com/xuri/excelize/v2"

	"logmill/internal/query"
)

// WriteWorkbook writes an xlsx file with a sheet for each table, and further sheets for rows past Excel's limit.
// It adds a note to s if it had to shorten a cell.
func (s *Selection) WriteWorkbook(ctx context.Context, out io.Writer) ([]Written, error) {
	return s.writeWorkbook(ctx, out, excelize.TotalRows)
}

func (s *Selection) writeWorkbook(ctx context.Context, out io.Writer, sheetRows int) ([]Written, error) {
	book := &workbook{file: excelize.NewFile(), sheetRows: sheetRows}
	defer book.file.Close()
	if err := book.addStyles(); err != nil {
		return nil, err
	}
	var written []Written
	for _, table := range s.Tables {
		first := len(book.sheets)
		rows, err := book.addTable(ctx, table, s.Filter)
		if err != nil {
			return nil, err
		}
		where := "sheet " + book.sheets[first]
		if last := len(book.sheets) - 1; last > first {
			where = "sheets " + book.sheets[first] + " to " + book.sheets[last]
			s.Notes = append(s.Notes, fmt.Sprintf("%s has more rows than a sheet can hold, and fills the %s.", table.Name, where))
		}
		if book.cutCells > 0 {
			s.Notes = append(s.Notes, fmt.Sprintf("%s: cells cut short at Excel's limit of %d characters: %d. They end in …; the other formats hold them whole.",
				table.Name, excelize.TotalCellChars, book.cutCells))
		}
		written = append(written, Written{table.Name, rows, where})
	}
	// The library would hold the whole zip in memory.
	book.file.SetZipWriter(func(io.Writer) excelize.ZipWriter {
		archive := zip.NewWriter(out)
		archive.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) { return flate.NewWriter(w, flate.BestSpeed) })
		return archive
	})
	return written, book.file.Write(io.Discard)
}

// workbook takes tables one after another.
type workbook struct {
	file      *excelize.File
	sheetRows int
	sheets    []string
	styles    struct{ heading, date, time, count int }

	// These belong to the last table and its last sheet.
	table    *query.Table
	cutCells int64
	sheet    *excelize.StreamWriter
	rows     int
}

func (b *workbook) addStyles() error {
	var failed error
	add := func(style excelize.Style) int {
		id, err := b.file.NewStyle(&style)
		failed = errors.Join(failed, err)
		return id
	}
	b.styles.heading = add(excelize.Style{Font: &excelize.Font{Bold: true}})
	b.styles.date = add(excelize.Style{CustomNumFmt: new(`yyyy\-mm\-dd`)})
	b.styles.time = add(excelize.Style{CustomNumFmt: new(`yyyy\-mm\-dd\ hh:mm:ss`)})
	b.styles.count = add(excelize.Style{NumFmt: 1}) // all digits, where the general format would show 1.2E+11
	return failed
}

func (b *workbook) addTable(ctx context.Context, table *query.Table, filter query.Filter) (rows int64, err error) {
	b.table, b.cutCells = table, 0
	if err := b.startSheet(); err != nil {
		return 0, err
	}
	if table.IsRequests() {
		table = table.InTimeOrder()
	}
	for _, part := range table.Parts(filter) {
		err := table.Only(part).Scan(ctx, filter, nil, func(batch *query.Batch) error {
			rows += int64(batch.Rows)
			return b.addBatch(batch)
		})
		if err != nil {
			return 0, err
		}
	}
	return rows, b.endSheet()
}

func (b *workbook) addBatch(batch *query.Batch) error {
	cells := make([]any, len(batch.Vectors))
	for row := range batch.Rows {
		if b.rows == b.sheetRows {
			if err := errors.Join(b.endSheet(), b.startSheet()); err != nil {
				return err
			}
		}
		for i, vector := range batch.Vectors {
			cells[i] = b.cell(vector, row)
		}
		if err := b.addRow(cells); err != nil {
			return err
		}
	}
	return nil
}

func (b *workbook) addRow(cells []any) error {
	b.rows++
	return b.sheet.SetRow("A"+strconv.Itoa(b.rows), cells)
}

// startSheet adds a sheet with a row of headings, which stays in view.
func (b *workbook) startSheet() (err error) {
	name := b.freeName()
	if len(b.sheets) == 0 { // a new file comes with one
		err = b.file.SetSheetName(b.file.GetSheetName(0), name)
	} else {
		_, err = b.file.NewSheet(name)
	}
	if err != nil {
		return err
	}
	b.sheets, b.rows = append(b.sheets, name), 0
	b.sheet, err = b.file.NewStreamWriter(name)
	if err != nil {
		return err
	}
	err = b.sheet.SetPanes(&excelize.Panes{Freeze: true, YSplit: 1, TopLeftCell: "A2", ActivePane: "bottomLeft"})
	headings := make([]any, len(b.table.Columns))
	for i, column := range slices.Backward(b.table.Columns) { // the library puts each width before the others, and Excel wants them in order
		headings[i] = excelize.Cell{StyleID: b.styles.heading, Value: column.Name}
		err = errors.Join(err, b.sheet.SetColWidth(i+1, i+1, float64(columnWidth(column))))
	}
	return errors.Join(err, b.addRow(headings))
}

func columnWidth(column query.Column) int {
	if column.Name == "url" || column.Name == "agent" {
		return 60
	}
	widths := map[query.Kind]int{query.Text: 22, query.Integer: 15, query.Float: 13, query.Date: 12, query.Timestamp: 20}
	return min(max(widths[column.Kind], utf8.RuneCountInString(column.Name)+4), excelize.MaxColumnWidth)
}

// freeName returns the table's name, or else "name (2)" and so on, as far as Excel allows it.
func (b *workbook) freeName() string {
	allowed := []rune(strings.Map(func(r rune) rune {
		if strings.ContainsRune(`[]:*?/\'`, r) {
			return '_'
		}
		return r
	}, b.table.Name))
	for number, suffix := 2, ""; ; number++ {
		name := string(allowed[:min(len(allowed), excelize.MaxSheetNameLength-len(suffix))]) + suffix
		if !slices.ContainsFunc(b.sheets, func(taken string) bool { return strings.EqualFold(taken, name) }) {
			return name
		}
		suffix = fmt.Sprintf(" (%d)", number)
	}
}

func (b *workbook) endSheet() error {
	corner, err := excelize.CoordinatesToCellName(len(b.table.Columns), b.rows)
	if err != nil {
		return err
	}
	return errors.Join(b.file.AutoFilter(b.sheet.Sheet, "A1:"+corner, nil), b.sheet.Flush())
}
