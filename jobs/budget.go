package jobs

import (
	"slices"

	"logmill/internal/facets"
	"logmill/internal/requests"
	"logmill/mapreduce"
)

// CrawlBudgetRow totals one crawler's requests for one type of thing on one day.
type CrawlBudgetRow struct {
	Site         string `parquet:"site,dict"`
	Day          Date   `parquet:"day,date"`
	Crawler      string `parquet:"crawler,dict"`
	Operator     string `parquet:"operator,dict"`
	Purpose      string `parquet:"purpose,dict"`
	Verification string `parquet:"verification,dict"`
	Device       string `parquet:"device,dict"`
	Type         string `parquet:"type,dict"`
	Requests     int64  `parquet:"requests" total:"sum"`
	// Served counts the GETs that were answered 2xx or 304.
	Served       int64  `parquet:"served" total:"sum"`
	Bytes        int64  `parquet:"bytes" total:"sum"`
	ServerMillis *int64 `parquet:"server_millis" total:"sum"` // nil if no response time was logged
}

// CrawlBudget is the table of the budget job.
var CrawlBudget = NewTable[CrawlBudgetRow]("crawl_budget")

type spending struct{ Requests, Served, Bytes, Timed, Millis int64 }

func (s *spending) add(other *spending) {
	*s = spending{s.Requests + other.Requests, s.Served + other.Served, s.Bytes + other.Bytes, s.Timed + other.Timed, s.Millis + other.Millis}
}

var spendings = mapreduce.NewAggregate("budget.days", (*spending).add)

// Budget tells what crawlers spend their requests on.
var Budget = &Job{
	Name:          "budget",
	Aggregates:    []mapreduce.AnyAggregate{spendings},
	Tables:        []AnyTable{CrawlBudget},
	CrawlersOnly:  true,
	NeedsRequests: true,
	mapSegment:    mapBudget,
	Finish: func(w *Week) {
		for key, spent := range spendings.All(w.State) {
			id := readCrawlerID(key)
			row := CrawlBudgetRow{
				Site: id.site, Crawler: id.name, Operator: w.Settings.Catalogue.Lookup(id.name).Operator, Purpose: id.purpose(w), Verification: id.verdict(),
				Day: Date(key.Int()), Device: key.Text(), Type: key.Text(), Requests: spent.Requests, Served: spent.Served, Bytes: spent.Bytes,
			}
			if spent.Timed > 0 {
				row.ServerMillis = new(spent.Millis)
			}
			CrawlBudget.Add(w, row)
		}
	},
}

// urlTypes are numbered from 1 in a segment's marks.
var urlTypes = [...]string{facets.Page, facets.Asset, facets.Robots, facets.Sitemap, facets.Feed, facets.Download, facets.Other}

// markCrawledTypes leaves the URLs that no crawler asked for at 0. It reads the texts in their order.
func markCrawledTypes(s *segment) {
	s.marks = sized(s.marks, s.URLs.Len())
	clear(s.marks)
	for i, v := range s.Visitors {
		if s.origins[s.labels.Of[i]].Crawler != nil {
			for _, url := range s.URL[v.Start:v.End] {
				s.marks[url] = 1
			}
		}
	}
	for url, crawled := range s.marks {
		if crawled != 0 {
			s.marks[url] += uint8(slices.Index(urlTypes[:], facets.Type(requests.Lend(s.URLs.At(int32(url))))))
		}
	}
}

func mapBudget(s *segment, out *mapreduce.Emitter) {
	markCrawledTypes(s)
	for o, visitors := range s.visitorsByOrigin {
		if o.Crawler == nil {
			continue
		}
		var byType [1 + len(urlTypes)]spending
		for i, visitor := range visitors {
			v := &s.Visitors[visitor]
			for row := v.Start; row < v.End; row++ {
				spent := &byType[s.marks[s.URL[row]]]
				spent.Requests, spent.Served, spent.Bytes = spent.Requests+1, spent.Served+s.served(row), spent.Bytes+s.Bytes[row]
				if millis := s.Millis[row]; millis != requests.NoMillis {
					spent.Timed, spent.Millis = spent.Timed+1, spent.Millis+int64(millis)
				}
			}
			if i+1 < len(visitors) && s.Visitors[visitors[i+1]].Agent == v.Agent {
				continue
			}
			key := o.crawlerKey(out).Int(int64(o.Day)).String(facets.Device(requests.Lend(s.Agents.At(v.Agent))))
			for number, spent := range byType[1:] {
				if spent.Requests > 0 {
					spendings.Emit(out, o.Week.Group(), key.String(urlTypes[number]), spent)
				}
			}
			clear(byType[:])
		}
	}
}

// served is 1 for a GET that was answered with the thing, or with word that it had not changed.
func (s *segment) served(row int32) (n int64) {
	if status := s.Status[row]; status/100 == 2 || status == 304 {
		n = 1
	}
	return n & int64(s.isGet[s.Method[row]])
}
