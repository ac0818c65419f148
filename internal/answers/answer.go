// Package answers answers the questions that take more than one grouping of a folder's requests. The commands, the
// report and the web page all draw the same Answer.
package answers

import (
	"context"
	"fmt"
	"slices"

	"logmill/internal/dataset"
	"logmill/internal/query"
)

// mostHeld bounds the groups that an answer works on at once, and so its memory, however many a scanner makes up.
const mostHeld = 50_000

// Func answers a question about the requests that f chooses, with at most top rows in each ranking, or all for 0.
type Func func(ctx context.Context, snapshot *dataset.Snapshot, f query.Filter, top int) (*Answer, error)

// Answer is a few sentences, and the tables behind them.
type Answer struct {
	Verdicts []string `json:"verdicts"`
	Tables   []*Table `json:"tables"`
	// Notes say what the figures leave out.
	Notes []string `json:"notes"`
}

// Table is a list of rows. A column that the requests have too has the same name and meaning here.
type Table struct {
	ID, Title, Note string
	Columns         []string
	Rows            [][]query.Value
	// Of is the number of rows before they were cut to the top ones.
	Of int
}

func newAnswer() *Answer { return &Answer{Verdicts: []string{}, Tables: []*Table{}, Notes: []string{}} }

func (a *Answer) say(format string, args ...any) {
	a.Verdicts = append(a.Verdicts, fmt.Sprintf(format, args...))
}

func (a *Answer) note(format string, args ...any) {
	a.Notes = append(a.Notes, fmt.Sprintf(format, args...))
}

// Table returns the table that has an ID, or nil.
func (a *Answer) Table(id string) *Table {
	if i := slices.IndexFunc(a.Tables, func(t *Table) bool { return t.ID == id }); i >= 0 {
		return a.Tables[i]
	}
	return nil
}

func (a *Answer) addTable(id, title, note string, columns ...string) *Table {
	t := &Table{ID: id, Title: title, Note: note, Columns: columns}
	a.Tables = append(a.Tables, t)
	return t
}

// addGroups adds a table of the groups' keys and measures.
func (a *Answer) addGroups(id, title, note string, groups *query.Groups) *Table {
	t := a.addTable(id, title, note, query.Names(slices.Concat(groups.By, groups.Measures))...)
	for _, g := range groups.Top {
		t.Rows = append(t.Rows, slices.Concat(g.Key, g.Values))
	}
	t.Of = groups.Distinct
	return t
}

// add appends a row of texts, numbers and values. A nil is an empty cell.
func (t *Table) add(cells ...any) {
	t.Rows, t.Of = append(t.Rows, query.RowOf(cells...)), max(t.Of, len(t.Rows)+1)
}

// ratio is null when there is nothing to divide by.
func ratio(part, whole int64) query.Value {
	if whole == 0 {
		return query.ValueOf(nil)
	}
	return query.ValueOf(float64(part) / float64(whole))
}

// Cell returns a row's value in the column that has a name.
func (t *Table) Cell(row int, column string) query.Value {
	return t.Rows[row][slices.Index(t.Columns, column)]
}

// rank puts the rows with the most in a column first, keeping the order of equals, and cuts them to the top ones.
func (t *Table) rank(column string, top int) {
	at := slices.Index(t.Columns, column)
	slices.SortStableFunc(t.Rows, func(a, b []query.Value) int { return b[at].Compare(a[at]) })
	t.cut(top)
}

func (t *Table) cut(top int) {
	if top > 0 {
		t.Rows = t.Rows[:min(top, len(t.Rows))]
	}
}

// noteUnkept says what a table lacks of the chosen period.
func (a *Answer) noteUnkept(table *query.Table, f query.Filter) {
	if note := table.UnkeptNote(f); note != "" && !slices.Contains(a.Notes, note) {
		a.Notes = append(a.Notes, note)
	}
}

// ask totals the requests in several ways in one scan.
func ask(ctx context.Context, snapshot *dataset.Snapshot, f query.Filter, groupings ...query.Grouping) ([]*query.Groups, *Answer, error) {
	requests, err := query.Open(ctx, snapshot, query.Requests)
	if err != nil {
		return nil, nil, err
	}
	a := newAnswer()
	a.noteUnkept(requests, f)
	groups, err := requests.GroupAll(ctx, f, groupings...)
	return groups, a, err
}

// crawlers narrows f to the crawlers that are not shown to be false, unless it chooses by kind or verification itself.
func crawlers(f query.Filter) query.Filter {
	if len(f.Kinds)+len(f.Verifications) == 0 {
		f.Kinds = []string{"crawler"}
	}
	return f
}

// crawling is crawlers without the robots that follow no links, unless f names some. It returns a note if it left those out.
func crawling(f query.Filter) (narrowed query.Filter, notes []string) {
	if len(f.Crawlers)+len(f.Purposes)+len(f.Kinds)+len(f.Clients)+len(f.Networks) > 0 {
		return crawlers(f), nil
	}
	return crawlers(f).IsNot("purpose", "library", "monitor", "scanner", "feed"),
		names("Libraries, monitors, scanners and feed readers are left out; choose them by purpose or by name to see theirs.")
}

// searchEngines is crawlers for the questions about indexing, in which a monitor's requests would hide a neglected page.
func searchEngines(f query.Filter) (narrowed query.Filter, name string) {
	if len(f.Crawlers)+len(f.Purposes) > 0 {
		return f, "the chosen crawlers"
	}
	f.Purposes = []string{"search"}
	return f, "search engines"
}

// names lists columns.
func names(columns ...string) []string { return columns }
