package jobs

import (
	"iter"

	"logmill/mapreduce"
)

// StatusDailyRow counts the answers with one status on one day.
type StatusDailyRow struct {
	Site     string `parquet:"site,dict"`
	Day      Date   `parquet:"day,date"`
	Status   int32  `parquet:"status"`
	Requests int64  `parquet:"requests" total:"sum"`
	Bytes    int64  `parquet:"bytes" total:"sum"`
}

// StatusClientsRow counts the answers with one status to one client in one week.
type StatusClientsRow struct {
	Site     string `parquet:"site,dict"`
	Week     Date   `parquet:"week,date"`
	Status   int32  `parquet:"status,dict"`
	Client   string `parquet:"client"`
	Requests int64  `parquet:"requests,dict" total:"sum"`
	Bytes    int64  `parquet:"bytes" total:"sum"`
}

// The tables of the status job.
var (
	StatusDaily   = NewTable[StatusDailyRow]("status_daily")
	StatusClients = NewTable[StatusClientsRow]("status_clients")
)

var (
	byDayAndStatus    = mapreduce.NewAggregate("status.days", (*Totals).Add)
	byClientAndStatus = mapreduce.NewAggregate("status.clients", (*Totals).Add)
)

// Status tells which status codes were sent, when, and to whom.
var Status = &Job{
	Name:       "status",
	Aggregates: []mapreduce.AnyAggregate{byDayAndStatus, byClientAndStatus},
	Tables:     []AnyTable{StatusDaily, StatusClients},
	mapTotals: totalling{visitor: func(b *Burst, out *mapreduce.Emitter) {
		client := b.siteKey(out).Text(b.Client)
		for status, totals := range b.ByStatus {
			byClientAndStatus.Emit(out, b.Week.Group(), client.Int(int64(status)), totals)
		}
	}},
	MapDay: func(d *Day, out *mapreduce.Emitter) {
		for _, status := range d.Statuses {
			byDayAndStatus.Emit(out, d.Group(), out.Key().Text(d.Site).Int(int64(status)).Int(int64(d.Date)), d.ByStatus[status])
		}
	},
	Finish: func(w *Week) {
		for key, totals := range byDayAndStatus.All(w.State) {
			site, status, day := key.Text(), int32(key.Int()), Date(key.Int())
			StatusDaily.Add(w, StatusDailyRow{site, day, status, totals.Requests, totals.Bytes})
		}
		for key, totals := range byClientAndStatus.All(w.State) {
			site, client, status := key.Text(), key.Text(), int32(key.Int())
			StatusClients.Add(w, StatusClientsRow{site, w.Monday, status, client, totals.Requests, totals.Bytes})
		}
	},
}

// RequestsIn yields the site and the requests of each day and chosen status in the status job's state.
func RequestsIn(state *mapreduce.Reduction, chosen func(status int) bool) iter.Seq2[string, int64] {
	return func(yield func(string, int64) bool) {
		for key, totals := range byDayAndStatus.All(state) {
			if site := key.Text(); chosen(int(key.Int())) && !yield(site, totals.Requests) {
				return
			}
		}
	}
}
