package requests

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"sync"

	"logmill/internal/parquetio"
	"logmill/internal/prefetch"

	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/bitpack"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
	"github.com/zeebo/xxh3"
)

// encoder turns a builder into a Parquet file. The library's own writer would hash every text again, so this
// lays out the pages itself, with the library's encodings.
type encoder struct {
	file     []byte
	contents contents
	chunks   []format.ColumnChunk
	packer   *zstd.Encoder
	err      error

	// These are the columns, in the file's order.
	times, bytes                          []int64
	method, status, millis, url, referrer []int32

	order, places           []int32
	values, listed, scratch []byte
	sorter                  urlSorter
}

var emptyFooter = sync.OnceValue(func() format.FileMetaData { return parquetio.NewFooter(parquet.SchemaOf(schema{})) })

// encode returns the file, which is valid until the next call. It leaves the builder's visitors with their rows.
func (e *encoder) encode(b *builder, options *WriterOptions) (_ []byte, err error) {
	if e.packer == nil {
		e.packer, err = zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1),
			zstd.WithEncoderCRC(false), zstd.WithWindowSize(64<<10))
		if err != nil {
			return nil, err
		}
	}
	e.file, e.chunks = append(e.file[:0], parquetio.Magic...), e.chunks[:0]
	e.contents = contents{First: b.first, Last: b.last, Rows: len(b.rows), Anonymized: options.Anonymized}
	e.sortByVisitor(b)
	e.gather(b, options)

	e.addTimes()
	e.addOfVisitors(b, hostColumn, &b.hosts, func(v *Visitor) int32 { return v.Host })
	e.addOfVisitors(b, clientColumn, &b.clients, func(v *Visitor) int32 { return v.Client })
	e.addOfRows(methodColumn, b.methods.page, b.methods.Len(), e.method)
	e.addURLs(urlColumn, &b.urls, e.url, options.Public != nil)
	e.addStatuses()
	e.addDeltas(bytesColumn, e.bytes)
	e.addURLs(referrerColumn, &b.referrers, e.referrer, options.Public != nil)
	e.addOfVisitors(b, agentColumn, &b.agents, func(v *Visitor) int32 { return v.Agent })
	e.addMillis()
	e.addOfVisitors(b, forwardedColumn, &b.forwards, func(v *Visitor) int32 { return v.Forwarded })
	e.addOfVisitors(b, sourceColumn, &b.sources, func(v *Visitor) int32 { return v.Source })

	footer := emptyFooter()
	footer.KeyValueMetadata = []format.KeyValue{{Key: contentsKey, Value: e.contents.text()}}
	parquetio.AddRowGroup(&footer, e.chunks, int64(len(parquetio.Magic)))
	e.file = parquetio.AppendFooter(e.file, &footer)
	return e.file, e.err
}

// sortByVisitor finds the row for each place in the file, by counting.
func (e *encoder) sortByVisitor(b *builder) {
	next := resized(e.places, len(b.visitors))
	clear(next)
	for i := range b.rows {
		next[b.rows[i].visitor]++
	}
	var start int32
	for i, rows := range next {
		b.visitors[i].Start, b.visitors[i].End, next[i], start = start, start+rows, start, start+rows
	}
	order := resized(e.order, len(b.rows))
	for i := range b.rows {
		place := &next[b.rows[i].visitor]
		order[*place] = int32(i)
		*place++
	}
	e.places, e.order = next, order
}

// gather fills the columns. Those of URLs get uses, as urlSorter.sort takes them.
func (e *encoder) gather(b *builder, options *WriterOptions) {
	audienceOf := e.places
	clear(audienceOf)
	if options.Public != nil {
		isPublic := options.Public(&b.agents.Dictionary)
		for i, v := range b.visitors {
			if isPublic(v.Agent, b.clients.At(v.Client), b.forwards.At(v.Forwarded)) {
				audienceOf[i] = public
			}
		}
	}
	n := len(e.order)
	times, bytes, millis := resized(e.times, n)[:n], resized(e.bytes, n)[:n], resized(e.millis, n)[:n]
	method, status, url, referrer := resized(e.method, n)[:n], resized(e.status, n)[:n], resized(e.url, n)[:n], resized(e.referrer, n)[:n]
	var ahead [16]uintptr
	for place, i := range e.order {
		if place%len(ahead) == 0 && place+3*len(ahead) <= n {
			for k, i := range e.order[place+2*len(ahead):][:len(ahead)] {
				ahead[k] = prefetch.Address(&b.rows[i])
			}
			prefetch.Lines(ahead[:])
		}
		r := &b.rows[i]
		times[place], bytes[place], millis[place] = 1000*(b.first+int64(r.second-int32(b.first))), r.bytes, r.millis
		method[place], status[place] = r.methodAndStatus>>statusBits, r.methodAndStatus&(1<<statusBits-1)
		url[place], referrer[place] = audiences*r.url+audienceOf[r.visitor], audiences*r.referrer+audienceOf[r.visitor]
	}
	e.times, e.bytes, e.millis, e.method, e.status, e.url, e.referrer = times, bytes, millis, method, status, url, referrer
}

func (e *encoder) addOfRows(c column, dictionary []byte, entries int, numbers []int32) {
	e.addColumn(c, dictionary, entries, format.RLEDictionary, e.encodeNumbers(numbers, entries))
}

func (e *encoder) addURLs(c column, list *urlList, uses []int32, screens bool) {
	dictionary, entries := e.sorter.sort(list, uses, screens)
	e.addOfRows(c, dictionary, entries, uses)
}

// addOfVisitors writes nothing but runs, from which a reader finds the visitors again.
func (e *encoder) addOfVisitors(b *builder, c column, texts *numbering, field func(*Visitor) int32) {
	width := widthFor(texts.Len())
	values := e.values[:0]
	values = append(values, byte(width))
	var start int32
	for i := range b.visitors {
		v := &b.visitors[i]
		if i+1 == len(b.visitors) || field(&b.visitors[i+1]) != field(v) {
			values, start = appendRun(values, field(v), int(v.End-start), width), v.End
		}
	}
	e.values = values
	e.addColumn(c, texts.page, texts.Len(), format.RLEDictionary, values)
}

func (e *encoder) addDeltas(c column, values []int64) {
	e.addColumn(c, nil, 0, format.DeltaBinaryPacked, e.keep(parquet.DeltaBinaryPacked.EncodeInt64(e.values[:0], values)))
}

func (e *encoder) addTimes() {
	e.addDeltas(timeColumn, e.times)
	known := &e.chunks[timeColumn].MetaData.Statistics
	known.MinValue = binary.LittleEndian.AppendUint64(nil, uint64(1000*e.contents.First))
	known.MaxValue = binary.LittleEndian.AppendUint64(nil, uint64(1000*e.contents.Last))
}

// addStatuses numbers the statuses that occur, in order.
func (e *encoder) addStatuses() {
	var places [1 << statusBits]int32
	for _, status := range e.status {
		places[status&(1<<statusBits-1)] = 1
	}
	e.listed = e.listed[:0]
	for status, occurs := range places {
		if occurs != 0 {
			places[status] = int32(len(e.listed) / 4)
			e.listed = binary.LittleEndian.AppendUint32(e.listed, uint32(status))
		}
	}
	for row, status := range e.status {
		e.status[row] = places[status&(1<<statusBits-1)]
	}
	e.addOfRows(statusColumn, e.listed, len(e.listed)/4, e.status)
}

// addMillis writes which rows have a value, and then those values.
func (e *encoder) addMillis() {
	millis := e.millis
	levels := resized(e.listed, lengthBytes)
	for rest := millis; len(rest) > 0; {
		timed, n := rest[0] != NoMillis, 1
		for n < len(rest) && timed == (rest[n] != NoMillis) {
			n++
		}
		levels, rest = appendRun(levels, min(rest[0], 0)+1, n, 1), rest[n:]
	}
	binary.LittleEndian.PutUint32(levels, uint32(len(levels)-4))
	millis = slices.DeleteFunc(millis, func(m int32) bool { return m == NoMillis })
	levels = append(levels, e.keep(parquet.DeltaBinaryPacked.EncodeInt32(e.values[:0], millis))...)
	e.listed = levels
	e.addColumn(millisColumn, nil, 0, format.DeltaBinaryPacked, e.listed)
	e.chunks[millisColumn].MetaData.Statistics.NullCount = int64(e.contents.Rows - len(millis))
}

func widthFor(count int) int { return max(bits.Len(uint(count-1)), 1) }

// appendRun appends a run in Parquet's hybrid of runs and packed bits.
func appendRun(to []byte, value int32, count, width int) []byte {
	to = binary.AppendUvarint(to, uint64(count)<<1)
	end := len(to) + (width+7)/8
	return binary.LittleEndian.AppendUint32(to, uint32(value))[:end]
}

// encodeNumbers writes runs where that is much shorter, and otherwise packs all the numbers as one. The library would mix
// the two, which is slow to write and to read.
func (e *encoder) encodeNumbers(numbers []int32, count int) []byte {
	width, runs := widthFor(count), 1
	for i := 1; i < len(numbers); i++ {
		runs += int(min(uint32(numbers[i]^numbers[i-1]), 1))
	}
	values, start := e.values[:0], 0
	values = append(values, byte(width))
	if 3*8*runs*(1+(width+7)/8) > len(numbers)*width {
		groups := (len(numbers) + 7) / 8
		values = binary.AppendUvarint(values, uint64(groups)<<1|1)
		start, values = len(values), append(values, make([]byte, groups*width+bitpack.PaddingInt32)...)
		bitpack.Pack(values[start:], numbers, uint(width))
		return e.keep(values[:start+groups*width], nil)
	}
	for i, number := range numbers {
		if i+1 == len(numbers) || numbers[i+1] != number {
			values, start = appendRun(values, number, i+1-start, width), i+1
		}
	}
	return e.keep(values, nil)
}

// keep holds on to the memory of an encoding's result, and to its error.
func (e *encoder) keep(values []byte, err error) []byte {
	e.values = values
	if err != nil {
		e.err = err
	}
	return values
}

func (e *encoder) addColumn(c column, dictionary []byte, entries int, encoding format.Encoding, values []byte) {
	meta := format.ColumnMetaData{Codec: c.codec()}
	if entries > 0 {
		meta.DictionaryPageOffset = int64(len(e.file))
		e.contents.Dictionaries[c] = e.addPage(&meta, dictionary, parquetio.Page{Count: entries, Dictionary: true})
	}
	meta.DataPageOffset = int64(len(e.file))
	e.contents.Values[c] = e.addPage(&meta, values, parquetio.Page{Count: e.contents.Rows, Encoding: encoding})
	e.chunks = append(e.chunks, format.ColumnChunk{MetaData: meta})
}

func (e *encoder) addPage(meta *format.ColumnMetaData, data []byte, p parquetio.Page) page {
	p.Packed, p.Size = data, len(data)
	switch meta.Codec {
	case format.Zstd:
		e.scratch = e.packer.EncodeAll(data, resized(e.scratch, len(data))[:0])
		p.Packed = e.scratch
	case format.Snappy:
		e.scratch = s2.EncodeSnappy(resized(e.scratch, s2.MaxEncodedLen(len(data))), data)
		p.Packed = e.scratch
	}
	e.file = p.Append(e.file, meta)
	return page{Offset: int64(len(e.file) - len(p.Packed)), Size: len(p.Packed), Raw: len(data), Count: p.Count, Sum: xxh3.Hash(p.Packed)}
}
