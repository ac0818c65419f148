package parquetio

import (
	"encoding/json"
	"reflect"
	"strings"

	"github.com/parquet-go/parquet-go"
)

// Total says how a column's values combine across rows. A row type gives it in a field's `total` tag,
// and it travels in the file. A column without one is a key.
type Total string

// The values of a `total` tag.
const (
	Key  Total = ""
	Sum  Total = "sum"
	Max  Total = "max"
	Min  Total = "min"
	None Total = "none" // a measure that does not combine, such as a distinct count or a share
)

const totalsKey = "logmill.totals"

// Totals returns the Total of each column of file, by name.
func Totals(file *parquet.File) (map[string]Total, error) {
	totals := map[string]Total{}
	text, ok := file.Lookup(totalsKey)
	if !ok {
		return totals, nil
	}
	return totals, json.Unmarshal([]byte(text), &totals)
}

func totalsOf(row reflect.Type) string {
	totals := map[string]string{}
	for _, field := range reflect.VisibleFields(row) {
		if total := field.Tag.Get("total"); total != "" {
			name, _, _ := strings.Cut(field.Tag.Get("parquet"), ",")
			totals[name] = total
		}
	}
	text, _ := json.Marshal(totals) // a map of strings always encodes
	return string(text)
}
