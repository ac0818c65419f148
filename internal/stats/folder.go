package stats

import (
	"context"
	"errors"
	"fmt"

	"logmill/internal/civil"
	"logmill/internal/crawler"
	"logmill/internal/dataset"
	"logmill/internal/query"
	"logmill/jobs"
)

// Analyse gives the whole result for one site of a folder: f's, or else the busiest, with a note that says so.
// A client or status filter is a [query.MisuseError]; a folder made without the crawlers job, [query.ErrNoTable].
func Analyse(ctx context.Context, snapshot *dataset.Snapshot, f query.Filter, o Options) (*Result, error) {
	if err := checkFilter(f); err != nil {
		return nil, err
	}
	folder, err := query.ReadFolder(ctx, snapshot)
	if err != nil {
		return nil, err
	}
	f = folder.Resolve(f)
	sites, err := readFolder(ctx, snapshot, f)
	if errors.Is(err, query.ErrNoTable) {
		return nil, fmt.Errorf("statistics need a run with the crawlers job: %w", err)
	} else if err != nil {
		return nil, err
	}
	r := analyseBusiest(sites, f, o)
	if len(r.Weeks) == 0 && len(r.IncompleteWeeks) > 0 {
		r.Notes = append(r.Notes, "The crawler_weekly table has the counts of those weeks; 'logmill show' prints it.")
	}
	if weeks := f.Period.Weeks(); weeks != f.Period {
		r.Notes = append(r.Notes, fmt.Sprintf("Counts are weekly, so the period used is %s.", weeks))
	}
	return r, nil
}

// folderSite is a history being filled.
type folderSite struct {
	history
	places map[civil.Date]int // of each week
	byName map[string]*series
}

func readFolder(ctx context.Context, snapshot *dataset.Snapshot, f query.Filter) ([]*history, error) {
	upToEnd := query.Filter{Sites: f.Sites, Period: query.Period{Last: f.Period.Weeks().Last}}
	wholeFrom, err := readLateJobs(ctx, snapshot)
	if err != nil {
		return nil, err
	}
	missed := func(job string, week civil.Date) bool { return wholeFrom[job] != nil && week < *wholeFrom[job] }
	var histories []*history
	sites := map[string]*folderSite{}
	for row, err := range query.Rows[jobs.WeeksRow](ctx, snapshot, jobs.Weeks.Name(), upToEnd) { // oldest first
		if err != nil {
			return nil, err
		}
		s := sites[row.Site]
		if s == nil {
			s = &folderSite{history{site: row.Site, activity: "requests"}, map[civil.Date]int{}, map[string]*series{}}
			sites[row.Site], histories = s, append(histories, &s.history)
		}
		s.places[row.Week] = len(s.weeks)
		s.weeks = append(s.weeks, week{label: row.Week.String(), chosen: f.MatchWeek(row.Week.Time()), requests: row.Requests,
			complete:       row.Complete && !missed("crawlers", row.Week),
			crawlersMissed: row.Complete && missed("crawlers", row.Week), errorsMissed: missed("status", row.Week)})
	}
	find := func(site string, week civil.Date) (s *folderSite, place int, ok bool) {
		s = sites[site]
		if s != nil {
			place, ok = s.places[week]
		}
		return s, place, ok
	}

	for row, err := range query.Rows[jobs.CrawlerWeeklyRow](ctx, snapshot, jobs.CrawlerWeekly.Name(), upToEnd) {
		if err != nil {
			return nil, err
		}
		if s, place, ok := find(row.Site, row.Week); ok && row.Verification != crawler.Spoofed.String() {
			s.addRow(row, place)
		}
	}
	for row, err := range query.Rows[jobs.StatusDailyRow](ctx, snapshot, jobs.StatusDaily.Name(), upToEnd) {
		if errors.Is(err, query.ErrNoTable) {
			break
		} else if err != nil {
			return nil, err
		}
		switch s, place, ok := find(row.Site, row.Day.Week()); {
		case ok && row.Status/100 == 4:
			s.weeks[place].clientErrors += row.Requests
		case ok && row.Status/100 == 5:
			s.weeks[place].serverErrors += row.Requests
		}
	}
	return histories, nil
}

// readLateJobs returns the day from which each job that was added later is whole.
func readLateJobs(ctx context.Context, snapshot *dataset.Snapshot) (map[string]*civil.Date, error) {
	rows, err := query.Collect[jobs.JobsRow](ctx, snapshot, jobs.Jobs.Name(), query.Filter{})
	if err != nil && !errors.Is(err, query.ErrNoTable) {
		return nil, err
	}
	wholeFrom := map[string]*civil.Date{}
	for _, row := range rows {
		wholeFrom[row.Job] = row.WholeFrom
	}
	return wholeFrom, nil
}

func (s *folderSite) addRow(row jobs.CrawlerWeeklyRow, place int) {
	c := s.byName[row.Crawler]
	if c == nil {
		c = s.addCrawler(row.Crawler, row.Purpose)
		s.byName[row.Crawler] = c
	}
	c.purpose = row.Purpose // the latest week's, should the catalogue have changed
	c.activity[place] += row.Requests
	c.visits[place] += row.Visits
	c.pages[place] += row.Pages
}
