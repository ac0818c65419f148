package report

import (
	"sync"

	"logmill/internal/query"
	"logmill/jobs"
)

// rankings is the top rows of the large tables, which are most of a report's work. They are all read before any
// section is laid out, so that the report ends in many short tasks and not in one long one.
type rankings struct {
	clients, urls, weekURLs byStatus
	breakdowns              [3]breakdown
}

// byStatus is one table's top rows for each status.
type byStatus struct {
	from     source
	statuses map[int]*query.Groups
}

// breakdown is one table's top rows for each crawler that has a panel.
type breakdown struct {
	id, title string
	from      source
	crawlers  map[string]*query.Groups
}

// readAhead reads what several sections need, or one would be long about.
func readAhead(f *folder) (*history, *rankings) {
	r := &rankings{}
	var readers sync.WaitGroup
	defer readers.Wait()
	readers.Go(func() { r.clients = readByStatus(f.recent(jobs.StatusClients.Name()), []string{"client"}) })
	h := readHistory(f)
	if len(h.detailed) > 0 {
		readers.Go(func() {
			r.breakdowns[0] = h.readBreakdown(f, "urls", "What it fetches most", jobs.URLsTable.Name(), h.urlKey()...)
		})
		readers.Go(func() {
			r.breakdowns[1] = h.readBreakdown(f, "statuses", "How it is answered", jobs.CrawlerStatus.Name(), "status")
		})
		readers.Go(func() {
			r.breakdowns[2] = h.readBreakdown(f, "clients", "Where it comes from", jobs.CrawlerClients.Name(), "client")
		})
	}
	readers.Go(func() { r.urls = h.readURLs(f.recent(jobs.StatusURLs.Name()).everyone(), true) })
	readers.Go(func() {
		r.weekURLs = h.readURLs(f.whole(jobs.StatusURLs.Name()).everyone().inWeek(h.typicalWeek()), false)
	})
	return h, r
}

func readByStatus(table source, key []string) byStatus {
	found := byStatus{table, map[int]*query.Groups{}}
	for _, groups := range table.totalsEach([]string{"status"}, key, maxBehindStatus, "requests") {
		found.statuses[int(groups.Total.Key[0].Int)] = groups
	}
	return found
}

// hasEveryURL reports whether status_urls holds all the URLs of a status, not only each week's busiest.
func hasEveryURL(status int) bool { return status >= 300 && status != 304 }

// readURLs reads the statuses for which urls has every URL, or else the others.
func (h *history) readURLs(urls source, everyURL bool) byStatus {
	urls.filter.Statuses = nil
	for _, t := range h.statuses {
		if hasEveryURL(t.status) == everyURL {
			urls.filter.Statuses = append(urls.filter.Statuses, query.StatusRange{Low: t.status, High: t.status})
		}
	}
	if urls.filter.Statuses == nil {
		return byStatus{from: urls}
	}
	return readByStatus(urls, h.urlKey())
}

func (h *history) readBreakdown(f *folder, id, title, table string, key ...string) breakdown {
	b := breakdown{id: id, title: title, crawlers: map[string]*query.Groups{}}
	b.from = f.recent(table).genuine().where("crawler", func(name string) bool { _, ok := h.detailed[name]; return ok })
	for _, groups := range b.from.totalsEach([]string{"crawler"}, key, maxDetailRows, "requests") {
		b.crawlers[groups.Total.Key[0].Text] = groups
	}
	return b
}
