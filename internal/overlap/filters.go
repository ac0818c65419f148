package overlap

// Two filtered copies of a log each have requests that the other lacks, as two servers do. But a filter goes by what a line
// says, so lines that differ only in their time are always in the same copies. That is also so of servers that are chosen by
// client or URL, but what those share is health checks, in which a few clients ask for a few paths over and over.

const (
	// maxFollowed bounds how many different lines are remembered.
	maxFollowed = 4096
	// An errand is a client and a path. Under manyErrands are taken for health checks, if each comes more than maxRepeats times.
	manyErrands, maxRepeats = 25, 2
	// inBoth holds a request, as sides 0 and 1 do.
	inBoth = 2
)

// sieve is what a day's requests tell of filters.
type sieve struct {
	holders map[uint64]int8
	// mixed is set once a line has had two holders.
	mixed bool
	// errands are the different ones among the shared requests.
	errands sample
}

func (s *sieve) sift(g *group, it *item, holder int) {
	if holder == inBoth {
		s.errands.add(it.errand)
	}
	if s.mixed {
		return
	}
	line := g.request
	for _, detail := range it.details {
		line = 31*line + uint64(detail)
	}
	if earlier, known := s.holders[line]; known {
		s.mixed = earlier != int8(holder)
	} else if len(s.holders) < maxFollowed {
		s.holders[line] = int8(holder)
	}
}

func (f *finding) areFilters() bool {
	errands := len(f.Errands)
	return !f.Mixed && f.Lasting && (errands >= manyErrands || errands >= minDifferent && f.Shared <= maxRepeats*errands)
}
