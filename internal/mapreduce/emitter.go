package mapreduce

import (
	"encoding/binary"
	"maps"
	"math/bits"
	"slices"
	"sync"
)

// Emitter takes one worker's map output and combines it in memory, spilling sorted runs to disk past
// its budget. It is not safe for concurrent use.
type Emitter struct {
	key    Key
	folder string

	queues []*queue // by Shape.id
	tables map[Bucket]*table

	arena   *arena
	budget  int // in words
	largest int // the most entries that a table has room for, since sorting them needs room too
	ticks   int
	full    bool // the budget has been reached

	shuffle *Shuffle
	spills  *spillFile
	sorting sync.WaitGroup
	// recording, if set, takes the entries in place of the tables.
	recording *Recording
	err       error
}

// NewEmitter returns an Emitter that uses about memory bytes and, once closed, leaves its output in s.
func (s *Shuffle) NewEmitter(memory int64) (*Emitter, error) {
	budget := int(min(memory/8, maxArenaWords-arenaSlack))
	a := s.takeSpare()
	if a != nil && len(a.words) != budget+arenaSlack {
		a.release()
		a = nil
	}
	if a == nil {
		var err error
		if a, err = newArena(budget + arenaSlack); err != nil {
			return nil, err
		}
	}
	a.reset()
	e := newEmitter()
	e.arena, e.budget, e.shuffle = a, budget, s
	s.OnClose(e.freeArena)
	return e, nil
}

func newEmitter() *Emitter {
	return &Emitter{key: make(Key, 0, 4<<10), tables: map[Bucket]*table{}}
}

// Key starts a key, which is valid until the next call.
func (e *Emitter) Key() Key { return e.key }

// Folder returns a folder that the mapper can write files to, which lasts until the Shuffle is closed. A failed
// attempt leaves its files there too, so give each a name of its own, and emit that name.
func (e *Emitter) Folder() string { return e.folder }

// enqueue adds an emit to its aggregate's queue, and returns where its value goes.
func (e *Emitter) enqueue(shape *Shape, group Group, key Key) *uint64 {
	var q *queue
	if shape.id < len(e.queues) {
		q = e.queues[shape.id]
	}
	if q == nil || q.group != group {
		q = e.switchTable(Bucket{shape, group})
	}
	if q.filling.n == batchSize {
		e.advance(q)
	}
	b := q.filling
	n := b.n
	b.n++
	m := &b.emits[uint(n)%batchSize]
	m.table = q.table
	if len(key) <= shortKey && cap(key) >= shortKey {
		k, order := (*[shortKey]byte)(key[:shortKey]), binary.NativeEndian
		m.short[0], m.short[1], m.short[2], m.short[3] = uint64(len(key)), order.Uint64(k[0:]), order.Uint64(k[8:]), order.Uint64(k[16:])
		m.short[4], m.short[5], m.short[6], m.short[7] = order.Uint64(k[24:]), order.Uint64(k[32:]), order.Uint64(k[40:]), order.Uint64(k[48:])
	} else {
		m.setKey(key)
	}
	return &b.values[n*shape.words]
}

func (e *Emitter) switchTable(bucket Bucket) *queue {
	id := bucket.Shape.id
	if id >= len(e.queues) {
		e.queues = append(e.queues, make([]*queue, id+1-len(e.queues))...)
	}
	if e.queues[id] == nil {
		e.queues[id] = newQueue(bucket.Shape)
	}
	q := e.queues[id]
	if q.table != nil {
		q.table.lastUsed = e.ticks
	}
	q.table, q.group = e.tables[bucket], bucket.Group
	if q.table == nil {
		q.table = &table{Bucket: bucket}
		q.table.clear()
		q.table.usualSlots = q.usualSlots
		e.tables[bucket] = q.table
	}
	return q
}

// advance moves each of a queue's batches on by one stage.
func (e *Emitter) advance(q *queue) {
	q.filling.hashKeys()
	if e.recording != nil {
		e.recording.add(q.filling, q.shape)
		q.filling.n = 0
		return
	}
	e.combine(q.probed, q.shape)
	q.hashed.findCandidates(e.arena.words)
	q.filling, q.hashed, q.probed = q.probed, q.filling, q.hashed
}

// flush empties the queues.
func (e *Emitter) flush() {
	for _, q := range e.queues {
		for q != nil && q.filling.n+q.hashed.n+q.probed.n > 0 {
			e.advance(q)
		}
	}
}

// combine is a batch's last stage. Whether a key is new cannot be predicted, so known keys go first, all together.
func (e *Emitter) combine(b *batch, shape *Shape) {
	words := e.arena.words
	confirmed := b.checkCandidates(words)
	for rest := confirmed; rest != 0; rest &= rest - 1 {
		i := bits.TrailingZeros32(rest) % batchSize
		m := &b.emits[i]
		shape.merge(&words[int(m.candidate)+headWords(m.short[0])], &b.values[i*shape.words])
	}
	for rest := ^confirmed & uint32(uint64(1)<<b.n-1); rest != 0; rest &= rest - 1 {
		i := bits.TrailingZeros32(rest) % batchSize
		m, value := &b.emits[i], b.values[i*shape.words:][:shape.words]
		// The entry may be newer than the look for a candidate, or further away.
		if slot := m.table.find(words, m); *slot == 0 {
			e.insert(m, slot, value)
		} else {
			shape.merge(&words[int(uint32(*slot))+headWords(m.short[0])], &value[0])
		}
	}
	b.n = 0
}

// insert adds an entry, given the free slot for it.
func (e *Emitter) insert(m *emit, slot *uint64, value []uint64) {
	t, head := m.table, headWords(m.short[0])
	size := head + len(value)
	if room := max(size, len(m.short)); t.growth()+t.chunkFor(room) > 0 {
		e.makeRoom(t, room)
		slot = t.find(e.arena.words, m)
	}
	last := &t.chunks[len(t.chunks)-1]
	entry := e.arena.words[last.filled:]
	if w := &m.short; w[0] <= shortKey {
		to := (*[len(w)]uint64)(entry)
		to[0], to[1], to[2], to[3], to[4], to[5], to[6], to[7] = w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7]
	} else {
		copy(entry, m.long)
	}
	for i, word := range value {
		entry[head+i] = word
	}
	*slot = m.hash>>32<<32 | uint64(last.filled)
	last.filled += size
	t.count++
}

// makeRoom lets a table take an entry of so many words.
func (e *Emitter) makeRoom(t *table, words int) {
	a := e.arena
	if a.used+a.cost(t.chunkFor(words))+a.cost(t.growth())+sortWords*e.largest > e.budget && e.largest > 0 {
		e.spill()
	}
	if slots := t.growth(); slots > 0 {
		t.grow(a, slots)
	}
	if size := t.chunkFor(words); size > 0 {
		piece := a.take(size)
		t.chunks = append(t.chunks, chunk{piece, piece.start})
		e.largest = max(e.largest, t.count+size/(1+t.Shape.words))
	}
}

// Close hands what is still in memory to the Shuffle. Sorting it goes on meanwhile, so that other groups can be reduced.
func (e *Emitter) Close() error {
	e.flush()
	if e.full { // memory is short, and reducing needs some
		e.spill()
		e.freeArena()
		return e.err
	}
	// The small tables come first, since a program keeps in them what it must know before anything else. The largest come
	// next, since they take longest to reduce.
	tables := slices.SortedFunc(maps.Values(e.tables), func(a, b *table) int {
		if min(a.count, b.count) < minRetired {
			return a.count - b.count
		}
		return b.count - a.count
	})
	tables = slices.DeleteFunc(tables, func(t *table) bool { return t.count == 0 })
	var sorts []func()
	for _, t := range tables {
		run, sort := e.inMemory(t)
		e.shuffle.Add(t.Bucket, run, t.storedSize())
		sorts = append(sorts, sort)
	}
	e.sorting.Go(func() {
		for _, sort := range sorts {
			sort()
		}
	})
	return e.err
}

func (e *Emitter) freeArena() {
	e.sorting.Wait()
	if e.arena != nil {
		e.shuffle.giveBack(e.arena)
		e.arena = nil
	}
}
