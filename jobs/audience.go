package jobs

import "logmill/mapreduce"

// AudienceRow is one day of one kind of visitor. A visitor is a client with one agent.
type AudienceRow struct {
	Site     string `parquet:"site,dict"`
	Day      Date   `parquet:"day,date"`
	Kind     string `parquet:"kind,dict"`
	Requests int64  `parquet:"requests" total:"sum"`
	Bytes    int64  `parquet:"bytes" total:"sum"`
	Visitors int64  `parquet:"visitors" total:"sum"` // over several days, visitors' days
}

// SuspectsRow is one day of one scanner or scraper.
type SuspectsRow struct {
	Site   string `parquet:"site,dict"`
	Day    Date   `parquet:"day,date"`
	Client string `parquet:"client"`
	Agent  string `parquet:"agent,dict"`
	Kind   string `parquet:"kind,dict"`
	// Crawler is the name that it gave, if any.
	Crawler string `parquet:"crawler,dict"`
	Reasons string `parquet:"reasons,dict"`
	// These three come from --networks.
	ASN       *int64 `parquet:"asn"`
	Network   string `parquet:"network,dict"`
	Country   string `parquet:"country,dict"`
	Requests  int64  `parquet:"requests" total:"sum"`
	Bytes     int64  `parquet:"bytes" total:"sum"`
	Errors    int64  `parquet:"errors" total:"sum"` // 400 and above
	FirstSeen int64  `parquet:"first_seen,timestamp(millisecond)" total:"min"`
	LastSeen  int64  `parquet:"last_seen,timestamp(millisecond)" total:"max"`
}

// The tables of the audience job.
var (
	AudienceTable = NewTable[AudienceRow]("audience")
	Suspects      = NewTable[SuspectsRow]("suspects")
)

type attendance struct {
	Totals
	Visitors int64
}

func (a *attendance) add(other *attendance) {
	a.Add(&other.Totals)
	a.Visitors += other.Visitors
}

type suspectUse struct {
	Use    clientUse
	Errors int64
}

func (u *suspectUse) merge(other *suspectUse) {
	u.Use.merge(&other.Use)
	u.Errors += other.Errors
}

var (
	byKind    = mapreduce.NewAggregate("audience.kinds", (*attendance).add)
	bySuspect = mapreduce.NewAggregate("audience.suspects", (*suspectUse).merge)
)

// Audience tells how much of each day's traffic each kind of visitor made, and who the scanners and scrapers were.
var Audience = &Job{
	Name:          "audience",
	Aggregates:    []mapreduce.AnyAggregate{byKind, bySuspect},
	Tables:        []AnyTable{AudienceTable, Suspects},
	NeedsRequests: true,
	mapTotals: totalling{
		origin: func(b *Burst, out *mapreduce.Emitter) {
			byKind.Emit(out, b.Week.Group(), b.dayAndKindKey(out), attendance{b.Totals(), b.Visitors})
		},
		visitor: mapSuspect,
	},
	Finish: func(w *Week) {
		for key, a := range byKind.All(w.State) {
			AudienceTable.Add(w, AudienceRow{key.Text(), w.Monday + Date(key.Int()), Kind(key.Int()).String(), a.Requests, a.Bytes, a.Visitors})
		}
		for key, use := range bySuspect.All(w.State) {
			row := SuspectsRow{Site: key.Text(), Day: w.Monday + Date(key.Int()), Kind: Kind(key.Int()).String(),
				Client: key.Text(), Agent: key.Text(), Crawler: key.Text(), Reasons: key.Text(),
				Requests: use.Use.Requests, Bytes: use.Use.Bytes, Errors: use.Errors,
				FirstSeen: w.timestamp(use.Use.First), LastSeen: w.timestamp(use.Use.Last)}
			info := w.Settings.Networks.Lookup(row.Client)
			row.Network, row.Country = info.Network, info.Country
			if info.ASN != 0 {
				row.ASN = new(info.ASN)
			}
			Suspects.Add(w, row)
		}
	},
}

func (o *Origin) dayAndKindKey(out *mapreduce.Emitter) mapreduce.Key {
	return o.siteKey(out).Int(int64(o.Day - o.Week.Monday)).Int(int64(o.Kind))
}

func mapSuspect(b *Burst, out *mapreduce.Emitter) {
	if !b.Kind.IsSuspect() {
		return
	}
	use := suspectUse{Use: clientUse{b.Seen, b.Totals().Bytes}}
	for status, totals := range b.ByStatus {
		if status >= 400 {
			use.Errors += totals.Requests
		}
	}
	key := b.dayAndKindKey(out).Text(b.Client).Text(b.Agent).String(b.crawlerName()).String(b.Reasons)
	bySuspect.Emit(out, b.Week.Group(), key, use)
}
