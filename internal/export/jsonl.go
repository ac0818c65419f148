package export

import (
	"fmt"
	"strconv"
	"unicode/utf8"

	"logmill/internal/query"
	"logmill/internal/termtext"
)

// JSONLines is one JSON object a row. Text is exactly as stored.
var JSONLines = Syntax{rows: appendJSONRows}

// JSONArray is the objects of JSONLines in one array. Only a [Writer] can write it.
var JSONArray = Syntax{header: func([]query.Column) []byte { return []byte("[") }, rows: appendJSONRows, array: true}

func appendJSONRows(dst []byte, batch *query.Batch) []byte {
	keys := make([][]byte, len(batch.Vectors))
	for i, v := range batch.Vectors {
		keys[i] = append(appendJSONText([]byte{','}, v.Name), ':')
	}
	keys[0][0] = '{'
	var dates calendar
	for row := range batch.Rows {
		for i, v := range batch.Vectors {
			dst = append(dst, keys[i]...)
			switch {
			case v.IsNull(row), v.Kind == query.Float && !isFinite(v.Floats[row]):
				dst = append(dst, "null"...)
			case v.Kind == query.Text:
				dst = appendJSONText(dst, v.Texts[row])
			case v.Kind == query.Integer:
				dst = strconv.AppendInt(dst, v.Ints[row], 10)
			case v.Kind == query.Date:
				dst = append(dates.appendDate(append(dst, '"'), v.Ints[row]), '"')
			case v.Kind == query.Timestamp:
				dst = append(dates.appendTime(append(dst, '"'), v.Ints[row], v.Unit, 'T'), 'Z', '"')
			case v.Kind == query.Boolean:
				dst = strconv.AppendBool(dst, v.Ints[row] != 0)
			default:
				dst = appendFloat(dst, v.Floats[row])
			}
		}
		dst = append(dst, '}', '\n')
	}
	return dst
}

// appendJSONText escapes more than JSON asks: all that could act on a terminal or end a line.
func appendJSONText(dst []byte, text string) []byte {
	dst = append(dst, '"')
	if isPlain(text, '"', '\\', '\\') {
		return append(append(dst, text...), '"')
	}
	for _, r := range text {
		switch {
		case r == '"' || r == '\\':
			dst = append(dst, '\\', byte(r))
		case termtext.IsActive(r):
			dst = fmt.Appendf(dst, `\u%04x`, r)
		default:
			dst = utf8.AppendRune(dst, r)
		}
	}
	return append(dst, '"')
}
