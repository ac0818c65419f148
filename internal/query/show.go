package query

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"logmill/internal/dataset"
	"logmill/internal/parquetio"
	"logmill/internal/requests"
	"logmill/internal/termtext"
)

// TableNames returns the names that [Open] takes: the folder's tables, and Requests if it keeps them.
func TableNames(snapshot *dataset.Snapshot) []string {
	names := snapshot.Tables()
	if snapshot.Has(requests.IndexFile) {
		names = append(names, Requests)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// OpenTyped is [Open] for a name in any letter case, and with hyphens or underscores.
func OpenTyped(ctx context.Context, snapshot *dataset.Snapshot, name string) (*Table, error) {
	names := append(snapshot.Tables(), Requests)
	i := slices.IndexFunc(names, func(table string) bool { return strings.EqualFold(table, strings.ReplaceAll(name, "-", "_")) })
	if i >= 0 && !slices.Contains(names, name) {
		name = names[i]
	}
	return Open(ctx, snapshot, name)
}

// ListTables returns a row for each of a folder's tables, with its columns.
func ListTables(ctx context.Context, snapshot *dataset.Snapshot) (*List, error) {
	list := &List{Columns: []Column{{Name: "table"}, {Name: "columns"}}}
	for _, name := range TableNames(snapshot) {
		t, err := Open(ctx, snapshot, name)
		if err != nil {
			return nil, err
		}
		list.Rows = append(list.Rows, []Value{TextValue(name), TextValue(strings.Join(Names(t.AllColumns()), ", "))})
	}
	return list, nil
}

// ShowGroups totals a table and lays the result out for a terminal. With no g.By it chooses the key itself.
func (t *Table) ShowGroups(ctx context.Context, out io.Writer, f Filter, g Grouping) error {
	v := view{keysChosen: g.By, measuresChosen: g.Measures != nil, zone: t.displayZone()}
	if len(g.By) == 0 {
		g.By = t.DefaultKey()
	}
	g.By = t.byVisitorsDay(g.By)
	page := page{out: out, heading: t.heading(f)}
	err := t.StreamGroups(ctx, f, g, func(piece *Groups) error {
		if piece.Distinct == 0 {
			return nil
		}
		all := piece.Distinct - g.Offset
		if g.Top > 0 {
			all = min(all, g.Top)
		}
		return page.add(v.table(piece, v.shown+len(piece.Top) >= all))
	})
	if err != nil {
		return err
	}
	return page.end(v.footer(), t.UnkeptNote(f))
}

// byVisitorsDay widens a key that has a client and its reasons. A reason counts what one visitor did on one day,
// and would contradict a line that adds up several.
func (t *Table) byVisitorsDay(key []string) []string {
	has := func(name string) bool {
		return slices.ContainsFunc(key, func(typed string) bool { return strings.EqualFold(strings.TrimSpace(typed), name) })
	}
	if !has("client") || !has("reasons") {
		return key
	}
	for _, name := range []string{"day", "site", "agent"} {
		if _, ok := t.Column(name); ok && !has(name) {
			key = append(slices.Clip(key), name)
		}
	}
	return key
}

// ShowRequests lays some of the requests themselves out for a terminal.
func (t *Table) ShowRequests(ctx context.Context, out io.Writer, f Filter, l Listing) error {
	if l.Columns == nil { // the long texts go last
		l.Columns = append(slices.DeleteFunc(Names(t.Columns), func(name string) bool { return name == "referrer" || name == "agent" }), "referrer", "agent")
	}
	page := page{out: out, heading: t.heading(f)}
	var shown int64
	matched, err := t.StreamList(ctx, f, l, func(batch *Batch) error {
		shown += int64(batch.Rows)
		return page.add(batch.Text(t.displayZone()))
	})
	if err != nil {
		return err
	}
	footer := english.Plural(int(matched), "request matches.", "requests match.")
	if shown < matched {
		footer += fmt.Sprintf(" Showing the first %d; --top 0 shows all.", shown)
	}
	return page.end(footer, t.UnkeptNote(f))
}

// displayZone is that of the filters for the requests, so that a time that is shown can be asked for.
func (t *Table) displayZone() *time.Location {
	if t.store != nil {
		return t.store.zone
	}
	return time.UTC
}

// UnkeptNote says what t lacks of f's period because requests are not kept. It is empty if nothing is lacking.
func (t *Table) UnkeptNote(f Filter) string {
	if !t.IsRequests() {
		return t.lateNote(f)
	}
	var runs []string
	for weeks := t.Unkept(f); len(weeks) > 0; {
		n := 1
		for n < len(weeks) && weeks[n] == weeks[n-1]+7 {
			n++
		}
		runs, weeks = append(runs, spellRange(weeks[0].String(), weeks[n-1].String())), weeks[n:]
	}
	if len(runs) == 0 {
		return ""
	}
	return fmt.Sprintf("Some or all requests of the %s of %s are not kept, and are left out; the other tables count them.",
		english.PluralWord(len(t.Unkept(f)), "week", ""), strings.Join(runs, ", "))
}

// page prints a heading, a table that may come in pieces, and some lines below.
type page struct {
	out     io.Writer
	heading string
	started bool
}

func (p *page) add(table string) error {
	if p.started {
		_, table, _ = strings.Cut(table, "\n")
	} else {
		table, p.started = p.heading+"\n\n"+table, true
	}
	_, err := io.WriteString(p.out, table)
	return err
}

func (p *page) end(footer, note string) error {
	text := "\n" + termtext.Lines(footer)
	if !p.started {
		text = p.heading + "\nNo rows."
	}
	_, err := io.WriteString(p.out, strings.TrimSuffix(text+"\n"+note, "\n")+"\n")
	return err
}

// DefaultKey is every key column. It leaves out the time where that gives totals over the period.
func (t *Table) DefaultKey() []string {
	if t.store != nil {
		return nil
	}
	keys := slices.DeleteFunc(slices.Clone(t.Columns), func(c Column) bool { return c.Total != parquetio.Key })
	undated := slices.DeleteFunc(slices.Clone(keys), func(c Column) bool {
		return slices.Contains([]string{"week", "day", "weekday", "hour", "hour_start"}, c.Name)
	})
	namesSomething := func(c Column) bool { return c.Name != "site" && c.Kind != Boolean }
	if slices.ContainsFunc(t.Columns, Column.Combines) && slices.ContainsFunc(undated, namesSomething) {
		return Names(undated)
	}
	return Names(keys)
}

// Scope describes the filters as t really follows them.
func (t *Table) Scope(f Filter) string {
	f, _ = t.resolve(f) // reading the rows reports the error
	unit := t.WidenedTo(f)
	f.Period = t.Period(f)
	if unit == "" {
		return f.String()
	} else if unit != "hours" {
		f.Times = nil
	}
	return f.String() + "; widened to whole " + unit
}

// heading names the table, the filters and the period that was really used.
func (t *Table) heading(f Filter) string {
	words := []string{t.Name}
	if scope := t.Scope(f); scope != "" {
		words = append(words, scope)
	}
	parts := slices.DeleteFunc(t.Parts(f), func(p dataset.Part) bool { return p.Name == dataset.Whole })
	switch used, days := t.Period(f), t.Days(f); {
	case !used.First.IsZero() && !used.Last.IsZero():
	case len(days) > 0:
		words = append(words, english.PluralWord(len(days), "day", "")+" "+spellRange(days[0].Day.String(), days[len(days)-1].Day.String()))
	case len(parts) > 0 && t.store == nil:
		words = append(words, "weeks of "+spellRange(parts[0].Name, parts[len(parts)-1].Name))
	}
	if zone := t.displayZone().String(); zone != "UTC" {
		words = append(words, "in "+zone)
	}
	return termtext.Escape(strings.Join(words, "; "))
}
