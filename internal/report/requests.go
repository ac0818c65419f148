package report

import (
	"fmt"
	"io"
	"slices"

	"logmill/internal/export"
	"logmill/internal/query"
)

const requestRows = "request-rows"

// The columns of the list of requests, and those among them that it can be sorted by and searched in.
var (
	requestColumns  = []string{"time", "client", "status", "method", "site", "url", "referrer", "agent", "bytes", "millis", "kind", "crawler"}
	sortingColumns  = []string{"time", "status", "bytes", "millis"}
	searchedColumns = []string{"client", "url", "referrer", "agent", "crawler"}
)

// requestsSection lists the requests themselves, which is where every link leads in the end.
func requestsSection(s *section) {
	from := s.requests()
	if s.wanted != "" && s.wanted != requestRows || s.cannotShow(from, "requests") {
		return
	}
	t := newTable(requestRows, "The requests", sentences("The earliest first. The CSV has every column.", from.scope()))
	listing := query.Listing{Columns: slices.DeleteFunc(slices.Clone(requestColumns), func(name string) bool { return name == "site" && len(s.sites) < 2 })}
	t.addKeys(listing.Columns...)
	for i, name := range listing.Columns {
		if !slices.Contains(sortingColumns, name) {
			t.unsorted = append(t.unsorted, i)
		}
	}
	w := s.windowOf(t)
	t.window = &w
	if w.sortBy >= 0 {
		listing.SortBy = listing.Columns[w.sortBy]
		listing.Reverse = w.descending == (listing.SortBy == "time") // times go up of themselves, and numbers down
		t.note = from.scope()
	}
	filter := from.filter.Contains(w.find, searchedColumns...)
	t.writeAll = func(out io.Writer) error {
		return export.WriteRows(s.ctx, out, from.table.InOrder(listing.SortBy, listing.Reverse), filter, nil, export.CSV)
	}
	if s.wanted == "" {
		listing.Offset, listing.Top = w.offset, w.size
		list, err := remembered(s.folder, fmt.Sprintf("list %#v %#v", filter, listing),
			func() (*query.List, error) { return from.table.List(s.ctx, filter, listing) },
			func(list *query.List) int64 { return 4 * int64(len(list.Rows)) })
		if s.fail(err) {
			return
		}
		t.Rows, t.of = list.Rows, int(list.Matched)
	}
	s.table(t)
}
