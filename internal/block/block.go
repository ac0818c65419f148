// Package block makes rules that stop chosen visitors, and replays them over a folder's requests.
package block

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	"logmill/hdfsio"
	"logmill/internal/civil"
	"logmill/internal/crawler"
	"logmill/internal/dataset"
	"logmill/internal/judge"
	"logmill/internal/query"
	"logmill/internal/rules"
	"logmill/internal/settings"
)

const (
	// recentDays is how far back from the chosen sites' newest request scanners and scrapers are taken, unless a period is given.
	recentDays = 30
	// maxVisitors is how many of the chosen are looked at, busiest first.
	maxVisitors = 50_000
	// maxAgentRules bounds the patterns that a server has to try on each request.
	maxAgentRules = 200
	maxAgentBytes = 500
	// joinAddresses is how many chosen addresses make a rule for their /24 or /64.
	joinAddresses = 4
	// fleetAddresses is how many addresses make a rule for their agent.
	fleetAddresses = 10
)

// Plan is a set of rules.
type Plan struct {
	Format Format
	// Chosen describes the filter that was used.
	Chosen string
	// Networks are in order, and do not overlap. Most are single addresses.
	Networks []netip.Prefix
	// Agents are regular expressions for any letter case. They are ASCII, and hold no quote, "#", "<", ">" or variable.
	Agents []string
	// Tokens are the crawlers' names in robots.txt.
	Tokens []string
	Replay Replay

	// leftOut counts the requests of the chosen that no rule stops, by the reason.
	leftOut map[string]int64
	// unseen is how many chosen visitors were beyond maxVisitors.
	unseen int
}

// visitor is some requests that a client made with one agent, and what it was taken for.
type visitor struct {
	site, client, agent, crawler string
	kind                         judge.Kind
	verification                 string
	requests, bytes              int64
}

func (v *visitor) isVerified() bool { return v.verification == crawler.Verified.String() }

// maker holds what Make works with.
type maker struct {
	*Plan
	table      *query.Table
	filter     query.Filter
	rules      *rules.Rules
	judge      *judge.Rules
	chosen     []visitor
	agentRules []*agentRule // those of Plan.Agents
}

// Make returns rules against those that the filter chooses. A filter of no more than sites and times chooses scanners
// and scrapers, and without times only recent ones.
func Make(ctx context.Context, store hdfsio.Store, folder *dataset.Snapshot, filter query.Filter, format Format) (*Plan, error) {
	table, err := query.Open(ctx, folder, query.Requests)
	if errors.Is(err, query.ErrNoTable) {
		return nil, fmt.Errorf("rules are made from the requests, which the folder keeps only with the job requests: %w", err)
	} else if err != nil {
		return nil, err
	}
	m := &maker{Plan: &Plan{Format: format, leftOut: map[string]int64{}}, table: table}
	if m.rules, err = rulesOf(ctx, store, folder); err != nil {
		return nil, err
	}
	m.judge = judge.Load(m.rules.Jobs.Catalogue)
	if err := m.setFilter(ctx, filter); err != nil {
		return nil, err
	}
	if err := m.findChosen(ctx); err != nil {
		return nil, err
	}
	if format == Robots {
		m.nameCrawlers()
	} else if err := m.chooseRules(ctx); err != nil {
		return nil, err
	}
	return m.Plan, m.replay(ctx)
}

func rulesOf(ctx context.Context, store hdfsio.Store, folder *dataset.Snapshot) (*rules.Rules, error) {
	s, err := settings.Load(ctx, folder)
	if err != nil {
		return nil, err
	}
	ranges, err := s.LoadRanges(ctx, store)
	if err != nil {
		return nil, err
	}
	s.VerifyDNS = false // the verdicts are stored
	return rules.New(ctx, rules.Spec{Settings: s, Ranges: ranges})
}

// newestOf returns the last of some days, which are in order. A line dated in the future must not hide the rest.
func newestOf(days []civil.Date) civil.Date {
	today := civil.DateOf(time.Now().UTC())
	for _, day := range slices.Backward(days) {
		if day <= today+1 {
			return day
		}
	}
	return today
}

// newestDay returns the day of the newest request to some sites, or to any if none is given.
func (m *maker) newestDay(ctx context.Context, sites []string) (civil.Date, error) {
	var days []civil.Date
	if len(sites) == 0 {
		for _, day := range m.table.Days(query.Filter{}) {
			days = append(days, day.Day)
		}
		return newestOf(days), nil
	}
	groups, err := m.table.Group(ctx, query.Filter{Sites: sites}, query.Grouping{By: []string{"day"}, Measures: []string{"requests"}, SortBy: "day"})
	if err != nil {
		return 0, err
	}
	for _, g := range groups.Top {
		days = append(days, civil.Date(g.Key[0].Int))
	}
	return newestOf(days), nil
}

func (m *maker) setFilter(ctx context.Context, f query.Filter) error {
	rest := f
	rest.Sites, rest.Period, rest.Times = nil, query.Period{}, nil
	if rest.IsZero() {
		f.Kinds = []string{judge.Scanner.String(), judge.Scraper.String()}
	}
	if rest.IsZero() && f.Period.IsZero() && len(f.Times) == 0 {
		newest, err := m.newestDay(ctx, f.Sites)
		if err != nil {
			return err
		}
		f.Period.First = (newest - recentDays + 1).Time()
	}
	m.filter, m.Chosen = f, f.String()
	return nil
}

func kindOf(name string) judge.Kind {
	kind, _ := judge.ParseKind(name) // what is not a kind is unknown
	return kind
}

var visitorColumns = []string{"site", "client", "agent", "crawler", "kind", "verification"}

func (m *maker) findChosen(ctx context.Context) error {
	groups, err := m.table.Group(ctx, m.filter, query.Grouping{By: visitorColumns, Measures: []string{"requests"}, Top: maxVisitors})
	if err != nil {
		return err
	}
	for _, g := range groups.Top {
		v := visitorOf(func(column int) string { return g.Key[column].Text })
		v.requests = g.Values[0].Int
		m.chosen = append(m.chosen, v)
	}
	m.unseen = groups.Distinct - len(groups.Top)
	return nil
}

func visitorOf(text func(column int) string) visitor {
	return visitor{site: text(0), client: text(1), agent: text(2), crawler: text(3), kind: kindOf(text(4)), verification: text(5)}
}

// eachVisitor goes through all stored requests, those that a visitor made in a row together. Its texts are borrowed.
func (m *maker) eachVisitor(ctx context.Context, visit func(*visitor)) error {
	return m.table.Scan(ctx, query.Filter{}, append(slices.Clone(visitorColumns), "bytes"), func(b *query.Batch) error {
		texts, sizes := b.Vectors[:len(visitorColumns)], b.Vectors[len(visitorColumns)].Ints
		for row := 0; row < b.Rows; {
			first := row
			v := visitorOf(func(column int) string { return texts[column].Texts[first] })
			differs := func(column *query.Vector) bool { return column.Texts[row] != column.Texts[first] }
			for ; row < b.Rows && !slices.ContainsFunc(texts, differs); row++ {
				v.requests, v.bytes = v.requests+1, v.bytes+sizes[row]
			}
			visit(&v)
		}
		return nil
	})
}

// nameCrawlers chooses the tokens of a robots.txt. That only asks, and is how a verified crawler is best kept out.
func (m *maker) nameCrawlers() {
	for _, v := range m.chosen {
		tokens := m.rules.Jobs.Catalogue.Lookup(v.crawler).RobotsTokens
		switch {
		case v.kind != judge.Crawler:
			m.leftOut[ignoresRobots] += v.requests
		case len(tokens) == 0 || strings.Trim(strings.ToLower(tokens[0]), "abcdefghijklmnopqrstuvwxyz0123456789-_. ") != "":
			m.leftOut[noToken] += v.requests
		case !slices.Contains(m.Tokens, tokens[0]):
			m.Tokens = append(m.Tokens, tokens[0])
		}
	}
	slices.Sort(m.Tokens)
}
