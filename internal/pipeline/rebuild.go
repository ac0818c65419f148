package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"logmill/internal/dataset"
	"logmill/internal/finish"
	"logmill/internal/ledger"
	"logmill/internal/requests"
	"logmill/internal/settings"
	"logmill/jobs"
)

// Rebuild brings a folder up to the rules, and makes again whatever is missing or damaged. It needs no logs.
// With all, it also derives the days that seem up to date.
func Rebuild(ctx context.Context, options Options, all bool) (*Summary, error) {
	c, err := newChange(options)
	if err != nil {
		return nil, err
	}
	check := func(tx *dataset.Tx) ([]string, error) { return c.findUnsound(ctx, tx) }
	return c.end(dataset.Mend(ctx, c.Store, c.Dir, check, func(tx *dataset.Tx, damage *dataset.Damage) error {
		m := &mending{change: c, Damage: damage}
		return m.stage(ctx, tx, all)
	}))
}

// mending is a change to a folder that may be damaged.
type mending struct {
	*change
	*dataset.Damage
}

func (m *mending) stage(ctx context.Context, tx *dataset.Tx, all bool) error {
	s, err := m.loadSettings(ctx, tx.Base())
	if err != nil {
		return err
	}
	formerSite := s.Site
	if err := m.begin(ctx, tx, s); err != nil {
		return err
	}
	m.deleted = m.Lost
	if err := m.openLedger(ctx); err != nil {
		return err
	}
	if m.requests != nil {
		if err := m.mendRequests(ctx, formerSite); err != nil {
			return err
		}
		for _, day := range m.requests.Index.Days {
			if all {
				day.Labelled, day.Derived = 0, 0
			}
		}
	}
	m.remake(m.Lost)
	m.spareLostState()
	if all {
		m.addUnits(finish.Stored(tx.Base(), m.allJobs()...))
	}
	if err := m.judgeRequests(ctx); err != nil {
		return err
	}
	return m.finishFolder(ctx)
}

// loadSettings falls back on the defaults, and on what the segments say of masking.
func (m *mending) loadSettings(ctx context.Context, base *dataset.Snapshot) (*settings.Settings, error) {
	s, err := settings.Load(ctx, base)
	if settings.Stored(base) && !errors.Is(err, dataset.ErrDamaged) {
		return s, err
	}
	segments := slices.DeleteFunc(base.Names(dataset.Requests), func(name string) bool { return !requests.IsSegment(name) })
	if len(segments) == 0 {
		return nil, fmt.Errorf("%s has no settings and keeps no requests, so there is nothing to rebuild it from: run the logs into a new folder", m.Dir)
	}
	m.warnf("The folder's settings were lost, so only those given now apply. Rebuild with the others, such as --tz and --robots.")
	s = settings.Default()
	var reader requests.Reader
	for _, name := range segments {
		_, anonymized, err := reader.Describe(ctx, base, name, time.UTC)
		if !errors.Is(err, dataset.ErrDamaged) {
			s.Anonymize = anonymized
			if m.Choices.Jobs != nil {
				m.Choices.Jobs = append(slices.Clip(m.Choices.Jobs), jobs.Requests.Name)
			}
			return s, err
		}
	}
	return s, nil
}

// openLedger starts a new ledger if any of the old one is lost. Overlap then tells the requests that are known.
func (m *mending) openLedger(ctx context.Context) (err error) {
	base := m.tx.Base()
	isLedger := func(name string) bool { return strings.HasPrefix(name, ledger.Prefix) }
	if slices.ContainsFunc(m.Lost, isLedger) {
		if m.settings.Unkept != 0 {
			m.warnf("The record of which logs were read is lost. Do not offer again those up to %s, or their lines count twice.", *m.settings.WholeFrom()-1)
		}
		for _, name := range base.Names(ledger.Prefix) {
			m.tx.Remove(name)
		}
		base = nil
	}
	m.ledger, err = ledger.Open(ctx, base)
	return err
}

// mendRequests makes the index agree with the segments that are there and sound.
func (m *mending) mendRequests(ctx context.Context, formerSite string) error {
	store, base := m.requests, m.tx.Base()
	listed, lost := map[string]*requests.Info{}, []*requests.Info(nil)
	for _, info := range store.Index.Segments() {
		listed[info.Name] = info
		if !base.Has(info.Name) {
			lost = append(lost, info)
		}
	}
	if len(lost) > 1 && len(lost) == len(listed) && !slices.ContainsFunc(base.Names(dataset.Requests), requests.IsSegment) {
		return fmt.Errorf("all the requests of %s are gone, and its tables are all that is left of them. Put its folder %s back, "+
			"or keep the tables and run the logs into a new folder; --keep-requests bounds the room that requests take", m.Dir, dataset.Requests)
	}
	for _, name := range base.Names(dataset.Requests) {
		if requests.IsSegment(name) && (listed[name] == nil || slices.Contains(m.Unchecked, name)) {
			sound, err := m.examine(ctx, name, listed[name])
			if err != nil {
				return err
			}
			if !sound {
				lost = append(lost, cmp.Or(listed[name], &requests.Info{Name: name, MoreLogs: true}))
			}
		}
	}
	if !base.Has(requests.IndexFile) {
		store.Index.Zone = "" // it is not known how they were cut
		m.remakeAllWeeks()
	}
	if err := cmp.Or(m.loseSegments(ctx, lost), m.recut(ctx)); err != nil {
		return err
	}
	if m.settings.Site == formerSite {
		return nil
	}
	return m.renameSite(ctx, formerSite)
}

// examine reads a segment through and lists it, if it is sound. One whose damage has spared its rows is written again.
func (m *mending) examine(ctx context.Context, name string, listed *requests.Info) (sound bool, err error) {
	var reader requests.Reader
	info, _, err := reader.Describe(ctx, m.tx.Base(), name, m.requests.Zone)
	if errors.Is(err, dataset.ErrDamaged) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	if listed != nil {
		m.requests.Index.Remove(listed)
	}
	m.requests.Add(info)
	m.settings.Newest = max(m.settings.Newest, min(info.Last, m.Now.Unix()))
	if !slices.Contains(m.Unchecked, name) {
		return true, nil
	}
	return true, m.requests.Rewrite(ctx, &reader, []*requests.Info{info}, requests.CopyAll)
}

// loseSegments drops segments, and has their logs read again when they are next offered.
func (m *mending) loseSegments(ctx context.Context, lost []*requests.Info) error {
	if len(lost) == 0 {
		return nil
	}
	m.requests.Drop(lost...)
	for _, info := range lost {
		what := "Its requests"
		if info.Rows > 0 {
			what = fmt.Sprintf("Its %s requests of %s", humanize.Comma(int64(info.Rows)), info.Day)
		}
		m.warnf("%s was damaged or missing. %s are out of the tables until their logs are run again.", info.Name, what)
	}
	return m.rewind(ctx, func(entry *ledger.Entry) (rewind, drop bool) {
		return slices.ContainsFunc(lost, func(info *requests.Info) bool { return info.MayHold(entry.ID) }), false
	})
}

// remakeAllWeeks is for a lost index, without which a week that has lost all its requests would go unnoticed.
func (m *mending) remakeAllWeeks() {
	for _, part := range m.tx.Base().Parts(jobs.Weeks.Name()) {
		if week, weekly := part.Week(); weekly && m.settings.Unkept == 0 && settings.Stored(m.tx.Base()) {
			for _, job := range m.fed {
				m.units[finish.Unit{Job: job, Week: week}] = true
			}
		}
	}
}

// spareLostState tells of stored state that is lost. Its tables are then all that is left of its lines.
func (m *mending) spareLostState() {
	weeks := map[jobs.Date]bool{}
	for _, name := range m.Lost {
		if u, ok := finish.UnitOf(name, m.fed); ok {
			if !m.units[u] { // otherwise a table is lost too, and the kept requests are the best there is
				m.spared = append(m.spared, u)
			}
			weeks[u.Week] = true
			delete(m.units, u)
		}
	}
	if len(weeks) > 0 {
		m.warnf("State is lost for %s, whose requests are not kept. Their tables stay as they are until such a week changes again, and then lose those lines.",
			spellWeeks(slices.Sorted(maps.Keys(weeks))))
	}
}
