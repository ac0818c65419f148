package report

import (
	"context"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"sync"

	"logmill/internal/dataset"
)

// maxRemembered is how many rows a Memory holds besides those that were read ahead. They take about 10 MB.
const maxRemembered = 30_000

// Memory keeps the latest answers about one commit, so that turning a page or a tab repeats no scan.
// The zero Memory is empty. It is safe for concurrent use.
type Memory struct {
	mutex   sync.Mutex
	commit  string
	answers map[string]memory
	rows    int64
	// isReadAhead is set once it has all that the commit's unfiltered pages ask.
	isReadAhead bool
}

type memory struct {
	answer any
	lasts  bool // set if it was read ahead; it is then never dropped to make room
}

// ReadAhead works out a snapshot's unfiltered pages, which are the slowest. If ctx ends, the next call goes on from there.
func (m *Memory) ReadAhead(ctx context.Context, snapshot *dataset.Snapshot) error {
	m.mutex.Lock()
	m.turnTo(snapshot)
	done := m.isReadAhead
	m.mutex.Unlock()
	if done {
		return nil
	}
	for _, page := range slices.DeleteFunc(pages(), func(page string) bool { return page == BlockPage }) {
		served := &Served{Choices: url.Values{viewChoice: {page}}, Memory: m, isAhead: true}
		if _, err := Build(ctx, snapshot, Options{Served: served}); err != nil {
			return err
		}
	}
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.isReadAhead = m.commit == commitOf(snapshot)
	return nil
}

func commitOf(snapshot *dataset.Snapshot) string {
	return fmt.Sprint(snapshot.Dir(), snapshot.Number(), snapshot.Files[dataset.SummaryFile])
}

// turnTo forgets what is known of any other commit. The caller holds the mutex.
func (m *Memory) turnTo(snapshot *dataset.Snapshot) {
	if commit := commitOf(snapshot); commit != m.commit {
		m.commit, m.answers, m.rows, m.isReadAhead = commit, map[string]memory{}, 0, false
	}
}

func (m *Memory) recall(snapshot *dataset.Snapshot, question string, lasts bool) (answer any, known bool) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.turnTo(snapshot)
	kept, known := m.answers[question]
	if known && lasts {
		m.answers[question] = memory{kept.answer, true}
	}
	return kept.answer, known
}

func (m *Memory) keep(snapshot *dataset.Snapshot, question string, answer memory, rows int64) {
	rows += 10 + int64(len(question)/100)
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if commitOf(snapshot) != m.commit || rows > maxRemembered/2 || m.answers[question].lasts {
		return
	}
	m.rows += rows
	if m.rows > maxRemembered {
		maps.DeleteFunc(m.answers, func(_ string, kept memory) bool { return !kept.lasts })
		m.rows = rows
	}
	m.answers[question] = answer
}

// remembered works an answer out once for a page, and not at all if a server still has it. Rows tells its size.
// The answer is shared, and must not be changed.
func remembered[T any](f *folder, question string, work func() (T, error), rows func(T) int64) (T, error) {
	type result struct {
		answer T
		err    error
	}
	recallOrWork := func() result {
		if f.Served == nil || f.Served.Memory == nil {
			answer, err := work()
			return result{answer, err}
		}
		if answer, known := f.Served.Memory.recall(f.snapshot, question, f.Served.isAhead); known {
			return result{answer: answer.(T)}
		}
		answer, err := work()
		if err == nil {
			f.Served.Memory.keep(f.snapshot, question, memory{answer, f.Served.isAhead}, rows(answer))
		}
		return result{answer, err}
	}
	if f.rehearsal != nil {
		f.rehearsal.Go(func() { onceIn(&f.answers, question, recallOrWork) })
		return *new(T), errRehearsal
	}
	r := onceIn(&f.answers, question, recallOrWork)
	return r.answer, r.err
}
