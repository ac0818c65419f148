package requests

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"slices"
	"sync"

	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
	"github.com/zeebo/xxh3"

	"logmill/hdfsio"
	"logmill/internal/dataset"
	"logmill/internal/parquetio"
)

// Reader reads segments one after another, into the same memory. It is not safe for concurrent use.
type Reader struct {
	// Segment holds the columns that have been loaded since Open.
	Segment

	folder   *dataset.Snapshot
	file     hdfsio.File
	contents contents
	loaded   Columns
	// whole is all of a file in a remote store, where a call costs more than the bytes do.
	whole       []byte
	packed, raw []byte
	runs        [5][]run
	times       []int64
	err         error
}

// maxPage is above any real page, and keeps a damaged size from exhausting memory.
const maxPage = 8 * maxBytes

var unpacker = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecoderMaxMemory(maxPage))
})

// Read is Open, Load and Close.
func (r *Reader) Read(ctx context.Context, folder *dataset.Snapshot, info *Info, columns Columns) error {
	if err := r.Open(ctx, folder, info); err != nil {
		return err
	}
	defer r.Close()
	return r.Load(columns)
}

// Holds reports whether some columns of a segment are loaded already.
func (r *Reader) Holds(info *Info, columns Columns) bool {
	return r.Info == info && r.err == nil && columns&^r.loaded == 0
}

// Open starts on a segment, with no column loaded.
func (r *Reader) Open(ctx context.Context, folder *dataset.Snapshot, info *Info) (err error) {
	r.Info, r.folder, r.loaded, r.err, r.whole = info, folder, 0, nil, r.whole[:0]
	if r.file, err = folder.OpenFile(ctx, info.Name); err != nil {
		return err
	}
	if stored := r.file.Info(); !hdfsio.IsLocal(stored.Path) {
		r.whole = r.bytesAt(r.whole, 0, int(stored.Size))
	}
	r.readContents()
	if r.err != nil {
		r.Close()
	}
	return r.err
}

// Close closes the file. What has been loaded stays.
func (r *Reader) Close() { _ = r.file.Close() }

// expect fails the Reader unless ok, and reports whether all is still well.
func (r *Reader) expect(ok bool) bool {
	if !ok && r.err == nil {
		r.err = r.folder.Damaged(r.Name, "it does not match its checksums")
	}
	return r.err == nil
}

func (r *Reader) bytesAt(buffer []byte, offset int64, size int) []byte {
	if !r.expect(offset >= 0 && size >= 0 && size <= maxPage && offset <= r.file.Info().Size-int64(size)) {
		return nil
	}
	if len(r.whole) > 0 {
		return append(buffer[:0], r.whole[offset:][:size]...)
	}
	buffer = resized(buffer, size)
	if n, err := r.file.ReadAt(buffer, offset); n < size {
		r.err = fmt.Errorf("reading %s: %w", r.file.Info().Path, err)
	}
	return buffer
}

func (r *Reader) readContents() {
	const trailer = 4 + int64(len(parquetio.Magic))
	end := r.file.Info().Size - trailer
	r.packed = r.bytesAt(r.packed, end, 4)
	if r.err != nil {
		return
	}
	size := int64(binary.LittleEndian.Uint32(r.packed))
	r.packed = r.bytesAt(r.packed, end-size, int(size))
	var footer struct {
		Metadata []format.KeyValue `thrift:"5"`
	}
	r.expect(r.err == nil && thrift.Unmarshal(new(thrift.CompactProtocol), r.packed, &footer) == nil &&
		len(footer.Metadata) == 1 && r.contents.parse(footer.Metadata[0].Value))
}

// fetch reads a page into r.packed, and reports whether it is sound.
func (r *Reader) fetch(p *page) bool {
	r.packed = r.bytesAt(r.packed, p.Offset, p.Size)
	return r.expect(xxh3.Hash(r.packed) == p.Sum && p.Raw <= maxPage)
}

// unpack returns a page's content, in the memory of buffer.
func (r *Reader) unpack(buffer []byte, c column, p *page) []byte {
	if !r.fetch(p) {
		return buffer[:0]
	}
	const room = 64 // lets the library, and those who hash the text, take whole words
	buffer = resized(buffer, p.Raw+room)
	decoder, err := unpacker()
	if c.codec() == format.Snappy {
		buffer, err = s2.Decode(buffer, r.packed)
	} else if err == nil {
		buffer, err = decoder.DecodeAll(r.packed, buffer[:0])
	}
	r.expect(err == nil && len(buffer) == p.Raw)
	return buffer
}

// Load adds columns of the open segment to those that r holds.
func (r *Reader) Load(columns Columns) error {
	wanted := columns &^ r.loaded
	for one := Visitors; one <= Millis && r.err == nil; one <<= 1 {
		if wanted&one != 0 {
			r.load(one)
		}
	}
	r.loaded |= wanted
	return r.err
}

func (r *Reader) load(one Columns) {
	switch one {
	case Visitors:
		r.loadVisitors()
	case Sources:
		r.loadSources()
	case Hosts:
		r.loadTexts(&r.Hosts, hostColumn)
	case Clients:
		r.loadTexts(&r.Clients, clientColumn)
	case Forwards:
		r.loadTexts(&r.Forwards, forwardedColumn)
	case Agents:
		r.loadTexts(&r.Agents, agentColumn)
	case Methods:
		r.loadTexts(&r.Methods, methodColumn)
		r.Method = r.numbers(r.Method, methodColumn)
	case URLs:
		r.loadTexts(&r.URLs, urlColumn)
		r.URL = r.numbers(r.URL, urlColumn)
	case Referrers:
		r.loadTexts(&r.Referrers, referrerColumn)
		r.Referrer = r.numbers(r.Referrer, referrerColumn)
	case Times:
		r.loadTimes()
	case Statuses:
		r.loadStatuses()
	case Bytes:
		r.Bytes = r.deltas(r.Bytes, bytesColumn)
	case Millis:
		r.loadMillis()
	}
}

func (r *Reader) values(c column) []byte {
	r.raw = r.unpack(r.raw, c, &r.contents.Values[c])
	return r.raw
}

func (r *Reader) loadTexts(d *Dictionary, c column) {
	p := &r.contents.Dictionaries[c]
	d.page = r.unpack(d.page, c, p)
	r.expect(r.err == nil && d.index(p.Count))
}

func (r *Reader) loadSources() {
	var texts Dictionary
	r.loadTexts(&texts, sourceColumn)
	if r.err != nil {
		return
	}
	r.Sources = make([]Source, texts.Len())
	for i := range r.Sources {
		r.expect(json.Unmarshal(texts.At(int32(i)), &r.Sources[i]) == nil && len(r.Sources[i]) > 0)
	}
}

// numbers reads a column's numbers in its dictionary. Packed ones come in groups of eight.
func (r *Reader) numbers(into []int32, c column) []int32 {
	rows := r.contents.Rows
	into, err := parquet.RLEDictionary.DecodeInt32(resized(into, rows+8)[:0], r.values(c))
	if !r.expect(err == nil && len(into) >= rows) {
		return into[:0]
	}
	return into[:rows]
}

func (r *Reader) deltas(into []int64, c column) []int64 {
	if !r.fetch(&r.contents.Values[c]) {
		return into[:0]
	}
	into, err := parquet.DeltaBinaryPacked.DecodeInt64(resized(into, r.contents.Rows)[:0], r.packed)
	r.expect(err == nil && len(into) == r.contents.Rows)
	return into
}

func (r *Reader) loadTimes() {
	r.times = r.deltas(r.times, timeColumn)
	seconds, first := resized(r.Second, len(r.times)), 1000*r.First
	for row, millis := range r.times {
		seconds[row] = int32(uint32(millis-first) / 1000)
	}
	r.Second = seconds
}

func (r *Reader) loadStatuses() {
	var statuses [1 << statusBits]int32
	r.raw = r.unpack(r.raw, statusColumn, &r.contents.Dictionaries[statusColumn])
	for i := range min(len(r.raw)/4, len(statuses)) {
		statuses[i] = int32(binary.LittleEndian.Uint32(r.raw[4*i:]))
	}
	numbers := r.numbers(r.Status, statusColumn)
	for row, number := range numbers {
		numbers[row] = statuses[number&(1<<statusBits-1)]
	}
	r.Status = numbers
}

// run is a value that the rows up to end have.
type run struct{ value, end int32 }

// readRuns reads what appendRun wrote for all the rows.
func (r *Reader) readRuns(into []run, data []byte, width int) []run {
	size, end := (width+7)/8, 0
	for into = into[:0]; len(data) > 0; {
		header, n := binary.Uvarint(data)
		if !r.expect(n > 0 && n+size <= len(data) && size <= 4) {
			break
		}
		var value [4]byte
		copy(value[:], data[n:n+size])
		end, data = end+int(header>>1), data[n+size:]
		into = append(into, run{int32(binary.LittleEndian.Uint32(value[:])), int32(end)})
	}
	r.expect(end == r.contents.Rows)
	return into
}

// loadVisitors starts a visitor wherever one of its columns changes.
func (r *Reader) loadVisitors() {
	for i, c := range [...]column{sourceColumn, hostColumn, clientColumn, forwardedColumn, agentColumn} {
		data := r.values(c)
		if !r.expect(len(data) > 0) {
			return
		}
		r.runs[i] = r.readRuns(r.runs[i], data[1:], int(data[0]))
	}
	r.Visitors = r.Visitors[:0]
	at := r.runs
	for start := int32(0); r.err == nil && len(at[0]) > 0; {
		end := min(at[0][0].end, at[1][0].end, at[2][0].end, at[3][0].end, at[4][0].end)
		r.Visitors = append(r.Visitors, Visitor{at[0][0].value, at[1][0].value, at[2][0].value, at[3][0].value, at[4][0].value, start, end})
		for i := range at {
			if at[i][0].end == end {
				at[i] = at[i][1:]
			}
		}
		start = end
	}
}

// loadMillis spreads the values over the rows that have one, from the last backwards.
func (r *Reader) loadMillis() {
	data, rows := r.values(millisColumn), r.contents.Rows
	if !r.expect(len(data) >= 4 && int(binary.LittleEndian.Uint32(data)) <= len(data)-4) {
		return
	}
	end := 4 + binary.LittleEndian.Uint32(data)
	levels := r.readRuns(nil, data[4:end], 1)
	millis, err := parquet.DeltaBinaryPacked.DecodeInt32(resized(r.Millis, rows)[:0], data[end:])
	if !r.expect(err == nil) {
		return
	}
	left := len(millis)
	r.Millis = slices.Grow(millis, rows-left)[:rows]
	for i, level := range slices.Backward(levels) {
		these := r.Millis[:level.end]
		if i > 0 {
			these = these[levels[i-1].end:]
		}
		if level.value != 0 {
			left -= copy(these, r.Millis[left-len(these):left])
			continue
		}
		for row := range these {
			these[row] = NoMillis
		}
	}
}
