package query

import (
	"bytes"
	"encoding/binary"
)

// A key is its columns in turn. Each is a varint, 0 for null and otherwise one more than the length of
// what follows: the text, or the number in 8 bytes whose order is the numbers' order.

const signBit = 1 << 63

func appendKey(key []byte, vectors []*Vector, row int) []byte {
	for _, v := range vectors {
		switch {
		case v.IsNull(row):
			key = append(key, 0)
		case v.Kind == Text:
			key = append(binary.AppendUvarint(key, uint64(len(v.Texts[row])+1)), v.Texts[row]...)
		case v.Kind == Float:
			key = binary.BigEndian.AppendUint64(append(key, wordBytes+1), uint64(floatCell(v.Floats[row]))^signBit)
		default:
			key = binary.BigEndian.AppendUint64(append(key, wordBytes+1), uint64(v.Ints[row])^signBit)
		}
	}
	return key
}

// cutKey takes the first column off a key. The field is nil for null.
func cutKey(key []byte) (field, rest []byte) {
	length, size := binary.Uvarint(key)
	if length == 0 {
		return nil, key[size:]
	}
	return key[size:][:length-1], key[size:][length-1:]
}

func skipColumns(key []byte, n int) []byte {
	for range n {
		_, key = cutKey(key)
	}
	return key
}

func compareKeys(a, b []byte) int {
	for len(a) > 0 {
		var x, y []byte
		x, a = cutKey(a)
		y, b = cutKey(b)
		if order := bytes.Compare(x, y); order != 0 {
			return order
		}
		if order := oneIf(x != nil) - oneIf(y != nil); order != 0 {
			return order
		}
	}
	return 0
}

func decodeKey(key []byte, columns []Column) []Value {
	values := make([]Value, len(columns))
	for i, c := range columns {
		var field []byte
		switch field, key = cutKey(key); {
		case field == nil:
			values[i] = nullOf(c)
		case c.Kind == Text:
			values[i] = Value{Kind: Text, Text: string(field)}
		default:
			values[i] = numberOf(c, int64(binary.BigEndian.Uint64(field)^signBit))
		}
	}
	return values
}

func nullOf(c Column) Value { return Value{Kind: c.Kind, Null: true, unit: c.Unit} }

func numberOf(c Column, cell int64) Value {
	if c.Kind == Float {
		return Value{Kind: Float, Float: cellFloat(cell)}
	}
	return Value{Kind: c.Kind, Int: cell, unit: c.Unit}
}
