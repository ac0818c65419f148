package mapreduce

const (
	// idleTicks is how long a table must go unused to be retired.
	idleTicks = 8
	// minRetired is the fewest entries for which that pays.
	minRetired = 4 << 10
)

// Tick tells the Emitter that a block of input is done, and returns the error that stopped it, if any.
//
// Logs run in time order, so a table that has fallen idle is seldom used again. Tick sorts such a table
// while it is still in the processor's cache, and writes it out, so that the next can have its memory.
// It does so only once for each table: input that comes back to a group is better combined in memory.
func (e *Emitter) Tick() error {
	e.ticks++
	if e.ticks%idleTicks != 0 || e.err != nil {
		return e.err
	}
	e.flush()
	for _, q := range e.queues {
		if q != nil {
			q.table.lastUsed = e.ticks
		}
	}
	for _, t := range e.tables {
		if e.ticks-t.lastUsed >= idleTicks {
			e.retire(t)
		}
	}
	return e.err
}

// Leave is for a mapper that knows that it has done with a group. It spares waiting for the group's tables to fall idle.
func (e *Emitter) Leave(group Group) {
	e.flush()
	for _, t := range e.tables {
		if t.Group == group {
			e.retire(t)
		}
	}
}

// Hand is Leave for a group that no other Emitter has emitted to. It calls reduce with all of the group's entries of some
// aggregates, and then drops them, so that they need not be written out and read back. Once the budget has been reached
// there is no memory for reducing, and it only leaves the group.
func (e *Emitter) Hand(group Group, aggregates []AnyAggregate, reduce func(*Shuffle) error) error {
	e.flush()
	if e.full || e.err != nil {
		e.Leave(group)
		return e.err
	}
	whole := NewShuffle(e.shuffle.tempDir)
	defer whole.Close()
	for _, aggregate := range aggregates {
		bucket := Bucket{aggregate.Untyped(), group}
		e.shuffle.move(bucket, whole)
		if t := e.tables[bucket]; t != nil && t.count > 0 {
			run, sort := e.inMemory(t)
			sort()
			whole.Add(bucket, run, t.storedSize())
			defer e.free(t)
		}
	}
	return reduce(whole)
}

// retire keeps the table if it cannot be written, since the budget does not call for that yet.
func (e *Emitter) retire(t *table) {
	if t.count < minRetired || t.retired {
		return
	}
	t.retired = true
	if e.writeOut(t) == nil {
		e.free(t)
	}
}

// free empties a table, and leaves its memory to the aggregate's next table.
func (e *Emitter) free(t *table) {
	for _, other := range e.tables {
		if other.Shape == t.Shape {
			other.usualSlots = len(t.slots)
		}
	}
	e.queues[t.Shape.id].usualSlots = len(t.slots)
	e.arena.giveBack(t.slotsPiece)
	for _, c := range t.chunks {
		e.arena.giveBack(c.extent)
	}
	t.clear()
}

// spill writes every table out and empties the arena.
func (e *Emitter) spill() {
	for _, t := range e.tables {
		if t.count > 0 && e.err == nil {
			e.err = e.writeOut(t)
		}
		t.clear()
	}
	e.arena.reset()
	e.largest, e.full = 0, true
	for _, q := range e.queues {
		for i := 0; q != nil && i < batchSize; i++ {
			q.probed.emits[i].candidate = 0
		}
	}
}

// writeOut adds a table to the Shuffle as a run on disk, and leaves the table as it is.
func (e *Emitter) writeOut(t *table) (err error) {
	if e.spills == nil {
		if e.spills, err = e.shuffle.newSpillFile(); err != nil {
			return err
		}
	}
	run, err := e.spills.write(t.Shape, t.newCursor(e.arena.words, e.sort(t)))
	if err == nil {
		e.shuffle.Add(t.Bucket, run, t.storedSize())
	}
	return err
}
