package query

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"logmill/internal/mapreduce"
	"logmill/internal/parquetio"
)

// groupsPerPlan is how many of the engine's groups a plan may use: one for its cells, and two for each summary.
const groupsPerPlan = 1 << 8

// plan is how a Grouping is answered.
type plan struct {
	Grouping
	keys  []Column
	each  int // how many of the keys, from the first, name a section of GroupEach
	shown []Column
	only  []condition

	// A measure that combines is folded into a cell as rows are read, and a summary's cell follows those.
	// Any other is deferred, unless it decides the order: it is read at the end, and only for the groups
	// returned that have a single row.
	folded, summarised []Column
	rules              rules
	cellOf             []int // for each of shown, or -1 if it is deferred
	singles            []lookup

	aggregate *mapreduce.RowAggregate
	group     mapreduce.Group

	sortMeasure int // among shown, or -1
	sortKey     int // without a sortMeasure, the column of By to sort by
}

// plan makes the plan that stands at some place among those of a query.
func (t *Table) plan(each []string, g Grouping, place int) (*plan, error) {
	p := &plan{Grouping: g, each: len(each), group: mapreduce.Group(place * groupsPerPlan)}
	var keysErr, measuresErr, onlyErr error
	p.keys, keysErr = t.columnsNamed(slices.Concat(each, g.By))
	p.shown, measuresErr = t.columnsNamed(g.Measures)
	p.only, onlyErr = t.conditions(g.Only)
	if err := cmp.Or(keysErr, measuresErr, onlyErr); err != nil {
		return nil, err
	}
	if g.Measures == nil {
		p.shown = slices.DeleteFunc(t.usualMeasures(), func(c Column) bool { return slices.Contains(p.keys, c) })
	}
	if t.store != nil {
		if err := p.checkRequests(t); err != nil {
			return nil, err
		}
	}
	if err := p.chooseOrder(); err != nil {
		return nil, err
	}
	p.placeCells()
	return p, nil
}

// checkRequests refuses a column in the wrong role, and adds the measure to sort by.
func (p *plan) checkRequests(t *Table) error {
	if c, _ := t.Column(p.SortBy); c.Combines() && !slices.Contains(p.shown, c) && !slices.Contains(p.keys, c) {
		p.shown = append(p.shown, c)
	}
	if i := slices.IndexFunc(p.shown, func(c Column) bool { return !c.Combines() }); i >= 0 {
		measures := slices.DeleteFunc(t.AllColumns(), func(c Column) bool { return !c.Combines() })
		return Misusef("%s is not a total; those are %s and %sCOLUMN", p.shown[i].Name, strings.Join(Names(measures), ", "), distinctPrefix)
	}
	if i := slices.IndexFunc(p.keys, func(c Column) bool { return c.of != "" || c.isTally }); i >= 0 {
		return Misusef("%s is a total, and cannot be grouped by", p.keys[i].Name)
	}
	if len(p.shown) >= groupsPerPlan/2 {
		return Misusef("ask for fewer than %d totals", groupsPerPlan/2)
	}
	return nil
}

func (t *Table) usualMeasures() []Column {
	if t.store != nil {
		return declaredAs("requests", "bytes", "server_millis", "median_millis", "p95_millis", "first_seen", "last_seen")
	}
	return slices.DeleteFunc(slices.Clone(t.Columns), func(c Column) bool { return c.Total == parquetio.Key })
}

func (p *plan) chooseOrder() error {
	wanted := func(c Column) bool { return strings.EqualFold(c.Name, cmp.Or(p.SortBy, "requests")) }
	p.sortMeasure = slices.IndexFunc(p.shown, func(c Column) bool { return wanted(c) && c.Kind != Text })
	switch key := slices.IndexFunc(p.keys[p.each:], wanted); {
	case p.sortMeasure >= 0:
	case p.SortBy == "":
		p.sortMeasure = slices.IndexFunc(p.shown, func(c Column) bool { return c.Total == parquetio.Sum && c.Combines() })
	case key >= 0:
		p.sortKey = key
	case !slices.ContainsFunc(p.keys, wanted):
		return Misusef("cannot sort by %q: it is neither a number shown nor a column grouped by", p.SortBy)
	}
	return nil
}

func (p *plan) placeCells() {
	p.cellOf = slices.Repeat([]int{-1}, len(p.shown))
	for i, c := range p.shown {
		if c.isTally {
			p.cellOf[i] = 0
		} else if c.summary == 0 && (c.Combines() || i == p.sortMeasure) {
			p.folded, p.rules = append(p.folded, c), append(p.rules, ruleFor(c))
			p.cellOf[i] = len(p.folded)
		}
	}
	for i, c := range p.shown {
		if c.summary == distinctValues || c.summary.isPercentile() && !p.withoutPercentiles {
			p.summarised = append(p.summarised, c)
			p.cellOf[i] = len(p.folded) + len(p.summarised)
		}
	}
	p.aggregate = p.rules.aggregate()
}

// header returns an answer with no groups yet.
func (p *plan) header() *Groups {
	answer := &Groups{By: p.keys[p.each:], Measures: p.shown, Top: []Group{}}
	if p.sortMeasure >= 0 {
		answer.SortBy = p.shown[p.sortMeasure].Name
	}
	return answer
}

// groupOf turns cells into values. Those that are deferred are filled in by [Table.lookUp].
func (p *plan) groupOf(key []Value, cells []int64) Group {
	g := Group{Key: key, Rows: cells[0], Values: p.values(make([]Value, len(p.shown)), cells)}
	if tally := cells[0]; tally < 0 {
		g.Rows = 1
		if slices.Contains(p.cellOf, -1) {
			p.singles = append(p.singles, lookup{place(^tally), g.Values})
		}
	}
	return g
}

func (p *plan) values(into []Value, cells []int64) []Value {
	for i, cell := range p.cellOf {
		into[i] = nullOf(&p.shown[i])
		if cell >= 0 && cells[cell] != nullCell {
			into[i] = numberOf(&p.shown[i], cells[cell])
		}
	}
	return into
}

// checkSums refuses a section's cells if a sum did not fit, in any group or in all together.
func (p *plan) checkSums(cells []int64) error {
	for i, r := range p.rules {
		if r == sumIntegers && cells[1+i] == overflowCell {
			return fmt.Errorf("the total of %s does not fit in 64 bits", p.folded[i].Name)
		}
	}
	return nil
}
