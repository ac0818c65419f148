package report

import (
	"cmp"
	"context"
	"errors"

	"logmill/internal/answers"
	"logmill/internal/civil"
	"logmill/internal/dataset"
	"logmill/internal/query"
)

// compareSection sets two periods side by side, under all the filters but those of time.
func compareSection(s *section) {
	from := s.requests()
	if s.wanted != "" && !s.owns(s.wanted) || s.cannotShow(from, "requests") {
		return
	}
	before, after := s.periodsToCompare()
	s.out.Add(`<form class="toolbar periods" action="{}" autocomplete="off">`, s.Served.Base)
	s.writeHidden(narrowing{beforeChoice: "", afterChoice: ""})
	s.out.Add(`<label>Before <input name="{}" value="{}" spellcheck="false"></label><label>After <input name="{}" value="{}" spellcheck="false"></label>
<button class="primary">Compare</button></form><p class="note">A day, a week such as 2026-W10, a month such as 2026-03, or FIRST..LAST.
These take the place of From and To. The other filters hold.</p>`, beforeChoice, before, afterChoice, after)

	from.filter.Period, from.filter.Times, from.part = query.Period{}, nil, "" // the answer names the weeks that are not kept
	a, err := s.ask(before+" against "+after, from.filter, func(ctx context.Context, snapshot *dataset.Snapshot, f query.Filter, top int) (*answers.Answer, error) {
		first, firstErr := answers.ParsePeriod(before)
		second, secondErr := answers.ParsePeriod(after)
		if err := cmp.Or(firstErr, secondErr); err != nil {
			return nil, query.Misusef("%w", err)
		}
		return answers.Compare(ctx, snapshot, f, first, second, top)
	})
	if errors.As(err, new(query.MisuseError)) {
		s.refuse("These cannot be compared", err)
	} else if !s.fail(err) {
		s.writeAnswer(a, from)
	}
}

// periodsToCompare returns those that the address names. Otherwise they are the chosen days, or the last week
// of the logs, and as many days before.
func (f *folder) periodsToCompare() (before, after string) {
	days := f.days()
	first, last := days[0], days[len(days)-1]
	if f.Filter.Period.First.IsZero() && len(f.Filter.Times) == 0 {
		first = last + 1 - max(1, min(7, (last-first+1)/2))
	}
	spell := func(first, last civil.Date) string {
		if first == last {
			return first.String()
		}
		return first.String() + ".." + last.String()
	}
	return cmp.Or(f.choice(beforeChoice), spell(first-(last-first+1), first-1)), cmp.Or(f.choice(afterChoice), spell(first, last))
}
