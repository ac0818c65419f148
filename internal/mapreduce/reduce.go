package mapreduce

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"iter"
)

// Sources are the places that a group's entries come from. Any may be nil.
type Sources struct {
	// Fresh is the output of mapping.
	Fresh []*Shuffle
	// Stored opens the state that an earlier Reduce wrote.
	Stored func() (io.ReadCloser, error)
	// Provisional entries are seen by finish, but stay out of the state.
	Provisional []*Shuffle
}

// Read has read go through one group of an aggregate in the Shuffle, in key order. It may be called again.
func (a *Aggregate[V]) Read(ctx context.Context, from *Shuffle, group Group, read func(iter.Seq2[*Fields, V]) error) error {
	return Reduce(ctx, []AnyAggregate{a}, group, Sources{Fresh: []*Shuffle{from}}, nil, func(in *Reduction) error { return read(a.All(in)) })
}

// Reduction is one group's merged entries, which [Aggregate.All] reads.
type Reduction struct {
	unread map[*Shape]Cursor
	err    error
}

func (r *Reduction) take(shape *Shape) Cursor {
	cursor := r.unread[shape]
	if cursor == nil {
		r.err = fmt.Errorf("aggregate %s is read twice, or by a job that does not list it", shape.name)
		return failedCursor{}
	}
	delete(r.unread, shape)
	return cursor
}

// Rekey emits all that has not been read, under the keys that edit makes of the entries' own. It leaves out those
// for which edit returns nil.
func (r *Reduction) Rekey(out *Emitter, group Group, edit func(aggregate string, key Key) Key) {
	for shape := range r.unread {
		cursor := r.take(shape)
		for key, value := cursor.Next(); value != nil; key, value = cursor.Next() {
			if key := edit(shape.name, append(out.Key(), key...)); key != nil {
				out.emitWords(shape, group, key, value)
			}
		}
	}
}

// Reduce merges one group of some aggregates and has finish read it, in a single pass that also writes
// the merged entries, read or not, to state. The state may be nil.
func Reduce(ctx context.Context, aggregates []AnyAggregate, group Group, from Sources, state io.Writer, finish func(*Reduction) error) error {
	in := &Reduction{unread: map[*Shape]Cursor{}}
	var opened []Cursor
	for _, aggregate := range aggregates {
		bucket := Bucket{aggregate.Untyped(), group}
		var cursors []Cursor
		for _, fresh := range from.Fresh {
			cursors = fresh.openIfAny(cursors, bucket)
		}
		if from.Stored != nil {
			cursors = append(cursors, StoredRun(bucket.Shape, from.Stored)())
		}
		cursor := merge(bucket.Shape, cursors...)
		if state != nil {
			cursor = saving(ctx, cursor, NewRunWriter(state, bucket.Shape))
		}
		cursors = []Cursor{cursor}
		for _, provisional := range from.Provisional {
			cursors = provisional.openIfAny(cursors, bucket)
		}
		cursor = merge(bucket.Shape, cursors...)
		in.unread[bucket.Shape] = cursor
		opened = append(opened, cursor)
	}
	finishErr := finish(in)
	var err error
	for _, cursor := range opened {
		err = cmp.Or(err, cursor.Close())
	}
	return cmp.Or(err, in.err, finishErr)
}

func (s *Shuffle) openIfAny(cursors []Cursor, bucket Bucket) []Cursor {
	if s == nil {
		return cursors
	}
	s.mu.Lock()
	empty := len(s.runs[bucket]) == 0
	s.mu.Unlock()
	if empty {
		return cursors
	}
	return append(cursors, s.Open(bucket))
}

// savingCursor stores every entry of its source: those that are read, and on Close the rest.
type savingCursor struct {
	ctx    context.Context
	source Cursor
	state  *RunWriter
	read   int
	ended  bool
	copied bool // the source passes its blocks to state itself, which spares encoding them again
}

func saving(ctx context.Context, source Cursor, state *RunWriter) Cursor {
	stored, copied := source.(*storedCursor)
	if copied {
		stored.copyTo = state
	}
	return &savingCursor{ctx: ctx, source: source, state: state, copied: copied}
}

func (c *savingCursor) Next() (key []byte, value []uint64) {
	const checkEvery = 1 << 14
	c.read++
	if c.ended || c.read%checkEvery == 0 && (c.ctx.Err() != nil || c.state.err != nil) {
		c.ended = true
		return nil, nil
	}
	key, value = c.source.Next()
	if value == nil {
		c.ended = true
	} else if !c.copied {
		c.state.Add(key, value)
	}
	return key, value
}

func (c *savingCursor) Close() error {
	for !c.ended {
		c.Next()
	}
	return cmp.Or(c.source.Close(), c.state.Flush(), c.ctx.Err())
}
