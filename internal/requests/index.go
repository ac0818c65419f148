package requests

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"logmill/internal/civil"
	"logmill/internal/dataset"
)

const (
	// IndexFile names the index in the folder's manifest.
	IndexFile = dataset.Private + "requests.json"
	suffix    = ".parquet"
	// A segment below both these sizes is worth joining with others.
	smallRows, smallBytes = maxRows / 8, maxBytes / 8
	// maxListedLogs bounds the index where each night brings thousands of files.
	maxListedLogs = 16
)

// Info is what is known of a segment without opening it.
type Info struct {
	Name  string     `json:"name"` // in the folder's manifest
	Day   civil.Date `json:"day"`
	First int64      `json:"first"` // Unix seconds, as is Last
	Last  int64      `json:"last"`
	Rows  int        `json:"rows"`
	// Small is set if the segment has room for much more.
	Small bool `json:"small,omitempty"`
	// Logs are the logs with the most rows here. MoreLogs is set if there are others.
	Logs     []uint64 `json:"logs"`
	MoreLogs bool     `json:"more_logs,omitempty"`
	// HasTails is set if a row is a log's unterminated last line.
	HasTails bool `json:"has_tails,omitempty"`
	// Screened stands for the rules by which secrets were hidden. It is zero if they are unknown.
	Screened uint64 `json:"screened,omitempty"`
	// Joined are the pairs of listed logs that share a row, the lower first.
	Joined [][2]uint64 `json:"joined,omitempty"`
}

// IsSegment reports whether a name in a manifest is a segment's.
func IsSegment(name string) bool {
	return strings.HasPrefix(name, dataset.Requests) && strings.HasSuffix(name, suffix)
}

// MayHold reports whether the segment may have rows of a log.
func (i *Info) MayHold(log uint64) bool { return i.MoreLogs || slices.Contains(i.Logs, log) }

func (i *Info) listLogs(sources []Source, visitors []Visitor) {
	bySource := make([]int32, len(sources))
	for _, v := range visitors {
		bySource[v.Source] += v.End - v.Start
	}
	rows := map[uint64]int32{}
	for number, from := range sources {
		for _, origin := range from {
			rows[origin.Log] += bySource[number]
		}
	}
	logs := slices.SortedFunc(maps.Keys(rows), func(a, b uint64) int { return cmp.Or(cmp.Compare(rows[b], rows[a]), cmp.Compare(a, b)) })
	i.Logs, i.MoreLogs = slices.Clone(logs[:min(len(logs), maxListedLogs)]), len(logs) > maxListedLogs
	for _, from := range sources {
		i.HasTails = i.HasTails || slices.ContainsFunc(from, func(o Origin) bool { return o.Tail })
		for _, other := range from[1:] {
			pair := [2]uint64{min(from[0].Log, other.Log), max(from[0].Log, other.Log)}
			if slices.Contains(i.Logs, pair[0]) && slices.Contains(i.Logs, pair[1]) && !slices.Contains(i.Joined, pair) {
				i.Joined = append(i.Joined, pair)
			}
		}
	}
}

// Describe reads a segment through, and so finds its Info again. A zone that the segment was not cut by gives it the
// day of its first request.
func (r *Reader) Describe(ctx context.Context, folder *dataset.Snapshot, name string, zone *time.Location) (info *Info, anonymized bool, err error) {
	info = &Info{Name: name}
	if err := r.Open(ctx, folder, info); err != nil {
		return nil, false, err
	}
	defer r.Close()
	info.First, info.Last, info.Rows, info.Small = r.contents.First, r.contents.Last, r.contents.Rows, r.contents.Rows < smallRows
	info.Day, _, _ = civil.DayAround(info.First, zone)
	if err := r.Load(AllColumns); err != nil {
		return nil, false, err
	}
	info.listLogs(r.Sources, r.Visitors)
	return info, r.contents.Anonymized, nil
}

// Index lists a folder's segments.
type Index struct {
	// Zone names the time zone whose days the segments were cut by.
	Zone string              `json:"zone"`
	Days map[civil.Date]*Day `json:"days"`
	// Partial lists, in order, the weeks whose tables also count requests that are not kept.
	Partial []civil.Date `json:"partial,omitempty"`
}

// Day is one day's segments, and fingerprints of what they were last labelled and derived by.
type Day struct {
	Segments []*Info `json:"segments"`
	// Labelled stands for the segments and all the rules of labelling but the ranges, and Ranges for those.
	Labelled uint64 `json:"labelled"`
	Ranges   uint64 `json:"ranges"`
	// Derived stands for the labels and the rules of the jobs.
	Derived uint64 `json:"derived"`
}

// LoadIndex returns a folder's index, which is empty if the folder keeps no requests.
func LoadIndex(ctx context.Context, folder *dataset.Snapshot) (*Index, error) {
	index := &Index{Days: map[civil.Date]*Day{}}
	if !folder.Has(IndexFile) {
		return index, nil
	}
	data, err := folder.ReadAll(ctx, IndexFile)
	if err != nil {
		return nil, err
	}
	return index, json.Unmarshal(data, index)
}

// Dates returns the days that have a record, in order.
func (x *Index) Dates() []civil.Date { return slices.Sorted(maps.Keys(x.Days)) }

// On returns a day's segments. The slice is the Index's own.
func (x *Index) On(date civil.Date) []*Info {
	if day := x.Days[date]; day != nil {
		return day.Segments
	}
	return nil
}

// Segments returns all the segments, by day.
func (x *Index) Segments() (all []*Info) {
	for _, date := range x.Dates() {
		all = append(all, x.Days[date].Segments...)
	}
	return all
}

// Add lists a segment.
func (x *Index) Add(info *Info) {
	if x.Days[info.Day] == nil {
		x.Days[info.Day] = new(Day)
	}
	day := x.Days[info.Day]
	day.Segments = append(slices.Clip(day.Segments), info)
	slices.SortFunc(day.Segments, func(a, b *Info) int { return cmp.Or(cmp.Compare(a.First, b.First), cmp.Compare(a.Name, b.Name)) })
}

// Remove drops a segment. Its day keeps a record until that has been derived again.
func (x *Index) Remove(info *Info) {
	day := x.Days[info.Day]
	if day == nil {
		return
	}
	day.Segments = slices.DeleteFunc(slices.Clone(day.Segments), func(other *Info) bool { return other.Name == info.Name })
}

// Clone returns a copy that can be changed by Add and Remove.
func (x *Index) Clone() *Index {
	clone := &Index{Zone: x.Zone, Days: map[civil.Date]*Day{}, Partial: x.Partial}
	for date, day := range x.Days {
		clone.Days[date] = new(*day)
	}
	return clone
}
