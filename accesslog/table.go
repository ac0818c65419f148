package accesslog

import (
	"bytes"
	"slices"
	"strings"
)

// Table describes a CSV or TSV file. The zero value means that the file is none.
type Table struct {
	Heading   string `json:"heading"` // the line that names the columns
	Separator byte   `json:"separator"`
	Titles    string `json:"titles,omitempty"` // the lines above the heading
	// Line is the number, from 1, of the column that holds a whole line of a log, or 0.
	Line int `json:"line,omitempty"`
	// Multiline is set if cells are known to hold newlines.
	Multiline bool `json:"multiline,omitempty"`
}

// tableColumn is a column that has a role.
type tableColumn struct {
	index int
	field
	sole bool // no other column has its role
}

// tableReader finds the rows of a table, and reads them by the names of their columns.
type tableReader struct {
	namedRecord
	Table
	rows       rowJoiner
	heading    string // the heading that applies now, which may be a later one than Table's
	names      []string
	columns    []tableColumn
	signs      dialectSet
	lineColumn int
	closes     bool // a later line is known to complete the row that is open

	text  []byte // the current row
	cells []cell
	found []cell // a buffer for the cells of a row that is one line
}

func newTableReader(t Table, c *clock, m *mapping) *tableReader {
	p := &tableReader{namedRecord: newNamedRecord(c, m), Table: t}
	p.spreadsheet, p.rows.separator = true, t.Separator
	p.setHeading(t.Heading)
	return p
}

// columnNames reads a heading, less any empty names at its end.
func columnNames(heading string, separator byte) (names []string) {
	j := rowJoiner{separator: separator}
	j.split([]byte(heading))
	for _, c := range j.cells {
		names = append(names, string(c.value(j.text).in(j.text)))
	}
	for len(names) > 0 && names[len(names)-1] == "" {
		names = names[:len(names)-1]
	}
	return names
}

func (p *tableReader) setHeading(heading string) {
	if heading == p.heading {
		return
	}
	p.heading, p.names, p.columns, p.signs = heading, columnNames(heading, p.Separator), nil, 0
	p.rows.count, p.lineColumn = max(len(p.names), 1), -1
	var uses [roleCount]int
	for i, name := range p.names {
		f := p.mapping.lookUp(name)
		p.signs |= f.dialects
		if f.role != ignored && f.role < roleLine {
			p.columns = append(p.columns, tableColumn{index: i, field: f})
			uses[f.role]++
		}
	}
	for i, column := range p.columns {
		p.columns[i].sole = uses[column.role] == 1 && column.role != roleDuration && (column.role != roleTime || uses[roleDuration] == 0)
	}
	if first := columnNames(p.Heading, p.Separator); p.Line > 0 && p.Line <= len(first) {
		p.lineColumn = slices.Index(p.names, first[p.Line-1])
	}
}

// restore starts on a block, given what Table.carry returned for those before it.
func (p *tableReader) restore(header []byte) {
	heading, pending, _ := bytes.Cut(header, []byte{'\n'})
	if len(heading) == 0 {
		p.setHeading(p.Heading)
	} else if string(heading) != p.heading {
		p.setHeading(string(heading))
	}
	p.rows.pending, p.closes = append(p.rows.pending[:0], pending...), false
}

// carry returns what the next block must know: any heading that replaced the first, a newline, and any open row.
func (t Table) carry(previous, block []byte, headings bool) []byte {
	heading, pending, _ := bytes.Cut(previous, []byte{'\n'})
	if at := 0; headings {
		rest := block
		for line := range bytes.Lines(block) {
			at += len(line)
			if isHeading(line, t.Separator) {
				heading, pending, rest = trimRow(line), nil, block[at:]
			}
		}
		block = rest
	}
	j := rowJoiner{separator: t.Separator, pending: bytes.Clone(pending)}
	j.count = len(columnNames(string(heading), t.Separator))
	if j.count == 0 {
		j.count = max(len(columnNames(t.Heading, t.Separator)), 1)
	}
	j.skipTo(block)
	return slices.Concat(heading, []byte{'\n'}, j.pending)
}

func trimRow(line []byte) []byte { return bytes.TrimRight(line[rowStart(line):], " \r\n") }

// knownNames counts the different roles among a heading's names.
func knownNames(names []string) (n int, hasLine bool) {
	var seen [roleCount]bool
	for _, name := range names {
		if r := lookUpField(name).role; r != ignored && r < roleLine && !seen[r] {
			seen[r], n = true, n+1
		} else if r == roleLine {
			hasLine = true
		}
	}
	return n, hasLine
}

// isHeading reports whether a line in the midst of a table names columns.
func isHeading(line []byte, separator byte) bool {
	if hasNumber(line) || bytes.Count(line, []byte{separator}) < 2 {
		return false
	}
	n, _ := knownNames(columnNames(string(trimRow(line)), separator))
	return n >= 3
}

// readRow finds the cells of the row that ends with l. raw is l as logged, and ahead is what follows it in the block.
func (p *tableReader) readRow(l *line, raw, ahead []byte) verdict {
	from, end := l.start, int(l.delimiters[len(l.delimiters)-1])
	if int8(l.text[from]) <= ' ' {
		from += rowStart(l.text[from:end])
		l.advance(from)
	}
	for end > from && (l.text[end-1] == '\r' || l.text[end-1] == ' ') {
		end--
	}
	var open bool
	p.found, open = splitCells(p.found[:0], l.text, l.delimiters, uint32(from), uint32(end), p.Separator)
	if len(p.found) > p.rows.count && !open {
		p.mendAgent(l.text)
	}
	if !open && len(p.rows.pending) == 0 && p.rows.fits(p.found) {
		p.text, p.cells = l.text, p.found
		return counted
	}
	before := len(p.rows.pending)
	switch p.rows.add(raw) {
	case openRow:
		if before == 0 || !p.closes || len(p.rows.pending) <= before {
			p.closes = p.rows.closesIn(ahead, p.Multiline)
		}
		if p.closes {
			return skipped
		}
		return openQuote
	case brokenRow:
		return wrongFieldCount
	}
	p.text, p.cells = p.rows.text, p.rows.cells
	return counted
}

// mendAgent joins the cells that an agent without quotes fell into, as at "(KHTML, like Gecko)".
func (p *tableReader) mendAgent(text []byte) {
	column := slices.IndexFunc(p.columns, func(c tableColumn) bool { return c.role == roleAgent })
	if column < 0 {
		return
	}
	at := p.columns[column].index
	for agent := &p.found[at]; len(p.found) > p.rows.count; p.found = slices.Delete(p.found, at+1, at+2) {
		if part := agent.in(text); bytes.Count(part, []byte{'('}) <= bytes.Count(part, []byte{')'}) || text[agent.to] != p.Separator {
			return
		}
		agent.to = p.found[at+1].to
	}
}

// parse reads the row that readRow found.
func (p *tableReader) parse(_ *line, r *Request) verdict {
	p.clear()
	p.dialects = p.signs
	text, cells := p.text, p.cells
	for i := range p.columns {
		column := &p.columns[i]
		c := &cells[column.index]
		from, to := c.from, c.to
		if c.doubled || to == from || text[from] <= ' ' || text[to-1] <= ' ' || text[from]|0x20 == 'n' {
			value := c.value(text)
			from, to = value.from, value.to
			if to == 0 || isNull(value.in(text)) {
				from, to = 1, 1
			}
		}
		if column.sole {
			p.fields[column.role] = span{from, to}
		} else {
			p.store(text, &column.field, span{from, to})
		}
	}
	if !p.isRequest() {
		return unknownKeys
	}
	return p.finish(p.text, r)
}

// isNull knows how databases and data frames spell a missing value.
func isNull(b []byte) bool {
	switch string(b) {
	case "null", "NULL", "NaN", "nan", "None", "NA", "N/A", "n/a":
		return true
	}
	return false
}

// isNoRow reports whether a line that gave no request is a table's own: empty, a title, or the heading again.
func (p *tableReader) isNoRow(line []byte) bool {
	row := trimRow(line)
	if len(bytes.Trim(row, "\" \t,;|")) == 0 || row[0] == '#' || string(row) == p.heading {
		return true
	}
	for title := range strings.SplitSeq(p.Titles, "\n") {
		if title == string(row) {
			return true
		}
	}
	return false
}
