// Package requests is the store of an output folder's requests: immutable Parquet segments that hold facts,
// the labels that the rules give to their visitors, and the index of both.
//
// A segment lies within one day of the folder's time zone. Its rows are grouped by visitor, and its text is coded by
// dictionaries, so that what depends only on a visitor or a URL is worked out once.
package requests

import "iter"

// Columns is a set of the things that can be read from a segment.
type Columns uint16

// Each of these fills the fields of a Segment that have its name.
const (
	Visitors Columns = 1 << iota // the numbers and rows of the visitors, without their text
	Sources
	Hosts
	Clients
	Forwards
	Agents
	Times // Second
	Methods
	URLs
	Statuses
	Bytes
	Referrers
	Millis

	// Senders is all that tells who the visitors are.
	Senders    = Visitors | Sources | Hosts | Clients | Forwards | Agents
	AllColumns = Millis<<1 - 1
)

// NoMillis stands in Segment.Millis for a request whose response time was not logged.
const NoMillis = -1

// Segment is the columns that have been read from one segment. The rest hold nothing of use.
type Segment struct {
	*Info
	Visitors []Visitor

	Sources                          []Source
	Hosts, Clients, Forwards, Agents Dictionary
	Methods, URLs, Referrers         Dictionary

	// These have a value for each row. Second counts from Info.First.
	Second                []int32
	Method, URL, Referrer []int32 // numbers in the dictionaries
	Status, Millis        []int32
	Bytes                 []int64
}

// Visitor is the rows from Start up to End, which share their numbers in these dictionaries. Client is the peer.
// The same visitor may stand in several segments of a day.
type Visitor struct {
	Source, Host, Client, Forwarded, Agent int32
	Start, End                             int32
}

// Sender is the facts that a visitor's requests share. An empty field was not logged.
type Sender struct{ Host, Client, Forwarded, Agent []byte }

// Request is the facts of one request, apart from its Sender.
type Request struct {
	Time                  int64 // Unix seconds
	Method, URL, Referrer []byte
	Bytes                 int64
	Status, Millis        int32
}

// Sender returns a visitor's text, which lasts until the next segment is read.
func (s *Segment) Sender(v *Visitor) Sender {
	return Sender{s.Hosts.At(v.Host), s.Clients.At(v.Client), s.Forwards.At(v.Forwarded), s.Agents.At(v.Agent)}
}

// Request returns a row of a segment whose every column has been read.
func (s *Segment) Request(row int32) Request {
	return Request{s.Time(row), s.Methods.At(s.Method[row]), s.URLs.At(s.URL[row]), s.Referrers.At(s.Referrer[row]),
		s.Bytes[row], s.Status[row], s.Millis[row]}
}

// LookAhead is for a loop over the rows that reads their URLs and referrers, which lie anywhere. It starts bringing those of
// later rows into the processor's cache.
func (s *Segment) LookAhead(row int32) {
	var later [16]int32
	if row%int32(len(later)) != 0 || int(row)+2*len(later) > len(s.URL) {
		return
	}
	for i := range later {
		later[i] = row + int32(len(later)+i)
	}
	s.URLs.Prefetch(s.URL, later[:])
	s.Referrers.Prefetch(s.Referrer, later[:])
}

// Time returns a row's time in Unix seconds.
func (s *Segment) Time(row int32) int64 { return s.First + int64(s.Second[row]) }

// Rows yields the visitor's rows.
func (v *Visitor) Rows() iter.Seq[int32] {
	return func(yield func(int32) bool) {
		for row := v.Start; row < v.End; row++ {
			if !yield(row) {
				return
			}
		}
	}
}

// resized returns a slice of n items of any value, in the memory of the given one if that is large enough.
func resized[T any](items []T, n int) []T {
	if n > cap(items) {
		return make([]T, n, n+n/8)
	}
	return items[:n]
}

// withRoom returns items with room for n more. It doubles them where append would add a quarter, as fresh memory is dear.
func withRoom[T any](items []T, n int) []T {
	if cap(items)-len(items) >= n {
		return items
	}
	return append(make([]T, 0, max(2*cap(items), len(items)+n)), items...)
}
