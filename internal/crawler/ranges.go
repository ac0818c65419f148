package crawler

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/netip"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"logmill/hdfsio"

	"github.com/zeebo/xxh3"
)

// Ranges is every saved copy of the operators' address lists. It survives encoding/json.
type Ranges struct {
	Lists map[string]*ListHistory `json:"lists"` // by file name, without date or extension
}

// ListHistory is what the copies of one list said, and when.
type ListHistory struct {
	Dates    []int64               `json:"dates"` // of the copies, in Unix seconds, ascending
	Prefixes map[netip.Prefix]Span `json:"prefixes"`
}

// Span is the dates of the first and last copy that held a prefix.
type Span struct {
	First int64 `json:"first"`
	Last  int64 `json:"last"`
}

// DefaultRangesDir is where `crawlers update` saves unless told otherwise. It is empty for a user with no home.
func DefaultRangesDir() string {
	dir, err := os.UserConfigDir()
	if err != nil {
		return ""
	}
	return filepath.Join(dir, "logmill", "ranges")
}

// LoadRanges reads the .json and .txt files in dir, or the one file that dir names. A copy is dated by its name, as in
// googlebot.2026-08-20.json, or else by the creationTime in it. A missing dir gives an error that is fs.ErrNotExist.
func LoadRanges(ctx context.Context, store hdfsio.Store, dir string) (*Ranges, error) {
	files, err := store.List(ctx, dir)
	if err != nil {
		return nil, fmt.Errorf("address ranges: %w", err)
	}
	r := &Ranges{Lists: map[string]*ListHistory{}}
	parsed := map[xxh3.Uint128]listCopy{} // most days' copies are the same as the day before
	for _, file := range files {
		if file.Path != dir && !isCopy(file) {
			continue
		}
		if err := r.addFile(ctx, store, file.Path, parsed); err != nil {
			return nil, fmt.Errorf("address ranges %s: %w", file.Path, err)
		}
	}
	return r, nil
}

func isCopy(file hdfsio.Info) bool {
	name := strings.ToLower(hdfsio.Base(file.Path))
	ext := filepath.Ext(name)
	return (ext == ".json" || ext == ".txt") && !file.Dir && name[0] != '.' && name != "readme.txt"
}

func (r *Ranges) addFile(ctx context.Context, store hdfsio.Store, path string, parsed map[xxh3.Uint128]listCopy) error {
	file, err := store.Open(ctx, path)
	if err != nil {
		return err
	}
	defer file.Close()
	body := file.Range(0, file.Info().Size)
	defer body.Close()
	data, err := readList(body)
	if err != nil {
		return err
	}
	hash := xxh3.Hash128(data)
	content, ok := parsed[hash]
	if !ok {
		content, err = parseListCopy(data)
		if err != nil {
			return err
		}
		parsed[hash] = content
	}
	name, date := splitCopyName(hdfsio.Base(path))
	if date.IsZero() {
		date = content.created
	}
	if date.IsZero() {
		return fmt.Errorf("it has no creationTime; put the day you fetched it in its name, as in %s.YYYY-MM-DD%s", name, filepath.Ext(path))
	}
	r.add(name, date.Unix(), content.prefixes)
	return nil
}

func readList(r io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, maxListBytes+1))
	if len(data) > maxListBytes {
		return nil, errors.New("larger than 16 MiB")
	}
	return data, err
}

func (r *Ranges) add(name string, date int64, prefixes []netip.Prefix) {
	history := r.Lists[name]
	if history == nil {
		history = &ListHistory{Prefixes: map[netip.Prefix]Span{}}
		r.Lists[name] = history
	}
	if i, known := slices.BinarySearch(history.Dates, date); !known {
		history.Dates = slices.Insert(history.Dates, i, date)
	}
	for _, prefix := range prefixes {
		span, known := history.Prefixes[prefix]
		if !known {
			span = Span{date, date}
		}
		history.Prefixes[prefix] = Span{min(span.First, date), max(span.Last, date)}
	}
}

// copyName matches a list's name, a date if any, the " (1)" that browsers add, and the extension.
var copyName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?s)^(.*?)(?:[-._ ](\d{4})-?(\d\d)-?(\d\d))?(?: ?\(\d+\))?(?:\.json|\.txt)?$`)
})

func splitCopyName(file string) (name string, date time.Time) {
	parts := copyName().FindStringSubmatch(strings.ToLower(file))
	date, _ = time.Parse("20060102", strings.Join(parts[2:], "")) // zero when there is none
	return parts[1], date
}

// Version is a short hash of the content, or empty when there are no ranges.
func (r *Ranges) Version() string {
	if r == nil || len(r.Lists) == 0 {
		return ""
	}
	data, _ := json.Marshal(r) // cannot fail for these types; map keys come out sorted
	return shortHash(xxh3.Hash(data))
}

// DailyVersions returns what gives a day, counted from 1970, a hash of all in the ranges that bears on its verdicts. A copy
// with no new prefix changes only the days near it.
func (r *Ranges) DailyVersions(c *Catalogue) func(day int32) uint64 {
	if r == nil {
		return func(int32) uint64 { return 0 }
	}
	var reach int64
	for _, list := range c.lists {
		reach = max(reach, int64(list.Days)*secondsPerDay)
	}
	// These are sums, so that it makes no difference how the prefixes fall into spans.
	prefixes := map[Span]uint64{}
	for name, history := range r.Lists {
		for prefix, listed := range history.Prefixes {
			prefixes[listed] += xxh3.HashString(name + " " + prefix.String())
		}
	}
	return func(day int32) (sum uint64) {
		before, after := int64(day)*secondsPerDay-reach-1, int64(day)*secondsPerDay+reach+1
		var text [16]byte
		for listed, hashes := range prefixes {
			binary.LittleEndian.PutUint64(text[:], uint64(min(max(listed.First, before), after)))
			binary.LittleEndian.PutUint64(text[8:], uint64(min(max(listed.Last, before), after)))
			sum += hashes * (xxh3.Hash(text[:]) | 1)
		}
		for name, history := range r.Lists {
			for _, date := range history.Dates {
				if before < date && date < after {
					sum += xxh3.HashStringSeed(name, uint64(date))
				}
			}
		}
		return sum
	}
}

// Unused returns the names of the files that belong to no list in the catalogue, and so verify nothing.
func (r *Ranges) Unused(c *Catalogue) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(r.Lists)), func(name string) bool {
		return strings.HasPrefix(name, CDNListPrefix) ||
			slices.ContainsFunc(c.lists, func(list *RangeList) bool { return slices.Contains(list.Files, name) })
	})
}
