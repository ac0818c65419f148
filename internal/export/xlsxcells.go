package export

import (
	"math"
	"strings"
	"time"
	"unicode/utf16"

	"github.com/xuri/excelize/v2"

	"logmill/internal/query"
	"logmill/internal/termtext"
)

// Excel's limits.
const (
	maxCellUnits = excelize.TotalCellChars // of UTF-16
	// maxExactInteger is the largest with the 15 digits that Excel keeps.
	maxExactInteger = 999_999_999_999_999
	// Excel's day numbers are right from 1900-03-01 to 9999-12-31.
	serialOf1970, firstSerial, lastSerial = 25569, 61, 2958465
)

// cell returns a value as the library takes it, and as text if Excel would round or misdate it.
func (b *workbook) cell(v *query.Vector, row int) any {
	if v.IsNull(row) {
		return nil
	}
	switch v.Kind {
	case query.Text:
		return b.textCell(v.Texts[row])
	case query.Float:
		if !isFinite(v.Floats[row]) {
			return nil
		}
		return v.Floats[row]
	case query.Boolean:
		return v.Ints[row] != 0
	case query.Date:
		if serial := v.Ints[row] + serialOf1970; firstSerial <= serial && serial <= lastSerial {
			return excelize.Cell{StyleID: b.styles.date, Value: serial}
		}
	case query.Timestamp:
		perDay := float64(24 * time.Hour / v.Unit)
		if serial := (float64(v.Ints[row]) + serialOf1970*perDay) / perDay; firstSerial <= serial && serial < lastSerial+1 {
			// The library cuts a number to 15 digits, which would show the second before.
			return excelize.Cell{StyleID: b.styles.time, Value: math.Ceil(serial*1e10) / 1e10}
		}
	default:
		if n := v.Ints[row]; -maxExactInteger <= n && n <= maxExactInteger {
			return excelize.Cell{StyleID: b.styles.count, Value: n}
		}
	}
	return v.Value(row).String()
}

// textCell gives an inline string, which a spreadsheet never evaluates.
func (b *workbook) textCell(text string) any {
	text, whole := fitCell(text)
	if !whole {
		b.cutCells++
	}
	if text == "" {
		return nil
	} else if !strings.Contains(text, "_x") {
		return text
	}
	// Spreadsheets read _x001B_ as one character, and LibreOffice even _x1B_, which the library does not escape.
	// Neither looks across two runs of text.
	var runs []excelize.RichTextRun
	for run := range strings.SplitAfterSeq(text, "_x") {
		if run != "" {
			runs = append(runs, excelize.RichTextRun{Text: run})
		}
	}
	return runs
}

// fitCell spells out what XML forbids or a terminal obeys, and ends an overlong text with an ellipsis.
func fitCell(text string) (_ string, whole bool) {
	text = strings.ReplaceAll(strings.ReplaceAll(termtext.Escape(text), "\uFFFE", `\ufffe`), "\uFFFF", `\uffff`)
	if len(text) <= maxCellUnits {
		return text, true
	}
	units, end := 0, 0
	for at, r := range text {
		if units < maxCellUnits {
			end = at
		}
		units += utf16.RuneLen(r)
		if units > maxCellUnits {
			return text[:end] + "…", false
		}
	}
	return text, true
}
