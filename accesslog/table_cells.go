package accesslog

import "bytes"

// cell is a value in a table's row, without its quotes.
type cell struct {
	span
	doubled bool // it holds doubled quotes
}

// splitCells divides text[from:end], given the places of its separators and quotes and of its end. It reports
// whether the last cell's quote is still open. A quote that neither opens a cell nor closes it is text.
func splitCells(cells []cell, text []byte, marks []uint32, from, end uint32, separator byte) (_ []cell, open bool) {
	for m := 0; ; m++ {
		at := marks[m]
		if text[at] == '"' && at < end && (at == from || at == from+1 && text[from] == ' ') {
			quoted := cell{span: span{from: at + 1}}
			for closed := false; !closed; {
				m++
				if marks[m] >= end {
					return cells, true
				}
				at = marks[m]
				switch {
				case text[at] != '"':
				case text[at+1] == '"' && at+1 < end:
					quoted.doubled, m = true, m+1
				default:
					closed = at+1 == end || text[at+1] == separator || text[at+1] == ' ' && (at+2 == end || text[at+2] == separator)
				}
			}
			quoted.to, m = at, m+1
			cells, at = append(cells, quoted), marks[m]
		} else {
			for at < end && text[at] != separator {
				m++
				at = marks[m]
			}
			cells = append(cells, cell{span: span{from, min(at, end)}})
		}
		from = at + 1
		if at >= end {
			return cells, false
		}
	}
}

// value returns the cell without the blanks around it, and decodes it in place.
func (c cell) value(text []byte) span {
	s := c.span
	if c.doubled {
		s = s.decoded(text, undoubleQuotes)
	}
	for s.from < s.to && text[s.from] <= ' ' {
		s.from++
	}
	for s.from < s.to && text[s.to-1] <= ' ' {
		s.to--
	}
	return s
}

func undoubleQuotes(b []byte) []byte {
	n := 0
	for i := 0; i < len(b); {
		run := bytes.IndexByte(b[i:], '"') + 1
		if run == 0 {
			run = len(b) - i
		}
		n += copy(b[n:], b[i:i+run])
		i += run
		if i < len(b) && b[i] == '"' {
			i++
		}
	}
	return b[:n]
}

// The most lines and bytes that a row may have.
const (
	mostRowLines = 200
	LongestRow   = 64 << 10
)

// rowState is how far a row has got.
type rowState uint8

const (
	wholeRow  rowState = iota // a line that is a row by itself
	joinedRow                 // the last line of a row
	openRow                   // a line that ends inside quotes
	brokenRow
)

// rowJoiner puts together the rows whose quoted cells hold newlines. A line that is a whole row by itself
// always counts as one, so a stray quote costs no later row, and a reader can join in anywhere.
type rowJoiner struct {
	separator byte
	count     int    // of cells in a row
	pending   []byte // the lines of an open row
	text      []byte // the last row
	cells     []cell
	marks     []uint32
}

// fits allows for empty cells after the last column.
func (j *rowJoiner) fits(cells []cell) bool {
	for _, c := range cells[min(j.count, len(cells)):] {
		if c.to > c.from {
			return false
		}
	}
	return len(cells) >= j.count
}

// split copies a row to j.text and divides it into j.cells.
func (j *rowJoiner) split(row []byte) (open bool) {
	var room [16]byte // for loads of whole words
	j.text, j.marks = append(append(j.text[:0], row...), room[:]...), j.marks[:0]
	for i, c := range row {
		if c == j.separator || c == '"' {
			j.marks = append(j.marks, uint32(i))
		}
	}
	j.marks = append(j.marks, uint32(len(row)))
	j.cells, open = splitCells(j.cells[:0], j.text, j.marks, 0, uint32(len(row)), j.separator)
	return open
}

// add takes the next line of the table.
func (j *rowJoiner) add(line []byte) rowState {
	line = bytes.TrimRight(line, " \r\n")
	row := line[rowStart(line):]
	if len(j.pending) > 0 && !j.isPlainlyWhole(row) && len(j.pending)+len(line) < LongestRow && bytes.Count(j.pending, []byte{'\n'}) < mostRowLines {
		j.pending = append(append(j.pending, '\n'), line...)
		if j.split(j.pending) {
			return openRow
		} else if j.fits(j.cells) {
			j.pending = j.pending[:0]
			return joinedRow
		}
	}
	open := j.split(row)
	j.pending = j.pending[:0]
	if open && len(row) < LongestRow {
		j.pending = append(j.pending, row...)
		return openRow
	} else if !open && j.fits(j.cells) {
		return wholeRow
	}
	return brokenRow
}

// isPlainlyWhole reports whether a line is a row by itself, and could not be part of another.
func (j *rowJoiner) isPlainlyWhole(row []byte) bool {
	return bytes.Count(row, []byte{'"'})%2 == 0 && (j.count > 1 || hasPrefix(row, `"`)) && !j.split(row) && j.fits(j.cells)
}

// rowStart is leadingJunk, but for tabs, which may divide empty cells.
func rowStart(b []byte) int {
	junk := leadingJunk(b)
	if tab := bytes.IndexByte(b[:junk], '\t'); tab >= 0 {
		return tab
	}
	return junk
}

// skipTo brings j.pending to what it is after a block, which takes only the lines after its last whole row.
func (j *rowJoiner) skipTo(block []byte) {
	from := len(block)
	for from > 0 {
		start := bytes.LastIndexByte(block[:from-1], '\n') + 1
		if j.isPlainlyWhole(trimRow(block[start:from])) {
			j.pending = j.pending[:0]
			break
		}
		from = start
	}
	for line := range bytes.Lines(block[from:]) {
		j.add(line)
	}
}

// closesIn reports whether the open row ends well in the lines that follow, or if they run out, returns unsure.
func (j *rowJoiner) closesIn(lines []byte, unsure bool) bool {
	ahead := rowJoiner{separator: j.separator, count: j.count, pending: bytes.Clone(j.pending)}
	for line := range bytes.Lines(lines) {
		before := len(ahead.pending)
		if state := ahead.add(line); state != openRow || len(ahead.pending) <= before {
			return state == joinedRow
		}
	}
	return unsure
}
