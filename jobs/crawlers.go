package jobs

import "logmill/mapreduce"

// CrawlerStatusRow counts the answers with one status to one crawler in one week.
type CrawlerStatusRow struct {
	Site         string `parquet:"site,dict"`
	Week         Date   `parquet:"week,date"`
	Crawler      string `parquet:"crawler,dict"`
	Verification string `parquet:"verification,dict"`
	Status       int32  `parquet:"status"`
	Requests     int64  `parquet:"requests" total:"sum"`
	Bytes        int64  `parquet:"bytes" total:"sum"`
}

// CrawlerWeeklyRow is one crawler's week. A crawler has a row for each verdict on its requests.
type CrawlerWeeklyRow struct {
	Site          string `parquet:"site,dict"`
	Week          Date   `parquet:"week,date"`
	Crawler       string `parquet:"crawler,dict"`
	Operator      string `parquet:"operator,dict"`
	Purpose       string `parquet:"purpose,dict"`
	Verification  string `parquet:"verification,dict"`
	Requests      int64  `parquet:"requests" total:"sum"`
	Visits        int64  `parquet:"visits" total:"sum"`
	Pages         int64  `parquet:"pages" total:"sum"`
	DistinctPages int64  `parquet:"distinct_pages" total:"none"`
	Bytes         int64  `parquet:"bytes" total:"sum"`
}

// The tables of the crawlers job.
var (
	CrawlerStatus = NewTable[CrawlerStatusRow]("crawler_status")
	CrawlerWeekly = NewTable[CrawlerWeeklyRow]("crawler_weekly")
)

var (
	byCrawlerAndStatus = mapreduce.NewAggregate("crawlers.status", (*Totals).Add)
	crawlerPages       = mapreduce.NewAggregate("crawlers.pages", mapreduce.Sum)
	crawlerSlots       = mapreduce.NewAggregate("crawlers.slots", (*span).widen)
)

// Crawlers tells how often each crawler came, and how much it took.
var Crawlers = &Job{
	Name:         "crawlers",
	Aggregates:   []mapreduce.AnyAggregate{byCrawlerAndStatus, crawlerPages, crawlerSlots},
	Tables:       []AnyTable{CrawlerStatus, CrawlerWeekly},
	CrawlersOnly: true,
	MapFetches: func(f *Fetches, out *mapreduce.Emitter) {
		if f.Status < 400 && f.Gets > 0 {
			crawlerPages.Emit(out, f.Week.Group(), f.crawlerKey(out).Text(f.URL), f.Gets)
		}
	},
	mapTotals: totalling{
		origin: func(b *Burst, out *mapreduce.Emitter) {
			key := b.crawlerKey(out)
			for status, totals := range b.ByStatus {
				byCrawlerAndStatus.Emit(out, b.Week.Group(), key.Int(int64(status)), totals)
			}
		},
		visitor: func(b *Burst, out *mapreduce.Emitter) { emitStays(crawlerSlots, out, b, b.crawlerKey(out), 0) },
	},
	Finish: finishCrawlers,
}

func finishCrawlers(w *Week) {
	var order []*CrawlerWeeklyRow
	rows := rowsByKey[crawlerID, CrawlerWeeklyRow]{}
	for key, totals := range byCrawlerAndStatus.All(w.State) {
		id := readCrawlerID(key)
		verification := id.verification.String()
		CrawlerStatus.Add(w, CrawlerStatusRow{id.site, w.Monday, id.name, verification, int32(key.Int()), totals.Requests, totals.Bytes})
		row := rows.get(id)
		if row.Requests == 0 {
			listed := w.Settings.Catalogue.Lookup(id.name)
			*row = CrawlerWeeklyRow{Site: id.site, Week: w.Monday, Crawler: id.name,
				Operator: listed.Operator, Purpose: string(listed.Purpose), Verification: verification}
			order = append(order, row)
		}
		row.Requests += totals.Requests
		row.Bytes += totals.Bytes
	}
	for key, fetches := range crawlerPages.All(w.State) {
		row := rows.get(readCrawlerID(key))
		row.Pages += fetches
		row.DistinctPages++
	}
	visits := visitFinder[crawlerClient]{gap: w.Settings.VisitGap}
	for key, slot := range crawlerSlots.All(w.State) {
		if visitor := (crawlerClient{readCrawlerID(key), key.Text()}); visits.starts(visitor, slot) {
			rows.get(visitor.crawlerID).Visits++
		}
	}
	for _, row := range order {
		CrawlerWeekly.Add(w, *row)
	}
}

// crawlerClient is who makes a visit.
type crawlerClient struct {
	crawlerID
	client string
}
