package jobs

import (
	"strings"

	"logmill/mapreduce"
)

// CrawlerClientsRow is one week of one address behind a crawler's name.
type CrawlerClientsRow struct {
	Site         string `parquet:"site,dict"`
	Week         Date   `parquet:"week,date"`
	Crawler      string `parquet:"crawler,dict"`
	Verification string `parquet:"verification,dict"`
	Client       string `parquet:"client"`
	Requests     int64  `parquet:"requests" total:"sum"`
	Bytes        int64  `parquet:"bytes" total:"sum"`
	FirstSeen    int64  `parquet:"first_seen,timestamp(millisecond)" total:"min"`
	LastSeen     int64  `parquet:"last_seen,timestamp(millisecond)" total:"max"`
}

// AgentsRow is one week of one user agent. A site and week have the MaxRanked busiest rows of crawlers,
// and as many of other agents, whose Crawler and Verification are empty.
type AgentsRow struct {
	Site         string `parquet:"site,dict"`
	Week         Date   `parquet:"week,date"`
	Crawler      string `parquet:"crawler,dict"`
	Verification string `parquet:"verification,dict"`
	Agent        string `parquet:"agent"`
	Requests     int64  `parquet:"requests" total:"sum"`
	Bytes        int64  `parquet:"bytes" total:"sum"`
}

// The tables of the agents job.
var (
	CrawlerClients = NewTable[CrawlerClientsRow]("crawler_clients")
	AgentsTable    = NewTable[AgentsRow]("agents")
)

// clientUse is Seen and the bytes sent.
type clientUse struct {
	Seen
	Bytes int64
}

func (u *clientUse) merge(other *clientUse) {
	u.Add(&other.Seen)
	u.Bytes += other.Bytes
}

var (
	byCrawlerAndClient = mapreduce.NewAggregate("agents.clients", (*clientUse).merge)
	byAgent            = mapreduce.NewAggregate("agents.agents", (*Totals).Add)
)

// Agents tells which addresses are behind each crawler's name, and which user agents are busiest.
var Agents = &Job{
	Name:       "agents",
	Aggregates: []mapreduce.AnyAggregate{byCrawlerAndClient, byAgent},
	Tables:     []AnyTable{CrawlerClients, AgentsTable},
	MapBurst: func(b *Burst, out *mapreduce.Emitter) {
		key := b.crawlerKey(out)
		byAgent.Emit(out, b.Week.Group(), key.Text(b.Agent), b.Totals())
		if b.Crawler != nil {
			byCrawlerAndClient.Emit(out, b.Week.Group(), key.Text(b.Client), clientUse{b.Seen, b.Totals().Bytes})
		}
	},
	Finish: func(w *Week) {
		for key, use := range byCrawlerAndClient.All(w.State) {
			id := readCrawlerID(key)
			CrawlerClients.Add(w, CrawlerClientsRow{id.site, w.Monday, id.name, id.verdict(), key.Text(),
				use.Requests, use.Bytes, w.timestamp(use.First), w.timestamp(use.Last)})
		}
		rankAgents(w)
	},
}

// rankAgents ranks crawlers' agents apart from the rest, so that neither kind crowds the other out.
func rankAgents(w *Week) {
	var site string
	var busiest ranking[AgentsRow]
	var named bool
	add := func(row AgentsRow) { AgentsTable.Add(w, row) }
	for key, totals := range byAgent.All(w.State) {
		id := readCrawlerID(key)
		if id.site != site || named != (id.name != "") {
			busiest.drain(add)
			site, named = id.site, id.name != ""
		}
		if busiest.admits(totals.Requests) {
			busiest.add(totals.Requests,
				AgentsRow{site, w.Monday, id.name, id.verdict(), strings.Clone(key.Text()), totals.Requests, totals.Bytes})
		}
	}
	busiest.drain(add)
}
