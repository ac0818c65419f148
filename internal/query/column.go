package query

import (
	"fmt"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"logmill/internal/parquetio"
)

// Kind is the type of a column's values.
type Kind uint8

// The kinds of column.
const (
	Text Kind = iota
	Integer
	Float
	Boolean
	Date
	Timestamp
)

// Column describes one column of a table.
type Column struct {
	Name     string
	Kind     Kind
	Bits     int           // of an Integer or Float as stored: 32 or 64
	Unit     time.Duration // of a Timestamp
	Nullable bool
	Total    parquetio.Total

	// These are for measures of the requests.
	of      string // the column that is totalled, if that is another
	summary summary
	isTally bool  // it counts the rows
	lowBits uint8 // if set, only so many of a cell's bits are its value
}

// Names returns the columns' names.
func Names(columns []Column) []string {
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = c.Name
	}
	return names
}

func columnsOf(file *parquet.File) ([]Column, error) {
	totals, err := parquetio.Totals(file)
	if err != nil {
		return nil, err
	}
	var columns []Column
	for _, node := range file.Root().Columns() {
		c, err := describe(node)
		if err != nil {
			return nil, err
		}
		c.Total = totals[c.Name]
		columns = append(columns, c)
	}
	return columns, nil
}

func describe(node *parquet.Column) (Column, error) {
	c := Column{Name: node.Name(), Nullable: node.Optional()}
	if !node.Leaf() || node.Repeated() {
		return c, fmt.Errorf("column %q is a list or a group, and only flat tables can be read", c.Name)
	}
	switch node.Type().Kind() {
	case parquet.ByteArray:
		c.Kind = Text
	case parquet.Boolean:
		c.Kind = Boolean
	case parquet.Int32:
		c.Kind, c.Bits = Integer, 32
	case parquet.Int64:
		c.Kind, c.Bits = Integer, 64
	case parquet.Float:
		c.Kind, c.Bits = Float, 32
	case parquet.Double:
		c.Kind, c.Bits = Float, 64
	default:
		return c, unreadable(node)
	}
	if logical := node.Type().LogicalType(); logical != nil {
		switch logical := logical.Value.(type) {
		case *format.DateType:
			c.Kind = Date
		case *format.TimestampType:
			c.Kind, c.Unit = Timestamp, logical.Unit.Value.Duration()
		case *format.DecimalType, *format.TimeType:
			return c, unreadable(node)
		case *format.IntType:
			if !logical.IsSigned && logical.BitWidth >= 32 {
				return c, unreadable(node)
			}
		}
	}
	return c, nil
}

func unreadable(node *parquet.Column) error {
	return fmt.Errorf("column %q has type %s; use text, signed integers, floats, booleans, dates or timestamps", node.Name(), node.Type())
}
