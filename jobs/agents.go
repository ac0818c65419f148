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

// AgentsRow is one week of one user agent and kind. A site and week have the MaxRanked busiest rows of crawlers, and as
// many of scanners and scrapers that give no name, and of all others.
type AgentsRow struct {
	Site         string `parquet:"site,dict"`
	Week         Date   `parquet:"week,date"`
	Crawler      string `parquet:"crawler,dict"`
	Verification string `parquet:"verification,dict"`
	Agent        string `parquet:"agent"`
	Requests     int64  `parquet:"requests" total:"sum"`
	Bytes        int64  `parquet:"bytes" total:"sum"`
	Kind         string `parquet:"kind,dict"`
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
	mapTotals: totalling{
		agent: func(b *Burst, out *mapreduce.Emitter) {
			byAgent.Emit(out, b.Week.Group(), b.kindKey(out).Text(b.Agent), b.Totals())
		},
		visitor: func(b *Burst, out *mapreduce.Emitter) {
			if b.Crawler != nil {
				byCrawlerAndClient.Emit(out, b.Week.Group(), b.crawlerKey(out).Text(b.Client), clientUse{b.Seen, b.bytes})
			}
		},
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

// rankAgents ranks crawlers' agents, other robots' and the rest apart, so that none crowds another out.
func rankAgents(w *Week) {
	var site string
	var busiest ranking[AgentsRow]
	var named, robot bool
	add := func(row AgentsRow) { AgentsTable.Add(w, row) }
	for key, totals := range byAgent.All(w.State) {
		id := readKindID(key.Text(), key)
		if id.site != site || named != (id.name != "") || robot != id.kind.IsRobot() {
			busiest.drain(add)
			site, named, robot = id.site, id.name != "", id.kind.IsRobot()
		}
		if busiest.admits(totals.Requests) {
			busiest.add(totals.Requests,
				AgentsRow{site, w.Monday, id.name, id.verdict(), strings.Clone(key.Text()), totals.Requests, totals.Bytes, id.kind.String()})
		}
	}
	busiest.drain(add)
}
