package report

import (
	"slices"

	"logmill/internal/civil"
	"logmill/internal/dataset"
	"logmill/internal/query"
)

// Every run pays for its report, which therefore reads only the newest rows of a folder that is large.
const (
	// smallFolder is how many requests a folder can count and still have its tables read whole.
	smallFolder = 500_000
	// In a larger folder, a large table is read for its newest week, and for those before it that fit these two budgets.
	rowBudget  = 100_000
	weekBudget = 13
	// The stored requests are read whole up to fewRequests. Of more, the newest days that fit requestBudget are,
	// if they are leastDays: fewer would say little of what crawlers miss.
	fewRequests   = 250_000
	requestBudget = 100_000
	leastDays     = 7
)

const overBudget = "all of it is too much for the report of a run, and “logmill serve” or “logmill report --all-weeks” reads the rest"

// newest narrows a large table to the newest weeks that fit the budget.
func (f *folder) newest(s source) source {
	if f.AllWeeks || !s.usable() || sum(f.weeks, func(w week) int64 { return w.requests }) <= smallFolder {
		return s
	}
	from := once(f, "newest "+s.table.Name, func() *civil.Date { return f.firstWeekWithinBudget(s) })
	if from == nil {
		return s
	}
	return s.within(*from, f.weeks[len(f.weeks)-1].monday+6, overBudget)
}

// firstWeekWithinBudget returns nil if every week fits.
func (f *folder) firstWeekWithinBudget(s source) *civil.Date {
	parts := slices.DeleteFunc(s.table.Parts(s.filter), func(p dataset.Part) bool { return p.Name == dataset.Whole })
	from := max(0, len(parts)-weekBudget)
	// No row takes less than a byte or so, which saves opening small files to count them.
	size := sum(parts[from:], func(p dataset.Part) int64 { return p.Size })
	for i, rows := len(parts)-1, int64(0); size > rowBudget && i >= from; i-- {
		rows += f.countRows(parts[i])
		if rows > rowBudget {
			from = min(i+1, len(parts)-1)
		}
	}
	if from == 0 {
		return nil
	}
	week, _ := parts[from].Week()
	return &week
}

func (f *folder) countRows(part dataset.Part) int64 {
	file, err := f.snapshot.OpenPart(f.ctx, part)
	if f.fail(err) {
		return 0
	}
	defer file.Close()
	return file.NumRows()
}

// newestRequests narrows the requests to the newest days that fit the budget.
func (f *folder) newestRequests(s source) source {
	days := s.table.Days(s.filter)
	if f.AllWeeks || requestsOn(days) <= fewRequests {
		return s
	}
	var requests int64
	for i, day := range slices.Backward(days) {
		requests += day.Requests
		if requests <= requestBudget {
			continue
		}
		if len(days)-1-i < leastDays {
			s.tooLarge = true
			return s
		}
		return s.within(days[i+1].Day, days[len(days)-1].Day, overBudget)
	}
	return s
}

func requestsOn(days []query.DayCount) int64 {
	return sum(days, func(day query.DayCount) int64 { return day.Requests })
}
