package query

import (
	"time"

	"logmill/internal/civil"
	"logmill/internal/parquetio"
	"logmill/internal/requests"
	"logmill/internal/secrets"
)

// storedURL is a URL with the digest that keeps it apart from others that are shown the same.
const storedURL = "stored_url"

func init() {
	declareVisitors()
	declareLabels()
	declareTimes()
	declareRows()
}

func textsOf(d *requests.Dictionary) values {
	return values{text: func(number int32) string { return requests.Lend(d.At(number)) }}
}

// ofVisitors returns a column that has a code for each visitor.
func (s *selection) ofVisitors(count int, code func(*requests.Visitor) int32, values values) *coded {
	codes := s.int32s(len(s.Visitors))
	for i := range codes {
		codes[i] = code(&s.Visitors[i])
	}
	return &coded{s.byVisitor, codes, count, values}
}

func declareVisitors() {
	text := func(name string, needs requests.Columns, dictionary func(*frame) *requests.Dictionary, number func(*requests.Visitor) int32) {
		declare(requestColumn{Column: Column{Name: name}, needs: needs, code: func(s *selection, _ *requestColumn) *coded {
			d := dictionary(s.frame)
			return s.ofVisitors(d.Len(), number, textsOf(d))
		}})
	}
	text("host", requests.Hosts, func(f *frame) *requests.Dictionary { return &f.Hosts }, func(v *requests.Visitor) int32 { return v.Host })
	text("peer", requests.Clients, func(f *frame) *requests.Dictionary { return &f.Clients }, func(v *requests.Visitor) int32 { return v.Client })
	text("forwarded", requests.Forwards, func(f *frame) *requests.Dictionary { return &f.Forwards }, func(v *requests.Visitor) int32 { return v.Forwarded })
	text("agent", requests.Agents, func(f *frame) *requests.Dictionary { return &f.Agents }, func(v *requests.Visitor) int32 { return v.Agent })

	declare(requestColumn{Column: Column{Name: "client"}, from: []string{"peer"}, labelled: true, code: func(s *selection, c *requestColumn) *coded {
		if len(s.labels.Resolved) == 0 {
			return s.coded(c.inputs[0])
		}
		return &coded{s.byVisitor, nil, len(s.Visitors), values{text: func(visitor int32) string { return requests.Lend(s.labels.Client(&s.Segment, int(visitor))) }}}
	}})

	origin := func(column Column, of func(*frame) values) {
		declare(requestColumn{Column: column, needs: requests.Sources, code: func(s *selection, _ *requestColumn) *coded {
			return s.ofVisitors(len(s.Sources), func(v *requests.Visitor) int32 { return v.Source }, of(s.frame))
		}})
	}
	origin(Column{Name: "log"}, func(f *frame) values { return values{text: func(code int32) string { return f.Sources[code][0].Name }} })
	origin(Column{Name: "run", Kind: Integer, Bits: 32}, func(f *frame) values {
		return values{cell: func(code int32) int64 { return int64(f.Sources[code][0].Run) }}
	})
}

func declareLabels() {
	label := func(name string, text func(*requests.Label) string) {
		declare(requestColumn{Column: Column{Name: name}, labelled: true, code: func(s *selection, _ *requestColumn) *coded {
			labels := &coded{split: s.byVisitor, codes: s.labels.Of, count: len(s.labels.Distinct)}
			return s.deriveText(labels, func(code, _ int32) string { return text(&s.labels.Distinct[code]) })
		}})
	}
	label("site", func(l *requests.Label) string { return l.Site })
	label("crawler", func(l *requests.Label) string { return l.Crawler })
	label("operator", func(l *requests.Label) string { return l.Operator })
	label("purpose", func(l *requests.Label) string { return l.Purpose })
	label("kind", func(l *requests.Label) string { return l.Kind.String() })
	label("reasons", func(l *requests.Label) string { return l.Reasons })
	label("verification", func(l *requests.Label) string {
		if l.Crawler == "" {
			return ""
		}
		return l.Verification.String()
	})
}

func timestamp(name string) Column {
	return Column{Name: name, Kind: Timestamp, Unit: time.Millisecond}
}

func declareTimes() {
	date := func(name string, of func(day civil.Date) civil.Date) {
		declare(requestColumn{Column: Column{Name: name, Kind: Date}, code: func(s *selection, _ *requestColumn) *coded {
			return s.constant(int64(of(s.Day)))
		}})
	}
	date("day", func(day civil.Date) civil.Date { return day })
	date("week", civil.Date.Week)

	declare(requestColumn{Column: timestamp("time"), needs: requests.Times,
		code: func(s *selection, _ *requestColumn) *coded {
			return ownSplit(s.selected(s.Second), int(s.Last-s.First+1), values{cell: func(second int32) int64 { return 1000 * (s.First + int64(second)) }})
		},
		cells: func(s *selection, into []int64) {
			first, seconds := s.First, s.Second
			for i, row := range s.rows {
				into[i] = 1000 * (first + int64(seconds[row]))
			}
		}})
	declare(requestColumn{Column: timestamp("minute"), needs: requests.Times, code: func(s *selection, _ *requestColumn) *coded {
		start := time.Unix(s.First, 0).Truncate(time.Minute).Unix()
		minutes, seconds, late := s.int32s(len(s.rows)), s.Second, uint32(s.First-start)
		for i, row := range s.rows {
			minutes[i] = int32((uint32(seconds[row]) + late) / 60)
		}
		return ownSplit(minutes, int(s.Last-start)/60+1, values{cell: func(minute int32) int64 { return 1000 * (start + 60*int64(minute)) }})
	}})
	clock := func(column Column, cell func(local time.Time) int64) {
		declare(requestColumn{Column: column, from: []string{"minute"}, code: func(s *selection, c *requestColumn) *coded {
			minutes := s.coded(c.inputs[0])
			return s.deriveCell(minutes, func(code, _ int32) int64 { return cell(time.UnixMilli(minutes.cell(code)).In(s.table.store.zone)) })
		}})
	}
	clock(Column{Name: "hour", Kind: Integer, Bits: 32}, func(local time.Time) int64 { return int64(local.Hour()) })
	clock(timestamp("hour_start"), func(local time.Time) int64 { return 1000 * (local.Unix() - 60*int64(local.Minute())) })
}

// ownSplit returns a column that has a code for each position.
func ownSplit(codes []int32, count int, values values) *coded {
	return &coded{split: &split{of: codes, parts: count}, count: count, values: values}
}

// ofNumbers codes a column of numbers. A small one, such as a status, is its own code, and each other gets a new code.
func ofNumbers(s *selection, c *requestColumn) *coded {
	const small, null = 1 << 10, 1<<10 - 1
	cells, codes, count := s.numbersOf(c).cells, s.int32s(len(s.rows)), small
	for position, cell := range cells {
		codes[position] = int32(cell)
		if cell == nullCell {
			codes[position] = null
		} else if uint64(cell) >= null {
			codes[position], count = int32(small+position), small+position+1
		}
	}
	return ownSplit(codes, count, values{cell: func(code int32) int64 {
		if code == null {
			return nullCell
		} else if code < small {
			return int64(code)
		}
		return cells[code-small]
	}})
}

func declareRows() {
	declare(requestColumn{Column: Column{Name: "status", Kind: Integer, Bits: 32}, needs: requests.Statuses, code: ofNumbers,
		cells: func(s *selection, into []int64) {
			for i, status := range s.selected(s.Status) {
				into[i] = int64(status)
			}
		}})
	declare(requestColumn{Column: Column{Name: "bytes", Kind: Integer, Bits: 64, Total: parquetio.Sum}, needs: requests.Bytes, code: ofNumbers,
		cells: func(s *selection, into []int64) { gather(into, s.Bytes, s.rows) }})
	declare(requestColumn{Column: Column{Name: "millis", Kind: Integer, Bits: 32, Nullable: true}, needs: requests.Millis, code: ofNumbers,
		cells: func(s *selection, into []int64) {
			for i, millis := range s.selected(s.Millis) {
				into[i] = int64(millis)
				if millis == requests.NoMillis {
					into[i] = nullCell
				}
			}
		}})
	declare(requestColumn{Column: Column{Name: "method"}, needs: requests.Methods, code: func(s *selection, _ *requestColumn) *coded {
		return ownSplit(s.selected(s.Method), s.Methods.Len(), textsOf(&s.Methods))
	}})

	shown := func(name, stored string, needs requests.Columns, column func(*frame) (*requests.Dictionary, []int32)) {
		declare(requestColumn{Column: Column{Name: stored}, hidden: true, needs: needs, labelled: true, code: func(s *selection, _ *requestColumn) *coded {
			return s.withoutSecrets(column(s.frame))
		}})
		declareCut(name, stored, secrets.Shown[string])
	}
	shown("url", storedURL, requests.URLs, func(f *frame) (*requests.Dictionary, []int32) { return &f.URLs, f.URL })
	shown("referrer", "stored_referrer", requests.Referrers, func(f *frame) (*requests.Dictionary, []int32) { return &f.Referrers, f.Referrer })
}
