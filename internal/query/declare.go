package query

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"logmill/internal/dataset"
	"logmill/internal/parquetio"
	"logmill/internal/requests"
)

// Worked is a column of the requests that is worked out from others.
type Worked struct {
	Column // with a Total, an Integer is a measure too
	From   []string
	// Value is called about once for each distinct combination of the From columns in a segment, by several
	// goroutines. It must not keep its argument or the texts in it, but may return a part of one.
	// A null text is taken as empty.
	Value func(from []Value) Value
	// Open makes Value for a folder, when the column is first used there.
	Open func(context.Context, *dataset.Snapshot) (func(from []Value) Value, error)
}

// Declare adds a column to the table Requests. Call it before main starts.
func Declare(w Worked) Column {
	return declare(requestColumn{Column: w.Column, from: w.From, open: w.Open, value: w.Value, code: workOut})
}

func workOut(s *selection, c *requestColumn) *coded {
	inputs, from := s.codedAll(c.inputs), zerosOf(declaredColumns(c.inputs))
	at := func(position int32) []Value {
		for i, input := range inputs {
			input.set(&from[i], input.codeAt(position))
		}
		return from
	}
	if c.Kind == Text {
		return s.deriveText(s.combine(inputs), func(_, position int32) string { return c.value(at(position)).Text })
	}
	return s.deriveCell(s.combine(inputs), func(_, position int32) int64 {
		value := c.value(at(position))
		return value.cell()
	})
}

func declaredColumns(all []*requestColumn) []Column {
	columns := make([]Column, len(all))
	for i, c := range all {
		columns[i] = c.Column
	}
	return columns
}

// requestColumn says how to get a column of the requests from a segment.
type requestColumn struct {
	Column
	hidden bool // only other columns use it

	needs    requests.Columns
	labelled bool // it needs the labels
	from     []string
	code     func(*selection, *requestColumn) *coded
	// cells, if set, gives the number at each position more quickly than code does.
	cells func(s *selection, into []int64)

	open  func(context.Context, *dataset.Snapshot) (func([]Value) Value, error)
	value func([]Value) Value

	inputs []*requestColumn // those of from, in a table's own copy
}

var declared []requestColumn

func declare(c requestColumn) Column {
	if _, taken := declaration(c.Name); taken {
		panic("the requests have two columns named " + c.Name)
	}
	declared = append(declared, c)
	return c.Column
}

func declaration(name string) (requestColumn, bool) {
	i := slices.IndexFunc(declared, func(c requestColumn) bool { return strings.EqualFold(c.Name, name) })
	if i < 0 {
		return requestColumn{}, false
	}
	return declared[i], true
}

const distinctPrefix = "distinct_"

// findRequestColumn finds any column or measure of the requests.
func findRequestColumn(name string) (Column, bool) {
	name, distinct := strings.CutPrefix(strings.ToLower(name), distinctPrefix)
	c, ok := declaration(name)
	if !ok && distinct {
		c, ok = declaration(strings.TrimSuffix(name, "s"))
	}
	if !ok || c.hidden {
		return Column{}, false
	} else if !distinct {
		return c.Column, true
	}
	counted := cmp.Or(c.of, c.Name)
	if counted == "url" {
		counted = storedURL
	}
	return Column{Name: distinctPrefix + name, Kind: Integer, Bits: 64, Total: parquetio.None, of: counted, summary: distinctValues}, true
}

// IsTotal reports whether a column of the requests has a meaning only for a group of them.
func (t *Table) IsTotal(name string) bool {
	c, _ := t.Column(strings.TrimSpace(name))
	return c.Combines() && !slices.Contains(t.Columns, c)
}

// RequestColumns returns the columns that the requests are listed with, unless others are asked for.
func RequestColumns() []Column {
	return declaredAs("site", "time", "day", "client", "method", "url", "status", "bytes", "referrer", "agent",
		"crawler", "purpose", "verification", "millis", "kind")
}

func declaredAs(names ...string) []Column {
	columns := make([]Column, len(names))
	for i, name := range names {
		columns[i], _ = findRequestColumn(name)
	}
	return columns
}

// AllColumns returns t's Columns and then, for the requests, those that are worked out or total them.
func (t *Table) AllColumns() []Column {
	all := slices.Clone(t.Columns)
	for _, measures := range []bool{false, true} {
		for _, c := range declared {
			if t.store != nil && !c.hidden && (c.Total != parquetio.Key) == measures && !slices.Contains(all, c.Column) {
				all = append(all, c.Column)
			}
		}
	}
	return all
}

// requestColumns returns where some columns' values come from.
func (t *Table) requestColumns(columns []Column) ([]*requestColumn, error) {
	all := make([]*requestColumn, len(columns))
	for i, c := range columns {
		var err error
		if all[i], err = t.requestColumn(cmp.Or(c.of, c.Name)); err != nil {
			return nil, err
		}
	}
	return all, nil
}

// requestColumn returns t's own copy of a declaration, which knows its inputs and all that they need.
func (t *Table) requestColumn(name string) (*requestColumn, error) {
	return onceIn(t.store.columns, name, func() (_ *requestColumn, err error) {
		c, ok := declaration(name)
		if !ok {
			return nil, fmt.Errorf("the requests have no column %q to work another out from", name)
		}
		for _, from := range c.from {
			input, err := t.requestColumn(from)
			if err != nil {
				return nil, err
			}
			c.inputs, c.needs, c.labelled = append(c.inputs, input), c.needs|input.needs, c.labelled || input.labelled
		}
		if c.open != nil {
			c.value, err = c.open(t.store.ctx, t.snapshot)
		}
		return &c, err
	})
}

func needsOf(columns []*requestColumn) (needs requests.Columns) {
	for _, c := range columns {
		needs |= c.needs
	}
	return needs
}
