package query

import (
	"cmp"
	"strconv"
	"time"

	"logmill/internal/civil"
)

// Value is one cell. A null one holds the zero of its kind.
type Value struct {
	Kind  Kind
	Null  bool
	Int   int64 // an Integer; a Boolean as 0 or 1; a Date in days, or a Timestamp in its column's Unit, since 1970
	Float float64
	Text  string
	unit  time.Duration
}

// TextValue returns a Text.
func TextValue(text string) Value { return Value{Kind: Text, Text: text} }

// IntValue returns an Integer.
func IntValue(n int64) Value { return Value{Kind: Integer, Int: n} }

// ValueOf returns a Value, a text or a number as a Value. Nil, or a nil pointer to a number, is null.
func ValueOf(cell any) Value {
	switch cell := cell.(type) {
	case Value:
		return cell
	case string:
		return TextValue(cell)
	case int:
		return IntValue(int64(cell))
	case int64:
		return IntValue(cell)
	case float64:
		return Value{Kind: Float, Float: cell}
	case *int64:
		if cell != nil {
			return IntValue(*cell)
		}
	case *float64:
		if cell != nil {
			return ValueOf(*cell)
		}
	}
	return Value{Kind: Float, Null: true}
}

// RowOf is ValueOf for several cells.
func RowOf(cells ...any) []Value {
	row := make([]Value, len(cells))
	for i, cell := range cells {
		row[i] = ValueOf(cell)
	}
	return row
}

// Time returns a Date or Timestamp in UTC.
func (v Value) Time() time.Time {
	if v.Kind != Timestamp {
		return civil.Date(v.Int).Time()
	}
	perSecond := int64(time.Second / v.unit)
	return time.Unix(v.Int/perSecond, v.Int%perSecond*int64(v.unit)).UTC()
}

// Number returns an Integer or a Float.
func (v Value) Number() float64 { return float64(v.Int) + v.Float }

// String spells v plainly: numbers without grouping, dates and times as in RFC 3339, null as nothing.
func (v Value) String() string {
	switch {
	case v.Null || v.Kind == Text:
		return v.Text
	case v.Kind == Integer:
		return strconv.FormatInt(v.Int, 10)
	case v.Kind == Float:
		return strconv.FormatFloat(v.Float, 'g', -1, 64)
	case v.Kind == Boolean:
		return strconv.FormatBool(v.Int != 0)
	case v.Kind == Date:
		return v.Time().Format(time.DateOnly)
	}
	return v.Time().Format(time.RFC3339Nano)
}

// Compare orders two values of one kind, nulls first.
func (v Value) Compare(w Value) int {
	switch {
	case v.Null && !w.Null:
		return -1
	case w.Null && !v.Null:
		return 1
	}
	return cmp.Or(cmp.Compare(v.Int, w.Int), cmp.Compare(v.Float, w.Float), cmp.Compare(v.Text, w.Text))
}
