package accesslog

import (
	"bytes"
	"slices"
	"strings"
)

// mostTitles is how many lines may stand above a table's heading.
const mostTitles = 64

// findTable looks for a heading among a sample's first lines: one with known names, or one that
// has as many cells as the request under it.
func findTable(sample []byte) (best Table, found bool) {
	var titles []string
	rest := sample
	for len(titles) <= mostTitles && len(rest) > 0 {
		var text []byte
		text, rest, _ = bytes.Cut(rest, []byte{'\n'})
		text = trimRow(text)
		if len(bytes.Trim(text, "\" \t,;|")) == 0 {
			continue
		}
		if text[0] == '{' || text[0] == '[' || isFieldsDirective(text) || looksLikeRequest(text) || len(text) > longestFormat {
			break
		}
		score := 0
		for _, separator := range []byte(",;\t| ") {
			if n := headingScore(text, rest, separator); n > score {
				score, best = n, Table{Heading: string(text), Separator: separator, Titles: strings.Join(titles, "\n")}
			}
		}
		if score > 0 {
			return best, true
		}
		if len(text) > longestKey {
			break
		}
		titles = append(titles, string(text))
	}
	return Table{}, false
}

// headingScore is 0 if text is no heading for the rows below it, and higher the more of its names are known.
func headingScore(text, below []byte, separator byte) int {
	names := columnNames(string(text), separator)
	if len(names) == 0 || slices.ContainsFunc(names, func(name string) bool { return name != "" && isDigit(name[0]) && hasNumber([]byte(name)) }) {
		return 0
	}
	known, hasLine := knownNames(names)
	if known >= 3 && (separator != ' ' || known*2 > len(names) && text[0] != '#') {
		return 2 + known
	}
	if separator == ' ' || len(names) == 1 && !hasLine {
		return 0
	}
	rows := rowJoiner{separator: separator, count: len(names)}
	for line := range bytes.Lines(below[:min(len(below), 8<<10)]) {
		if len(bytes.Trim(line, "\" \t\r\n,;|")) == 0 || line[0] == '#' {
			continue
		}
		if state := rows.add(line); state == brokenRow || state != openRow && (!hasLine || len(names) == 1) && !looksLikeRequest(rows.text) {
			return 0
		} else if state != openRow {
			return 1 + count(len(names) > 1)
		}
	}
	return count(slices.Contains(names, "_raw") && len(bytes.TrimSpace(below)) == 0) // an export of no rows
}

// studyRows finds the column that holds whole lines, if there is one, and notes what the rows show of the table.
func studyRows(t *Table, sample []byte) (lineColumn int) {
	rows := rowJoiner{separator: t.Separator, count: len(columnNames(t.Heading, t.Separator))}
	sizes := make([]int, rows.count)
	for line := range bytes.Lines(sample) {
		state := rows.add(line)
		t.Multiline = t.Multiline || state == joinedRow
		if state != wholeRow && state != joinedRow {
			continue
		}
		for i := range sizes {
			if value := rows.cells[i].in(rows.text); hasNumber(value) && looksLikeRequest(value) {
				sizes[i] += len(value)
			}
		}
	}
	if longest := slices.Max(sizes); longest > 0 {
		return slices.Index(sizes, longest) + 1
	}
	return 0
}

// tableTrial reads a table by its columns and by any whole lines in it, and returns the reading that gives more.
func tableTrial(s *Scanner, candidates []Format, zone string, t Table, sample []byte) (best trial) {
	lineColumn := studyRows(&t, sample)
	if lineColumn > 0 {
		lines := t
		lines.Line = lineColumn
		for _, prefixed := range []bool{true, false} {
			if found := bestCandidate(s, candidates, Format{Zone: zone, Table: lines, Prefixed: prefixed}, sample); !best.betterThan(found) {
				best = found
			}
		}
	}
	for _, f := range candidates {
		f.Table, f.Zone = t, zone
		if f.Family == tableFamily {
			if found := try(s, f, sample); found.betterThan(best) {
				best = found
			}
			break
		}
	}
	return best
}
