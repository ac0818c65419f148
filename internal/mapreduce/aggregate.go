// Package mapreduce is an engine for mergeable aggregates over lines of text. The public package of this name shows
// what a job needs of it.
//
// A mapper emits (group, key, value) into an [Aggregate]. Values of equal keys are merged wherever they
// meet: in a worker's table, across spills, in a cluster's shuffle, and with the state of earlier runs.
// [Reduce] then reads each group's keys once, in order. Since merging is associative and commutative,
// the result does not depend on how the input was cut, ordered or spread.
package mapreduce

import (
	"fmt"
	"iter"
	"reflect"
	"sync/atomic"
	"unsafe"
)

// Aggregate is a map from keys to values of type V, one for each group. V is an int64, or a struct or
// array of nothing else. Declare one as a package variable.
type Aggregate[V any] struct{ Shape }

// Shape is an aggregate without its value type, as runners see it.
type Shape struct {
	name  string
	id    int
	words int // in a value
	merge func(into, from *uint64)
	err   error
}

var lastShapeID atomic.Int64

// NewAggregate declares an aggregate. Stored state refers to it by name, which must be unique in a program.
// The merge function must be associative and commutative.
func NewAggregate[V any](name string, merge func(into, from *V)) *Aggregate[V] {
	value := reflect.TypeFor[V]()
	shape := Shape{name: name, id: int(lastShapeID.Add(1)), words: int(value.Size() / 8)}
	shape.merge = func(into, from *uint64) { merge((*V)(unsafe.Pointer(into)), (*V)(unsafe.Pointer(from))) }
	if shape.words == 0 || !onlyInt64(value) {
		shape.err = fmt.Errorf("aggregate %s: its value, %s, must be made of one or more int64 and nothing else", name, value)
	}
	return &Aggregate[V]{shape}
}

func onlyInt64(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Array:
		return onlyInt64(t.Elem())
	case reflect.Struct:
		for field := range t.Fields() {
			if !onlyInt64(field.Type) {
				return false
			}
		}
		return true
	}
	return t.Kind() == reflect.Int64
}

// Sum is the merge function of a count.
func Sum(into, from *int64) { *into += *from }

// AnyAggregate is an *Aggregate of any value type.
type AnyAggregate interface{ Untyped() *Shape }

// Untyped returns s, so that every Aggregate is an [AnyAggregate].
func (s *Shape) Untyped() *Shape { return s }

// Name returns the aggregate's name.
func (s *Shape) Name() string { return s.name }

// Shapes indexes a program's aggregates by name, and refuses any that are ill-formed.
func Shapes(aggregates []AnyAggregate) (map[string]*Shape, error) {
	shapes := map[string]*Shape{}
	for _, aggregate := range aggregates {
		shape := aggregate.Untyped()
		if shape.err != nil {
			return nil, shape.err
		}
		if shapes[shape.name] != nil {
			return nil, fmt.Errorf("two aggregates are named %s", shape.name)
		}
		shapes[shape.name] = shape
	}
	return shapes, nil
}

// Emit merges value into the key's entry in a group. It copies the key.
func (a *Aggregate[V]) Emit(out *Emitter, group Group, key Key, value V) {
	*(*V)(unsafe.Pointer(out.enqueue(&a.Shape, group, key))) = value
}

// All yields the aggregate's merged entries in key order. It can be called once for each Reduction.
// A read error ends the loop early and fails the Reduction.
func (a *Aggregate[V]) All(in *Reduction) iter.Seq2[*Fields, V] {
	return func(yield func(*Fields, V) bool) {
		cursor := in.take(&a.Shape)
		var fields Fields
		for key, value := cursor.Next(); value != nil; key, value = cursor.Next() {
			fields.rest, fields.texts = key, 0
			if !yield(&fields, *(*V)(unsafe.Pointer(&value[0]))) {
				return
			}
		}
	}
}

// Group is a part of an aggregate that is reduced alone, such as a week.
type Group int32
