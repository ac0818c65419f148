package ledger

import (
	"math/rand/v2"

	"logmill/internal/mapreduce"
)

// Entry is one log. Its JSON names are those of format 1.
type Entry struct {
	Print
	// ID is never 0, and stays the same while the log grows.
	ID uint64 `json:"-"`
	// Name is the name under which the log was last read, and FirstName the one under which it was entered.
	Name      string `json:"name"`
	FirstName string `json:"-"`
	// Place hashes where the log was last read from. It is 0 for a pipe.
	Place uint64 `json:"-"`
	// Site is the --site that was in force when the log was entered, and RuledSite the site that a rule gave it then.
	Site      string `json:"-"`
	RuledSite string `json:"-"`

	// Whole is the offset past the last newline, up to which the log is merged into the state for good.
	Whole int64 `json:"whole"`
	// Lines and Rejected count the lines before Whole.
	Lines    int64 `json:"lines"`
	Rejected int64 `json:"rejected"`
	// Unkept is how far the log went into aggregates only, from which it cannot be taken back.
	Unkept Position `json:"-"`
	// Rewound is set from a Rewind until the log is read again.
	Rewound bool `json:"-"`
	// TailTime is the Unix time of the stored request from an unterminated last line, or 0.
	TailTime int64 `json:"-"`
	// SkipBefore is the Unix time before which the log's requests are in the folder already, when it is read again.
	SkipBefore int64 `json:"-"`

	// Provisional is the map output of an unterminated last line, which is dropped when the log grows.
	Provisional mapreduce.Recording `json:"provisional"`
	// Archives are the fingerprints of compressed files that hold nothing beyond this entry.
	Archives []uint64 `json:"archives"`
}

// Position is a line's start in a log, with the counts of the lines before it.
type Position struct{ Whole, Lines, Rejected int64 }

func newID() uint64 { return max(rand.Uint64(), 1) }

// Rewind gives the entry a new ID, and has the next offer of its log read again from Unkept.
func (e *Entry) Rewind() {
	e.ID, e.Rewound, e.Archives = newID(), true, nil
	e.Whole, e.Lines, e.Rejected = e.Unkept.Whole, e.Unkept.Lines, e.Unkept.Rejected
}

// Covers reports whether a file that holds the first size bytes of the log has nothing to be read.
func (e *Entry) Covers(size int64) bool {
	if e.Rewound {
		return size <= e.Whole
	}
	return size <= e.Size
}
