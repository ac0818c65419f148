package export

import (
	"fmt"
	"strings"
	"time"
	"unicode/utf16"
	"unicode/utf8"

	"logmill/internal/query"
	"logmill/internal/termtext"
)

// Excel's limits.
const (
	maxSheetRows = 1 << 20
	maxSheetName = 31
	maxCellUnits = 32767 // of UTF-16
	// maxExactInteger is the largest with the 15 digits that Excel keeps.
	maxExactInteger = 999_999_999_999_999
	// Excel's day numbers are right from 1900-03-01 to 9999-12-31.
	serialOf1970, firstSerial, lastSerial = 25569, 61, 2958465
)

const rowEnd = "</row>"

// appendSheetRows leaves out the optional references of rows and cells, so that rows can be encoded before
// their place is known. It also returns how many cells were too long.
func appendSheetRows(dst []byte, batch *query.Batch) (_ []byte, cut int64) {
	for row := range batch.Rows {
		dst = append(dst, "<row>"...)
		for _, v := range batch.Vectors {
			switch {
			case v.IsNull(row), v.Kind == query.Text && v.Texts[row] == "", v.Kind == query.Float && !isFinite(v.Floats[row]):
				dst = append(dst, "<c/>"...)
			case v.Kind == query.Text:
				text, whole := fitCell(v.Texts[row])
				if dst = appendTextCell(dst, "", text); !whole {
					cut++
				}
			case v.Kind == query.Float:
				dst = append(appendFloat(append(dst, "<c><v>"...), v.Floats[row]), "</v></c>"...)
			default:
				dst = appendNumberCell(dst, v, row)
			}
		}
		dst = append(dst, rowEnd...)
	}
	return dst, cut
}

// appendNumberCell writes as text what Excel would round or misdate.
func appendNumberCell(dst []byte, v *query.Vector, row int) []byte {
	n := v.Ints[row]
	switch v.Kind {
	case query.Boolean:
		return append(appendInt(append(dst, `<c t="b"><v>`...), n), "</v></c>"...)
	case query.Date:
		if n += serialOf1970; firstSerial <= n && n <= lastSerial {
			return append(appendInt(append(dst, `<c s="`+dateStyle+`"><v>`...), n), "</v></c>"...)
		}
	case query.Timestamp:
		perDay := float64(24 * time.Hour / v.Unit)
		if serial := (float64(n) + serialOf1970*perDay) / perDay; firstSerial <= serial && serial < lastSerial+1 {
			return append(appendFloat(append(dst, `<c s="`+timeStyle+`"><v>`...), serial), "</v></c>"...)
		}
	default:
		if -maxExactInteger <= n && n <= maxExactInteger {
			return append(appendInt(append(dst, `<c s="`+countStyle+`"><v>`...), n), "</v></c>"...)
		}
	}
	return appendTextCell(dst, "", v.Value(row).String())
}

// fitCell spells out what XML forbids or a terminal obeys, and ends an overlong text with an ellipsis.
func fitCell(text string) (_ string, whole bool) {
	if !isPlain(text, 0x7f, 0x7f, 0x7f) {
		text = strings.ReplaceAll(strings.ReplaceAll(termtext.Escape(text), "\uFFFE", `\ufffe`), "\uFFFF", `\uffff`)
	}
	if len(text) <= maxCellUnits {
		return text, true
	}
	units, end := 0, 0
	for at, r := range text {
		if units < maxCellUnits {
			end = at
		}
		if units += utf16.RuneLen(r); units > maxCellUnits {
			return text[:end] + "…", false
		}
	}
	return text, true
}

// appendTextCell writes an inline string, which a spreadsheet never evaluates.
func appendTextCell(dst []byte, attributes, text string) []byte {
	dst = append(append(append(dst, `<c t="inlineStr"`...), attributes...), "><is><t"...)
	if strings.HasPrefix(text, " ") || strings.HasSuffix(text, " ") {
		dst = append(dst, ` xml:space="preserve"`...)
	}
	dst = append(dst, '>')
	if isPlain(text, '<', '>', '&') && !strings.Contains(text, "_x") {
		dst = append(dst, text...)
	} else {
		dst = appendXMLText(dst, text)
	}
	return append(dst, "</t></is></c>"...)
}

func appendXMLText(dst []byte, text string) []byte {
	for {
		at := strings.IndexAny(text, "<>&_")
		if at < 0 {
			return append(dst, text...)
		}
		dst, text = append(dst, text[:at]...), text[at:]
		switch {
		case text[0] == '<':
			dst = append(dst, "&lt;"...)
		case text[0] == '>':
			dst = append(dst, "&gt;"...)
		case text[0] == '&':
			dst = append(dst, "&amp;"...)
		case startsCharacterCode(text):
			dst = append(dst, "_x005F_"...)
		default:
			dst = append(dst, '_')
		}
		text = text[1:]
	}
}

// startsCharacterCode reports whether text starts like _x001B_, which spreadsheets read as one character.
// LibreOffice takes fewer digits too.
func startsCharacterCode(text string) bool {
	digits, ok := strings.CutPrefix(text[:min(len(text), len("_x0000_"))], "_x")
	rest := strings.TrimLeft(digits, "0123456789abcdefABCDEF")
	return ok && len(rest) < len(digits) && strings.HasPrefix(rest, "_")
}

// columnLetters names a column, counted from 0, as A to Z, then AA.
func columnLetters(i int) string {
	letter := string(rune('A' + i%26))
	if i < 26 {
		return letter
	}
	return columnLetters(i/26-1) + letter
}

// sheetHead is all of a sheet up to its first row of data. The row of headings stays in view.
func sheetHead(columns []query.Column) []byte {
	dst := []byte(xmlDeclaration + `<worksheet xmlns="` + sheetNamespace + `"><sheetViews><sheetView workbookViewId="0">` +
		`<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/></sheetView></sheetViews><cols>`)
	widths := map[query.Kind]int{query.Text: 22, query.Integer: 15, query.Float: 13, query.Date: 12, query.Timestamp: 20}
	for i, column := range columns {
		width := max(widths[column.Kind], utf8.RuneCountInString(column.Name)+4)
		if column.Name == "url" || column.Name == "agent" {
			width = 60
		}
		dst = fmt.Appendf(dst, `<col min="%d" max="%[1]d" width="%d" customWidth="1"/>`, i+1, width)
	}
	dst = append(dst, "</cols><sheetData><row>"...)
	for _, column := range columns {
		dst = appendTextCell(dst, ` s="`+headingStyle+`"`, column.Name)
	}
	return append(dst, rowEnd...)
}

func sheetFoot(columns, rows int) []byte {
	return fmt.Appendf(nil, `</sheetData><autoFilter ref="A1:%s%d"/></worksheet>`, columnLetters(columns-1), rows)
}
