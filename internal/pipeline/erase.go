package pipeline

import (
	"context"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"sync"

	"logmill/internal/crawler"
	"logmill/internal/finish"
	"logmill/internal/overlap"
	"logmill/internal/query"
	"logmill/internal/requests"
	"logmill/internal/settings"
	"logmill/internal/task"
	"logmill/jobs"
)

// forgetChosen erases what a filter chooses, for good.
func (f *forgetting) forgetChosen(ctx context.Context) error {
	rest := *f.Filter
	rest.Clients, rest.Networks = nil, nil
	onlyClients := rest.IsZero()
	if f.requests != nil && f.tx.Base().Has(requests.IndexFile) {
		if err := f.eraseRequests(ctx, onlyClients); err != nil {
			return err
		}
	}
	switch weeks := slices.DeleteFunc(f.unkeptWeeks(), func(week jobs.Date) bool { return !f.Filter.MatchWeek(week.Time()) }); {
	case len(weeks) == 0:
	case onlyClients:
		f.Notes = append(f.Notes, fmt.Sprintf("In %s the requests are not kept. There the counts stay, under the client %q.", spellWeeks(weeks), finish.ErasedClient))
		f.jobEdits.Clients, f.jobEdits.Networks = f.Filter.Clients, f.Filter.Networks
		f.settings.Erased.Add(f.Filter.Clients, f.Filter.Networks, f.settings.Unkept)
		f.addUnits(finish.Stored(f.tx.Base(), f.fed...))
	case f.Requests == 0:
		return f.errUnkept("that kind")
	default:
		f.Notes = append(f.Notes, fmt.Sprintf("The tables of %s still count the requests that are not kept.", spellWeeks(weeks)))
	}
	if f.settings.Anonymize && f.Requests == 0 && len(f.Filter.Clients) > 0 {
		f.Notes = append(f.Notes, "The folder was made with --anonymize, so it knows people only by masked addresses, such as 203.0.113.0, which many share.")
	}
	if f.DryRun {
		return errDryRun
	}
	if len(f.Filter.Clients)+len(f.Filter.Networks) > 0 {
		f.eraseMentions()
	}
	return nil
}

func (f *forgetting) eraseRequests(ctx context.Context, onlyClients bool) error {
	filter := f.Filter.In(f.requests.Zone)
	segments := slices.DeleteFunc(f.requests.Index.Segments(), func(info *requests.Info) bool {
		return !filter.Period.Touches(info.Day.Time(), info.Day.Time())
	})
	results, err := erasing.Run(ctx, f.env, erasure{filter, onlyClients, f.DryRun}, segments, task.Rows)
	if err != nil {
		return err
	}
	for _, r := range results {
		for day, n := range r.Days {
			f.Requests, f.Days[day], f.unsettled.Days = f.Requests+n, f.Days[day]+n, append(f.unsettled.Days, day)
		}
		if err := r.Marks.Stage(ctx, f.tx); err != nil {
			return err
		}
	}
	return nil
}

type erasure struct {
	Filter query.Filter
	// Forwarded also chooses the requests that name one of the filter's clients behind a proxy that is not trusted.
	Forwarded bool
	DryRun    bool
}

// erased is the requests that went on each day, and their marks.
type erased struct {
	Days  map[jobs.Date]int64
	Marks overlap.Marks
}

var erasing = task.NewStep("erase requests", func(ctx context.Context, env *task.Env, e erasure, segments []*requests.Info) (erased, error) {
	result := erased{map[jobs.Date]int64{}, overlap.Marks{}}
	chooser, err := query.NewChooser(ctx, env.Tx.Base(), e.Filter)
	if err != nil {
		return result, err
	}
	var mu sync.Mutex
	err = requests.Each(ctx, env.Limits.Workers, segments, func(ctx context.Context, r *requests.Reader, info *requests.Info) error {
		rows, err := e.rowsOf(ctx, env, chooser, r, info)
		if err != nil || len(rows) == 0 {
			return err
		}
		marks := overlap.Marks{}
		if !e.DryRun {
			err = marks.Erase(ctx, env.Requests, r, info, rows)
		}
		mu.Lock()
		defer mu.Unlock()
		result.Days[info.Day] += int64(len(rows))
		for date, some := range marks {
			result.Marks[date] = append(result.Marks[date], some...)
		}
		return err
	})
	return result, err
})

// rowsOf returns the rows that are to go from a segment, in order.
func (e *erasure) rowsOf(ctx context.Context, env *task.Env, chooser *query.Chooser, r *requests.Reader, info *requests.Info) ([]int32, error) {
	rows, err := chooser.Rows(ctx, info.Name)
	if err != nil || !e.Forwarded {
		return rows, err
	}
	if err := r.Read(ctx, env.Tx.Base(), info, requests.Visitors|requests.Forwards); err != nil {
		return nil, err
	}
	rows = append(rows, forwardedRows(&r.Segment, &e.Filter)...)
	slices.Sort(rows)
	return slices.Compact(rows), nil
}

// forwardedRows returns the rows whose forwarded addresses name one of a filter's clients.
func forwardedRows(s *requests.Segment, filter *query.Filter) (rows []int32) {
	named := make([]bool, s.Forwards.Len())
	for i := range named {
		named[i] = namesClient(filter, settings.Forwarded(s.Forwards.At(int32(i))))
	}
	for _, v := range s.Visitors {
		if named[v.Forwarded] {
			rows = slices.AppendSeq(rows, v.Rows())
		}
	}
	return rows
}

// eraseMentions drops what else names the clients: rejected lines, and DNS answers.
func (f *forgetting) eraseMentions() {
	f.settings.ErasedClients = true
	f.editRecords(func(row *jobs.RejectsRow) bool {
		if row.Text != nil && namesClient(f.Filter, settings.Mentioned([]byte(*row.Text))) {
			row.Text = nil
		}
		return true
	}, func(*jobs.RunsRow) bool { return true })
	before := len(f.rules.Answers)
	maps.DeleteFunc(f.rules.Answers, func(addr netip.Addr, _ []crawler.Answer) bool { return f.Filter.MatchClient(addr.String()) })
	f.newAnswers = len(f.rules.Answers) < before
}

func namesClient(filter *query.Filter, names [][]byte) bool {
	return slices.ContainsFunc(names, func(name []byte) bool { return filter.MatchClient(string(name)) })
}
